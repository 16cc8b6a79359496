// When to reach a user who is not looking.

import { HOUR, MINUTE, SECOND } from "../basics/quantities.ts";
import type { EventOf, LoopEvent } from "./events.ts";
import { hasTurnOut, type Loop } from "./loop.ts";
import { journal, type Transition } from "./transition.ts";

const PATIENCE_WITH_PERSON_MS = 15 * SECOND;
const ANSWER_WAIT_MS = 10 * MINUTE;
const PATIENCE_WITH_PROVIDER_MS = HOUR;

export function alert(next: Transition, waitsFor: string): void {
  next.effects.push({ type: "alert", waitsFor });
}

export function onAsking(next: Transition, { what, question }: EventOf<"asking">): void {
  const { context, definition } = next.loop;
  if (what === context.asking) return;
  if (what) journal(next, { type: "asking", what });
  context.asking = what;
  context.alertAt = what ? next.now + PATIENCE_WITH_PERSON_MS : undefined;
  const mayBeBlocked = definition.signal.type === "checklist" && definition.signal.readsStatus;
  context.question = question && mayBeBlocked ? { text: question, until: next.now + ANSWER_WAIT_MS } : undefined;
}

/** When the question that the turn waits on counts as unanswered. */
export function answerDueAt(loop: Loop): number | undefined {
  return loop.context.asking && hasTurnOut(loop) ? loop.context.question?.until : undefined;
}

/** The user is told once for each outage, whether the loop or the host does the waiting. */
export function noteOutage({ loop: { setbacks }, now }: Transition): void {
  setbacks.alert ??= { at: now + PATIENCE_WITH_PROVIDER_MS };
}

export function nextAlertsAt({ context, setbacks }: Loop): (number | undefined)[] {
  return [context.asking ? context.alertAt : undefined, setbacks.alert?.at];
}

export function raiseDueAlerts(next: Transition): void {
  const { context, setbacks } = next.loop;
  const [person, provider] = nextAlertsAt(next.loop).map((at) => at !== undefined && at <= next.now);
  if (person) {
    context.alertAt = undefined;
    alert(next, `${context.asking}`);
  }
  if (provider) {
    setbacks.alert = {};
    alert(
      next,
      `its provider, which has been failing for an hour (${(setbacks.hostRetry ?? setbacks.outage)?.message})`,
    );
  }
}

/** Whether the user has caused this event, and so needs no alert about the ending that it brings. */
export function isUsersDoing(event: LoopEvent, before: Loop): boolean {
  if (event.type === "stop") return event.byUser === true;
  if (event.type === "file-edited") return !event.byAgent;
  const { settling, settled = settling } = before.round;
  return event.type === "turn-aborted" || event.type === "accepted" || settled?.action === "accept";
}
