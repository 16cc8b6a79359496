import { listOf, parseCount, plural } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import { isActive, type Loop } from "../engine/loop.ts";
import { checksAt, summarise } from "../messages/report/summary.ts";
import { describeCheck } from "../proofs/results.ts";
import type { Store } from "../store/index.ts";
import { restoreCheckpoint } from "../workspace/checkpoints.ts";

/** Brings back a loop's checkpoint, and says what that did. `undoCommand` is how the user would take it back. */
export async function restore(store: Store, loop: Loop, target: string, undoCommand: string): Promise<string> {
  const iteration = target.toLowerCase() === "undo" ? "undo" : parseCount(target);
  if (iteration === undefined)
    throw new Refusal(`"${target}" is not an iteration. Give its number, 0 for the start, or undo.`);
  const running = store.records.list().find((record) => isActive(record.loop) && store.owners.isDriven(record.loop.id));
  if (running)
    throw new Refusal(`Loop ${running.loop.id} is running in this project. Stop or pause it before a restore.`);

  const result = await restoreCheckpoint(store.workspace, loop.id, iteration);
  if (result.kind === "refused") {
    const reasons = {
      "no-git": "Checkpoints need a git repository, and this project is not in one.",
      "nothing-to-undo": `Loop ${loop.id} has no restore to undo.`,
      "no-checkpoint": `Loop ${loop.id} has no checkpoint ${iteration}. It has: ${listOf(result.iterations.map(String), 30) || "none"}.`,
    };
    throw new Refusal(reasons[result.reason]);
  }
  const checks = iteration === "undo" ? [] : checksAt(summarise(store.records.journal(loop.id)), iteration);
  const what = iteration === "undo" ? "Undid the last restore" : `Restored iteration ${iteration} of loop ${loop.id}`;
  const lines = [
    `${what}: ${plural(result.written.length, "file")} written, ${result.deleted.length} deleted.`,
    checks.length > 0 && `On this state ${checks.map(describeCheck).join("; ")}.`,
    result.skipped.length > 0 && `Left as they are: ${listOf(result.skipped)}`,
    `To take this back: ${undoCommand}`,
  ];
  return lines.filter(Boolean).join("\n");
}
