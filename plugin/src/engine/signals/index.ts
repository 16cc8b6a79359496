import type { Definition } from "../definition.ts";
import type { Loop } from "../loop.ts";
import { timebox } from "../triggers/idle.ts";
import { schedule } from "../triggers/schedule.ts";
import { goal } from "./checklist.ts";
import { rule } from "./marker.ts";
import type { Kind } from "./reader.ts";

const KINDS = { goal, timebox, rule, schedule };

export function kindOf(loop: Loop): Kind<Definition> {
  return KINDS[loop.definition.kind];
}
