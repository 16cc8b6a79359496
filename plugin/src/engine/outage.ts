import { clip, formatDuration, HOUR, MINUTE } from "../basics/quantities.ts";
import { labelOf } from "../messages/describe.ts";
import { isIdleTriggered } from "./definition.ts";
import { proceed, refundTurn, stop } from "./flow.ts";
import { change, type Draft, journal, notify } from "./transition.ts";

/** An error that the host has given up on, as the host saw it. */
export interface Failure {
  message: string;
  /** The provider's HTTP status. */
  status?: number;
  /** The host's own word for it, where it has one. `temporary` covers rate limits, overload and lost connections. */
  cause?: "auth" | "quota" | "overflow" | "temporary";
  /** The wait that the provider asked for. */
  retryAfterMs?: number;
}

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

export function onFailure(draft: Draft, failure: Failure): void {
  const { loop, now } = draft;
  const named = failure.status && !failure.message.includes(`${failure.status}`) ? `${failure.status} ` : "";
  const message = clip(`${named}${failure.message}`, 300).replace(/\.$/, "");
  const kind = classify(failure);
  refundTurn(draft);
  loop.phase = { name: "sleeping" };

  if (kind === "overflow" && isIdleTriggered(loop.definition) && !loop.overflowed) {
    change(loop, { overflowed: true, outage: undefined });
    notify(draft, "warning", `${labelOf(loop)}: the context is too large even after compaction. Trying a fresh one.`);
    proceed(draft, now);
    return;
  }
  if (kind !== "temporary") {
    stop(draft, { status: "error", reason: kind === "overflow" ? `the context is too large: ${message}` : message });
    return;
  }
  const { since = now, tries = 0 } = loop.outage ?? {};
  const backoff = Math.min(loop.definition.retryDelayMs * 2 ** tries, LONGEST_DELAY);
  // A provider that names a moment already past must not set off a storm of prompts.
  const retryAt = now + Math.max(failure.retryAfterMs ?? 0, backoff);
  if (retryAt > since + LONGEST_OUTAGE) {
    stop(draft, {
      status: "error",
      reason: `the provider was not back within ${formatDuration(LONGEST_OUTAGE)}: ${message}`,
    });
    return;
  }
  loop.outage = { since, tries: tries + 1, message };
  journal(draft, { type: "outage", message, retryAt });
  notify(draft, "warning", `${labelOf(loop)} is waiting: ${message}. Next try in ${formatDuration(retryAt - now)}.`);
  proceed(draft, retryAt);
}
