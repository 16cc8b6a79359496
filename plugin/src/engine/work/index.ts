import type { Definition } from "../definition.ts";
import type { Loop } from "../loop.ts";
import { chase } from "./chase.ts";
import { list } from "./list.ts";
import type { WorkPart } from "./part.ts";
import { plan } from "./plan.ts";
import { task } from "./task.ts";

const PARTS: Record<Definition["work"]["type"], WorkPart> = { task, list, plan, chase };

export function workOf({ definition }: Pick<Loop, "definition">): WorkPart {
  return PARTS[definition.work.type];
}
