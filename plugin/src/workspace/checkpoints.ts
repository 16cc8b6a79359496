import { git, repositoryRoot } from "../system/git.ts";
import { isTreeId, writeTree } from "./git-snapshot.ts";
import { type RestoredFiles, restoreTree } from "./restore.ts";
import type { Workspace } from "./workspace.ts";

export type RestoreResult =
  | ({ kind: "restored" } & RestoredFiles)
  | { kind: "refused"; reason: "no-git" | "no-checkpoint" | "nothing-to-undo"; iterations: number[] };

interface Checkpoint {
  ref: string;
  /** The iteration or, among the states that restores have saved, the position. */
  number: number;
  byRestore: boolean;
  tree: string;
  savedAt: number;
}

/** Holds `<loop>/<iteration>` and, for the states that restores have saved, `<loop>/undo/<position>`. */
const REFS = "refs/auto-loop";

const IDENTITY = {
  GIT_AUTHOR_NAME: "Auto Loop",
  GIT_AUTHOR_EMAIL: "auto-loop@localhost",
  GIT_COMMITTER_NAME: "Auto Loop",
  GIT_COMMITTER_EMAIL: "auto-loop@localhost",
};

/** Keeps `snapshot` as the loop's state after `iteration`, in place of any earlier one. Does nothing without git. */
export async function saveCheckpoint(
  workspace: Workspace,
  loopId: string,
  iteration: number,
  snapshot: string,
): Promise<void> {
  const root = isTreeId(snapshot) && (await repositoryRoot(workspace.directory));
  if (!root) return;
  const subject = `Iteration ${iteration}`;
  await git(root, ["update-ref", `${refsOf(loopId)}/${iteration}`, await commit(root, snapshot, subject)]);
}

/**
 * Brings back an iteration's files, after saving the present ones. "undo" brings back those that the last
 * restore replaced; it is a restore too, so a second "undo" redoes. The caller sees to it that no loop is running.
 */
export async function restoreCheckpoint(
  workspace: Workspace,
  loopId: string,
  iteration: number | "undo",
): Promise<RestoreResult> {
  const root = await repositoryRoot(workspace.directory);
  if (!root) return { kind: "refused", reason: "no-git", iterations: [] };

  const saved = await list(root, refsOf(loopId));
  const iterations = saved.filter(({ byRestore }) => !byRestore);
  const lastUndo = saved.findLast(({ byRestore }) => byRestore);
  const target = iteration === "undo" ? lastUndo : iterations.find(({ number }) => number === iteration);
  if (!target) {
    const reason = iteration === "undo" ? "nothing-to-undo" : "no-checkpoint";
    return { kind: "refused", reason, iterations: iterations.map(({ number }) => number) };
  }

  const present = await writeTree(root, workspace.store);
  const undoRef = `${refsOf(loopId)}/undo/${(lastUndo?.number ?? 0) + 1}`;
  // The empty old value makes git refuse to replace what another process has just saved.
  await git(root, ["update-ref", undoRef, await commit(root, present, "Before a restore"), ""]);
  const files = await restoreTree(workspace, root, present, target.tree);
  // Typing the same restore twice must not bury the state that the first one replaced.
  if (files.written.length + files.deleted.length === 0) await git(root, ["update-ref", "-d", undoRef]);
  return { kind: "restored", ...files };
}

/** Drops every loop's checkpoints from before `olderThan` (epoch ms), except those saved by a restore. */
export async function pruneCheckpoints(workspace: Workspace, olderThan: number): Promise<void> {
  const root = await repositoryRoot(workspace.directory);
  if (!root) return;
  const old = (await list(root, REFS)).filter(({ byRestore, savedAt }) => !byRestore && savedAt < olderThan);
  if (old.length === 0) return;
  await git(root, ["update-ref", "--stdin"], { input: old.map(({ ref }) => `delete ${ref}\n`).join("") });
}

/** Escapes what a ref's name can't hold. */
function refsOf(loopId: string): string {
  return `${REFS}/${loopId.replace(/[^\w-]/g, (character) => `%${character.charCodeAt(0).toString(16)}`)}`;
}

async function commit(root: string, tree: string, subject: string): Promise<string> {
  return (await git(root, ["commit-tree", "--no-gpg-sign", "-m", subject, tree], { env: IDENTITY })).trim();
}

async function list(root: string, prefix: string): Promise<Checkpoint[]> {
  const format = "--format=%(refname) %(tree) %(committerdate:unix)";
  const output = await git(root, ["for-each-ref", format, `${prefix}/`]);
  return [...output.matchAll(/^(\S+\/(\d+)) (\w+) (\d+)$/gm)]
    .map(([, ref = "", number, tree = "", seconds]) => ({
      ref,
      number: Number(number),
      byRestore: ref.split("/")[3] === "undo",
      tree,
      savedAt: Number(seconds) * 1000,
    }))
    .sort((a, b) => a.number - b.number);
}
