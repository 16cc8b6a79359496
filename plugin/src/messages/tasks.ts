// A plan's tasks, for people.

import { clip, formatDollars, formatTokens, plural } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import { isActive, type Loop, type TaskState } from "../engine/loop.ts";
import { whyReviewHolds } from "../engine/work/plan-ending.ts";
import { isOut } from "../engine/work/plan-tasks.ts";
import { describeNoticed } from "../proofs/results.ts";

/** How much of the work lies behind: a plan's tasks, or else the agent's steps. */
export function tallyOf({ plan, work: { steps } }: Loop): { done: number; total: number; text: string } | undefined {
  const isPlan = plan.tasks.length > 0;
  const done = isPlan ? plan.tasks.filter(({ status }) => status === "done").length : steps.completed.length;
  const total = isPlan ? plan.tasks.length : done + steps.open.length;
  return total > 0 ? { done, total, text: `${done} of ${plural(total, isPlan ? "task" : "step")}` } : undefined;
}

/** What shows the loop's changes, or those of one of its tasks. */
export function diffCommandOf({ id }: Loop, task?: TaskState): string {
  const [first, last] = task?.work?.iterations ?? [];
  return `auto-loop diff ${first === undefined ? "" : first === last ? `${first} ` : `${first}..${last} `}${id}`;
}

/** A word or two on where a task stands. For one that the loop has done, that is its grade. */
export function stateOfTask(loop: Loop, { key, status, grade, work, child }: TaskState): string {
  const isInHand = key === loop.plan.current?.key;
  if (child?.state === "finished") return isInHand && isActive(loop) ? "being merged" : "waits to be merged";
  if (isInHand) return "in hand";
  if (child && status === "open") return child.state === "working" && isActive(loop) ? "at work" : "begun";
  if (status === "done") return work ? `${grade}` : "done before";
  return status.replace("-", " ");
}

/** The task in hand, and those that children work on. */
export function tasksAtWork({ plan }: Loop): TaskState[] {
  return plan.tasks.filter((task) => task.key === plan.current?.key || isOut(task));
}

export function detailsOfTask({ status, strength, why, isLost, isEmpty }: TaskState): string[] {
  const details = [
    (status !== "open" || isLost) && why,
    status === "done" && isEmpty && "changed no file",
    status === "done" && strength?.breaks && describeNoticed(strength.breaks),
  ];
  return details.flatMap((detail) => detail || []);
}

function describeTask(loop: Loop, task: TaskState): string {
  const { id, title, status, commit, usage, why } = task;
  const details = detailsOfTask(task);
  const parts = [
    `${stateOfTask(loop, task)}${why && details[0] === why ? `: ${details.shift()}` : ""}`,
    ...details,
    status === "done" && commit,
    usage && (usage.cost > 0 ? formatDollars(usage.cost) : `${formatTokens(usage.tokens)} tokens`),
    status === "set-aside" && diffCommandOf(loop, task),
  ];
  return `${id}. ${clip(title, 80)} · ${parts.filter(Boolean).join(" · ")}`;
}

export function describeTasks(loop: Loop): string[] {
  return loop.plan.tasks.map((task) => describeTask(loop, task));
}

const LISTED_TASKS = 30;

/** Of a long plan only the tasks that say the most: those in hand or set aside, and then the latest that it did. */
export function listTasks(loop: Loop, status?: TaskState["status"]): string[] {
  const tasks = loop.plan.tasks.filter((task) => task.status === (status ?? task.status));
  const atWork = new Set(tasksAtWork(loop).map(({ key }) => key));
  const rank = ({ key, status, work }: TaskState): number =>
    atWork.has(key) ? 0 : status === "set-aside" ? 1 : work ? 2 + 1 / work.iterations[1] : status === "open" ? 4 : 5;
  const listed = new Set(tasks.toSorted((one, other) => rank(one) - rank(other)).slice(0, LISTED_TASKS));
  const lines = tasks.filter((task) => listed.has(task)).map((task) => describeTask(loop, task));
  const more = tasks.length - listed.size;
  return more > 0 ? [...lines, `… and ${more} more, which the report has.`] : lines;
}

/** The plan that a loop has written. */
export function listDraft({ status, proof: { outline = [] } }: Loop): string[] {
  return status === "completed" || status === "needs-review" ? outline : [];
}

export const quotedPath = (path: string): string => (/^[\w./-]+$/.test(path) ? path : `"${path}"`);

/** Work that the agent itself called blocked is unfinished, so nobody is invited to take it. */
export function offersAccept(loop: Loop): boolean {
  const { status, definition, plan } = loop;
  const isAcceptable = (task: TaskState): boolean =>
    task.status === "set-aside" && !task.wasBlocked && !task.hasConflicts;
  const isHeldWhole = !definition.options.tasks || whyReviewHolds(loop) !== undefined;
  return status === "needs-review" && (isHeldWhole || plan.tasks.some(isAcceptable));
}

/** Refuses unless `id` names a task that is set aside, or there is only one. */
export function refuseUnlessSetAside(loop: Loop, id: string | undefined): void {
  const aside = loop.plan.tasks.filter(({ status }) => status === "set-aside");
  const [meant, ...others] = aside.filter((task) => task.id === (id ?? task.id));
  if (meant?.hasConflicts && others.length === 0)
    throw new Refusal(`The work of task ${meant.id} conflicts with the branch. A resume has its agent resolve that.`);
  if (meant ? others.length === 0 : id === undefined && whyReviewHolds(loop)) return;
  if (aside.length === 0) throw new Refusal(`Loop ${loop.id} has no task that is set aside.`);
  throw new Refusal(["Which task? Add its id.", ...listTasks(loop, "set-aside")].join("\n"));
}
