// A plan's tasks, taken one at a time. Each is a round of its own, with its own baseline and steps.

import { pick } from "../../basics/collections.ts";
import { clip, plural } from "../../basics/quantities.ts";
import { inWorkOrder } from "../../plans/order.ts";
import type { Task } from "../../plans/task.ts";
import { GRADES } from "../../proofs/results.ts";
import type { EventOf } from "../events.ts";
import { goOn, settle, stop } from "../flow.ts";
import { initialStates, type Loop, type Settling, type TaskState, type Usage } from "../loop.ts";
import { redefine } from "../presets.ts";
import { journal, type Transition } from "../transition.ts";
import { refuseClaim } from "../verdict.ts";

const LONGEST_INTRODUCTION = 16_000;

const withStatus = ({ plan }: Loop, status: TaskState["status"]): TaskState[] =>
  plan.tasks.filter((task) => task.status === status);

/** Notes what became of the task in hand. */
function leaveTask(next: Transition, { action, why }: Settling, commit: string | undefined): void {
  const { plan, round, budget, proof } = next.loop;
  const task = plan.tasks.find(({ key }) => key === plan.current?.key);
  plan.current = undefined;
  if (!task || action === "look") return;
  const spent = (measure: keyof Usage): number =>
    (task.usage?.[measure] ?? 0) + budget.usage[measure] - round.usageBefore[measure];
  const usage = { tokens: spent("tokens"), cost: spent("cost") };
  const kept = action !== "take-back";
  const work = {
    from: `${round.start?.snapshot}`,
    iterations: [round.since + 1, budget.iteration] as [number, number],
  };
  const left: TaskState = {
    ...task,
    status: kept ? "done" : "set-aside",
    grade: proof.grade,
    commit,
    usage,
    why,
    work,
  };
  plan.tasks = plan.tasks.map((each) =>
    each === task ? { ...left, ...(action === "accept" && { work: task.work }) } : each,
  );
  journal(next, { type: "settled", iteration: budget.iteration, kept, title: task.title, why, commit });
}

/** The file says which tasks there are. What the loop has done to one, it knows better. */
function takeIn({ plan }: Loop, tasks: Task[]): void {
  const known = new Map(plan.tasks.map((task) => [task.key, task]));
  const states = tasks.map(({ key, id, title, done }): TaskState => {
    const old = known.get(key);
    known.delete(key);
    const isSettled = old?.work && (old.status === "done" || (old.status === "set-aside" && !done));
    if (isSettled) return old;
    return {
      key,
      id,
      title: clip(title, 200),
      ...(done ? { status: "done" } : { ...pick(old ?? ({} as TaskState), ["usage", "why"]), status: "open" }),
    };
  });
  plan.tasks = [...states, ...[...known.values()].filter(({ status, work }) => status === "done" && work)];
}

function nextTask(tasks: Task[], states: TaskState[]): Task | undefined {
  const statuses = new Map(states.map(({ key, status }) => [key, status]));
  const isDone = (key: string): boolean => (statuses.get(key) ?? "done") === "done";
  return inWorkOrder(tasks.filter(({ key }) => statuses.get(key) === "open")).find(({ dependsOn }) =>
    dependsOn.every(isDone),
  );
}

function takeUp(loop: Loop, key: string, text: string, introduction: string): void {
  const { work, proof, round } = initialStates();
  const { budget, definition } = loop;
  loop.plan.current = { key, text, introduction: introduction.slice(0, LONGEST_INTRODUCTION) };
  loop.round = { ...round, since: budget.iteration, usageBefore: budget.usage };
  loop.work = { ...work, ...pick(loop.work, ["notes", "advice", "stepsRevision"]) };
  loop.proof = { ...proof, workspace: loop.proof.workspace, baselines: { ...loop.proof.baselines, checks: undefined } };
  loop.feedback = {};
  loop.setbacks.idleTurns = 0;
  loop.definition = redefine(definition, { taskChecks: definition.options.planChecks?.byTask[key] });
}

function endPlan(next: Transition, hasMore: boolean): void {
  const { loop } = next;
  const [done, aside, open] = [withStatus(loop, "done"), withStatus(loop, "set-aside"), withStatus(loop, "open")];
  const worked = done.filter(({ work }) => work);
  const counts = [
    `${plural(worked.length, "task")} done`,
    aside.length > 0 && `${aside.length} set aside`,
    open.length > 0 && `${open.length} ${hasMore ? "left" : "waiting for others"}`,
  ];
  const grade = GRADES.findLast((each) => worked.some((task) => task.grade === each)) ?? "unchecked";
  const { work, proof } = initialStates();
  loop.work = { ...loop.work, steps: work.steps, blocker: undefined };
  loop.proof = { ...proof, ...pick(loop.proof, ["workspace", "baselines"]), grade, accepted: true };
  loop.feedback = {};
  const status = aside.length > 0 || (open.length > 0 && !hasMore) ? "needs-review" : hasMore ? "paused" : "completed";
  stop(next, { status, reason: counts.filter(Boolean).join(", ") });
}

export function onTaskSettled(
  next: Transition,
  settling: Settling,
  { plan, commit, refusal }: EventOf<"settled">,
): void {
  const { loop } = next;
  if (refusal && settling.action === "keep") {
    refuseClaim(next, [{ type: "check-failed", check: refusal }]);
    return;
  }
  if (refusal && settling.action === "accept") {
    loop.plan.current = undefined;
    stop(next, { status: "needs-review", reason: `the task could not be accepted: ${clip(refusal.output, 400)}` });
    return;
  }
  leaveTask(next, settling, commit);
  const tasks = plan?.tasks.filter(({ optional }) => !optional) ?? [];
  takeIn(loop, tasks);
  const task = nextTask(tasks, loop.plan.tasks);
  // An accept may come from a shell, where there is no conversation to go on in.
  if (!task || settling.action === "accept") endPlan(next, task !== undefined);
  else {
    takeUp(loop, task.key, task.text, plan?.introduction ?? "");
    goOn(next);
  }
}

/** The user's word brings a task's work back and commits it, and proves nothing. */
export function acceptTask(next: Transition, id: string | undefined): void {
  const { loop, now } = next;
  const task = withStatus(loop, "set-aside").find((each) => each.id === (id ?? each.id));
  if (!task) return;
  takeUp(loop, task.key, "", "");
  loop.proof.grade = task.grade === "proved" ? "checked" : (task.grade ?? "unchecked");
  loop.budget.activeSince = now;
  settle(next, { action: "accept", why: `accepted by the user, though ${task.why}` });
}

export function retrySetAside({ plan }: Loop): void {
  plan.tasks = plan.tasks.map((task) => (task.status === "set-aside" ? { ...task, status: "open" } : task));
}
