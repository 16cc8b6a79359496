import { listOf, parseCount, plural } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import { hasTurnOut, isActive, type Loop } from "../engine/loop.ts";
import { taskToAccept } from "../engine/work/plan-tasks.ts";
import { checksAt, type Summary, summarise } from "../messages/report/summary.ts";
import { describeCheck } from "../proofs/results.ts";
import type { Store } from "../store/index.ts";
import { spanOf } from "../workspace/checkpoints.ts";
import { checkpointsOf } from "../workspace/format-1.ts";
import type { RestoredFiles } from "../workspace/restore.ts";
import { changesOf, restoreCheckpoint, revertIteration, type Timeline, undoLatest } from "../workspace/taking-back.ts";
import { patchOf } from "./released-rounds.ts";

// What the commands in a conversation and in a shell share of a loop's past.

export async function timelineOf({ workspace }: Store, { id }: Loop): Promise<Timeline> {
  return { workspace, loopId: id, checkpoints: await checkpointsOf(workspace, id) };
}

/** With the files as they are now for the latest turn, while that has no checkpoint. It is for looking, and saves none. */
export async function timelineSoFar(store: Store, loop: Loop): Promise<Timeline> {
  const timeline = await timelineOf(store, loop);
  const { checkpoints, workspace } = timeline;
  const { iteration } = loop.budget;
  const last = checkpoints.at(-1);
  const isUnsaved = hasTurnOut(loop) || loop.turn?.mayFinish || (isActive(loop) && !spanOf(checkpoints, iteration));
  if (!last || !isUnsaved || iteration === 0) return timeline;
  const running = { ...last, kind: "iteration", iteration, snapshot: await workspace.snapshot() } as const;
  return { ...timeline, checkpoints: [...checkpoints, running] };
}

/** Whether the files are no longer those that the loop's last verdict was about. `present` gives their snapshot. */
export async function changedSinceVerdict(loop: Loop, present: () => Promise<string>): Promise<boolean> {
  const { workspace } = loop.proof;
  if (!workspace || !["completed", "needs-review"].includes(loop.status)) return false;
  return (await present().catch(() => workspace)) !== workspace;
}

/** The loop's journal, with what only its checkpoints can tell. `hasFiles` is false where those may be gone on purpose. */
export async function summaryOf(store: Store, loop: Loop, hasFiles = true): Promise<Summary> {
  const { workspace, records } = store;
  const timeline = await timelineOf(store, loop).catch(() => undefined);
  const span = timeline && spanOf(timeline.checkpoints);
  const patch = span && (await changesOf(timeline, span));
  const changes = patch && (await workspace.changes(patch.from, patch.to));
  const outdated = hasFiles && (await changedSinceVerdict(loop, () => workspace.snapshot()));
  const summary = summarise(records.journal(loop.id));
  const diff = summary.diff && changes ? { ...changes, files: changes.files.length } : summary.diff;
  return { ...summary, diff, files: changes?.files ?? [], outdated };
}

/** What accepting a plan's task is about to do. Accepting any other loop changes no file. */
export async function describeAcceptance(store: Store, loop: Loop, id?: string): Promise<string | undefined> {
  const task = taskToAccept(loop, id);
  if (!task) return undefined;
  const { from, to } = await patchOf(store, loop, task);
  const { files } = await store.workspace.changes(from, to);
  const what = loop.definition.options.branch === undefined ? "brings back" : "brings back and commits";
  const changes = files.length > 0 ? `the agent's changes to ${listOf(files, 30, 200)}` : "its tick alone";
  return `Accepting task ${task.id} ${what} ${changes}. No check is run.`;
}

function refuseWhileRunning({ records, owners }: Store): void {
  const running = records.list().find(({ loop }) => isActive(loop) && owners.isDriven(loop.id));
  if (running)
    throw new Refusal(`Loop ${running.loop.id} is running in this project. Stop or pause it before a restore.`);
}

export function readIteration(typed: string): number {
  const iteration = parseCount(typed);
  if (iteration === undefined)
    throw new Refusal(`"${typed}" is not an iteration. Give its number, 0 for the start, or undo.`);
  return iteration;
}

/** Restores, reverts or undoes, and says what that did. `command` is what the user types before `undo`. */
export async function takeBack(
  store: Store,
  loop: Loop,
  how: "restore" | "revert",
  typed: string,
  command: string,
): Promise<string> {
  const word = typed.toLowerCase();
  const which = word === "undo" || (how === "restore" && /^saved-\d+$/.test(word)) ? word : readIteration(typed);
  refuseWhileRunning(store);
  const timeline = await timelineOf(store, loop);
  const again = (target: string): string => `${command} ${target} ${loop.id}`;
  if (which === "undo") {
    const files = await undoLatest(timeline);
    const kept = files.keptAs && `The files that it replaced are kept: ${again(files.keptAs)}`;
    return describeTakenBack(`Undid ${files.what}`, files, [kept]);
  }
  const advice = `To take this back: ${again("undo")}`;
  if (how === "revert" && typeof which === "number")
    return describeTakenBack(`Reverted iteration ${which} of loop ${loop.id}`, await revertIteration(timeline, which), [
      advice,
    ]);
  const files = await restoreCheckpoint(timeline, which);
  const checks = typeof which === "number" ? checksAt(summarise(store.records.journal(loop.id)), which) : [];
  const verdict = checks.length > 0 && `After that iteration ${checks.map(describeCheck).join("; ")}.`;
  const name = typeof which === "number" ? `iteration ${which}` : which;
  return describeTakenBack(`Restored ${name} of loop ${loop.id}`, files, [verdict, advice]);
}

function describeTakenBack(what: string, files: RestoredFiles, more: (string | false | undefined)[]): string {
  const named = (title: string, paths: string[]): string | false =>
    paths.length > 0 && `${title}: ${listOf(paths, 30, 200)}`;
  const lines = [
    `${what}: ${plural(files.written.length, "file")} written, ${files.deleted.length} deleted.`,
    named("Deleted", files.deleted),
    named("Left as they are", files.skipped),
    named("Different outside the project's folder, and left as they are", files.outside),
    ...more,
  ];
  return lines.filter(Boolean).join("\n");
}
