import { sameJson } from "../../basics/collections.ts";
import { clip, plural } from "../../basics/quantities.ts";
import { titleOf } from "../../protocol/steps.ts";
import { hasProofs, type List } from "../definition.ts";
import { beginProof, goOn, stop } from "../flow.ts";
import type { Said } from "../signals/reader.ts";
import { journal, type Transition } from "../transition.ts";
import { pendingItems } from "./items.ts";

const NAMED_ITEMS = 10;

function endList(next: Transition, why: string): void {
  const {
    items: { completed, dropped },
    left = 0,
    upcoming = [],
  } = next.loop.list;
  const more = left > upcoming.length ? `, and ${left - upcoming.length} more` : "";
  const rest = left > 0 ? `, ${left} left (${upcoming.join(", ")}${more})` : "";
  const failed = dropped.length > 0 ? `, ${dropped.length} failed (${clip(dropped.map(titleOf).join(", "), 200)})` : "";
  stop(next, {
    status: failed ? "needs-review" : "completed",
    reason: `${why}: ${plural(completed.length, "item")} done${failed}${rest}`,
  });
}

/** Takes the next items in hand. False if there are none, which ends the loop. */
export function takeItems(next: Transition, { batch }: List, lines: string[]): boolean {
  const { loop } = next;
  const pending = pendingItems(lines, loop.list.items);
  if (pending.length === 0) {
    loop.list.left = 0;
    endList(next, "the list is finished");
    return false;
  }
  const open = pending.slice(0, batch).map(({ text }) => text);
  const upcoming = pending.slice(batch, batch + NAMED_ITEMS).map(({ text }) => clip(titleOf(text), 60));
  if (!sameJson(open, loop.list.items.open)) {
    loop.feedback = {};
    loop.list.tries = 0;
  }
  loop.list = { ...loop.list, items: { ...loop.list.items, open }, left: pending.length - open.length, upcoming };
  return true;
}

function recordItems(next: Transition, outcome: "done" | "failed"): void {
  const { loop } = next;
  const { items } = loop.list;
  const group = outcome === "done" ? "completed" : "dropped";
  journal(next, { type: "items", iteration: loop.budget.iteration, items: items.open, outcome });
  loop.list = { ...loop.list, items: { ...items, open: [], [group]: [...items[group], ...items.open] }, tries: 0 };
  loop.trigger.repeats = 0;
  loop.feedback = {};
}

export function leaveItems(next: Transition, outcome: "done" | "failed"): void {
  const { loop } = next;
  recordItems(next, outcome);
  if (loop.list.finishing && outcome === "done") endList(next, "the agent ended it");
  else {
    // After the last item, look at the list again at once: the loop is over unless it has grown.
    loop.trigger.armed ||= loop.list.left === 0;
    goOn(next);
  }
}

/** A turn on an item is a claim about it, unless the agent asks for another. */
export function afterItemTurn(next: Transition, said: Said): void {
  const { definition, list, trigger } = next.loop;
  const mayRepeat = definition.trigger.type === "schedule" && trigger.repeats <= definition.trigger.maxRepeats;
  list.finishing = said.claim !== undefined;
  if (said.steering?.need !== undefined) leaveItems(next, "failed");
  else if (said.steering?.order === "retry" && mayRepeat) goOn(next);
  else if (said.steering?.order === "retry") leaveItems(next, "failed");
  else if (hasProofs(definition)) beginProof(next, { flaws: [] });
  else leaveItems(next, "done");
}

/** For a turn that ran to its end after the loop had stopped. */
export function afterLateItemTurn(next: Transition, said: Said): void {
  const { definition, list } = next.loop;
  if (
    list.items.open.length > 0 &&
    !hasProofs(definition) &&
    said.steering?.order !== "retry" &&
    said.steering?.need === undefined
  )
    recordItems(next, "done");
}
