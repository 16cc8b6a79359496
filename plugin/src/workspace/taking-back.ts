import { join } from "node:path";
import { defined } from "../basics/collections.ts";
import { listOf } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import { fromRecords } from "../system/git.ts";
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
import { type Manifest, WITHOUT_MANIFEST, writeManifest } from "./manifest.ts";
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
): Promise<TakenBack> {
  const { prefix } = await workspace.locate();
  if (prefix !== then) throw new Refusal("The project's folder has moved within its repository since that checkpoint.");
  const snapshot = await workspace.snapshot({ thorough: true });
  const target = await targetFrom(snapshot);
  const [parent, iteration] = [checkpoints.at(-1), standingOf(checkpoints)];
  await addCheckpoint(workspace, loopId, parent, { kind, iteration, next, prefix, snapshot });
  const files = await restoreFiles(workspace, snapshot, target);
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

/** Takes back the last restore or revert that has not been taken back yet. */
export function undoRestore(timeline: Timeline): Promise<TakenBack> {
  const standing: Checkpoint[] = [];
  for (const checkpoint of timeline.checkpoints) {
    if (checkpoint.kind === "replaced") standing.push(checkpoint);
    if (checkpoint.kind === "undone") standing.pop();
  }
  const target = standing.at(-1);
  if (!target) throw new Refusal(`Loop ${timeline.loopId} has no restore to undo.`);
  return replaceFiles(timeline, { ...target, kind: "undone", next: target.iteration }, () => target.snapshot);
}

export function spanOrRefuse(timeline: Timeline, iteration?: number): Span {
  const span = spanOf(timeline.checkpoints, iteration);
  if (!span) throw lacking(timeline, iteration ?? "yet");
  return span;
}

/** The snapshot `present` with the changes that lead from one other to another. `what` names those in a refusal. */
export async function applyChanges(
  workspace: Workspace,
  present: string,
  from: string,
  to: string,
  what: string,
): Promise<string> {
  await workspace.secure();
  const { root } = await workspace.locate();
  return workspace.repository.withIndex(root, async (index) => {
    const patch = join(index.folder, "patch");
    const compare = ["diff-tree", "--patch", "--binary", "--full-index", `--output=${patch}`, from, to];
    await Promise.all([index.git([...compare, "--", WITHOUT_MANIFEST]), index.git(["read-tree", present])]);
    const isEmpty = (await workspace.differences(from, to)).length === 0;
    await (isEmpty
      ? Promise.resolve()
      : index.git(["apply", "--cached", "--3way", "--whitespace=nowarn", patch])
    ).catch(async () => {
      const conflicts = fromRecords(await index.git(["diff-files", "-z", "--name-only", "--diff-filter=U"]));
      const since = new Set((await workspace.changes(from, present)).files);
      const touched = (await workspace.changes(from, to)).files.filter((path) => since.has(path));
      const names = listOf([...new Set(conflicts.length > 0 ? conflicts : touched)], 20);
      throw new Refusal(`Later changes conflict with ${what}, in: ${names}. Nothing was changed.`);
    });
    const [before, after, now] = await Promise.all([from, to, present].map((snapshot) => workspace.manifest(snapshot)));
    const changed = Object.keys({ ...before?.modes, ...after?.modes }).filter(
      (path) => before?.modes[path] !== after?.modes[path],
    );
    const modes = defined({ ...now?.modes, ...Object.fromEntries(changed.map((path) => [path, after?.modes[path]])) });
    if (now) await writeManifest(index, { ...now, modes: modes as Manifest["modes"], leftOut: after?.leftOut ?? [] });
    return (await index.git(["write-tree"])).trim();
  });
}

/** Takes back one iteration's changes and keeps the later ones. On a conflict nothing changes. */
export function revertIteration(timeline: Timeline, iteration: number): Promise<TakenBack> {
  const span = spanOrRefuse(timeline, iteration);
  const label = { kind: "replaced", prefix: span.to.prefix } as const;
  return replaceFiles(timeline, label, (present) =>
    applyChanges(
      timeline.workspace,
      present,
      span.to.snapshot,
      span.from.snapshot,
      `taking back iteration ${iteration}`,
    ),
  );
}
