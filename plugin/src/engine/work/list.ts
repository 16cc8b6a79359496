import { clip, plural } from "../../basics/quantities.ts";
import type { ScheduleDefinition } from "../definition.ts";
import type { ScheduleState } from "../loop.ts";
import { type Draft, journal } from "../transition.ts";

export interface Item {
  text: string;
  /** Its place in the list, from 1. */
  index: number;
}

/** The items not yet worked. Progress goes by content: a line that stands twice is worked twice. */
export function pendingItems(list: string[], worked: string[]): Item[] {
  const behind = new Map<string, number>();
  for (const text of worked) behind.set(text, (behind.get(text) ?? 0) + 1);
  return list.flatMap((text, index) => {
    const times = behind.get(text) ?? 0;
    behind.set(text, times - 1);
    return times > 0 ? [] : [{ text, index: index + 1 }];
  });
}

export function recordItems(draft: Draft<ScheduleDefinition>, outcome: "done" | "failed"): void {
  const { loop } = draft;
  const { items, worked, failed } = loop.schedule;
  journal(draft, { type: "items", iteration: loop.iteration, items, outcome });
  const behind = { worked: [...worked, ...items], failed: outcome === "failed" ? [...failed, ...items] : failed };
  loop.schedule = { ...loop.schedule, ...behind, items: [], tries: 0, repeats: 0 };
  loop.feedback = {};
}

export function describeProgress({ worked, failed }: ScheduleState): string {
  const done = `${plural(worked.length - failed.length, "item")} done`;
  return failed.length > 0 ? `${done}, ${failed.length} failed (${clip(failed.join(", "), 200)})` : done;
}
