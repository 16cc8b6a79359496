// A turn that is asked only for files, such as a plan or tests. It needs no lists and no status.

import { pick } from "../../basics/collections.ts";
import type { FinishedTurn, Prompt } from "../events.ts";
import { type Loop, taskOf } from "../loop.ts";
import { workOf } from "../work/index.ts";
import { noteAdvice } from "../work/memory.ts";
import type { Said } from "./reader.ts";

export function promptOfErrand(loop: Loop, { template, values }: Prompt): Prompt {
  const { definition, budget, context, work } = loop;
  const common = {
    ...workOf(loop).brief?.(loop),
    ...{ task: taskOf(loop), full: !context.briefed, notes: work.notes },
    ...{ iteration: budget.iteration, max: definition.limits.iterations, isErrand: true },
  };
  return { template, values: { ...common, ...values } };
}

export function readErrand(loop: Loop, { reading, replies }: FinishedTurn): Said {
  const stance = reading.readings.findLast(({ stance }) => stance.type !== "silent")?.stance;
  const need = stance?.type === "blocked" ? stance.need : undefined;
  for (const { advice } of reading.readings) noteAdvice(loop, advice);
  loop.work.blocker = need === undefined ? undefined : { need, steps: [] };
  const said = { ...pick(reading, ["noTests", "ruling"]), remarks: replies.findLast((reply) => reply.trim())?.trim() };
  return need === undefined ? { ...said, claim: { objections: [] } } : { ...said, need };
}
