// A list's items, taken in turn. A turn on an item is a claim about it.

import { sameJson } from "../../basics/collections.ts";
import { clip, plural } from "../../basics/quantities.ts";
import { titleOf } from "../../protocol/steps.ts";
import { hasProofs, type List } from "../definition.ts";
import type { Loop } from "../loop.ts";
import type { Ending } from "../status.ts";
import { journal, type Transition, tell } from "../transition.ts";
import { pendingItems } from "./items.ts";
import type { Move, WorkPart } from "./part.ts";
import { task } from "./task.ts";

const NAMED_ITEMS = 10;

const termsOf = ({ definition }: Loop): List => definition.work as List;

function endList(loop: Loop, why: string): Ending {
  const {
    items: { completed, dropped },
    left = 0,
    upcoming = [],
  } = loop.list;
  const more = left > upcoming.length ? `, and ${left - upcoming.length} more` : "";
  const rest = left > 0 ? `, ${left} left (${upcoming.join(", ")}${more})` : "";
  const failed = dropped.length > 0 ? `, ${dropped.length} failed (${clip(dropped.map(titleOf).join(", "), 200)})` : "";
  return {
    status: failed ? "needs-review" : "completed",
    reason: `${why}: ${plural(completed.length, "item")} done${failed}${rest}`,
  };
}

function takeItems(loop: Loop, lines: string[]): Ending | undefined {
  const { batch } = termsOf(loop);
  const pending = pendingItems(lines, loop.list.items);
  if (pending.length === 0) {
    loop.list.left = 0;
    return endList(loop, "the list is finished");
  }
  const open = pending.slice(0, batch).map(({ text }) => text);
  const upcoming = pending.slice(batch, batch + NAMED_ITEMS).map(({ text }) => clip(titleOf(text), 60));
  if (!sameJson(open, loop.list.items.open)) {
    loop.feedback = {};
    loop.list.tries = 0;
  }
  loop.list = { ...loop.list, items: { ...loop.list.items, open }, left: pending.length - open.length, upcoming };
  return undefined;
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

function leaveItems(next: Transition, outcome: "done" | "failed"): Move {
  const { loop } = next;
  recordItems(next, outcome);
  if (loop.list.finishing && outcome === "done") return endList(loop, "the agent ended it");
  // After the last item, look at the list again at once: the loop is over unless it has grown.
  loop.trigger.armed ||= loop.list.left === 0;
  return "go-on";
}

export const list: WorkPart = {
  setsPace: true,
  take: (loop, fetched) => takeItems(loop, fetched.list ?? []),

  afterTurn(next, { claim, steering }) {
    const { definition, list, trigger } = next.loop;
    const mayRepeat = definition.trigger.type === "schedule" && trigger.repeats <= definition.trigger.maxRepeats;
    list.finishing = claim !== undefined;
    if (steering?.need !== undefined) return leaveItems(next, "failed");
    if (steering?.order === "retry") return mayRepeat ? "go-on" : leaveItems(next, "failed");
    return hasProofs(definition) ? "judge" : leaveItems(next, "done");
  },

  afterLateTurn(next, { steering }) {
    const { definition, list } = next.loop;
    const isDone = !hasProofs(definition) && steering?.order !== "retry" && steering?.need === undefined;
    if (isDone && list.items.open.length > 0) recordItems(next, "done");
  },

  afterCut: (next) => leaveItems(next, "failed"),
  passed: (next) => leaveItems(next, "done"),

  refused(next, objections) {
    const { loop } = next;
    tell(next, { about: "refusal", objections });
    loop.list.tries += 1;
    return loop.list.tries >= termsOf(loop).tries ? leaveItems(next, "failed") : "again";
  },

  atLimit: (_loop, ending) => ending,
  accepted: task.accepted,

  resumed({ list }) {
    list.items = { ...list.items, dropped: [] };
  },
};
