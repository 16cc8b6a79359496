// A plan's tasks, for people.

import { clip, formatDollars, formatTokens, plural } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import type { Loop, TaskState } from "../engine/loop.ts";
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

/** For a task that the loop has done, that is its grade. */
export function stateOfTask({ plan }: Loop, { key, status, grade, work }: TaskState): string {
  if (key === plan.current?.key) return "in hand";
  if (status === "done") return work ? `${grade}` : "done before";
  return status.replace("-", " ");
}

export function detailsOfTask({ status, grade, strength, why, isLost, isEmpty }: TaskState): string[] {
  const details = [
    (status !== "open" || isLost) && why,
    status === "done" && isEmpty && "changed no file",
    status === "done" && grade === "proved" && strength?.breaks && describeNoticed(strength.breaks),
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
  const { tasks: all, current } = loop.plan;
  const tasks = all.filter((task) => task.status === (status ?? task.status));
  const rank = ({ key, status, work }: TaskState): number =>
    key === current?.key
      ? 0
      : status === "set-aside"
        ? 1
        : work
          ? 2 + 1 / work.iterations[1]
          : status === "open"
            ? 4
            : 5;
  const listed = new Set(tasks.toSorted((one, other) => rank(one) - rank(other)).slice(0, LISTED_TASKS));
  const lines = tasks.filter((task) => listed.has(task)).map((task) => describeTask(loop, task));
  const more = tasks.length - listed.size;
  return more > 0 ? [...lines, `… and ${more} more, which the report has.`] : lines;
}

/** Work that the agent itself called blocked is unfinished, so nobody is invited to take it. */
export function offersAccept({ status, definition, plan }: Loop): boolean {
  const isAcceptable = ({ status, wasBlocked }: TaskState): boolean => status === "set-aside" && !wasBlocked;
  return status === "needs-review" && (!definition.options.tasks || plan.tasks.some(isAcceptable));
}

/** Refuses unless `id` names a task that is set aside, or there is only one. */
export function refuseUnlessSetAside(loop: Loop, id: string | undefined): void {
  const aside = loop.plan.tasks.filter(({ status }) => status === "set-aside");
  if (aside.filter((task) => task.id === (id ?? task.id)).length === 1) return;
  if (aside.length === 0) throw new Refusal(`Loop ${loop.id} has no task that is set aside.`);
  throw new Refusal(["Which task? Add its id.", ...listTasks(loop, "set-aside")].join("\n"));
}
