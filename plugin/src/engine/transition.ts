import { pick } from "../basics/collections.ts";
import type { Effect, News } from "./events.ts";
import type { JournalEntry } from "./journal.ts";
import { type Loop, PARTS } from "./loop.ts";

/** One step in the making. `loop` and its parts' states are copies: assign their fields, and go no deeper. */
export interface Transition {
  loop: Loop;
  effects: Effect[];
  now: number;
}

export function begin(before: Loop, now: number): Transition {
  const copies = Object.fromEntries(PARTS.map((part) => [part, { ...before[part] }]));
  return { loop: { ...before, ...copies }, effects: [], now };
}

function differs(one: object, other: object): boolean {
  return Object.keys({ ...one, ...other }).some((key) => one[key as never] !== other[key as never]);
}

/** The loop that came of it, which is `before` itself if nothing happened. */
export function finish(before: Loop, { loop, effects, now }: Transition): Loop {
  const same = PARTS.filter((part) => !differs(loop[part], before[part]));
  const after = { ...loop, ...pick(before, same) };
  return effects.length > 0 || differs(after, before) ? { ...after, updatedAt: now } : before;
}

export function tell(next: Transition, news: News): void {
  next.effects.push({ type: "tell", news });
}

export function warn(next: Transition, text: string): void {
  tell(next, { about: "warning", text });
}

export function journal(next: Transition, entry: JournalEntry): void {
  next.effects.push({ type: "journal", entry });
}

/** Lets `decide` change the loop, and puts what `report` has to say of the result ahead of all that it led to. */
export function reportFirst(next: Transition, decide: () => void, report: () => void): void {
  const from = next.effects.length;
  decide();
  const consequences = next.effects.splice(from);
  report();
  next.effects.push(...consequences);
}
