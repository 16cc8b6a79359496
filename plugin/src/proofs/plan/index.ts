import { load } from "../../basics/loading.ts";
import { listOf } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import { FIRST_TAG } from "../../plans/task.ts";
import { noSteps, type Steps } from "../../protocol/steps.ts";
import type { Proof } from "../proof.ts";
import { objectionWith } from "../results.ts";
import { compare } from "./compare.ts";

/** An older baseline may hold Kiro's optional boxes, whose text starts with a star. They are not required. */
const OPTIONAL = /^\\?\*\s/;

/** A plan that is gone has no boxes. */
async function boxesIn(directory: string, path: string, tag?: string): Promise<Steps & { tag?: string }> {
  const file = new (await load(() => import("./file.ts"))).PlanFile(directory, path, tag);
  return { ...((await file.boxes()) ?? noSteps()), tag: file.tag };
}

/** A file whose required boxes must all be ticked or dropped with a reason, and none removed. */
export const planProof: Proof<
  string,
  { path: string; boxes: string[]; tag?: string },
  Steps & { unreadable?: string }
> = {
  demand: (path) => `${path} must be ticked off`,
  needsBaseline: (path, before) => path !== before?.path,

  async baseline(path, _, { directory }) {
    const { completed, open, tag } = await boxesIn(directory, path);
    return { base: { path, boxes: [...completed, ...open], tag } };
  },

  // An agent that has broken the file can mend it, so that refuses the claim and does not end the loop.
  observe: (path, before, { directory }) =>
    boxesIn(directory, path, before && (before.tag ?? FIRST_TAG)).catch((error: unknown) => {
      if (error instanceof Refusal) return { ...noSteps(), unreadable: error.message };
      throw error;
    }),

  judge(path, before, seen) {
    if (seen.unreadable)
      return { objections: objectionWith("plan-open", [`All, until it can be read: ${seen.unreadable}`]) };
    const required = before?.path === path ? before.boxes.filter((box) => !OPTIONAL.test(box)) : [];
    const { open, removed, dropped } = compare(required, seen);
    const objections = [...objectionWith("plan-open", open), ...objectionWith("plan-removed", removed)];
    const except = dropped.length > 0 ? `, except for what was dropped (${listOf(dropped, 20, 200)})` : "";
    return { objections, facts: objections.length > 0 ? [] : [`every box in ${path} is ticked${except}`] };
  },
};
