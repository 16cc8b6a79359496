// Carries work between the worktrees of one repository, as commits. Only the files that the work touches are written,
// so what was copied into a worktree or made by its set-up stays as it is.

import { rm } from "node:fs/promises";
import { join } from "node:path";
import { Refusal } from "../basics/refusal.ts";
import { fromRecords, git, succeeds, toRecords } from "../system/git.ts";
import { sidesOf } from "./merge.ts";

export interface Carrying {
  /** The files that the work changes, and those of them that have the marks of a conflict. */
  paths: string[];
  conflicts: string[];
  /** Gives the files without the work, also where a kill has left them halfway. */
  takeOut(): Promise<void>;
  putIn(): Promise<void>;
}

const MERGE = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages"];

export async function refuseOldGit(root: string): Promise<void> {
  if (!(await succeeds(git(root, [...MERGE, "HEAD", "HEAD"]))))
    throw new Refusal("--parallel needs git 2.38 or later.");
}

/** The files in which a merge of two commits would clash. None where git is too old to tell. */
export async function conflictsBetween(root: string, one: string, other: string): Promise<string[]> {
  return fromRecords(await git(root, [...MERGE, one, other], { orExit: 1 }).catch(() => "")).slice(1);
}

/** Makes the files that differ between two trees as `to` has them, and gives their paths. */
async function writeSide(root: string, from: string, to: string): Promise<string[]> {
  const { after } = await sidesOf({ git: (args) => git(root, args) }, { from, to });
  const entries = [...after];
  for (const [path, entry] of entries) if (!entry) await rm(join(root, path), { recursive: true, force: true });
  const input = toRecords(entries.flatMap(([path, entry]) => (entry ? path : [])));
  const args = ["restore", `--source=${to}`, "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul"];
  if (input) await git(root, ["--literal-pathspecs", ...args], { input });
  return entries.map(([path]) => path);
}

/** The files in which a commit adds the last line of a conflict as `planCarry` marks one. */
async function unresolvedIn(root: string, commit: string): Promise<string[]> {
  const args = ["diff-tree", "-r", "-z", "--name-only", "--diff-filter=AM", "-G^>>>>>>> [0-9a-f]{40}"];
  return fromRecords(await git(root, [...args, `${commit}^`, commit]));
}

/** How a commit's changes go on top of the commit that is checked out. */
export async function planCarry(root: string, commit: string): Promise<Carrying> {
  const [tree = "", ...clashing] = fromRecords(await git(root, [...MERGE, "HEAD", commit], { orExit: 1 }));
  const [changed, unresolved] = await Promise.all([
    git(root, ["diff-tree", "-r", "-z", "--name-only", "--no-renames", "HEAD", tree]),
    unresolvedIn(root, commit),
  ]);
  return {
    paths: fromRecords(changed),
    conflicts: [...new Set([...clashing, ...unresolved])],
    takeOut: async () => void (await writeSide(root, tree, "HEAD")),
    putIn: async () => void (await writeSide(root, "HEAD", tree)),
  };
}

/** Puts a worktree's branch and files on another commit. Gives the files that this changed. */
export async function moveOnto(root: string, commit: string): Promise<string[]> {
  const paths = await writeSide(root, "HEAD", commit);
  await git(root, ["reset", "--quiet", commit]);
  return paths;
}

/** Makes all that a worktree has done since it left `branch` uncommitted work, apart from what it did to `spared`. */
export async function uncommit(root: string, branch: string, spared: string | undefined): Promise<void> {
  const base = (await git(root, ["merge-base", "HEAD", `refs/heads/${branch}`])).trim();
  await git(root, ["reset", "--quiet", "--soft", base]);
  // It fails for a path that git does not track, which no commit gets anyway.
  if (spared) await succeeds(git(root, ["--literal-pathspecs", "restore", "--source=HEAD", "-SW", "--", spared]));
}
