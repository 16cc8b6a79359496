// Reaches a user who is away: by their own commands, and by `notify`.

import { basename } from "node:path";
import { clip, MINUTE } from "../basics/quantities.ts";
import { gradeOf, isActive, type Loop } from "../engine/loop.ts";
import { exitCodeOf } from "../engine/status.ts";
import { labelOf, purposeOf } from "../messages/describe.ts";
import { endingNotice } from "../messages/notices.ts";

import { notifyAll } from "../system/notify.ts";
import { runShell } from "../system/shell.ts";
import { type Scope, tellUser } from "./scope.ts";

/** The facts go in the command's environment, and never into its line. */
export async function runUserCommand(
  name: "onStop" | "onWait",
  loop: Loop,
  cwd: string,
  message: string,
  exitCode = exitCodeOf(loop),
): Promise<void> {
  const { preset, text, options } = loop.definition;
  const command = options[name];
  if (!command) return;
  const facts = {
    ID: loop.id,
    KIND: preset,
    TASK: clip(text, 1000),
    SESSION: loop.sessionId,
    DIRECTORY: cwd,
    STATUS: loop.status,
    GRADE: gradeOf(loop) ?? "",
    REASON: loop.reason ?? "",
    EXIT_CODE: isActive(loop) ? "" : exitCode,
    ITERATION: loop.budget.iteration,
    TOKENS: loop.budget.usage.tokens,
    COST: loop.budget.usage.cost.toFixed(4),
    MESSAGE: message,
  };
  const env = Object.fromEntries(
    Object.entries(facts).map(([key, fact]) => [`AUTO_LOOP_${key}`, `${fact}`.replaceAll("\0", "")]),
  );
  const run = await runShell(command, { cwd, env, timeoutMs: MINUTE });
  if (run.exitCode !== 0) throw new Error(`${name} failed: ${clip(run.output, 500)}`);
}

/** Gives a sentence for each target that was not reached. */
export function notifyUser(loop: Loop, directory: string, notice: string): Promise<string[]> {
  const message = {
    title: `Auto Loop in ${basename(directory)}`,
    text: `${notice}\n(id ${loop.id}) ${purposeOf(loop)}`,
  };
  return notifyAll(loop.definition.options.notify ?? [], message);
}

/** With no `waitsFor`, the loop has stopped. */
export async function raiseAlert(scope: Scope, waitsFor: string | undefined): Promise<void> {
  const { loop, services } = scope;
  const { directory } = services.host;
  const notice = waitsFor ? `${labelOf(loop)} is waiting for ${waitsFor}.` : endingNotice(loop);
  const [failures] = await Promise.all([
    notifyUser(loop, directory, notice),
    waitsFor && runUserCommand("onWait", loop, directory, notice),
  ]);
  for (const text of failures) tellUser(scope, { level: "warning", text });
}
