// What a loop knows of its plan's tasks, and how that follows the file and the branch.

import { pick } from "../../basics/collections.ts";
import { clip } from "../../basics/quantities.ts";
import type { Done } from "../../basics/settlement.ts";
import { inWorkOrder } from "../../plans/order.ts";
import { reworded } from "../../plans/rewording.ts";
import type { Task } from "../../plans/task.ts";
import type { Grade } from "../../proofs/results.ts";
import type { Loop, TaskState } from "../loop.ts";
import { redefine } from "../presets.ts";

export const withStatus = ({ plan }: Loop, status: TaskState["status"]): TaskState[] =>
  plan.tasks.filter((task) => task.status === status);

export const taskInHand = ({ plan }: Loop): TaskState | undefined =>
  plan.tasks.find(({ key }) => key === plan.current?.key);

/** With no work of its own, what passes now may pass through somebody else's change. */
export function gradeOfTask({ proof, round }: Loop, { files, work }: Done): Grade {
  const isOthers = files.length === 0 && work.from !== round.start?.snapshot;
  return proof.grade === "proved" && isOthers ? "checked" : proof.grade;
}

/** A task is done for as long as the branch has its commit. Gives those that have just lost theirs. */
export function followCommits({ plan }: Loop, commits: Record<string, string>): TaskState[] {
  const lost = plan.tasks.filter(({ key, status }) => status === "done" && commits[key] === "");
  plan.tasks = plan.tasks.map((task) => {
    const commit = commits[task.key];
    if (commit) return { ...task, status: "done", commit, ...(task.isLost && { isLost: false, why: undefined }) };
    const why = `the branch no longer has its commit, ${task.commit}`;
    return lost.includes(task) ? { ...task, status: "open", isLost: true, why } : task;
  });
  return lost;
}

/** The file says which tasks there are. What the loop has done to one, it knows better. */
export function followFile({ plan, user }: Loop, tasks: Task[]): void {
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
    if (done && key !== inHand) return { ...named, id, status: "done" };
    if (old?.isReturning) return { ...old, ...named, id };
    return { ...named, id, ...pick(old ?? ({} as TaskState), ["usage", "why"]), status: "open" };
  });
  const gone = [...known.values()].filter(({ key, status, work }) => (status === "done" && work) || key === inHand);
  plan.tasks = [...states, ...gone];
  if (user.told.some(({ task }) => task && keyNow(task) !== task))
    user.told = user.told.map((each) => ({ ...each, task: each.task && keyNow(each.task) }));
  if (plan.current && inHand) plan.current = { ...plan.current, key: inHand };
}

export function nextTask({ plan }: Loop, tasks: Task[]): Task | undefined {
  const statuses = new Map(plan.tasks.map(({ key, status }) => [key, status]));
  const isDone = (key: string): boolean => (statuses.get(key) ?? "done") === "done";
  return inWorkOrder(tasks.filter(({ key }) => statuses.get(key) === "open")).find(
    ({ dependsOn, isHeld }) => !isHeld && dependsOn.every(isDone),
  );
}

/**
 * Gives the loop a task's checks. Only those run that the plan had at the start or the latest resume, where the notice
 * listed them, though they may have moved to another task since. Gives the others.
 */
export function takeChecks(loop: Loop, { key, checks }: Task): string[] {
  const { all = [], byTask = {} } = loop.definition.options.planChecks ?? {};
  const listed = new Set([...all, ...Object.values(byTask).flat()]);
  const taskChecks = [...new Set([...(byTask[key] ?? []), ...checks.filter((command) => listed.has(command))])];
  loop.definition = redefine(loop.definition, { taskChecks });
  return checks.filter((command) => !listed.has(command));
}

/** The task with this id that is set aside. Without an id, the first. */
export function taskToAccept(loop: Loop, id: string | undefined): TaskState | undefined {
  return withStatus(loop, "set-aside").find((task) => task.id === (id ?? task.id));
}
