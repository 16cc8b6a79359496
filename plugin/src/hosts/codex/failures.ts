import { MINUTE, SECOND } from "../../basics/quantities.ts";
import type { Failure } from "../../runtime/host.ts";
import type { RateLimits, TurnError } from "./protocol.ts";

const CAUSES: Record<string, Failure["cause"]> = {
  unauthorized: "auth",
  usageLimitExceeded: "quota",
  contextWindowExceeded: "overflow",
  rateLimitExceeded: "temporary",
  serverOverloaded: "temporary",
  internalServerError: "temporary",
  flexUnavailable: "temporary",
  policyCapacityUnavailable: "temporary",
};

/** Codex words it in local time, as "at 3:04 PM" or "at Jan 2nd, 2027 3:04 PM", and drops the seconds. */
function resetInWords(message: string): number | undefined {
  const [, day = new Date().toDateString(), time] =
    /try again at (\w+ \w+, \d+ )?(\d+:\d\d [AP]M)/i.exec(message) ?? [];
  return time ? Date.parse(`${day.replace(/(?<=\d)[a-z]{2},/, ",")} ${time}`) + MINUTE : undefined;
}

function resetOf(limits: RateLimits | undefined): number | undefined {
  const resets = [limits?.primary, limits?.secondary].map((window) =>
    window?.resetsAt && window.usedPercent >= 100 ? window.resetsAt * SECOND : 0,
  );
  return Math.max(...resets) || undefined;
}

/** `limits` are the account's, as Codex last told them. */
export function failureOf({ message, codexErrorInfo: info }: TurnError, limits?: RateLimits): Failure {
  if (info && typeof info === "object") {
    // All of these are about the connection, and have a status if the provider answered.
    const status = Object.values(info)[0]?.httpStatusCode;
    return status ? { message, status } : { message, cause: "temporary" };
  }
  // A spent balance has the same code as a spent window, and no time at which it comes back.
  const retryAt = /usage limit/i.test(message) ? (resetOf(limits) ?? resetInWords(message)) : undefined;
  return { message, cause: CAUSES[info ?? ""], retryAt };
}
