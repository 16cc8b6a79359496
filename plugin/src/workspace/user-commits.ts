// Commits on the user's own branch, as they would make them: with their hooks, their name and their signature.

import { basename, dirname, extname } from "node:path";
import { listOf } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import { fromRecords, git, succeeds, toRecords } from "../system/git.ts";
import { gitIdentity, refuseTakenBranch } from "./committing.ts";

const USUAL_DEFAULTS = ["main", "master", "trunk"];

/** Empty on a detached HEAD. */
export async function branchOf(root: string): Promise<string> {
  return (await git(root, ["branch", "--show-current"])).trim();
}

/** `except` is a path from the root. */
export async function refuseChangedFiles(root: string, except?: string): Promise<void> {
  const records = fromRecords(await git(root, ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=no"]));
  const changed = records.map((record) => record.slice(3)).filter((path) => path !== except);
  if (changed.length > 0)
    throw new Refusal(
      `These files have changes that would get into a task's commit: ${listOf(changed)}. Commit or stash them first.`,
    );
}

/** A name such as `tasks.md` says little without its folder. */
function nameAfter(file: string): string {
  const stem = basename(file, extname(file));
  const name = /^(tasks|issues)$/i.test(stem) && dirname(file) !== "." ? `${basename(dirname(file))}-${stem}` : stem;
  return `auto-loop/${
    name
      .toLowerCase()
      .match(/[\p{L}\p{N}_]+/gu)
      ?.join("-") ?? "plan"
  }`;
}

/** Leaves the default branch for a new one, and gives the branch to work on. */
export async function leaveDefaultBranch(
  root: string,
  file: string,
  wanted = nameAfter(file),
): Promise<{ branch: string; isNew: boolean }> {
  const said = (args: string[]): Promise<string> =>
    git(root, args).then(
      (text) => text.trim(),
      () => "",
    );
  const [current, remote, configured] = await Promise.all([
    branchOf(root),
    said(["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]),
    said(["config", "init.defaultBranch"]),
  ]);
  if (current && ![...USUAL_DEFAULTS, configured, remote.replace("origin/", "")].includes(current))
    return { branch: current, isNew: false };
  if (wanted.startsWith("-") || !(await said(["check-ref-format", "--normalize", `refs/heads/${wanted}`])))
    throw new Refusal(`The plan's branchName, "${wanted}", can't be the name of a branch.`);
  let branch = wanted;
  for (let count = 2; await said(["show-ref", "--verify", `refs/heads/${branch}`]); count++)
    branch = `${wanted}-${count}`;
  await refuseTakenBranch(root, branch);
  await git(root, ["switch", "--create", branch]);
  return { branch, isNew: true };
}

/** The commit since `since` whose message has this line. */
export async function findCommit(root: string, since: string, line: string): Promise<string | undefined> {
  const args = ["log", "-1", "--format=%h", "--fixed-strings", `--grep=${line}`, since ? `${since}..HEAD` : "HEAD"];
  return (await git(root, args).catch(() => "")).trim() || undefined;
}

/** Commits the changes to tracked files, and the `created` ones. Does nothing if there are none. Rejects if a hook does. */
export async function commitWork(root: string, created: string[], message: string): Promise<void> {
  // The agent may have staged a file that was untracked before.
  await git(root, ["reset", "--quiet"]);
  const untracked = new Set(fromRecords(await git(root, ["ls-files", "-z", "--others", "--exclude-standard"])));
  const tracked = fromRecords(await git(root, ["diff-files", "-z", "--name-only"]));
  const input = toRecords([...tracked, ...created.filter((path) => untracked.has(path))]);
  await git(root, ["update-index", "-z", "--add", "--remove", "--replace", "--stdin"], { input });
  if (await succeeds(git(root, ["diff", "--cached", "--quiet"]))) return;
  await git(root, ["commit", "--quiet", "--cleanup=whitespace", "--file=-"], {
    input: message,
    env: gitIdentity(),
    hooks: true,
  });
}
