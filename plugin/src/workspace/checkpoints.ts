import { SECOND } from "../basics/quantities.ts";
import type { Workspace } from "./workspace.ts";

/** What a checkpoint says of itself, in its commit's message. */
export interface Label {
  /**
   * - `before`: the files that a turn began on, at the start or after somebody else has had them.
   * - `iteration`: the files as a turn left them.
   * - `taken-back`: the files with the work that the loop is about to take back.
   * - `base`: the files without the work that the loop keeps or takes back.
   * - `settled`: the files after it has done either.
   * - `replaced`, `undone`: the files that a restore or a revert replaced, and those that an undo did.
   */
  kind: "before" | "iteration" | "taken-back" | "base" | "settled" | "replaced" | "undone";
  /** The iteration whose work the files hold. */
  iteration: number;
  /** The iteration whose work they held next, where that is another. */
  next?: number;
  /** Where the project's folder lies in the snapshot. */
  prefix: string;
  /** The commit that the user's repository was on. */
  head?: string;
}

export interface Checkpoint extends Label {
  commit: string;
  snapshot: string;
}

export const LOOP_REFS = "refs/loops";
/** The snapshots of each loop's ledger. */
export const WORK_REFS = "refs/work";

/** Escapes what a ref's name can't hold. */
export function refNameOf(loopId: string): string {
  return loopId.replace(/[^\w-]/g, (character) => `%${character.charCodeAt(0).toString(16)}`);
}

/** Oldest first. */
export async function readCheckpoints({ repository }: Workspace, loopId: string): Promise<Checkpoint[]> {
  if (!repository.exists) return [];
  const args = ["rev-list", "--reverse", "--ignore-missing", "--format=%T %s", `${LOOP_REFS}/${refNameOf(loopId)}`];
  const log = await repository.git(args);
  return [...log.matchAll(/^commit (\w+)\n(\w+) (.*)$/gm)].map(([, commit, snapshot, label = ""]) => ({
    ...JSON.parse(label),
    commit,
    snapshot,
  }));
}

/** Chains a checkpoint to `parent`. Rejects if another process has added one since. */
export async function addCheckpoint(
  { repository }: Workspace,
  loopId: string,
  parent: Checkpoint | undefined,
  { snapshot, at, ...label }: Label & { snapshot: string; at?: number },
): Promise<Checkpoint> {
  const args = ["commit-tree", "--no-gpg-sign", ...(parent ? ["-p", parent.commit] : []), snapshot];
  const env = at ? { GIT_COMMITTER_DATE: new Date(at).toISOString() } : {};
  const commit = (await repository.git(args, { input: JSON.stringify(label), env })).trim();
  await repository.git(["update-ref", `${LOOP_REFS}/${refNameOf(loopId)}`, commit, parent?.commit ?? ""]);
  return { ...label, commit, snapshot };
}

/** The checkpoints that a turn began on or left. */
export function ofTurns(checkpoints: Checkpoint[]): Checkpoint[] {
  return checkpoints.filter(({ kind }) => kind === "before" || kind === "iteration" || kind === "settled");
}

/** The iteration whose work the files hold now. */
export function standingOf(checkpoints: Checkpoint[]): number {
  const last = checkpoints.at(-1);
  return last?.next ?? last?.iteration ?? 0;
}

export interface Span {
  from: Checkpoint;
  to: Checkpoint;
}

/** What an iteration began on and left, or with none the whole loop. */
export function spanOf(checkpoints: Checkpoint[], iteration?: number): Span | undefined {
  const turns = ofTurns(checkpoints);
  const isMeant = (checkpoint: Checkpoint): boolean =>
    checkpoint.kind === "iteration" && checkpoint.iteration === (iteration ?? checkpoint.iteration);
  const to =
    iteration === undefined
      ? (turns.findLast(({ kind }) => kind !== "before") ?? turns.at(-1))
      : turns.findLast(isMeant);
  const from = turns[turns.findIndex(isMeant) - 1] ?? to;
  return from && to && { from, to };
}

/** Drops the checkpoints of loops that saved none since `olderThan`, unless a restore saved the user's files there. */
export async function pruneCheckpoints(workspace: Workspace, olderThan: number, keep: string[]): Promise<void> {
  const { repository } = workspace;
  if (!repository.exists) return;
  const refs = await repository.git(["for-each-ref", "--format=%(refname:lstrip=2) %(committerdate:unix)", LOOP_REFS]);
  const old: string[] = [];
  for (const [, id = "", seconds] of refs.matchAll(/^(\S+) (\d+)$/gm)) {
    if (Number(seconds) * SECOND >= olderThan || keep.includes(id)) continue;
    const checkpoints = await readCheckpoints(workspace, id);
    if (!checkpoints.some(({ kind }) => kind === "replaced" || kind === "undone")) old.push(id);
  }
  if (old.length === 0) return;
  const patterns = old.flatMap((id) => [`${LOOP_REFS}/${id}`, `${WORK_REFS}/${id}`]);
  const input = await repository.git(["for-each-ref", "--format=delete %(refname)", ...patterns]);
  await repository.git(["update-ref", "--stdin"], { input });
  await workspace.secure();
  // A snapshot that is being taken has no ref yet.
  await repository.git(["gc", "--quiet", "--prune=1.hour.ago"]);
}
