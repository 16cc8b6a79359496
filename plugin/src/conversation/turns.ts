import { isIdleTriggered } from "../engine/definition.ts";
import { hasTurnOut, isActive, type Loop, senderOf } from "../engine/loop.ts";
import type { Delivery, HostEvent } from "./events.ts";
import type { Conversation } from "./state.ts";

export function deliverTo(loopId: string | undefined, event: Delivery["event"]): Delivery[] {
  return loopId ? [{ loopId, event }] : [];
}

/** The id of the loop that a prompt belongs to. That loop may have stopped, or be from before a restart. */
export function ownerOf(loops: Loop[], promptId: string | undefined): string | undefined {
  return promptId && (senderOf(promptId) ?? loops.find(({ turn }) => turn?.promptId === promptId)?.id);
}

/** The loop that caused what the model is doing, and under which prompt. */
export function payerOf(
  { promptId: current, lastPromptId, replied, notified }: Conversation,
  loops: Loop[],
  inSubagent: boolean,
): { loopId: string; promptId: string; replied: boolean } | undefined {
  const cause = loops.find((loop) => {
    const own = loop.turn?.promptId ?? "";
    if (loop.phase.name === "reviewing" && inSubagent) return true;
    // A message from the user in mid-turn does not end the work that the loop asked for.
    if (loop.phase.name === "working" && !replied.includes(own)) return true;
    // A job's notice must not set the agent of a stopped loop back to work.
    return current === undefined && own === lastPromptId && (isActive(loop) || notified);
  });
  const loopId = cause?.id ?? ownerOf(loops, current);
  const promptId = cause?.turn?.promptId ?? current;
  return loopId && promptId ? { loopId, promptId, replied: replied.includes(promptId) } : undefined;
}

export function endTurn(
  { replied, interrupting }: Conversation,
  loops: Loop[],
  event: Extract<HostEvent, { type: "turn-ended" }>,
): Delivery[] {
  const speaker = loops.find(hasTurnOut);
  const begun = speaker?.phase.name === "working" ? speaker.turn?.promptId : undefined;
  // A final reply stands, whatever became of the user's message or the compaction after it.
  const answered = event.exchanges.filter(({ promptId }) => event.outcome === "finished" || replied.includes(promptId));
  const cutShort = begun !== undefined && !answered.some(({ promptId }) => promptId === begun);
  const unanswered = begun === undefined || cutShort ? speaker?.id : undefined;
  const deliveries: Delivery[] = [];

  if (event.outcome === "failed")
    deliveries.push(...deliverTo(unanswered, { type: "turn-failed", failure: event.failure }));
  if (event.outcome === "finished" && cutShort) answered.push({ promptId: begun, replies: [] });
  if (event.outcome === "aborted" && (!interrupting || cutShort)) {
    const aborted = { type: "turn-aborted", by: event.by } as const;
    deliveries.push(...deliverTo(unanswered, aborted));
    // The user pressed Esc in order to speak, so a loop that would prompt again at once stops too.
    for (const loop of interrupting ? [] : loops.filter(({ definition }) => isIdleTriggered(definition)))
      deliveries.push({ loopId: loop.id, event: { ...aborted, replied: loop === speaker } });
  }
  const read = answered.flatMap((exchange) =>
    deliverTo(ownerOf(loops, exchange.promptId), { type: "replies", ...exchange }),
  );
  return [...deliveries, ...read];
}
