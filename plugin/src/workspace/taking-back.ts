import { listOf } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import type { Patch } from "../basics/settlement.ts";
import {
  addCheckpoint,
  type Checkpoint,
  type Label,
  LOOP_REFS,
  ofTurns,
  refNameOf,
  type Span,
  spanOf,
  standingOf,
} from "./checkpoints.ts";
import { mergeSnapshots, takeFiles } from "./merge.ts";
import { type RestoredFiles, restoreFiles } from "./restore.ts";
import type { Workspace } from "./workspace.ts";

interface TakenBack extends RestoredFiles {
  /** What brings back the files that an undo replaced, where they held changes that no checkpoint has. */
  keptAs?: string;
}

/** One loop's checkpoints. The caller sees to it that no loop is running. */
export interface Timeline {
  workspace: Workspace;
  loopId: string;
  checkpoints: Checkpoint[];
}

function lacking({ loopId, checkpoints }: Timeline, what: string | number): Refusal {
  const numbers = new Set(ofTurns(checkpoints).map(({ iteration }) => `${iteration}`));
  return new Refusal(`Loop ${loopId} has no checkpoint ${what}. It has: ${listOf([...numbers], 30) || "none"}.`);
}

/** Saves the present files, and then turns them into what `targetFrom` makes of them. */
async function replaceFiles(
  { workspace, loopId, checkpoints }: Timeline,
  { kind, next, prefix: then }: Pick<Label, "kind" | "next" | "prefix">,
  targetFrom: (present: string) => Promise<string> | string,
  within?: string,
): Promise<TakenBack> {
  const { prefix } = await workspace.locate();
  if (prefix !== then) throw new Refusal("The project's folder has moved within its repository since that checkpoint.");
  const snapshot = await workspace.snapshot({ thorough: true });
  const target = await targetFrom(snapshot);
  const [parent, iteration] = [checkpoints.at(-1), standingOf(checkpoints)];
  await addCheckpoint(workspace, loopId, parent, { kind, iteration, next, prefix, snapshot });
  const files = await restoreFiles(workspace, snapshot, target, within);
  // Typing the same restore twice must not take two undos.
  if (kind === "replaced" && files.written.length + files.deleted.length === 0 && parent)
    await workspace.repository.git(["update-ref", `${LOOP_REFS}/${refNameOf(loopId)}`, parent.commit]);
  const isOnlyHere = kind === "undone" && !checkpoints.some((known) => known.snapshot === snapshot);
  return { ...files, keptAs: isOnlyHere ? `saved-${checkpoints.length}` : undefined };
}

/** Work that the loop took back can still be restored. */
function beforeSettling(checkpoints: Checkpoint[]): Checkpoint[] {
  const settled = checkpoints.findIndex(({ kind }) => kind === "settled");
  return settled > 0 ? checkpoints.slice(0, settled) : checkpoints;
}

/** Brings back an iteration's files, with what the user did to them before the next, or those that an undo kept. */
export function restoreCheckpoint(timeline: Timeline, which: number | string): Promise<TakenBack> {
  const { checkpoints } = timeline;
  const target =
    typeof which === "number"
      ? beforeSettling(ofTurns(checkpoints).filter(({ iteration }) => iteration === which)).at(-1)
      : checkpoints.find((_, position) => which === `saved-${position}`);
  if (!target) throw lacking(timeline, which);
  return replaceFiles(timeline, { ...target, kind: "replaced", next: target.iteration }, () => target.snapshot);
}

/** The snapshot `present` with a patch. `what` names that in a refusal. */
async function applyPatch(workspace: Workspace, present: string, patch: Patch, what: string): Promise<string> {
  const { tree, conflicts } = await mergeSnapshots(workspace, present, patch);
  if (conflicts.length === 0) return tree;
  throw new Refusal(`Later changes conflict with ${what}, in: ${listOf(conflicts, 20)}. Nothing was changed.`);
}

/** Reverses the latest restore, revert or take-back that still stands, and says which it was. */
export async function undoLatest(timeline: Timeline): Promise<TakenBack & { what: string }> {
  const { workspace, checkpoints, loopId } = timeline;
  const standing: Checkpoint[] = [];
  for (const checkpoint of checkpoints) {
    if (checkpoint.kind === "replaced" || checkpoint.kind === "taken-back") standing.push(checkpoint);
    if (checkpoint.kind === "undone") standing.pop();
  }
  const target = standing.at(-1);
  if (!target) throw new Refusal(`Loop ${loopId} has no restore or take-back to undo.`);
  if (target.kind === "replaced") {
    const files = await replaceFiles(
      timeline,
      { ...target, kind: "undone", next: target.iteration },
      () => target.snapshot,
    );
    return { ...files, what: "the last restore" };
  }
  // The loop has gone on since, so only that work comes back.
  const work = { from: (checkpoints[checkpoints.indexOf(target) - 1] ?? target).snapshot, to: target.snapshot };
  const what = `the take-back after iteration ${target.iteration}`;
  const withWork = (present: string): Promise<string> => applyPatch(workspace, present, work, `undoing ${what}`);
  const files = await replaceFiles(timeline, { kind: "undone", prefix: target.prefix }, withWork, "");
  return { ...files, what, keptAs: undefined };
}

export function spanOrRefuse(timeline: Timeline, iteration?: number): Span {
  const span = spanOf(timeline.checkpoints, iteration);
  if (!span) throw lacking(timeline, iteration ?? "yet");
  return span;
}

/** What changed in a span. Where the loop has kept or taken back its work, other people's changes are left out. */
export async function changesOf({ workspace, checkpoints }: Timeline, { from, to }: Span): Promise<Patch> {
  let [own, last] = [from.snapshot, from.snapshot];
  const add = async (patch: Patch): Promise<void> => {
    const { tree, conflicts } =
      patch.from === own ? { tree: patch.to, conflicts: [] } : await mergeSnapshots(workspace, own, patch);
    own = await takeFiles(workspace, tree, patch.to, conflicts);
  };
  for (const { kind, snapshot } of checkpoints.slice(checkpoints.indexOf(from) + 1, checkpoints.indexOf(to))) {
    if (kind === "settled") await add({ from: last, to: snapshot });
    if (kind === "settled" || kind === "base") last = snapshot;
  }
  await add({ from: last, to: to.snapshot });
  return { from: from.snapshot, to: own };
}

/** Takes back one iteration's changes and keeps the later ones. On a conflict nothing changes. */
export function revertIteration(timeline: Timeline, iteration: number): Promise<TakenBack> {
  const span = spanOrRefuse(timeline, iteration);
  const label = { kind: "replaced", prefix: span.to.prefix } as const;
  const patch = { from: span.to.snapshot, to: span.from.snapshot };
  return replaceFiles(timeline, label, (present) =>
    applyPatch(timeline.workspace, present, patch, `taking back iteration ${iteration}`),
  );
}
