// Where the user's repository stands: its branch, its commits, and what git is in the middle of.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Obstacle } from "../basics/settlement.ts";
import { fromRecords, git, gitOrEmpty, succeeds } from "../system/git.ts";

const OPERATIONS = {
  "rebase-merge": "rebase",
  "rebase-apply": "rebase",
  MERGE_HEAD: "merge",
  CHERRY_PICK_HEAD: "cherry-pick",
  REVERT_HEAD: "revert",
};

/** Empty on a detached HEAD. */
export async function branchOf(root: string): Promise<string> {
  return (await git(root, ["branch", "--show-current"])).trim();
}

/** What is checked out, in one run of git where there is a commit. */
export async function checkedOutIn(root: string): Promise<{ head: string; branch: string; gitFolder: string }> {
  const ask = (...more: string[]): Promise<string> => git(root, ["rev-parse", "--absolute-git-dir", ...more]);
  const said = await ask("HEAD", "--symbolic-full-name", "HEAD", "--").catch(() => ask());
  const [gitFolder = "", head = "", ref] = said.trimEnd().split("\n");
  const branch = ref === undefined ? await branchOf(root) : (ref.match(/^refs\/heads\/(.*)/)?.[1] ?? "");
  return { head, branch, gitFolder };
}

/** `branch` is the one that the loop works on, if it has one yet. */
export async function obstacleIn(root: string, branch: string | undefined): Promise<Obstacle | undefined> {
  const { gitFolder, branch: current } = await checkedOutIn(root);
  const [, operation] = Object.entries(OPERATIONS).find(([name]) => existsSync(join(gitFolder, name))) ?? [];
  if (operation) return { type: "in-progress", operation };
  return branch === undefined || branch === current ? undefined : { type: "other-branch", branch };
}

export function isAncestor(root: string, commit: string, of: string): Promise<boolean> {
  return succeeds(git(root, ["merge-base", "--is-ancestor", commit, of]));
}

/** A commit's tree. Before the first commit there is none, which counts as the empty one. */
export async function treeOf(root: string, commit: string): Promise<string> {
  return (await (commit ? git(root, ["rev-parse", `${commit}^{tree}`]) : git(root, ["mktree"], { input: "" }))).trim();
}

/** The latest commit since `since` whose message has this line. */
export async function findCommit(root: string, since: string, line: string): Promise<string | undefined> {
  const args = ["log", "-1", "--format=%h", "--fixed-strings", `--grep=${line}`, since ? `${since}..HEAD` : "HEAD"];
  return (await gitOrEmpty(root, args)) || undefined;
}

/** The paths that differ from HEAD, staged or not. */
export async function uncommitted(root: string, untracked: "all" | "no"): Promise<string[]> {
  const args = ["status", "--porcelain", "-z", "--no-renames", `--untracked-files=${untracked}`];
  return fromRecords(await git(root, args)).map((record) => record.slice(3));
}

/** The paths whose entries in the user's index are not HEAD's. */
export async function stagedIn(root: string): Promise<string[]> {
  return fromRecords(await git(root, ["diff", "--cached", "--name-only", "-z", "--no-renames", "--no-relative"]));
}
