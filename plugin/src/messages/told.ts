// What the user has told a loop, and what it has asked them, for people.

import { clip, KB, listOf } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import { isActive, isUnfinished, type Loop, type Told } from "../engine/loop.ts";
import { hasRoomFor, MOST_TOLD_BYTES, questionsOf } from "../engine/told.ts";

export interface Words {
  text: string;
  /** The id of one task of a plan. */
  task?: string;
}

function whyNoTask({ id, definition, plan }: Loop, wanted: string): string | undefined {
  const task = plan.tasks.find((each) => each.id === wanted);
  if (definition.work.type !== "plan") return `Loop ${id} works on no plan, so leave --task out.`;
  if (task) return task.status === "done" ? `Task ${wanted} is done.` : undefined;
  const open = plan.tasks.flatMap((each) => (each.status === "done" ? [] : each.id));
  return `Loop ${id} has no task "${wanted}". Its unfinished ones are: ${listOf(open, 30)}`;
}

export function refuseToTell(loop: Loop, { text, task }: Words): void {
  const { id, status, definition } = loop;
  const { work } = definition;
  const [why] = [
    !text.trim() && "There is nothing to tell.",
    !isUnfinished(loop) && `Loop ${id} is ${status}, so no agent would hear that.`,
    work.type === "task" && work.command && `Loop ${id} sends /${work.command.name}, which takes no more words.`,
    task !== undefined && whyNoTask(loop, task),
    !hasRoomFor(loop, text) &&
      `A loop can be told ${MOST_TOLD_BYTES / KB} KB in all. Put a long text in a file, and tell it the file's name.`,
  ].filter(Boolean);
  if (why) throw new Refusal(why);
}

/** What has become of words that a loop has just taken. `before` is the loop without them. */
export function describeTelling(before: Loop, after: Loop, { task }: Words): string {
  const wasAside = new Set(before.plan.tasks.flatMap(({ key, status }) => (status === "set-aside" ? key : [])));
  const back = after.plan.tasks.flatMap(({ id, key, status }) => (wasAside.has(key) && status === "open" ? id : []));
  const whose = task ? `task ${task}` : after.definition.work.type === "plan" ? "every task that is left" : "its task";
  return [
    `Loop ${after.id} keeps that as a part of ${whose}.`,
    back.length > 0 &&
      `${back.length > 1 ? "Tasks" : "Task"} ${back.join(", ")} will go on with the work so far, if that still fits.`,
    isActive(before) && isActive(after) && !task && "The agent hears it in its next prompt.",
  ]
    .filter(Boolean)
    .join(" ");
}

export function describeTold({ plan }: Loop, { text, task: key, question }: Told): string {
  const task = plan.tasks.find((each) => each.key === key);
  return `${task ? `To task ${task.id}: ` : ""}${text}${question ? ` (asked: ${clip(question, 100)})` : ""}`;
}

/** In a conversation, for each task that has a question. */
export function howToAnswer(loop: Loop): string[] {
  const tasks = isUnfinished(loop) ? questionsOf(loop).flatMap(({ task }) => task?.id ?? []) : [];
  return tasks.slice(0, 3).map((task) => `To answer task ${task}: /loop-tell ${loop.id} --task ${task} <text>`);
}
