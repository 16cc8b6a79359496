// A plan whose tasks are done side by side by children. The parent merges one at a time, as a round of its own: it
// carries the child's work into its files, has the checks run on them, and then commits the work or takes it back.

import { pick } from "../../basics/collections.ts";
import { clip } from "../../basics/quantities.ts";
import type { Judgement } from "../../proofs/proof.ts";
import { describeObjections, type Objection, objectionWith, passed } from "../../proofs/results.ts";
import { reachedLimit } from "../limits.ts";
import { iterationOfRound, type Loop, type Settling } from "../loop.ts";
import { redefine } from "../presets.ts";
import { journal, type Transition } from "../transition.ts";
import {
  changeChild,
  hasMissedWords,
  sentBack,
  startChildren,
  type TaskWithChild,
  tasksWithChild,
  waitingTasks,
} from "./children.ts";
import { type Move, type Rounds, takingBack, type WorkPart } from "./part.ts";
import { LONGEST_REASON, plan, planRounds } from "./plan.ts";
import { finishPlan, hasJustAccepted } from "./plan-ending.ts";
import { changeTask, followSurvey, isOut, takeUp } from "./plan-tasks.ts";

const inHand = (loop: Loop): TaskWithChild | undefined =>
  tasksWithChild(loop).find(({ key }) => key === loop.plan.current?.key);

/** Work that needs a person is carried in too, and taken back, so that it can be read and accepted as any other. */
function takeUpFinished(loop: Loop, { key, title, child }: TaskWithChild): void {
  const { result, checks, othersChecks, lastTurn } = child;
  if (!result) return;
  takeUp(loop, key);
  loop.plan = { ...loop.plan, current: { key, text: title, introduction: "" }, ...pick(result, ["subject", "answer"]) };
  loop.round = { ...loop.round, carry: result.commit, iteration: lastTurn };
  loop.proof = { ...loop.proof, ...result.proof };
  loop.work.steps = { ...loop.work.steps, dropped: result.dropped };
  loop.definition = redefine(loop.definition, {
    ...{ testCommand: undefined, lintCommands: undefined, ...result.checks },
    ...pick(loop.definition.options, ["verify", "holdout"]),
    taskChecks: result.ending ? [] : [...new Set([...checks, ...othersChecks])],
  });
}

/** A task goes back once, and again whenever it is the branch that has moved and not the agent that has failed. */
function turnDown({ loop }: Transition, objections: Objection[]): Settling {
  const { key = "", child } = inHand(loop) ?? {};
  const [ofHook] = objections.flatMap((objection) => (objection.type === "message-refused" ? objection : []));
  const goesBack = ofHook ? !child?.wasAskedForSubject : !child?.hasRetried || child.isBehind;
  if (ofHook) loop.plan.subjectRule = ofHook.output;
  // The log is in the parent's folder, where the child's agent may not read.
  const told = objections.map((each) =>
    "check" in each ? { ...each, check: { ...each.check, log: undefined } } : each,
  );
  changeChild(loop, key, {
    objections: told,
    goesBack,
    ...(ofHook ? { wasAskedForSubject: true } : { hasRetried: true }),
  });
  const what = objections.some(({ type }) => type === "check-failed") ? "on the merged files " : "";
  const why = `${goesBack ? "it goes back to its agent, as " : ""}${what}${describeObjections(objections)}`;
  return { action: "take-back", why: clip(why, LONGEST_REASON) };
}

/** For work that has just been carried in. If this decides nothing, the checks are run on it. */
function decideOnCarried(next: Transition, task: TaskWithChild): Settling | undefined {
  const { loop } = next;
  const { ending, question } = task.child.result ?? {};
  if (hasMissedWords(loop, task)) {
    changeChild(loop, task.key, { goesBack: true, objections: undefined });
    return { action: "take-back", why: "it goes back to its agent, which has yet to hear what you said" };
  }
  if (ending) {
    changeChild(loop, task.key, { objections: undefined });
    loop.work.blocker = question === undefined ? undefined : { need: question, steps: [] };
    return takingBack(ending, [], LONGEST_REASON);
  }
  const objections = objectionWith("merge-conflict", loop.round.conflicts ?? []);
  return objections.length > 0 ? turnDown(next, objections) : undefined;
}

function concludeMerge(next: Transition, { objections, checks }: Judgement): Move {
  const { loop } = next;
  loop.proof.checks = checks;
  if (objections.length > 0) {
    journal(next, { type: "verdict", iteration: iterationOfRound(loop), objections, checks, findings: [] });
    return turnDown(next, objections);
  }
  const fact = `the merged files ${checks.every(passed) ? "pass the checks" : "have no new failure"}`;
  if (checks.length > 0) loop.proof.facts = [...new Set([...loop.proof.facts, fact])];
  return { action: "keep" };
}

function mergeNext(loop: Loop): void {
  const finished = tasksWithChild(loop).filter(({ child }) => child.state === "finished");
  const late = finished.filter((task) => hasMissedWords(loop, task));
  for (const { key, child } of late) changeTask(loop, key, { child: sentBack(child, undefined) });
  const [first] = finished
    .filter((task) => !late.includes(task))
    .sort((one, other) => one.child.lastTurn - other.child.lastTurn);
  if (first) takeUpFinished(loop, first);
}

const rounds: Rounds = {
  surveyed(next, survey) {
    const { loop, now } = next;
    // No child outlives the run that started it.
    for (const { key, child } of loop.round.isResumed ? tasksWithChild(loop) : [])
      if (child.state === "working") changeChild(loop, key, { state: "idle" });
    const file = followSurvey(next, survey);
    if (!file) return undefined;
    // An accept may come from a process that can run no child.
    if (loop.round.settling?.action === "accept") return undefined;
    if (hasJustAccepted(loop))
      return finishPlan(next, file, waitingTasks(loop, file).length > 0 || loop.plan.tasks.some(isOut));

    const task = inHand(loop);
    if (!task) mergeNext(loop);
    else if (loop.round.start && !loop.round.settling) {
      loop.round.settling = decideOnCarried(next, task);
      loop.proof.claim = loop.round.settling ? undefined : { objections: [] };
    }
    startChildren(next, file);
    if (loop.plan.tasks.some(isOut)) return undefined;
    if (waitingTasks(loop, file).length === 0) return finishPlan(next, file, false);
    return reachedLimit(loop, now) ?? { status: "out-of-budget", reason: "its budget is spent" };
  },

  settled(next, settling, done) {
    const { loop } = next;
    const task = inHand(loop);
    const hasConflicts = Boolean(loop.round.conflicts?.length) || undefined;
    planRounds.settled(next, settling, done);
    if (!task) return;
    const { key, child, usage } = task;
    if (settling.action === "take-back") {
      const tries = !child.goesBack && { hasRetried: undefined, wasAskedForSubject: undefined };
      const waiting = { ...sentBack(child, child.objections), ...tries };
      changeTask(loop, key, { usage, hasConflicts, child: waiting, ...(child.goesBack && { status: "open" }) });
      return;
    }
    changeTask(loop, key, { usage });
    next.effects.push({ type: "dismiss", name: child.name });
    for (const other of tasksWithChild(loop)) {
      const othersChecks = [...new Set([...other.child.othersChecks, ...child.checks])];
      changeChild(loop, other.key, { isBehind: true, othersChecks });
    }
  },
};

export const parent: WorkPart = {
  ...pick(plan, ["afterLateTurn", "passed", "atLimit", "accepted", "resumed"]),
  rounds,
  delegates: true,
  refused: turnDown,

  examination(loop) {
    const { checks } = loop.definition.proofs;
    if (!loop.plan.current) return plan.examination?.(loop);
    return { proofs: checks ? { checks: { ...checks, isRerun: true } } : {}, conclude: concludeMerge };
  },
};
