// A goal that is to be turned into a plan.

import { blockedEnding } from "./memory.ts";
import { TRACKED, type WorkPart } from "./part.ts";
import { task } from "./task.ts";

export const draft: WorkPart = {
  ...task,
  rounds: TRACKED,
  errand: ({ definition: { options } }) => ({
    template: "draft",
    values: { path: options.out, overwrites: options.overwrite, isPublished: options.pr },
  }),
  afterTurn: ({ loop }, { need }) => (need === undefined ? undefined : blockedEnding(loop)),
};
