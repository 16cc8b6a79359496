import { clip, DAY, formatDuration, HOUR, MINUTE } from "../basics/quantities.ts";
import { noteOutage } from "./alerts.ts";
import { isIdleTriggered } from "./definition.ts";
import type { EventOf, Failure } from "./events.ts";
import { classify, waitOf } from "./failures.ts";
import { proceed, refundTurn, stop } from "./flow.ts";
import type { Loop } from "./loop.ts";
import { journal, type Transition, tell } from "./transition.ts";

const LONGEST_DELAY = 15 * MINUTE;
const LONGEST_OUTAGE = 6 * HOUR;
/** A subscription's longest window is a week. */
const LONGEST_NAMED_WAIT = 8 * DAY;

/** The host waits, and will try again by itself. */
export function onHostRetry(next: Transition, { until, message }: EventOf<"retrying">): void {
  next.loop.setbacks.hostRetry = { until, message: clip(message, 300), isWaiting: true };
  noteOutage(next);
}

export function onFailure(next: Transition, failure: Failure): void {
  const { loop, now } = next;
  const { setbacks } = loop;
  const named = failure.status && !failure.message.includes(`${failure.status}`) ? `${failure.status} ` : "";
  const message = clip(`${named}${failure.message}`, 300).replace(/\.$/, "");
  const kind = classify(failure, now);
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
  if (kind !== "temporary") {
    stop(next, { status: "error", reason: kind === "overflow" ? `the context is too large: ${message}` : message });
    return;
  }
  const { since = now, tries = 0, named: namedBefore = 0 } = setbacks.outage ?? {};
  const asked = waitOf(failure, now) ?? 0;
  // The longest wait that the provider named comes on top of the loop's own patience.
  const longest = Math.min(Math.max(namedBefore, asked), LONGEST_NAMED_WAIT);
  const backoff = Math.min(loop.definition.options.retryDelayMs * 2 ** tries, LONGEST_DELAY);
  // A provider that names a moment already past must not set off a storm of prompts.
  const retryAt = now + Math.max(asked, backoff);
  if (retryAt > since + longest + LONGEST_OUTAGE) {
    stop(next, {
      status: "error",
      reason: `the provider was not back within ${formatDuration(longest + LONGEST_OUTAGE)}: ${message}`,
    });
    return;
  }
  setbacks.outage = { since, tries: tries + 1, message, named: longest };
  noteOutage(next);
  journal(next, { type: "outage", message, retryAt });

  proceed(next, retryAt);
}

/** The wait that a loop's provider has imposed on it, if it is in one. */
export function providerWaitOf({ phase, setbacks }: Loop): { until: number; message: string } | undefined {
  const { outage, hostRetry } = setbacks;
  if (outage && phase.name === "sleeping" && phase.until) return { until: phase.until, message: outage.message };
  return hostRetry?.isWaiting ? { until: hostRetry.until, message: hostRetry.message } : undefined;
}
