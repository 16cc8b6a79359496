import type { Definition } from "./definition.ts";
import type { Effect, Notice } from "./events.ts";
import type { JournalEntry } from "./journal.ts";
import type { Loop } from "./loop.ts";

/** One step in the making. `loop` is a shallow copy: assign its fields, and replace what they hold whole. */
export interface Draft<D extends Definition = Definition> {
  loop: Loop<D>;
  effects: Effect[];
  now: number;
}

export function change(loop: Loop, fields: Partial<Loop>): void {
  Object.assign(loop, fields);
}

export function notify(draft: Draft, level: Notice["level"], text: string, weight?: Notice["weight"]): void {
  draft.effects.push({ type: "notify", notice: { level, text, ...(weight && { weight }) } });
}

export function journal(draft: Draft, entry: JournalEntry): void {
  draft.effects.push({ type: "journal", entry });
}
