import type { Definition } from "../definition.ts";
import type { Loop } from "../state.ts";
import { goal } from "./goal.ts";
import type { Kind } from "./kind.ts";
import { rule } from "./rule.ts";
import { schedule } from "./schedule.ts";
import { timebox } from "./timebox.ts";

const KINDS = { goal, timebox, rule, schedule };

export function kindOf(loop: Loop): Kind<Definition> {
  return KINDS[loop.definition.kind];
}
