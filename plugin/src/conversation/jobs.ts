// An agent may start a command in the background, and end its reply to wait for the host's notice of its end.
// Such a job looks the same as a server that the agent has left running, so the loop waits only for a limited time.

import { isIdleTriggered } from "../engine/definition.ts";
import type { EventOf } from "../engine/events.ts";
import { deadlineOf } from "../engine/limits.ts";
import { hasTurnOut, type Loop } from "../engine/loop.ts";
import { readTurn } from "../engine/signals/index.ts";
import { hasNewWords } from "../engine/told.ts";
import { begin } from "../engine/transition.ts";
import { type HostEvent, NOTICE } from "./events.ts";
import type { Conversation, Left } from "./state.ts";

export function leftBy(
  { jobs = [], exchanges }: Extract<HostEvent, { type: "turn-ended" }>,
  { left }: Conversation,
): Left | undefined {
  const noticed = exchanges.find(({ promptId }) => promptId === NOTICE);
  const replies = noticed ? [...(left?.replies ?? []), ...noticed.replies] : [];
  if (jobs.length === 0 && replies.length === 0) return undefined;
  return { jobs, replies, hasNewJob: jobs.some((id) => !left?.jobs.includes(id)) };
}

/** The time at which a turn stops waiting for jobs, however many notices come meanwhile. */
export function endOfPatience(loop: Loop, now: number): number {
  return Math.min(now + loop.definition.options.jobWaitMs, deadlineOf(loop) ?? Number.POSITIVE_INFINITY);
}

/** A stop ends the wait, and so do the user's words, which only a prompt can pass on. */
export function mayWait(loop: Loop, promptId: string): boolean {
  return hasTurnOut(loop) && loop.turn?.promptId === promptId && !hasNewWords(loop);
}

/** Whether the agent seems to wait: it has just started a job, or has one and did nothing else. */
export function waitsForJobs(loop: Loop, left: Left | undefined, turn: EventOf<"turn-finished">, now: number): boolean {
  if (!left?.jobs.length || !isIdleTriggered(loop.definition) || !mayWait(loop, turn.promptId)) return false;
  // Reading a turn changes the loop, so it is done on a draft.
  const { claim, need } = readTurn(begin(loop, now).loop, turn, now);
  return !claim && need === undefined && (left.hasNewJob || !turn.progress);
}
