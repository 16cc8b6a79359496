// What the user has told a loop since it began. It is a part of the task from then on.

import { clip, KB } from "../basics/quantities.ts";
import { isIdleTriggered } from "./definition.ts";
import type { Loop, TaskState, Told } from "./loop.ts";

/** Every prompt carries all of it. */
export const MOST_TOLD_BYTES = 32 * KB;
const LONGEST_QUESTION = 300;

export interface Question {
  text: string;
  /** The plan's task that it is about. */
  task?: TaskState;
}

/** What the agent has asked the user, and has had no answer to. */
export function questionsOf({ plan, work, status, reason }: Loop): Question[] {
  const own = status === "blocked" ? reason : work.blocker?.need;
  const blocked = plan.tasks.filter(({ status, wasBlocked }) => status === "set-aside" && wasBlocked);
  return [
    ...(own ? [{ text: own, task: plan.tasks.find(({ key }) => key === plan.current?.key) }] : []),
    ...blocked.map((task) => ({ text: task.question || (task.why?.replace(/^blocked: /, "") ?? ""), task })),
  ];
}

const isHeld = ({ status, definition }: Loop): boolean => status === "needs-review" && isIdleTriggered(definition);

export const endedWithQuestion = (loop: Loop): boolean => isHeld(loop) && questionsOf(loop).length > 0;

/** It has stopped, and words from the user may be all that it lacks. */
export function awaitsAnswer(loop: Loop): boolean {
  return loop.status === "blocked" || loop.status === "stalled" || isHeld(loop);
}

/** For a loop that has just been told something: whether it can go on now. A plan needs a task to go on with. */
export function isAnswered(loop: Loop): boolean {
  const { tasks } = loop.plan;
  return awaitsAnswer(loop) && (!isHeld(loop) || tasks.length === 0 || tasks.some(({ isReturning }) => isReturning));
}

/** All that concerns the work in hand. */
export function toldNow({ user, plan }: Loop): Told[] {
  return user.told.filter(({ task }) => task === undefined || task === plan.current?.key);
}

/** Whether the user has added words that no prompt has had yet. Until one has, the agent's claims don't count. */
export function hasNewWords(loop: Loop): boolean {
  return isIdleTriggered(loop.definition) && toldNow(loop).some(({ isHeard }) => !isHeard);
}

/** An idea is judged even if the user has spoken since, as it has to be either kept or taken back. */
export const isIdea = ({ definition }: Loop): boolean => definition.signal.type === "idea";

export function markHeard(loop: Loop): void {
  const heard = new Set(toldNow(loop).filter(({ isHeard }) => !isHeard));
  if (heard.size > 0)
    loop.user.told = loop.user.told.map((each) => (heard.has(each) ? { ...each, isHeard: true } : each));
}

export function hasRoomFor({ user }: Loop, text: string): boolean {
  return Buffer.byteLength([...user.told.map(({ text }) => text), text].join("")) <= MOST_TOLD_BYTES;
}

/** Words for all tasks bring back those that were blocked. Words for one bring it back, whatever had stopped it. */
export function bringBackTasks({ plan }: Pick<Loop, "plan">, key: string | undefined): void {
  const isMeant = (task: TaskState): boolean =>
    task.status === "set-aside" && (key === undefined ? task.wasBlocked === true : task.key === key);
  if (plan.tasks.some(isMeant))
    plan.tasks = plan.tasks.map((task) => (isMeant(task) ? { ...task, status: "open", isReturning: true } : task));
}

/** The user has said something, to all tasks or to the one with this key. */
export function takeAsAnswer(loop: Loop, key?: string): void {
  bringBackTasks(loop, key);
  if (key !== undefined && key !== loop.plan.current?.key) return;
  loop.work.blocker = undefined;
  loop.feedback.blocked = undefined;
  loop.setbacks.idleTurns = 0;
}

export function addWords(loop: Loop, text: string, at: number, key?: string): void {
  const [asked, ...others] = questionsOf(loop).filter(({ task }) => key === undefined || task?.key === key);
  const question = asked && others.length === 0 ? clip(asked.text, LONGEST_QUESTION) : undefined;
  loop.user = { told: [...loop.user.told, { text, at, task: key, question }] };
  takeAsAnswer(loop, key);
  if (hasNewWords(loop) && !isIdea(loop)) loop.proof.claim = undefined;
}
