import { elapsedMs } from "../../engine/limits.ts";
import { isActive, isKind, type Loop } from "../../engine/loop.ts";
import { resumeCommand, statusNotice } from "../../messages/notices.ts";
import { withoutAdvice } from "../print.ts";
import { hostOf, type Located } from "./find.ts";

export function howToResume(located: Located): string {
  const { loop, isItem } = located;
  if (isItem) return 'repeat its "auto-loop run --each" command.';
  if (hostOf(located) === "opencode" && isKind(loop, "goal")) return `auto-loop run --resume ${loop.id}`;
  return `${resumeCommand(loop)} in its conversation`;
}

/** What to type next in a shell. A loop's own notices say what to type in its conversation. */
export function shellAdvice(located: Located): string {
  const { id, status } = located.loop;
  if (isActive(located.loop)) return `To stop it: auto-loop stop ${id}`;
  const details = `Details: auto-loop report ${id}`;
  return status === "completed" ? details : `${details}\nTo continue: ${howToResume(located)}`;
}

export function describeStatus(located: Located): string {
  const { loop, layout } = located;
  const folder = layout.directory === process.cwd() ? [] : [`Folder: ${layout.directory}`];
  return [withoutAdvice(statusNotice(loop, Date.now())), ...folder, shellAdvice(located)].join("\n");
}

/** A loop for `--json`. Scripts rely on these names, which the record's own are free to differ from. */
export function factsOf(loop: Loop): object {
  const { id, definition, status, reason, iteration, usage, steps, checks, sessionId } = loop;
  return {
    id,
    kind: definition.kind,
    task: definition.text,
    status,
    reason,
    active: isActive(loop),
    iteration,
    limits: definition.limits,
    usage,
    elapsedMs: elapsedMs(loop, Date.now()),
    steps: { completed: steps.completed, open: steps.open },
    checks: checks.map(({ command, outcome, exitCode }) => ({ command, outcome, exitCode })),
    sessionId,
  };
}
