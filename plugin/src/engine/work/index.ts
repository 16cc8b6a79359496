import type { Definition } from "../definition.ts";
import type { Loop } from "../loop.ts";
import { assigned } from "./assigned.ts";
import { draft } from "./draft.ts";
import { improving } from "./improving.ts";
import { list } from "./list.ts";
import { parent } from "./parent.ts";
import type { WorkPart } from "./part.ts";
import { plan } from "./plan.ts";
import { task } from "./task.ts";
import { withTestsFirst } from "./tests-first.ts";

const PARTS: Record<Definition["work"]["type"], WorkPart> = { task, list, plan, improving, assigned, draft };

export function workOf({ definition: { work, options } }: Pick<Loop, "definition">): WorkPart {
  if (work.type === "plan" && work.atOnce) return parent;
  return options.testsFirst ? withTestsFirst(PARTS[work.type]) : PARTS[work.type];
}
