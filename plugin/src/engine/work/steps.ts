import type { Lists } from "../../protocol/lists.ts";
import { coveredBy, keyOf } from "./step-matching.ts";

export interface Steps {
  open: string[];
  completed: string[];
  /** Each with the agent's reason. */
  dropped: string[];
  /** Once open, and then left out: neither ticked nor dropped. */
  unaccounted: string[];
  /** The keys of steps and todos that a claim has been refused for. Each is challenged once. */
  challenged: string[];
}

export const NO_STEPS: Steps = { open: [], completed: [], dropped: [], unaccounted: [], challenged: [] };

const REASON = /\S(?:[:：]|\s[–—-]\s|—|\s\(|,?\sbecause\s)\s*\S/;

function withoutReason(dropped: string): string {
  return dropped.slice(0, dropped.search(REASON) + 1) || dropped;
}

/** Keeps the first spelling of each step. */
export function distinct(steps: string[]): string[] {
  const seen = new Set<string>();
  return steps.filter((step) => {
    const key = keyOf(step);
    return !seen.has(key) && seen.add(key);
  });
}

export function without(steps: string[], others: string[]): string[] {
  if (steps.length === 0 || others.length === 0) return steps;
  const keys = new Set(others.map(keyOf));
  return steps.filter((step) => !keys.has(keyOf(step)));
}

/** Takes in one reply's lists. A claim with no list of open steps says that none is open. */
export function mergeSteps(steps: Steps, lists: Lists, isClaim: boolean): Steps {
  const earlier = [...steps.open, ...steps.unaccounted];
  const listed = lists.open ?? (isClaim ? [] : undefined);
  const dropped = lists.dropped.filter((step) => REASON.test(step) && !earlier.includes(step));
  const reported = [...lists.completed, ...dropped.map(withoutReason), ...(listed ?? [])];
  // A line that is plainly another step, or old news, is no rewording of this one.
  const isReworded = coveredBy([...without(reported, [...earlier, ...steps.completed]), ...dropped]);
  const unmentioned = (group: string[]): string[] => without(group, reported).filter((step) => !isReworded(step));
  const open = listed ? distinct(listed) : unmentioned(steps.open);
  const takenUp = new Set([...lists.completed, ...open].map(keyOf));
  return {
    open,
    completed: without(distinct([...steps.completed, ...lists.completed]), open),
    dropped: distinct([...steps.dropped.filter((step) => !takenUp.has(keyOf(withoutReason(step)))), ...dropped]),
    unaccounted: unmentioned(listed ? earlier : steps.unaccounted),
    challenged: steps.challenged,
  };
}

/** The candidates that no claim has been refused for yet, and the ledger with them open again. */
export function challenge(steps: Steps, candidates: string[]): { steps: Steps; challenged: string[] } {
  const before = new Set(steps.challenged);
  const challenged = distinct(candidates).filter((step) => !before.has(keyOf(step)));
  return { challenged, steps: { ...reopen(steps, challenged), challenged: [...before, ...challenged.map(keyOf)] } };
}

export function reopen(steps: Steps, again: string[]): Steps {
  return {
    ...steps,
    open: distinct([...steps.open, ...again]),
    completed: without(steps.completed, again),
    unaccounted: without(steps.unaccounted, again),
  };
}
