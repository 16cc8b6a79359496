import type { Lists } from "../../protocol/lists.ts";
import { coveredBy, distinct, keyOf, without } from "../../protocol/step-matching.ts";
import type { Steps } from "../../protocol/steps.ts";

const REASON = /\S(?:[:：]|\s[–—-]\s|—|\s\(|,?\sbecause\s)\s*\S/;

function withoutReason(dropped: string): string {
  return dropped.slice(0, dropped.search(REASON) + 1) || dropped;
}

/** Takes in one reply's lists. A claim with no list of open steps says that none is open. */
export function mergeSteps(steps: Steps, { steps: lists, listsOpen }: Lists, isClaim: boolean): Steps {
  const earlier = [...steps.open, ...steps.unaccounted];
  const listed = listsOpen || isClaim ? lists.open : undefined;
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
  };
}

export function reopen(steps: Steps, again: string[]): Steps {
  return {
    ...steps,
    open: distinct([...steps.open, ...again]),
    completed: without(steps.completed, again),
    unaccounted: without(steps.unaccounted, again),
  };
}
