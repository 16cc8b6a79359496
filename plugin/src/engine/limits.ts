import { formatDollars, formatDuration, formatTokens, MINUTE, plural } from "../basics/quantities.ts";
import type { Limits } from "./definition.ts";
import type { Ending, Loop, StopStatus } from "./loop.ts";

/** How long a goal loop's running turn may go on past the time limit. */
export const GRACE_MS = 5 * MINUTE;

type Measure = keyof Limits;

/** Spending comes first: of the limits, it alone forbids a last prompt. */
const MEASURES: Record<Measure, { status: StopStatus; format(amount: number): string }> = {
  cost: { status: "out-of-budget", format: formatDollars },
  tokens: { status: "out-of-budget", format: (tokens) => `${formatTokens(tokens)} tokens` },
  durationMs: { status: "out-of-time", format: formatDuration },
  iterations: { status: "max-iterations", format: (turns) => plural(turns, "turn") },
};

export const ALL_MEASURES = Object.keys(MEASURES) as Measure[];

export function elapsedMs(loop: Loop, now: number): number {
  return loop.spentMs + Math.max(0, now - (loop.activeSince ?? now));
}

export function used(loop: Loop, now: number): Required<Limits> {
  return { ...loop.usage, iterations: loop.iteration, durationMs: elapsedMs(loop, now) };
}

export function deadlineOf({ definition: { limits }, activeSince, spentMs }: Loop): number | undefined {
  return limits.durationMs === undefined || activeSince === undefined
    ? undefined
    : activeSince + limits.durationMs - spentMs;
}

export function describeLimits(limits: Limits): string[] {
  return ALL_MEASURES.toReversed().flatMap((measure) => {
    const limit = limits[measure];
    return limit === undefined ? [] : [MEASURES[measure].format(limit)];
  });
}

function spent(loop: Loop, now: number, measures: Measure[]): Measure[] {
  const totals = used(loop, now);
  return measures.filter((measure) => totals[measure] >= (loop.definition.limits[measure] ?? Number.POSITIVE_INFINITY));
}

/** The first of `measures` whose limit has been reached. */
export function reachedLimit(loop: Loop, now: number, measures = ALL_MEASURES): Ending | undefined {
  const [measure] = spent(loop, now, measures);
  if (!measure) return undefined;
  const { status, format } = MEASURES[measure];
  return { status, reason: `it reached its limit of ${format(loop.definition.limits[measure] ?? 0)}` };
}

export function expiry(loop: Loop, now: number): Ending | undefined {
  if (loop.definition.kind !== "schedule" || now < (loop.expiresAt ?? Number.POSITIVE_INFINITY)) return undefined;
  return { status: "out-of-time", reason: `it expired after ${formatDuration(loop.definition.expiryMs)}` };
}

/** Whether what is left of some limit looks too little for a turn after the one that has just been counted. */
export function isLastTurn(loop: Loop, now: number): "certain" | "likely" | undefined {
  if (reachedLimit(loop, now, ["iterations"])) return "certain";
  const totals = used(loop, now);
  const perTurn = (measure: Measure): number => (loop.iteration > 1 ? totals[measure] / (loop.iteration - 1) : 0);
  const left = (measure: Measure): number =>
    (loop.definition.limits[measure] ?? Number.POSITIVE_INFINITY) - totals[measure];
  return (["cost", "tokens", "durationMs"] as const).some((measure) => left(measure) <= perTurn(measure))
    ? "likely"
    : undefined;
}

/** The limits after a resume: each one in `more` on top of what is used, and each spent one granted afresh. */
export function grant(loop: Loop, more: Limits, now: number): { limits: Limits; allowance: Limits; afresh: Limits } {
  const totals = used(loop, now);
  const afresh: Limits = {};
  for (const measure of spent(loop, now, ALL_MEASURES)) {
    if (more[measure] === undefined) afresh[measure] = loop.allowance[measure] ?? loop.definition.limits[measure];
  }
  const limits = { ...loop.definition.limits };
  for (const measure of ALL_MEASURES) {
    const amount = more[measure] ?? afresh[measure];
    if (amount !== undefined) limits[measure] = Number((totals[measure] + amount).toFixed(6));
  }
  return { limits, allowance: { ...loop.allowance, ...more }, afresh };
}
