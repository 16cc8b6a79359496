import { pick } from "../../basics/collections.ts";
import { hasStateFile } from "../../engine/definition.ts";
import { elapsedMs } from "../../engine/limits.ts";
import { gradeOf, isActive, type Loop, type TaskState } from "../../engine/loop.ts";
import { namesOf } from "../../messages/describe.ts";
import { statusNotice } from "../../messages/notices.ts";
import { meanOf } from "../../proofs/measure/values.ts";
import { titleOf } from "../../protocol/steps.ts";
import { gitRoot, hostOf } from "../../system/paths.ts";
import type { Located } from "./find.ts";

export function howToResume(located: Located): string {
  const { loop, isItem } = located;
  if (isItem) return 'repeat its "auto-loop run --each" command.';
  const command = hostOf(located.layout) === "acp" ? ", with its --host-command" : "";
  if (hasStateFile(loop.definition)) return `auto-loop run --resume ${loop.id}${command}`;
  return `${namesOf(loop).howToResume} in its conversation`;
}

/** What to type next in a shell. A loop's own notices say what to type in its conversation. */
export function shellAdvice(located: Located): string {
  const { id, status } = located.loop;
  if (isActive(located.loop)) return `To stop it: auto-loop stop ${id}`;
  const details = `Details: auto-loop report ${id}${located.isItem ? "" : `\nChanges: auto-loop diff ${id}`}`;
  const accept = status === "needs-review" && !located.isItem ? `\nTo take it as it is: auto-loop accept ${id}` : "";
  if (status !== "completed") return `${details}${accept}\nTo continue: ${howToResume(located)}`;
  return located.isItem || !gitRoot(located.layout.directory)
    ? details
    : `${details}\nAs commits: auto-loop branch ${id}`;
}

export function describeStatus(located: Located, outdated: boolean): string {
  const { loop, layout } = located;
  const folder = layout.directory === process.cwd() ? [] : [`Folder: ${layout.directory}`];
  return statusNotice(loop, Date.now(), { advice: [...folder, shellAdvice(located)].join("\n"), outdated });
}

function taskFactsOf({ id, title, status, grade, commit, usage, why, work }: TaskState): object {
  return {
    id,
    title,
    status,
    usage,
    reason: why,
    iterations: work?.iterations,
    ...(status === "done" && { grade, commit }),
  };
}

/** A loop for `--json`. Scripts rely on these names, which the record's own are free to differ from. */
export function factsOf(loop: Loop): object {
  const { id, definition, status, reason, sessionId } = loop;
  const { iteration, usage } = loop.budget;
  const { steps } = loop.work;
  const {
    checks,
    baselines: { measure },
  } = loop.proof;
  return {
    id,
    kind: definition.preset,
    task: definition.text,
    status,
    grade: gradeOf(loop),
    reason,
    active: isActive(loop),
    iteration,
    limits: definition.limits,
    usage,
    elapsedMs: elapsedMs(loop, Date.now()),
    steps: { completed: steps.completed, open: steps.open.map(titleOf), dropped: steps.dropped },
    advice: loop.work.advice,
    tasks: definition.work.type === "plan" ? loop.plan.tasks.map(taskFactsOf) : undefined,
    measure: measure && {
      start: meanOf(measure.start),
      best: meanOf(measure.best),
      ...pick(loop.chase, ["tried", "kept"]),
    },
    checks: checks.map(({ command, outcome, exitCode }) => ({ command, outcome, exitCode })),
    sessionId,
  };
}
