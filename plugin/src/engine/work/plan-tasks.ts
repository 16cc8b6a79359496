// What a loop knows of its plan's tasks, and how that follows the file and the branch.

import { pick } from "../../basics/collections.ts";
import { clip, listOf, plural } from "../../basics/quantities.ts";
import type { Done } from "../../basics/settlement.ts";
import { wordsOfUser } from "../../options/terms.ts";
import { inWorkOrder } from "../../plans/order.ts";
import { reworded } from "../../plans/rewording.ts";
import type { Plan, Task } from "../../plans/task.ts";
import type { Grade } from "../../proofs/results.ts";
import type { PlanWork } from "../definition.ts";
import type { Survey } from "../events.ts";
import { initialStates, isFollowUp, type Loop, type TaskState } from "../loop.ts";
import type { Said } from "../signals/reader.ts";
import { resetEscalation } from "../switching.ts";
import { type Transition, warn } from "../transition.ts";

export const TASK_LIMITS = { tries: 3, turns: 5 };

const LONGEST_INTRODUCTION = 16_000;
const LONGEST_OPENING = 4000;
const NAMED_TASKS = 100;

export const withStatus = ({ plan }: Loop, status: TaskState["status"]): TaskState[] =>
  plan.tasks.filter((task) => task.status === status);

export const taskInHand = ({ plan }: Loop): TaskState | undefined =>
  plan.tasks.find(({ key }) => key === plan.current?.key);

export function changeTask({ plan }: Loop, key: string, changes: Partial<TaskState>): void {
  plan.tasks = plan.tasks.map((task) => (task.key === key ? { ...task, ...changes } : task));
}

/** A child works on it, or its work waits to be merged. */
export const isOut = (task: TaskState | undefined): boolean => !!task?.child && task.child.state !== "idle";

/** A task that changed no file is not `proved` if somebody else's change may be what made its checks pass. */
export function gradeOfTask({ proof, round }: Loop, { files, work }: Done): Grade {
  const isOthers = files.length === 0 && work.from !== round.start?.snapshot;
  return proof.grade === "proved" && isOthers ? "checked" : proof.grade;
}

/** A task is done for as long as the branch has its commit. Gives those that have just lost theirs. */
function followCommits({ plan }: Loop, commits: Record<string, string>): TaskState[] {
  const lost = plan.tasks.filter(({ key, status }) => status === "done" && commits[key] === "");
  plan.tasks = plan.tasks.map((task) => {
    const commit = commits[task.key];
    if (commit) return { ...task, status: "done", commit, ...(task.isLost && { isLost: false, why: undefined }) };
    const why = `the branch no longer has its commit, ${task.commit}`;
    return lost.includes(task) ? { ...task, status: "open", isLost: true, why } : task;
  });
  return lost;
}

/** The file says which tasks there are. The status of a task that the loop has worked on comes from the loop. */
function followFile({ plan, user }: Loop, tasks: Task[]): void {
  const heirs = reworded(plan.tasks, tasks);
  const keyNow = (key: string): string => heirs.get(key)?.key ?? key;
  const known = new Map(plan.tasks.map((task) => [keyNow(task.key), task]));
  const inHand = plan.current && keyNow(plan.current.key);
  const states = tasks.map(({ key, id, title, done }): TaskState => {
    const old = known.get(key);
    const named = { key, title: clip(title, 200) };
    known.delete(key);
    const isSettled = old?.work && (old.status === "done" || (!done && (old.status === "set-aside" || old.isLost)));
    if (isSettled) return { ...old, ...named };
    // Its tick may be the loop's own, from just before a kill.
    if (done && key !== inHand && !isOut(old)) return { ...named, id, status: "done" };
    if (old?.isReturning) return { ...old, ...named, id };
    return { ...named, id, ...pick(old ?? ({} as TaskState), ["usage", "why", "child"]), status: "open" };
  });
  const gone = [...known.values()].filter(
    (task) => (task.status === "done" && task.work) || task.key === inHand || isOut(task),
  );
  plan.tasks = [...states, ...gone];
  if (user.told.some(({ task }) => task && keyNow(task) !== task))
    user.told = user.told.map((each) => ({ ...each, task: each.task && keyNow(each.task) }));
  if (plan.current && inHand) plan.current = { ...plan.current, key: inHand };
}

/** Takes in the plan and the branch. Gives the plan with the tasks that are to be worked on, if it can be now. */
export function followSurvey(next: Transition, { plan: file, commits, obstacle, hasWork }: Survey): Plan | undefined {
  const { loop } = next;
  const { plan } = loop;
  for (const { id, title, commit } of commits ? followCommits(loop, commits) : [])
    warn(next, `the branch no longer has ${commit}, so task ${id} is open again: ${title}`);
  if (!file || obstacle) return undefined;
  const required = file.tasks.filter(({ optional }) => !optional);
  const tasks = [...required, ...(plan.review?.added ?? []), ...(plan.followUps ?? [])];
  const isSkipped = tasks.some(({ key, done }) => done && key === plan.current?.key);
  if (isSkipped && !hasWork && !loop.round.settling && !isOut(taskInHand(loop))) plan.current = undefined;
  followFile(loop, tasks);
  plan.title = file.title && clip(file.title, 100);
  plan.opening = file.introduction.slice(0, LONGEST_OPENING);
  return { ...file, tasks, introduction: file.introduction.slice(0, LONGEST_INTRODUCTION) };
}

/** Begins a round for a task. */
export function takeUp(loop: Loop, key: string): void {
  const { work, proof, round, authoring } = initialStates();
  const { budget, plan } = loop;
  loop.plan = {
    ...pick(plan, ["title", "opening", "tasks", "followUps", "subjectRule", "red"]),
    review: plan.review && { ...plan.review, verdict: undefined },
    current: { key, text: "", introduction: "" },
  };
  loop.round = { ...round, since: budget.iteration, usageBefore: budget.usage, isSurveyed: true };
  loop.authoring = { ...authoring, since: budget.iteration };
  loop.work = { ...work, ...pick(loop.work, ["notes", "advice", "stepsRevision"]) };
  loop.proof = { ...proof, workspace: loop.proof.workspace, baselines: { ...loop.proof.baselines, checks: undefined } };
  loop.feedback = {};
  loop.setbacks.idleTurns = 0;
  resetEscalation(loop);
}

/** What the prompts of a task say of the plan. The other tasks go by their titles, and of many only those nearby. */
export function briefOfPlan({ definition, plan }: Loop, key: string, introduction: string): Record<string, unknown> {
  const { path, branch, atOnce } = definition.work as PlanWork;
  const at = plan.tasks.findIndex((task) => task.key === key);
  const from = Math.max(0, at - NAMED_TASKS / 2);
  const others = plan.tasks.toSpliced(at, 1).slice(from, from + NAMED_TASKS);
  // The loop's own plan lies outside the project, and its text is the goal of that plan.
  const { isOwnPlan } = definition.options;
  return {
    ...{ path: !isOwnPlan && path, introduction, commits: branch !== undefined, isShared: atOnce !== undefined },
    [isOwnPlan ? "goal" : "instructions"]: wordsOfUser(definition) || undefined,
    others: others.map((other) => pick(other, ["id", "title", "status"])),
    subjectRule: plan.subjectRule,
    isFollowUp: plan.followUps?.some((task) => task.key === key),
  };
}

/** Keeps the lines for a task's commit and for its pull request, where a prompt has asked for them. */
export function noteLines(loop: Loop, { subject, answer }: Said): void {
  const { plan, parent } = loop;
  const hasRule = (parent.assignment?.plan ?? plan).subjectRule !== undefined;
  if (subject && (hasRule || isFollowUp(loop))) plan.subject = clip(subject, 200);
  if (answer && isFollowUp(loop)) plan.answer = answer;
}

/** The turns of the author of its tests, and of a model that has given way, don't count against a task. */
export function overdueTask({ budget, round, authoring, models }: Loop): string | undefined {
  const turns = budget.iteration - round.since - authoring.turns - models.escalation.turnsBefore;
  return turns >= TASK_LIMITS.turns ? `it was not done in ${plural(turns, "turn")}` : undefined;
}

export function nextTask({ plan }: Loop, tasks: Task[]): Task | undefined {
  const statuses = new Map(plan.tasks.map(({ key, status }) => [key, status]));
  const isDone = (key: string): boolean => (statuses.get(key) ?? "done") === "done";
  return inWorkOrder(tasks.filter(({ key }) => statuses.get(key) === "open")).find(
    ({ dependsOn, isHeld }) => !isHeld && dependsOn.every(isDone),
  );
}

/**
 * Only those checks run that the plan had at the start or the latest resume, where the notice listed them, though they
 * may have moved to another task since. The user hears of the others when the task is new.
 */
export function checksOfTask(next: Transition, { id, key, checks }: Task, isNew: boolean): string[] {
  const { all = [], byTask = {} } = next.loop.definition.options.planChecks ?? {};
  const listed = new Set([...all, ...Object.values(byTask).flat()]);
  const unlisted = checks.flatMap((command) => (listed.has(command) ? [] : `\`${command}\``));
  if (isNew && unlisted.length > 0)
    warn(next, `task ${id} goes without ${listOf(unlisted)}, as a new check runs only after a pause and a resume`);
  return [...new Set([...(byTask[key] ?? []), ...checks.filter((command) => listed.has(command))])];
}

/** The task with this id that is set aside. Without an id, the first. */
export function taskToAccept(loop: Loop, id: string | undefined): TaskState | undefined {
  return withStatus(loop, "set-aside").find((task) => task.id === (id ?? task.id));
}
