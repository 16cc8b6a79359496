import { formatDollars, formatDuration, formatTokens, MINUTE, plural } from "../basics/quantities.ts";
import type { Limits } from "../options/table.ts";
import type { Loop, Usage } from "./loop.ts";
import type { Ending, StopStatus } from "./status.ts";

/** How long a running turn may go on past the time limit. */
export const GRACE_MS = 5 * MINUTE;

type Measure = keyof Limits;

/** Spending is checked first, as it is the only limit that also forbids a wrap-up prompt. */
const MEASURES: Record<Measure, { status: StopStatus; format(amount: number): string }> = {
  cost: { status: "out-of-budget", format: formatDollars },
  tokens: { status: "out-of-budget", format: (tokens) => `${formatTokens(tokens)} tokens` },
  durationMs: { status: "out-of-time", format: formatDuration },
  iterations: { status: "max-iterations", format: (turns) => plural(turns, "turn") },
};

const ALL_MEASURES = Object.keys(MEASURES) as Measure[];

export function elapsedMs({ budget }: Loop, now: number): number {
  return budget.spentMs + Math.max(0, now - (budget.activeSince ?? now));
}

/** Dollars for a million tokens. It is high on purpose, so that a limit is never passed for want of a price. */
export const ASSUMED_PRICE = 50;

export function countedCost(cost: number, unpricedTokens = 0): number {
  return cost + (unpricedTokens * ASSUMED_PRICE) / 1e6;
}

/** What counts against the limits. */
export function countedUsage({ budget: { usage, unpricedTokens } }: Loop): Usage {
  return { ...usage, cost: countedCost(usage.cost, unpricedTokens) };
}

export function usedBy(loop: Loop, now: number): Required<Limits> {
  return { ...countedUsage(loop), iterations: loop.budget.iteration, durationMs: elapsedMs(loop, now) };
}

export function deadlineOf({ definition: { limits }, budget: { activeSince, spentMs } }: Loop): number | undefined {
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
  const totals = usedBy(loop, now);
  return measures.filter((measure) => totals[measure] >= (loop.definition.limits[measure] ?? Number.POSITIVE_INFINITY));
}

/** The first of `measures` whose limit has been reached. */
export function reachedLimit(loop: Loop, now: number, measures = ALL_MEASURES): Ending | undefined {
  const [measure] = spent(loop, now, measures);
  if (!measure) return undefined;
  const { status, format } = MEASURES[measure];
  const assumed =
    measure === "cost" && loop.budget.unpricedTokens
      ? `, counting tokens with no price at $${ASSUMED_PRICE} a million`
      : "";
  return { status, reason: `it reached its limit of ${format(loop.definition.limits[measure] ?? 0)}${assumed}` };
}

export function expiry({ definition: { trigger }, trigger: { expiresAt } }: Loop, now: number): Ending | undefined {
  if (trigger.type !== "schedule" || now < (expiresAt ?? Number.POSITIVE_INFINITY)) return undefined;
  return { status: "out-of-time", reason: `it expired after ${formatDuration(trigger.expiryMs)}` };
}

/** Whether what is left of some limit looks too little for a turn after the one that has just been counted. */
export function isLastTurn(loop: Loop, now: number): "certain" | "likely" | undefined {
  if (reachedLimit(loop, now, ["iterations"])) return "certain";
  const totals = usedBy(loop, now);
  const perTurn = (measure: Measure): number => (totals.iterations > 1 ? totals[measure] / (totals.iterations - 1) : 0);
  const left = (measure: Measure): number =>
    (loop.definition.limits[measure] ?? Number.POSITIVE_INFINITY) - totals[measure];
  return (["cost", "tokens", "durationMs"] as const).some((measure) => left(measure) <= perTurn(measure))
    ? "likely"
    : undefined;
}

/** The limits after a resume: each one in `more` on top of what is used, and each spent one granted afresh. */
export function grant(loop: Loop, more: Limits, now: number): { limits: Limits; allowance: Limits; afresh: Limits } {
  const totals = usedBy(loop, now);
  const afresh: Limits = {};
  for (const measure of spent(loop, now, ALL_MEASURES)) {
    if (more[measure] === undefined)
      afresh[measure] = loop.budget.allowance[measure] ?? loop.definition.limits[measure];
  }
  const limits = { ...loop.definition.limits };
  for (const measure of ALL_MEASURES) {
    const amount = more[measure] ?? afresh[measure];
    if (amount !== undefined) limits[measure] = Number((totals[measure] + amount).toFixed(6));
  }
  return { limits, allowance: { ...loop.budget.allowance, ...more }, afresh };
}
