import { clip, MINUTE } from "../basics/quantities.ts";
import { exitCodeOf, type Loop } from "../engine/loop.ts";
import { endingNotice } from "../messages/notices.ts";
import { runShell } from "../system/shell.ts";

/** Runs the user's `onStop` command. The facts go in its environment, and never into its line. */
export async function runOnStop(loop: Loop, cwd: string): Promise<void> {
  const { onStop, kind, text } = loop.definition;
  if (!onStop) return;
  const facts = {
    ID: loop.id,
    KIND: kind,
    TASK: clip(text, 1000),
    SESSION: loop.sessionId,
    DIRECTORY: cwd,
    STATUS: loop.status,
    REASON: loop.reason ?? "",
    EXIT_CODE: exitCodeOf(loop),
    ITERATION: loop.iteration,
    TOKENS: loop.usage.tokens,
    COST: loop.usage.cost.toFixed(4),
    MESSAGE: endingNotice(loop),
  };
  const env = Object.fromEntries(
    Object.entries(facts).map(([name, fact]) => [`AUTO_LOOP_${name}`, `${fact}`.replaceAll("\0", "")]),
  );
  const run = await runShell(onStop, { cwd, env, timeoutMs: MINUTE });
  if (run.exitCode !== 0) throw new Error(`onStop failed: ${clip(run.output, 500)}`);
}
