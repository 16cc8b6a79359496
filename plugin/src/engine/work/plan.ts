// A plan's tasks, taken one at a time. Each is a round of its own, with its own baseline and steps.

import { pick } from "../../basics/collections.ts";
import { listOf } from "../../basics/quantities.ts";
import { describeObjections, type Objection, passed } from "../../proofs/results.ts";
import { iterationOfRound, type Loop, type TaskState, type Usage } from "../loop.ts";
import { redefine } from "../presets.ts";
import type { Ending } from "../status.ts";
import { bringBackTasks, toldNow } from "../told.ts";
import { journal, type Transition, tell, warn } from "../transition.ts";
import { blockedEnding } from "./memory.ts";
import { type Move, type Rounds, takingBack, type WorkPart } from "./part.ts";
import { acceptReviewed, finishPlan, hasJustAccepted, reviewOfPlan, whyReviewHolds } from "./plan-ending.ts";
import {
  briefOfPlan,
  changeTask,
  checksOfTask,
  followSurvey,
  gradeOfTask,
  nextTask,
  noteLines,
  overdueTask,
  TASK_LIMITS,
  takeUp,
  taskInHand,
  taskToAccept,
} from "./plan-tasks.ts";

export const LONGEST_REASON = 400;

function onBroughtBack(next: Transition, conflicts: string[]): void {
  const { plan } = next.loop;
  const task = taskInHand(next.loop);
  if (task) changeTask(next.loop, task.key, { isReturning: undefined });
  plan.hasEarlierWork = conflicts.length === 0;
  if (plan.hasEarlierWork && task?.authoring)
    next.loop.authoring = { ...task.authoring, since: next.loop.round.since, refusals: 0, turns: 0 };
  if (conflicts.length > 0)
    warn(next, `task ${task?.id} begins anew, as later changes conflict with its work in ${listOf(conflicts)}`);
}

export const planRounds: Rounds = {
  surveyed(next, survey) {
    const { loop } = next;
    if (survey.broughtBack) onBroughtBack(next, survey.broughtBack.conflicts);
    const file = followSurvey(next, survey);
    if (!file) return undefined;
    const isNew = !loop.plan.current;
    const task = isNew ? nextTask(loop, file.tasks) : file.tasks.find(({ key }) => key === loop.plan.current?.key);
    if (isNew && (!task || hasJustAccepted(loop))) return finishPlan(next, file, task !== undefined);
    if (!task) return undefined;
    if (isNew) takeUp(loop, task.key);
    loop.plan.current = { ...pick(task, ["key", "text"]), introduction: file.introduction };
    loop.definition = redefine(loop.definition, { taskChecks: checksOfTask(next, task, isNew) });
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
    const iteration = iterationOfRound(next.loop);
    const left: TaskState = {
      ...pick(task, ["key", "id", "title"]),
      ...{
        why,
        wasBlocked,
        subject: plan.subject,
        answer: plan.answer,
        grade: gradeOfTask(next.loop, done),
        strength: next.loop.proof.strength,
      },
      ...(!kept && { question: next.loop.work.blocker?.need, explanation: next.loop.proof.explanation }),
      ...(!kept && next.loop.definition.options.testsFirst && { authoring: next.loop.authoring }),
      status: kept ? "done" : "set-aside",
      commit: kept ? commit : undefined,
      isEmpty: (kept && files.length === 0 && !done.swept?.length) || undefined,
      usage: { tokens: spent("tokens"), cost: spent("cost") },
      work: action === "accept" ? task.work : { ...patch, iterations: [round.iteration ?? round.since + 1, iteration] },
    };
    plan.tasks = plan.tasks.map((each) => (each === task ? left : each));
    if (action === "keep")
      plan.red = next.loop.proof.checks.flatMap((check) => (passed(check) || check.hidden ? [] : check.command));
    // An answer may come just as its task is being set aside.
    for (const words of unheard) bringBackTasks({ plan }, words.task);
    if (!kept && files.length > 0) tell(next, { about: "taken-back", title: task.title, files });
    journal(next, { type: "settled", iteration, kept, title: task.title, why, commit, files });
  },
};

/** The hook may turn down any commit, so the work stays. A resume tries to commit it, at no cost in turns. */
function pauseForHook({ proof, work }: Loop, objection: Objection): Ending {
  work.blocker = undefined;
  proof.claim = { objections: [] };
  const reason = `${describeObjections([objection])}, and the agent could not mend that. Its work is in place, uncommitted`;
  return { status: "paused", reason };
}

function givenUp({ loop }: Transition, ending: Ending, objections: Objection[] = []): Move {
  const { hook } = loop.plan;
  return hook ? pauseForHook(loop, hook.objection) : takingBack(ending, objections, LONGEST_REASON);
}

export const plan: WorkPart = {
  rounds: planRounds,
  examination: reviewOfPlan,
  beginsAnew: ({ budget, round }) => budget.iteration === round.since,

  brief(loop) {
    const { current, hasEarlierWork } = loop.plan;
    const { key = "", introduction = "" } = current ?? {};
    return { plan: { ...briefOfPlan(loop, key, introduction), why: taskInHand(loop)?.why, hasEarlierWork } };
  },

  afterTurn(next, said) {
    const { work } = next.loop;
    noteLines(next.loop, said);
    // With no step open, there is nothing else to ask for: the other tasks get their own turns.
    if (said.need === undefined || work.steps.open.length > 0) return undefined;
    return givenUp(next, blockedEnding(next.loop));
  },

  afterLateTurn({ loop }, said) {
    noteLines(loop, said);
    loop.proof.claim = said.claim;
  },

  overdue: overdueTask,

  passed: (_next, why) => ({ action: "keep", why }),

  refused(next, objections) {
    const { loop } = next;
    const { plan, round, proof } = loop;
    const objection = objections.find((each) => "output" in each);
    const isRepeat =
      objection?.type === "message-refused" ? plan.wasAskedForSubject : plan.hook?.workspace === proof.workspace;
    plan.hook = objection && { objection, workspace: proof.workspace };
    if (objection && isRepeat) return pauseForHook(loop, objection);
    tell(next, { about: "refusal", objections });
    if (objection?.type === "message-refused")
      Object.assign(plan, { subjectRule: objection.output, wasAskedForSubject: true });
    else round.refusals += 1;
    if (round.refusals < TASK_LIMITS.tries) return "go-on";
    const reason = `it was refused ${round.refusals} times: ${describeObjections(objections)}`;
    return givenUp(next, { status: "needs-review", reason });
  },

  givenUp,
  atLimit: (_loop, ending) => ending,

  /** The user's word brings a task's work back and commits it, and proves nothing. */
  accepted({ loop, now }, id) {
    const task = taskToAccept(loop, id);
    if (!task) return acceptReviewed(loop);
    takeUp(loop, task.key);
    loop.plan.subject = task.subject;
    loop.proof.grade = task.grade === "proved" ? "checked" : (task.grade ?? "unchecked");
    loop.budget.activeSince = now;
    return { action: "accept", why: `accepted by the user, though ${task.why}` };
  },

  resumed({ plan }) {
    plan.tasks = plan.tasks.map((task) => (task.status === "set-aside" ? { ...task, status: "open" } : task));
    Object.assign(plan, { hook: undefined, wasAskedForSubject: undefined });
    if (plan.review && whyReviewHolds({ plan })) plan.review = { ...plan.review, rounds: 0, verdict: undefined };
  },
};
