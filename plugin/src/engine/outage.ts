import { clip, DAY, formatDuration, HOUR, MINUTE } from "../basics/quantities.ts";
import { noteOutage } from "./alerts.ts";
import { isIdleTriggered } from "./definition.ts";
import type { EventOf, Failure } from "./events.ts";
import { classify, waitOf } from "./failures.ts";
import { changeModel, proceed, refundTurn, stop } from "./flow.ts";
import type { Loop } from "./loop.ts";
import { FIRST_MODEL, hasStandIn, nameOfModel, nextModel } from "./models.ts";
import { describeAllOut, markOut, restOfFailing } from "./switching.ts";
import { begin, journal, type Transition, tell } from "./transition.ts";

const LONGEST_DELAY = 15 * MINUTE;
const LONGEST_OUTAGE = 6 * HOUR;
/** A subscription's longest window is a week. */
const LONGEST_NAMED_WAIT = 8 * DAY;

function describeFailure({ status, message }: Failure): string {
  const named = status && !message.includes(`${status}`) ? `${status} ` : "";
  return clip(`${named}${message}`, 300).replace(/\.$/, "");
}

/** Marks the model in use as out, if this failure of one that began to fail at `since` calls for another. */
function leaveModel(next: Transition, failure: Failure, since: number): boolean {
  const { loop, now } = next;
  const { models } = loop;
  const { fallbackAfter } = loop.definition.options;
  const [kind, asked = 0] = [classify(failure, now), waitOf(failure, now)];
  // A fault in the setting-up of a stand-in must not end the night, while one of the first model is the user's to mend.
  const isLost = kind === "spent" || (kind === "final" && models.inUse !== FIRST_MODEL);
  const hasLasted = now - since >= fallbackAfter || models.inUse in models.out;
  const isAway = kind === "temporary" && (asked > fallbackAfter || hasLasted);
  if (!hasStandIn(loop) || !(isLost || isAway)) return false;
  const waitMs = asked > fallbackAfter ? asked : restOfFailing(loop);
  markOut(next, describeFailure(failure), isLost ? undefined : waitMs);
  return true;
}

/** Whether this failure would have another model take over at once. */
function wouldSwitch({ loop, now }: Transition, failure: Failure, since: number): boolean {
  const trial = begin(loop, now);
  return leaveModel(trial, failure, since) && nextModel(trial.loop, now)?.at === now;
}

/** The host waits, and will try again by itself, unless another model can do the turn meanwhile. */
export function onHostRetry(next: Transition, { until, message }: EventOf<"retrying">): void {
  const { loop, now } = next;
  const since = loop.setbacks.outage?.since ?? loop.setbacks.hostRetry?.since ?? now;
  const failure = { message, cause: "temporary", retryAt: until } as const;
  loop.setbacks.hostRetry = { until, message: clip(message, 300), isWaiting: true, since };
  noteOutage(next);
  if (!wouldSwitch(next, failure, since)) return;
  next.effects.push({ type: "interrupt" });
  onFailure(next, failure);
}

/** The claim is judged again by another model. With none at hand, the review ends with no verdict. */
export function onReviewFailed(next: Transition, failure: Failure): void {
  const { loop, now } = next;
  const { options } = loop.definition;
  // A review has no later tries, so any outage counts as one that has lasted.
  const since = now - options.fallbackAfter;
  if (loop.phase.name !== "reviewing" || options.reviewModel || !wouldSwitch(next, failure, since)) return;
  leaveModel(next, failure, since);
  loop.phase = { ...loop.phase, outdated: true };
  changeModel(next);
}

/** `asked` is the wait that the provider has named, or that until the first model returns. */
function waitOut(next: Transition, message: string, since: number, asked: number): void {
  const { loop, now } = next;
  const { setbacks, models } = loop;
  const { tries = 0, named = 0 } = setbacks.outage ?? {};
  const { retryDelayMs, fallbackAfter } = loop.definition.options;
  // The longest wait that the provider named comes on top of the loop's own patience.
  const longest = Math.min(Math.max(named, asked), LONGEST_NAMED_WAIT);
  const backoff = Math.min(retryDelayMs * 2 ** tries, LONGEST_DELAY);
  const untilFallback = hasStandIn(loop) && since + fallbackAfter - now;
  // A provider that names a moment already past must not set off a storm of prompts.
  const retryAt =
    now + Math.max(asked, untilFallback && untilFallback > 0 ? Math.min(backoff, untilFallback) : backoff);
  if (retryAt > (models.failingSince ?? since) + longest + LONGEST_OUTAGE) {
    const reason = `the provider was not back within ${formatDuration(longest + LONGEST_OUTAGE)}: ${message}`;
    stop(next, { status: "error", reason });
    return;
  }
  setbacks.outage = { since, tries: tries + 1, message, named: longest };
  noteOutage(next);
  journal(next, { type: "outage", message, retryAt });
  proceed(next, retryAt);
}

export function onFailure(next: Transition, failure: Failure): void {
  const { loop, now } = next;
  const { setbacks, models } = loop;
  const [message, kind] = [describeFailure(failure), classify(failure, now)];
  const since = setbacks.outage?.since ?? (hasStandIn(loop) ? setbacks.hostRetry?.since : undefined) ?? now;
  setbacks.hostRetry = undefined;
  refundTurn(next);
  loop.phase = { name: "sleeping" };

  if (kind === "overflow" && isIdleTriggered(loop.definition) && !setbacks.overflowed) {
    setbacks.overflowed = true;
    setbacks.outage = undefined;
    tell(next, { about: "overflow" });
    proceed(next, now);
    return;
  }
  const hasLeft = leaveModel(next, failure, since);
  const standIn = hasLeft ? nextModel(loop, now) : undefined;
  // A wait that a provider has named is no part of the time for which the loop bears an outage.
  const asked = waitOf(failure, now) ?? 0;
  if (hasLeft) models.failingSince = asked > 0 ? undefined : (models.failingSince ?? since);
  if (standIn?.at === now) {
    Object.assign(setbacks, { outage: undefined, alert: undefined });
    proceed(next, now);
  } else if (standIn)
    waitOut(
      next,
      `${describeAllOut(loop)}, and ${nameOfModel(loop, standIn.model)} is due first`,
      since,
      standIn.at - now,
    );
  else if (hasLeft) stop(next, { status: "error", reason: describeAllOut(loop) });
  else if (kind === "temporary") waitOut(next, message, since, asked);
  else stop(next, { status: "error", reason: kind === "overflow" ? `the context is too large: ${message}` : message });
}

/** The wait that a loop's provider has imposed on it, if it is in one. */
export function providerWaitOf({ phase, setbacks }: Loop): { until: number; message: string } | undefined {
  const { outage, hostRetry } = setbacks;
  if (outage && phase.name === "sleeping" && phase.until) return { until: phase.until, message: outage.message };
  return hostRetry?.isWaiting ? { until: hostRetry.until, message: hostRetry.message } : undefined;
}
