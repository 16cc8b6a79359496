// Which children a parent starts, with what, and what it takes in from them.

import { defined, pick } from "../../basics/collections.ts";
import { optionsOf } from "../../options/table.ts";
import type { Terms } from "../../options/terms.ts";
import type { Plan, Task } from "../../plans/task.ts";
import { readyTasks } from "../../plans/together.ts";
import { describeBarred, describeObjections, type Objection } from "../../proofs/results.ts";
import type { PlanWork } from "../definition.ts";
import type { EventOf } from "../events.ts";
import type { Child, ChildResult, Share } from "../family.ts";
import type { DatedEntry } from "../journal.ts";
import { countedCost, elapsedMs, reachedLimit, usedBy } from "../limits.ts";
import type { Loop, TaskState, Told } from "../loop.ts";
import { redefine } from "../presets.ts";
import { divide, less, plus } from "../shares.ts";
import type { Ending, StopStatus } from "../status.ts";
import { journal, type Transition, tell } from "../transition.ts";
import { hasFinished } from "./assigned.ts";
import { ADVICE_BYTES, withLines } from "./memory.ts";
import { briefOfPlan, changeTask, checksOfTask, isOut, withStatus } from "./plan-tasks.ts";

export type TaskWithChild = TaskState & { child: Child };

const FORWARDED: DatedEntry["type"][] = ["iteration", "verdict", "review", "baseline", "outage", "asking", "notice"];
const UNSEEN = { used: { iterations: 0, tokens: 0, cost: 0, unpricedTokens: 0 }, seen: 0 };
const LIMIT_STATUSES: StopStatus[] = ["max-iterations", "out-of-budget", "out-of-time"];

export const tasksWithChild = ({ plan }: Loop): TaskWithChild[] =>
  plan.tasks.filter((task): task is TaskWithChild => task.child !== undefined);

export function changeChild(loop: Loop, key: string, changes: Partial<Child>): void {
  const { child } = loop.plan.tasks.find((task) => task.key === key) ?? {};
  if (child) changeTask(loop, key, { child: { ...child, ...changes } });
}

/** The child's next start is on the branch as it is by then, with its work on top. */
export function sentBack(child: Child, objections: Objection[] | undefined): Child {
  const reset = { result: undefined, goesBack: undefined, isBehind: false };
  return { ...child, ...reset, state: "idle", attempt: child.attempt + 1, carry: child.result?.commit, objections };
}

const toldTo = ({ user }: Loop, key: string): Told[] => user.told.filter(({ task = key }) => task === key);

export function hasMissedWords(loop: Loop, { key, child }: TaskWithChild): boolean {
  return toldTo(loop, key).some(({ text }) => !child.result?.heard.includes(text));
}

/** Gives the children that are at work what the user has told the parent since `before`. */
export function passOnWords({ loop, effects }: Transition, before: Loop): void {
  const isNew = ({ at, text }: Told): boolean => !before.user.told.some((old) => old.at === at && old.text === text);
  for (const { key, child } of tasksWithChild(loop).filter((task) => task.child.state === "working"))
    for (const { text } of toldTo(loop, key).filter(isNew)) effects.push({ type: "pass-on", name: child.name, text });
}

/** What counts against a child's share. */
function countedOf({ used }: Child): Share {
  return { ...used, cost: countedCost(used.cost, used.unpricedTokens) };
}

/** The parent's options without those that are about the plan as a whole, and with limits of the child's own. */
export function optionsForChild(loop: Loop, share: Share, now: number): Partial<Terms["options"]> {
  const { tasks, parallel, branch, planTag, pr, rule, worktree, setup, testCommand, lintCommands, ...options } =
    loop.definition.options;
  const { durationMs } = loop.definition.limits;
  const limits = optionsOf({ ...share, durationMs: durationMs && Math.max(1, durationMs - elapsedMs(loop, now)) });
  return defined({ ...options, ...limits, noWorktree: true });
}

export function shareLeft(loop: Loop, now: number): Share {
  return less(loop.definition.limits, usedBy(loop, now));
}

function nameFor(loop: Loop, id: string): string {
  const slug = id.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  const name = `task-${slug.slice(0, 30)}`;
  const taken = new Set(tasksWithChild(loop).map(({ child }) => child.name));
  let count = 1;
  while (taken.has(count > 1 ? `${name}-${count}` : name)) count++;
  return count > 1 ? `${name}-${count}` : name;
}

function assign(next: Transition, task: Task, introduction: string, share: Share): void {
  const { loop, now } = next;
  const { plan } = loop;
  const { key, id, title, text } = task;
  const known = plan.tasks.find((each) => each.key === key)?.child;
  const fresh = { ...UNSEEN, name: nameFor(loop, id), attempt: 0, lastTurn: 0, othersChecks: [] };
  const checks = checksOfTask(next, task, !known);
  const started: Child = { ...fresh, ...known, state: "working", checks, ceiling: {} };
  const child = { ...started, ceiling: plus(share, countedOf(started)) };
  changeTask(loop, key, { child, isReturning: undefined });
  const assignment = {
    ...pick(child, ["attempt", "carry", "objections"]),
    ...{ plan: briefOfPlan(loop, key, introduction), notes: loop.work.notes },
    told: toldTo(loop, key).map((told) => told.text),
  };
  const options = { ...optionsForChild(loop, share, now), taskChecks: checks };
  next.effects.push({ type: "assign", order: { name: child.name, id, title, text, options, assignment } });
  tell(next, { about: "note", text: `task ${id} ${known ? "goes on" : "begins"}: ${title}` });
}

/** The tasks that could be worked on now, and are not. */
export function waitingTasks(loop: Loop, { tasks }: Plan): Task[] {
  const states = new Map(loop.plan.tasks.map((state) => [state.key, state]));
  const asTheyStand = tasks.map((task) => ({ ...task, done: states.get(task.key)?.status === "done" }));
  const givenUp = withStatus(loop, "set-aside").map(({ key }) => key);
  return readyTasks(asTheyStand, givenUp).filter(({ key }) => !isOut(states.get(key)));
}

/** A place is free as soon as its child has finished. A single one waits for the merge too, and so meets no conflict. */
export function startChildren(next: Transition, file: Plan): void {
  const { loop, now } = next;
  if (reachedLimit(loop, now, ["durationMs"])) return;
  const promised = tasksWithChild(loop).flatMap(({ child }) =>
    child.state === "working" ? less(child.ceiling, countedOf(child)) : [],
  );
  const { atOnce = 1 } = loop.definition.work as PlanWork;
  const taken = atOnce === 1 ? loop.plan.tasks.filter(isOut).length : promised.length;
  const waiting = waitingTasks(loop, file).slice(0, Math.max(0, atOnce - taken));
  const { iterations, tokens, cost } = usedBy(loop, now);
  const usualTurn = iterations > 0 ? { tokens: tokens / iterations, cost: cost / iterations } : {};
  for (const [task, share] of divide(waiting, shareLeft(loop, now), promised, usualTurn))
    assign(next, task, file.introduction, share);
}

/** Adds to the parent's totals. */
function spend({ budget }: Loop, { tokens, cost, unpricedTokens }: Omit<Child["used"], "iterations">): void {
  budget.usage = { tokens: budget.usage.tokens + tokens, cost: budget.usage.cost + cost };
  budget.unpricedTokens = (budget.unpricedTokens ?? 0) + unpricedTokens || undefined;
}

/** The parent's start notice has listed the project's own checks before any host could be asked about them. */
function warnOfBarredChecks(next: Transition, child: Loop): void {
  const [listed = [], allowed = []] = [next.loop, child].map(({ definition: { options } }) =>
    [options.testCommand ?? [], options.lintCommands ?? []].flat(),
  );
  for (const command of listed.filter((each) => !allowed.includes(each)))
    journal(next, { type: "notice", text: describeBarred(command) });
}

/** A limit among the plugin's options is known only to the host, and is meant for the whole run too. */
function adoptLimits(loop: Loop, child: Loop): void {
  const limits = { ...child.definition.limits, ...loop.definition.limits };
  loop.definition = redefine(loop.definition, optionsOf(limits));
  loop.budget.allowance = { ...limits, ...loop.budget.allowance };
}

/** The child's turns become the parent's, numbered in the order in which they end. */
export function onChildSeen(next: Transition, { name, child: seen, journal: entries }: EventOf<"child-seen">): void {
  const { loop } = next;
  const task = tasksWithChild(loop).find(({ child }) => child.name === name);
  if (!task) return;
  const { key, id, usage = { tokens: 0, cost: 0 } } = task;
  const child = task.child.loopId === seen.id ? task.child : { ...task.child, ...UNSEEN, loopId: seen.id };
  const { unpricedTokens = 0 } = seen.budget;
  const used = { ...seen.budget.usage, unpricedTokens, iterations: child.used.iterations };
  const [tokens, cost] = [used.tokens - child.used.tokens, used.cost - child.used.cost];
  spend(loop, { tokens, cost, unpricedTokens: unpricedTokens - child.used.unpricedTokens });
  if (child.seen === 0) {
    warnOfBarredChecks(next, seen);
    adoptLimits(loop, seen);
  }
  let { lastTurn } = child;
  for (const { at: _, ...entry } of entries.slice(child.seen).filter(({ type }) => FORWARDED.includes(type))) {
    if (entry.type === "iteration") {
      lastTurn = ++loop.budget.iteration;
      used.iterations += 1;
    }
    journal(next, { ...entry, task: id, ...("iteration" in entry && { iteration: lastTurn }) });
  }
  changeTask(loop, key, {
    usage: { tokens: usage.tokens + tokens, cost: usage.cost + cost },
    child: { ...child, used, lastTurn, seen: entries.length },
  });
}

function whyGivenUp({ status, reason = "", proof: { findings } }: Loop): Ending {
  const changes = status === "needs-review" && findings.length > 0;
  return {
    status: status as StopStatus,
    reason: changes ? describeObjections([{ type: "tests-changed", findings }]) : reason,
  };
}

function resultOf(child: Loop, commit: string): ChildResult {
  const { definition, proof, work, user, plan } = child;
  return {
    ...{ commit, question: work.blocker?.need, ...pick(plan, ["subject", "answer"]), dropped: work.steps.dropped },
    ending: child.status === "completed" ? undefined : whyGivenUp(child),
    proof: pick(proof, ["grade", "strength", "facts", "changedTests", "explanation"]),
    checks: pick(definition.options, ["verify", "holdout", "testCommand", "lintCommands"]),
    heard: user.told.flatMap(({ text, isHeard }) => (isHeard ? text : [])),
  };
}

/** Gives the parent's own ending, where what has stopped this child would stop the others too. */
export function onChildEnded({ loop }: Transition, event: EventOf<"child-ended">): Ending | undefined {
  const { name, child: ended, commit, failure } = event;
  const task = tasksWithChild(loop).find(({ child }) => child.name === name);
  if (!task) return undefined;
  if (ended && commit && hasFinished(ended)) {
    const result = resultOf(ended, commit);
    const { work, user } = loop;
    changeChild(loop, task.key, { state: "finished", result });
    work.notes = withLines(work.notes, ended.work.notes);
    work.advice = withLines(work.advice, ended.work.advice, ADVICE_BYTES);
    user.told = user.told.map((told) => (result.heard.includes(told.text) ? { ...told, isHeard: true } : told));
    return undefined;
  }
  changeChild(loop, task.key, { state: "idle" });
  const status = ended && !failure ? (ended.status as StopStatus) : "error";
  return LIMIT_STATUSES.includes(status)
    ? undefined
    : { status, reason: `in task ${task.id}, ${failure ?? ended?.reason}` };
}
