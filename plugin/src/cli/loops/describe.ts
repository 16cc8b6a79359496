import { pick } from "../../basics/collections.ts";
import { formatSeconds } from "../../basics/quantities.ts";
import { hasStateFile } from "../../engine/definition.ts";
import { elapsedMs } from "../../engine/limits.ts";
import { gradeOf, isActive, type Loop, type TaskState } from "../../engine/loop.ts";
import { EXIT_CODES, exitCodeOf } from "../../engine/status.ts";
import { questionsOf } from "../../engine/told.ts";
import { namesOf } from "../../messages/describe.ts";
import { needsOf, shellWord, tellCommand } from "../../messages/needs.ts";
import { statusNotice } from "../../messages/notices.ts";
import { offersAccept } from "../../messages/tasks.ts";
import { describeItsPull, describeWhereabouts, isResumable } from "../../messages/worktree.ts";
import { meanOf } from "../../proofs/measure/values.ts";
import type { Grade, Strength } from "../../proofs/results.ts";
import { titleOf } from "../../protocol/steps.ts";
import { readActivity } from "../../store/activity.ts";
import { Records } from "../../store/records.ts";
import type { WorktreeNote } from "../../store/worktrees.ts";
import { gitRoot, hostOf } from "../../system/paths.ts";
import type { Found, Located } from "./find.ts";

const NAMED_QUESTIONS = 3;

export function howToResume(located: Located): string {
  const { loop, isItem } = located;
  if (isItem) return 'repeat its "auto-loop run --each" command.';
  const command = hostOf(located.layout) === "acp" ? ", with its --host-command" : "";
  const auto = new Records(located.layout).load(loop.id)?.run?.auto ? " --auto" : "";
  if (hasStateFile(loop.definition)) return `auto-loop run --resume ${loop.id}${auto}${command}`;
  return `${namesOf(loop).howToResume} in its conversation`;
}

function nextMoves(located: Located): (string | false)[] {
  const { loop, layout, isItem, worktree } = located;
  const { id, status } = loop;
  const answers = needsOf(loop)
    .filter(({ kind }) => kind === "question" || kind === "stall")
    .slice(0, NAMED_QUESTIONS)
    .map(
      ({ kind, task }) =>
        `To ${kind === "stall" ? "give a hint" : "answer"}${task ? ` task ${task.id}` : ""}: ${tellCommand(loop, task?.id)}`,
    );
  if (isActive(loop) || worktree?.isFollowed) return [...answers, `To stop it: auto-loop stop ${id}`];
  const { out } = loop.definition.options;
  if (out && status === "completed" && !worktree)
    return [`Read it, and then run it: auto-loop run --tasks ${shellWord(out)}`];
  const aside = loop.plan.tasks.filter(({ status }) => status === "set-aside");
  const canGoOn = worktree ? isResumable(loop, worktree.whereabouts) : status !== "completed";
  const isInPlace = !isItem && !worktree && gitRoot(layout.directory) !== undefined;
  const isPullSettled = status === "completed" && worktree?.origin.pull?.ending?.status === "completed";
  const isUncommitted = status === "completed" && isInPlace && loop.definition.options.branch === undefined;
  return [
    ...answers,
    `Details: auto-loop report ${id}`,
    !isItem && `Changes: auto-loop diff ${id}`,
    offersAccept(loop) && !isItem && `To take it as it is: auto-loop accept ${id}${aside.length > 1 ? " <task>" : ""}`,
    canGoOn && `${isPullSettled ? "To take up later remarks" : "To continue"}: ${howToResume(located)}`,
    isUncommitted && `As commits: auto-loop branch ${id}`,
  ];
}

/** What to type next in a shell. A loop's own notices say what to type in its conversation. */
export function shellAdvice(located: Located): string {
  const { loop, worktree } = located;
  return [worktree && describeWhereabouts(loop, worktree.whereabouts), ...nextMoves(located)]
    .filter(Boolean)
    .join("\n");
}

/** Completed work goes by its pull request, and needs a person if it could not be committed on its branch. */
export function exitCodeAt({ loop, worktree }: Pick<Located, "loop" | "worktree">): number {
  const { target, pull } = worktree?.origin ?? {};
  if (target && loop.status === "completed") return exitCodeOf(pull?.ending ?? { status: "paused" });
  const isStranded = loop.status === "completed" && worktree && !worktree.origin.isDelivered;
  return isStranded ? EXIT_CODES["needs-review"] : exitCodeOf(loop);
}

export function pullLinesOf({ loop, worktree }: Located): string[] {
  return worktree ? describeItsPull(loop, worktree.whereabouts) : [];
}

export function describeStatus(located: Found, outdated: boolean): string {
  const { loop, layout, store } = located;
  const latest = isActive(loop) ? readActivity(store.records.folderOf(loop.id), 1) : [];
  const doing = latest.map(({ at, text }) => `Latest, ${formatSeconds(Date.now() - at)} ago: ${text}`);
  const folder = located.worktree || layout.directory === process.cwd() ? [] : [`Folder: ${layout.directory}`];
  const advice = [...doing, ...folder, shellAdvice(located)].join("\n");
  return [...pullLinesOf(located), statusNotice(loop, Date.now(), { advice, outdated })].join("\n");
}

function proofFactsOf(grade: Grade | undefined, strength: Strength | undefined): object | undefined {
  if (!grade || !strength) return undefined;
  const { tests, breaks } = strength;
  const counts = breaks && { noticed: breaks.noticed, total: breaks.told, sampled: breaks.isSample };
  return { tests: grade === "proved" ? tests : undefined, breaks: counts, readFirst: breaks?.unnoticed ?? [] };
}

function taskFactsOf({ id, title, status, grade, strength, commit, usage, why, work }: TaskState): object {
  return {
    id,
    title,
    status,
    usage,
    reason: why,
    iterations: work?.iterations,
    ...(status === "done" && { grade, proof: proofFactsOf(grade, strength), commit }),
  };
}

/** For `--json`. `worktree` is null once that is removed. */
export function worktreeFactsOf(note: WorktreeNote | undefined): object {
  if (!note) return {};
  const { branch, path = null, pull, isFollowed } = note.whereabouts;
  const { url, isDraft: draft, file, ending } = pull ?? {};
  return { branch, worktree: path, pullRequest: pull && { url, draft, file, followed: isFollowed, ...ending } };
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
    proof: proofFactsOf(gradeOf(loop), loop.proof.strength),
    reason,
    active: isActive(loop),
    iteration,
    limits: definition.limits,
    usage,
    elapsedMs: elapsedMs(loop, Date.now()),
    steps: { completed: steps.completed, open: steps.open.map(titleOf), dropped: steps.dropped },
    advice: loop.work.advice,
    told: loop.user.told.map(({ text, task }) => ({ text, task: loop.plan.tasks.find(({ key }) => key === task)?.id })),
    questions: questionsOf(loop).map(({ text, task }) => ({ text, task: task?.id })),
    tasks: definition.work.type === "plan" ? loop.plan.tasks.map(taskFactsOf) : undefined,
    plan: definition.options.out,
    measure: measure && {
      start: meanOf(measure.start),
      best: meanOf(measure.best),
      metric: measure.metric,
      others: measure.others,
      ...pick(loop.improving, ["tried", "kept"]),
    },
    checks: checks.map(({ command, outcome, exitCode }) => ({ command, outcome, exitCode })),
    sessionId,
  };
}
