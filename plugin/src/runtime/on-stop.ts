import { clip, MINUTE } from "../basics/quantities.ts";
import { gradeOf, type Loop } from "../engine/loop.ts";
import { exitCodeOf } from "../engine/status.ts";
import { endingNotice } from "../messages/notices.ts";
import { runShell } from "../system/shell.ts";

/** Runs the user's `onStop` command. The facts go in its environment, and never into its line. */
export async function runOnStop(loop: Loop, cwd: string): Promise<void> {
  const { preset, text, options } = loop.definition;
  const { onStop } = options;
  if (!onStop) return;
  const facts = {
    ID: loop.id,
    KIND: preset,
    TASK: clip(text, 1000),
    SESSION: loop.sessionId,
    DIRECTORY: cwd,
    STATUS: loop.status,
    GRADE: gradeOf(loop) ?? "",
    REASON: loop.reason ?? "",
    EXIT_CODE: exitCodeOf(loop),
    ITERATION: loop.budget.iteration,
    TOKENS: loop.budget.usage.tokens,
    COST: loop.budget.usage.cost.toFixed(4),
    MESSAGE: endingNotice(loop),
  };
  const env = Object.fromEntries(
    Object.entries(facts).map(([name, fact]) => [`AUTO_LOOP_${name}`, `${fact}`.replaceAll("\0", "")]),
  );
  const run = await runShell(onStop, { cwd, env, timeoutMs: MINUTE });
  if (run.exitCode !== 0) throw new Error(`onStop failed: ${clip(run.output, 500)}`);
}
