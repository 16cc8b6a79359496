import { without } from "../../protocol/step-matching.ts";
import type { Steps } from "../../protocol/steps.ts";
import type { Proof } from "../proof.ts";
import { problemWith } from "../results.ts";

/** A file whose boxes must all be ticked, and none removed. */
export const planProof: Proof<string, { path: string; boxes: string[] }, Steps> = {
  demand: (path) => `${path} must be ticked off`,
  needsBaseline: (path, before) => path !== before?.path,

  async baseline(path, _, place) {
    const { completed, open } = place.readPlan(path);
    return { base: { path, boxes: [...completed, ...open] } };
  },

  observe: async (path, _, place) => place.readPlan(path),

  judge(path, before, { completed, open }) {
    const now = [...completed, ...open];
    // A note added after a box's text, such as "(done)", does not make it another box.
    const removed = without(before?.path === path ? before.boxes : [], now).filter(
      (box) => !now.some((text) => text.startsWith(`${box} `)),
    );
    const problems = [...problemWith("plan-open", open), ...problemWith("plan-removed", removed)];
    return { problems, facts: problems.length > 0 ? [] : [`every box in ${path} is ticked`] };
  },
};
