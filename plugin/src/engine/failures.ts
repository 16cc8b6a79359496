// What a provider's error means, where the host does not say.

import { DURATION_PATTERN, parseDuration, SECOND } from "../basics/quantities.ts";
import type { Failure } from "./events.ts";

/** A spent balance, or a cap on spending, does not come back within a night. Any other quota does. */
const BALANCE =
  /insufficient.?(?:quota|funds|balance|credits)|credit balance|out of credits|specified (?:\w+ )?API usage limits|spend(?:ing)?.(?:cap|limit)|billing.hard.limit/i;
const WINDOW = /usage.?limit|RESOURCE_EXHAUSTED|throttl/i;
const OVERFLOW =
  /context.{0,12}(?:length|window|overflow|size)|(?:prompt|input) is too long|maximum context|token count.{0,40}exceeds/i;
const PASSING =
  /rate.?limit|too many requests|overloaded|unavailable|timed? ?out|ECONN|EPIPE|socket|network|fetch failed|connection|terminated|unable to connect|stream (?:ended|closed|disconnected)|ended without/i;
const STATUS = /(?:^|error \(|"(?:code|status(?:_?code)?)":\s*"?|\b(?:status(?: code)?|HTTP):? )([45]\d\d)\b/i;

/** The wait that the provider asks for, in a header or in words. */
export function waitOf({ retryAt, message, body = "" }: Failure, now: number): number | undefined {
  const text = `${message}\n${body}`;
  const field = (name: string): number => Number(new RegExp(`${name}\\W{1,5}(\\d+(?:\\.\\d+)?)`).exec(text)?.[1]);
  const [, words = ""] =
    new RegExp(`(?:retry|try again|resets?) (?:in|after) (?:about )?~?(${DURATION_PATTERN})`, "i").exec(text) ?? [];
  const waits = [
    retryAt && retryAt - now,
    field("resets_in_seconds") * SECOND,
    field("resets_at") * SECOND - now,
    field("retryAfterMs"),
    field("retryDelay") * SECOND,
    parseDuration(words),
  ].filter((wait): wait is number => wait !== undefined && wait > 0);
  return waits.length > 0 ? Math.ceil(Math.max(...waits)) : undefined;
}

export function classify(failure: Failure, now = 0): "temporary" | "overflow" | "spent" | "final" {
  const { cause, message, body = "" } = failure;
  const text = `${message}\n${body}`;
  const status = failure.status ?? Number(STATUS.exec(message)?.[1]);
  if (BALANCE.test(text) || status === 402) return "spent";
  // Hosts take a subscription's spent window for a quota, or for a refusal. Even a past reset shows that it renews.
  if (WINDOW.test(text) || (cause === "quota" && (failure.retryAt ?? waitOf(failure, now)))) return "temporary";
  if (cause === "auth" || cause === "quota") return cause === "quota" ? "spent" : "final";
  if (cause === "overflow" || (status !== 429 && OVERFLOW.test(message))) return "overflow";
  if (cause === "temporary") return "temporary";
  if (status >= 400) return status === 408 || status === 429 || status >= 500 ? "temporary" : "final";
  return PASSING.test(message) || waitOf(failure, now) ? "temporary" : "final";
}
