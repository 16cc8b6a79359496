import type { LoopEvent } from "../engine/events.ts";
import { hasTurnOut, isLive, type Loop } from "../engine/loop.ts";
import { REJECTED } from "../engine/turn.ts";
import type { Delivery, HostEvent } from "./events.ts";
import { leftBy } from "./jobs.ts";
import { atRest, type Conversation } from "./state.ts";
import { deliverTo, endTurn, ownerOf, payerOf } from "./turns.ts";

/** The conversation after an event of its own or of one of its subagents. */
export function advance(before: Conversation, event: HostEvent, inSubagent: boolean): Conversation {
  const { busy, promptId, lastPromptId, replied, interrupting, asking, writing } = before;
  if (event.type === "tool-ended") return { ...before, writing: writing.filter((id) => id !== event.callId) };
  if (event.type === "asked") return { ...before, asking: [...asking, event] };
  if (event.type === "answered")
    return { ...before, asking: asking.filter(({ requestId }) => requestId !== event.requestId) };
  if (inSubagent) return before;
  switch (event.type) {
    case "user-spoke":
      return { ...before, busy: true, interrupting: interrupting && busy, lastPromptId: undefined };
    case "busy":
      return { ...before, busy: true };
    case "answering":
      return {
        ...before,
        busy: true,
        promptId: event.promptId,
        interrupting: interrupting && promptId === event.promptId,
      };
    case "notified":
      return { ...before, busy: true, notified: true };
    case "replied":
      return { ...before, replied: [...replied, event.promptId] };
    case "turn-ended":
      return { ...atRest(before.id, promptId ?? lastPromptId), left: leftBy(event, before) };
    case "deleted":
      return atRest(before.id, promptId ?? lastPromptId);
    default:
      return before;
  }
}

/** What the event means for the conversation's loops. */
export function deliveriesOf(before: Conversation, loops: Loop[], event: HostEvent, inSubagent: boolean): Delivery[] {
  const each = (those: Loop[], delivered: LoopEvent): Delivery[] =>
    those.map(({ id }) => ({ loopId: id, event: delivered }));
  if (event.type === "usage" || event.type === "retrying")
    return deliverTo(payerOf(before, loops, inSubagent)?.loopId, event);
  if (event.type === "asked" || event.type === "answered") {
    const { what, question } = advance(before, event, inSubagent).asking[0] ?? {};
    const waiting = loops.filter((loop) => hasTurnOut(loop) || loop.context.asking);
    return each(waiting, { type: "asking", what, question });
  }
  if (inSubagent) {
    // The parent's turn goes on after a rejection in a subagent, but the loop must not.
    const isRejected = event.type === "turn-ended" && event.outcome === "aborted" && event.by === "rejection";
    return each(isRejected ? loops.filter(hasTurnOut) : [], {
      type: "stop",
      status: "paused",
      reason: REJECTED,
      byUser: true,
      interrupt: false,
    });
  }
  switch (event.type) {
    case "answering":
      return deliverTo(ownerOf(loops, event.promptId), event);
    case "turn-ended":
      return endTurn(before, loops, event);
    case "compacted":
    case "undone":
      return each(loops, event);
    case "deleted":
      return each(loops.filter(isLive), {
        type: "stop",
        status: "cancelled",
        reason: "its conversation was deleted",
        byUser: true,
        interrupt: false,
      });
    default:
      return [];
  }
}
