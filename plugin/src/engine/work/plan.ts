// A plan's tasks, taken one at a time. Each is a round of its own, with its own baseline and steps.

import { pick } from "../../basics/collections.ts";
import { clip, listOf, plural } from "../../basics/quantities.ts";
import { planTask } from "../../options/terms.ts";
import { describeProblems, GRADES, type Problem } from "../../proofs/results.ts";
import type { PlanWork } from "../definition.ts";
import { initialStates, type Loop, type TaskState, type Usage } from "../loop.ts";
import type { Ending } from "../status.ts";
import { bringBackTasks, toldNow } from "../told.ts";
import { journal, type Transition, tell } from "../transition.ts";
import { blockedEnding } from "./memory.ts";
import { type Move, type Rounds, takingBack, type WorkPart } from "./part.ts";
import {
  followCommits,
  followFile,
  gradeOfTask,
  nextTask,
  takeChecks,
  taskInHand,
  taskToAccept,
  withStatus,
} from "./plan-tasks.ts";

export const TASK_LIMITS = { tries: 3, turns: 5 };

const LONGEST_INTRODUCTION = 16_000;
const LONGEST_REASON = 400;
const NAMED_TASKS = 100;

function takeUp(loop: Loop, key: string): void {
  const { work, proof, round } = initialStates();
  const { budget } = loop;
  loop.plan = { ...pick(loop.plan, ["title", "tasks", "subjectRule"]), current: { key, text: "", introduction: "" } };
  loop.round = { ...round, since: budget.iteration, usageBefore: budget.usage, isSurveyed: true };
  loop.work = { ...work, ...pick(loop.work, ["notes", "advice", "stepsRevision"]) };
  loop.proof = { ...proof, workspace: loop.proof.workspace, baselines: { ...loop.proof.baselines, checks: undefined } };
  loop.feedback = {};
  loop.setbacks.idleTurns = 0;
}

function endPlan(loop: Loop, hasMore: boolean, [flaw]: string[]): Ending {
  const [done, aside, open] = [withStatus(loop, "done"), withStatus(loop, "set-aside"), withStatus(loop, "open")];
  const worked = done.filter(({ work }) => work);
  const graded = GRADES.flatMap((each) => {
    const { length } = worked.filter(({ grade }) => grade === each);
    return length > 0 ? `${length} ${each}` : [];
  });
  const counts = [
    `${plural(worked.length, "task")} done${graded.length > 0 ? ` (${graded.join(", ")})` : ""}`,
    aside.length > 0 && `${aside.length} set aside`,
    open.length > 0 && `${open.length} ${hasMore ? "left" : flaw ? "waiting" : "waiting for others"}`,
  ];
  const grade = GRADES.findLast((each) => worked.some((task) => task.grade === each)) ?? "unchecked";
  const { work, proof } = initialStates();
  loop.work = { ...loop.work, steps: work.steps, blocker: undefined };
  loop.proof = { ...proof, ...pick(loop.proof, ["workspace", "baselines"]), grade, accepted: true };
  loop.feedback = {};
  const isStuck = aside.length > 0 || (!hasMore && (open.length > 0 || flaw !== undefined));
  const status = isStuck ? "needs-review" : hasMore ? "paused" : "completed";
  return { status, reason: counts.filter(Boolean).join(", ") + (flaw ? `. ${flaw}` : "") };
}

function warn(next: Transition, text: string): void {
  tell(next, { about: "warning", text });
}

function onBroughtBack(next: Transition, conflicts: string[]): void {
  const { plan } = next.loop;
  const task = taskInHand(next.loop);
  plan.tasks = plan.tasks.map((each) => (each === task ? { ...each, isReturning: undefined } : each));
  plan.hasEarlierWork = conflicts.length === 0;
  if (conflicts.length > 0)
    warn(next, `task ${task?.id} begins anew, as later changes conflict with its work in ${listOf(conflicts)}`);
}

const rounds: Rounds = {
  surveyed(next, { plan: file, commits, obstacle, hasWork, broughtBack }) {
    const { loop } = next;
    if (broughtBack) onBroughtBack(next, broughtBack.conflicts);
    for (const { id, title, commit } of commits ? followCommits(loop, commits) : [])
      warn(next, `the branch no longer has ${commit}, so task ${id} is open again: ${title}`);
    if (!file || obstacle) return undefined;
    const tasks = file.tasks.filter(({ optional }) => !optional);
    const isSkipped = tasks.some(({ key, done }) => done && key === loop.plan.current?.key);
    if (isSkipped && !hasWork && !loop.round.settling) loop.plan.current = undefined;
    followFile(loop, tasks);
    loop.plan.title = file.title && clip(file.title, 100);
    const isNew = !loop.plan.current;
    const task = isNew ? nextTask(loop, tasks) : tasks.find(({ key }) => key === loop.plan.current?.key);
    // An accept may come from a shell, where there is no conversation to go on in.
    if (isNew && (!task || loop.round.settled?.action === "accept"))
      return endPlan(loop, task !== undefined, file.flaws);
    if (!task) return undefined;
    if (isNew) takeUp(loop, task.key);
    loop.plan.current = {
      ...pick(task, ["key", "text"]),
      introduction: file.introduction.slice(0, LONGEST_INTRODUCTION),
    };
    const unlisted = takeChecks(loop, task).map((command) => `\`${command}\``);
    if (isNew && unlisted.length > 0)
      warn(
        next,
        `task ${task.id} goes without ${listOf(unlisted)}, as a new check runs only after a pause and a resume`,
      );
    return undefined;
  },

  settled(next, { action, why, wasBlocked }, done) {
    const { work: patch, files, commit } = done;
    const { plan, round, budget } = next.loop;
    const task = taskInHand(next.loop);
    const unheard = toldNow(next.loop).filter(({ isHeard }) => !isHeard);
    plan.current = undefined;
    if (!task) return;
    const spent = (measure: keyof Usage): number =>
      (task.usage?.[measure] ?? 0) + budget.usage[measure] - round.usageBefore[measure];
    const kept = action !== "take-back";
    const left: TaskState = {
      ...pick(task, ["key", "id", "title"]),
      ...{
        why,
        wasBlocked,
        subject: plan.subject,
        grade: gradeOfTask(next.loop, done),
        strength: next.loop.proof.strength,
      },
      ...(!kept && { question: next.loop.work.blocker?.need, explanation: next.loop.proof.explanation }),
      status: kept ? "done" : "set-aside",
      commit: kept ? commit : undefined,
      isEmpty: (kept && files.length === 0) || undefined,
      usage: { tokens: spent("tokens"), cost: spent("cost") },
      work: action === "accept" ? task.work : { ...patch, iterations: [round.since + 1, budget.iteration] },
    };
    plan.tasks = plan.tasks.map((each) => (each === task ? left : each));
    // An answer may come just as its task is being set aside.
    for (const words of unheard) bringBackTasks({ plan }, words.task);
    if (!kept && files.length > 0) tell(next, { about: "taken-back", title: task.title, files });
    journal(next, { type: "settled", iteration: budget.iteration, kept, title: task.title, why, commit, files });
  },
};

/** The hook may turn down any commit, so the work stays. A resume tries to commit it, at no cost in turns. */
function pauseForHook({ proof, work }: Loop, problem: Problem): Ending {
  work.blocker = undefined;
  proof.claim = { flaws: [] };
  const reason = `${describeProblems([problem])}, and the agent could not mend that. Its work is in place, uncommitted`;
  return { status: "paused", reason };
}

function givenUp({ loop }: Transition, ending: Ending, problems: Problem[] = []): Move {
  const { hook } = loop.plan;
  return hook ? pauseForHook(loop, hook.problem) : takingBack(ending, problems, LONGEST_REASON);
}

function noteSubject({ plan }: Loop, subject: string | undefined): void {
  if (subject && plan.subjectRule !== undefined) plan.subject = clip(subject, 200);
}

export const plan: WorkPart = {
  rounds,
  beginsAnew: ({ budget, round }) => budget.iteration === round.since,

  /** The other tasks go by their titles, and of many only those nearby. */
  brief(loop) {
    const { definition, plan } = loop;
    const { path, branch } = definition.work as PlanWork;
    const at = plan.tasks.findIndex(({ key }) => key === plan.current?.key);
    const from = Math.max(0, at - NAMED_TASKS / 2);
    const brief = {
      path,
      commits: branch !== undefined,
      instructions: definition.text !== planTask(path) && definition.text,
      introduction: plan.current?.introduction ?? "",
      others: plan.tasks.toSpliced(at, 1).slice(from, from + NAMED_TASKS),
      why: plan.tasks[at]?.why,
      hasEarlierWork: plan.hasEarlierWork,
      subjectRule: plan.subjectRule,
    };
    return { plan: brief };
  },

  afterTurn(next, { need, subject }) {
    const { work } = next.loop;
    noteSubject(next.loop, subject);
    // With no step open, there is nothing else to ask for: the other tasks get their own turns.
    if (need === undefined || work.steps.open.length > 0) return undefined;
    return givenUp(next, blockedEnding(next.loop));
  },

  afterLateTurn({ loop }, { claim, subject }) {
    noteSubject(loop, subject);
    loop.proof.claim = claim;
  },

  overdue({ budget, round }) {
    const turns = budget.iteration - round.since;
    return turns >= TASK_LIMITS.turns ? `it was not done in ${plural(turns, "turn")}` : undefined;
  },

  passed: (_next, why) => ({ action: "keep", why }),

  refused(next, problems) {
    const { loop } = next;
    const { plan, round, proof } = loop;
    const problem = problems.find((each) => "output" in each);
    const isRepeat =
      problem?.type === "message-refused" ? plan.wasAskedForSubject : plan.hook?.workspace === proof.workspace;
    plan.hook = problem && { problem, workspace: proof.workspace };
    if (problem && isRepeat) return pauseForHook(loop, problem);
    tell(next, { about: "refusal", problems });
    if (problem?.type === "message-refused")
      Object.assign(plan, { subjectRule: problem.output, wasAskedForSubject: true });
    else round.refusals += 1;
    if (round.refusals < TASK_LIMITS.tries) return "go-on";
    const reason = `it was refused ${round.refusals} times: ${describeProblems(problems)}`;
    return givenUp(next, { status: "needs-review", reason });
  },

  givenUp,
  atLimit: (_loop, ending) => ending,

  /** The user's word brings a task's work back and commits it, and proves nothing. */
  accepted({ loop, now }, id) {
    const task = taskToAccept(loop, id);
    if (!task) return undefined;
    takeUp(loop, task.key);
    loop.plan.subject = task.subject;
    loop.proof.grade = task.grade === "proved" ? "checked" : (task.grade ?? "unchecked");
    loop.budget.activeSince = now;
    return { action: "accept", why: `accepted by the user, though ${task.why}` };
  },

  resumed({ plan }) {
    plan.tasks = plan.tasks.map((task) => (task.status === "set-aside" ? { ...task, status: "open" } : task));
    Object.assign(plan, { hook: undefined, wasAskedForSubject: undefined });
  },
};
