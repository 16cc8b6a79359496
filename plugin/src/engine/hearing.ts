// The ways in which the user's words reach a loop: a command, a message in its conversation, and its state file.

import { clip, KB } from "../basics/quantities.ts";
import { isIdleTriggered } from "./definition.ts";
import type { EventOf } from "./events.ts";
import { isActive, type Loop, wakesOnMessage } from "./loop.ts";
import { addWords, endedWithQuestion, hasRoomFor, MOST_TOLD_BYTES } from "./told.ts";
import { journal, type Transition, tell } from "./transition.ts";

/** A longer message is mostly something pasted, which the conversation has anyway. */
const LONGEST_MESSAGE = 4000;
/** A command of the host's, and not a path. */
const COMMAND = /^\s*\/[\w:.-]+(\s|$)/;

/** As the state file can hold it, and as it comes back from an editor that trims lines. */
function tidied(text: string): string {
  const lines = text.replaceAll("\0", "").split(/\r\n?|\n/);
  return lines
    .map((line) => line.trimEnd())
    .join("\n")
    .trim();
}

export function onTold(next: Transition, { text, task: id }: Omit<EventOf<"told">, "type">): void {
  const { loop, now } = next;
  const task = loop.plan.tasks.find((each) => each.id === id);
  addWords(loop, tidied(text), now, task?.key);
  // An editor that has the state file open knows nothing of these words, and must not take them away.
  loop.work.stepsRevision += 1;
  journal(next, { type: "told", text, task: task?.id });
}

/** A schedule shares its conversation with the user's other work, and so does a loop that was left paused. */
function isMeantForLoop(loop: Loop): boolean {
  const wantsOne = wakesOnMessage(loop) || endedWithQuestion(loop) || loop.user.wantsWord === true;
  return isIdleTriggered(loop.definition) && (isActive(loop) || wantsOne);
}

export function onMessage(next: Transition, { text = "" }: EventOf<"user-spoke">): void {
  const { loop } = next;
  const kept = text.length > LONGEST_MESSAGE ? `${text.slice(0, LONGEST_MESSAGE)}…` : text;
  if (text.trim() && !COMMAND.test(text) && isMeantForLoop(loop)) {
    const hasRoom = hasRoomFor(loop, kept);
    if (hasRoom) onTold(next, { text: kept });
    const full = `it has been told ${MOST_TOLD_BYTES / KB} KB, and can't keep "${clip(text, 40)}"`;
    tell(next, hasRoom ? { about: "told", isCut: kept !== text } : { about: "warning", text: full });
  }
  loop.work.blocker = undefined;
}

/** The state file lists the words that are for all tasks. A stale copy of it takes none away. */
export function onToldInFile(next: Transition, saved: string[], isStale: boolean): void {
  const { loop } = next;
  const written = saved.map(tidied);
  const known = loop.user.told.flatMap(({ text, task }) => (task === undefined ? text : []));
  if (!isStale && known.some((text) => !written.includes(text)))
    loop.user.told = loop.user.told.filter(({ text, task }) => task !== undefined || written.includes(text));
  for (const text of written.filter((each) => !known.includes(each))) {
    addWords(loop, text, next.now);
    journal(next, { type: "told", text });
  }
}
