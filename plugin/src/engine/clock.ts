import { SECOND } from "../basics/quantities.ts";
import { answerDueAt, nextAlertsAt, raiseDueAlerts } from "./alerts.ts";
import { close, limitAhead, wake } from "./flow.ts";
import { deadlineOf, GRACE_MS, reachedLimit } from "./limits.ts";
import { hasTurnOut, isActive, type Loop } from "./loop.ts";
import { onUnanswered } from "./runaway.ts";
import { type Transition, tell } from "./transition.ts";
import { onLostPrompt, recordTurn } from "./turn.ts";

export const HEARTBEAT_MS = 30 * SECOND;

function isBetweenTurns({ phase }: Loop): boolean {
  return phase.name === "sleeping" || phase.name === "ready" || phase.name === "baseline";
}

/** When the running turn is cut short. */
function cutOffAt(loop: Loop): number | undefined {
  const deadline = deadlineOf(loop);
  const isCut = loop.definition.outcomes.onOvertime === "interrupt" && hasTurnOut(loop);
  return isCut && deadline !== undefined ? deadline + GRACE_MS : undefined;
}

/** When the loop next needs a `tick`. Timers follow from the state, so none is lost in a restart or outlives a stop. */
export function nextWake(loop: Loop): number | undefined {
  if (!isActive(loop)) return undefined;
  const { phase, definition, trigger } = loop;
  const ends = [deadlineOf(loop), trigger.expiresAt].filter(
    (at) => at !== undefined && isBetweenTurns(loop) && limitAhead(loop, at),
  );
  const times = [
    phase.name === "sleeping" ? phase.until : undefined,
    phase.name === "sent" ? phase.since + definition.options.promptTimeoutMs : undefined,
    trigger.heartbeatAt,
    cutOffAt(loop),
    answerDueAt(loop),
    ...nextAlertsAt(loop),
    ...ends,
  ].filter((at) => at !== undefined);
  return times.length > 0 ? Math.min(...times) : undefined;
}

export function onTick(next: Transition, busy: boolean): void {
  const { loop, now } = next;
  const { phase, trigger } = loop;
  const cutOff = now >= (cutOffAt(loop) ?? Number.POSITIVE_INFINITY);
  const ending = cutOff ? reachedLimit(loop, now, ["durationMs"]) : isBetweenTurns(loop) && limitAhead(loop, now);
  if (ending) {
    if (cutOff) recordTurn(next, "interrupted", []);
    close(next, ending);
    return;
  }
  raiseDueAlerts(next);
  if (trigger.heartbeatAt !== undefined && now >= trigger.heartbeatAt) {
    trigger.heartbeatAt = now + HEARTBEAT_MS;
    tell(next, { about: "progress" });
  }
  if (now >= (answerDueAt(loop) ?? Number.POSITIVE_INFINITY)) {
    onUnanswered(next);
  } else if (phase.name === "sleeping" && phase.until !== undefined && now >= phase.until) {
    wake(next, phase.until);
  } else if (phase.name === "sent" && now >= phase.since + loop.definition.options.promptTimeoutMs) {
    // Behind other work, a prompt is queued and not lost.
    if (busy) loop.phase = { name: "sent", since: now };
    else onLostPrompt(next);
  }
}

/** Whether the turn that a stop let finish has to end all the same: the loop was cancelled since, or its time is up. */
export function mustEndLastTurn(asStopped: Loop, current: Loop, now: number): boolean {
  const { status, definition, budget, updatedAt } = asStopped;
  if (current.status === "cancelled" && status !== "cancelled") return true;
  const leftMs = (definition.limits.durationMs ?? Number.POSITIVE_INFINITY) - budget.spentMs;
  return now >= updatedAt + leftMs + GRACE_MS;
}
