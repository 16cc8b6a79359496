import type { Share } from "./family.ts";

/** Shares are whole turns, whole tokens and whole millionths of a dollar. */
const PARTS = { iterations: 1, tokens: 1, cost: 1e6 };

function eachOf(share: Share, amountOf: (amount: number, measure: keyof Share) => number): Share {
  const measures = Object.keys(PARTS) as (keyof Share)[];
  return Object.fromEntries(
    measures.flatMap((measure) => (share[measure] === undefined ? [] : [[measure, amountOf(share[measure], measure)]])),
  );
}

/** Only the measures of `share` count. What is overdrawn leaves nothing. */
export function less(share: Share, used: Share): Share {
  return eachOf(share, (amount, measure) => Math.max(0, amount - (used[measure] ?? 0)));
}

export function plus(share: Share, used: Share): Share {
  return eachOf(share, (amount, measure) => amount + (used[measure] ?? 0));
}

/**
 * One limit for many loops: gives an even share of what is free to as many of those waiting as it has room for. Each
 * loop checks its share before every model call, so together they stay within what is left. While others are at
 * work or waiting, nobody gets less than `least`, as a turn that is cut short is mostly wasted.
 */
export function divide<Taker>(waiting: Taker[], left: Share, promised: Share[], least: Share = {}): [Taker, Share][] {
  if (waiting.length === 0) return [];
  const share = eachOf(
    promised.reduce(less, left),
    (free, measure) => Math.floor((free * PARTS[measure]) / waiting.length) / PARTS[measure],
  );
  const isAlone = waiting.length + promised.length === 1;
  const isEnough = Object.values(isAlone ? share : less(share, least)).every((amount) => amount > 0);
  return isEnough ? waiting.map((taker) => [taker, share]) : divide(waiting.slice(0, -1), left, promised, least);
}
