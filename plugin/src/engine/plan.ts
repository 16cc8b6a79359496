import type { Objection, PlanBox } from "../proofs/results.ts";
import type { Loop } from "./loop.ts";
import { without } from "./work/steps.ts";

/** What stands between a plan file and done: boxes that are open, and boxes that are gone. */
export function planObjections({ baseline, definition }: Loop, plan: PlanBox[]): Objection[] {
  const before = baseline?.plan && baseline.plan.path === definition.proof.plan ? baseline.plan.boxes : [];
  const texts = plan.map(({ text }) => text);
  // A note added after a box's text, such as "(done)", does not make it another box.
  const removed = without(before, texts).filter((box) => !texts.some((text) => text.startsWith(`${box} `)));
  const open = plan.filter((box) => !box.ticked).map(({ text }) => text);
  return [
    ...(open.length > 0 ? [{ type: "plan-open", steps: open } as const] : []),
    ...(removed.length > 0 ? [{ type: "plan-removed", steps: removed } as const] : []),
  ];
}
