import { elapsedMs } from "../../loop/limits.ts";
import { resumeCommand } from "../../loop/notices.ts";
import { isActive, type Loop } from "../../loop/state.ts";
import { type Summary, summarise } from "../../report/summary.ts";
import type { Store } from "../../store/index.ts";
import { readJournal } from "../../store/journal.ts";

export function summaryOf({ records }: Store, { id }: Loop): Summary {
  return summarise(readJournal(records.folderOf(id)));
}

/** What to type next. `runnable` is false for a loop that `auto-loop run` can't take up from here. */
export function nextMove(loop: Loop, runnable = true): string {
  const { id, status } = loop;
  if (isActive(loop)) return `To stop it: auto-loop stop ${id}`;
  if (status === "completed") return `Details: auto-loop report ${id}`;
  const resume = runnable ? `auto-loop run --resume ${id}` : `${resumeCommand(loop)} in its conversation`;
  return `Details: auto-loop report ${id}\nTo continue: ${resume}`;
}

/** A loop for `--json`. Scripts rely on these names, which the record's own are free to differ from. */
export function factsOf(loop: Loop): object {
  const { id, definition, status, reason, iteration, usage, steps, checks, sessionId } = loop;
  return {
    ...{ id, kind: definition.kind, task: definition.text, status, reason, active: isActive(loop) },
    ...{ iteration, limits: definition.limits, usage, elapsedMs: elapsedMs(loop, Date.now()) },
    steps: { completed: steps.completed, open: steps.open },
    checks: checks.map(({ command, outcome, exitCode }) => ({ command, outcome, exitCode })),
    sessionId,
  };
}
