import { clip, formatDuration, HOUR, MINUTE } from "../basics/quantities.ts";
import { isIdleTriggered } from "./definition.ts";
import type { Failure } from "./events.ts";
import { proceed, refundTurn, stop } from "./flow.ts";
import { journal, type Transition, tell } from "./transition.ts";

const LONGEST_DELAY = 15 * MINUTE;
const LONGEST_OUTAGE = 6 * HOUR;
const OVERFLOW = /context.{0,12}(?:length|window|overflow)|prompt is too long|maximum context/i;
const BALANCE =
  /insufficient.?(?:quota|funds|balance|credits)|credit balance|out of credits|exceeded your current quota/i;
const PASSING =
  /rate.?limit|overloaded|timed? ?out|ECONN|EPIPE|socket|network|fetch failed|connection|terminated|unable to connect/i;

export function classify({ cause, status, message }: Failure): "temporary" | "overflow" | "final" {
  if (cause === "auth" || cause === "quota" || BALANCE.test(message)) return "final";
  if (cause === "overflow" || (status !== 429 && OVERFLOW.test(message))) return "overflow";
  if (cause === "temporary") return "temporary";
  if (status !== undefined && status >= 400)
    return status === 408 || status === 429 || status >= 500 ? "temporary" : "final";
  return PASSING.test(message) ? "temporary" : "final";
}

export function onFailure(next: Transition, failure: Failure): void {
  const { loop, now } = next;
  const { setbacks } = loop;
  const named = failure.status && !failure.message.includes(`${failure.status}`) ? `${failure.status} ` : "";
  const message = clip(`${named}${failure.message}`, 300).replace(/\.$/, "");
  const kind = classify(failure);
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
  const { since = now, tries = 0 } = setbacks.outage ?? {};
  const backoff = Math.min(loop.definition.options.retryDelayMs * 2 ** tries, LONGEST_DELAY);
  // A provider that names a moment already past must not set off a storm of prompts.
  const retryAt = now + Math.max(failure.retryAfterMs ?? 0, backoff);
  if (retryAt > since + LONGEST_OUTAGE) {
    stop(next, {
      status: "error",
      reason: `the provider was not back within ${formatDuration(LONGEST_OUTAGE)}: ${message}`,
    });
    return;
  }
  setbacks.outage = { since, tries: tries + 1, message };
  journal(next, { type: "outage", message, retryAt });

  proceed(next, retryAt);
}
