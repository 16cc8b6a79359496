// Which model gets the next prompt. A model goes by the user's name for it, and the first by the empty one.

import { MINUTE } from "../basics/quantities.ts";
import type { Loop } from "./loop.ts";

export const FIRST_MODEL = "";

/** The time that another host may take to start, after which the loop counts as plainly paused. */
const LONGEST_MOVE_MS = 3 * MINUTE;

export function nameOfModel({ definition }: Loop, model: string): string {
  return model || (definition.options.firstModel ?? "the first model");
}

/** The one that the work calls for, and then those that may stand in for it: first any that is stronger still. */
function candidatesOf({ definition: { options }, models }: Loop): string[] {
  const { fallback = [], escalate = [] } = options;
  const { level } = models.escalation;
  return [...new Set([...(level > 0 ? escalate.slice(level - 1) : [FIRST_MODEL]), ...fallback, FIRST_MODEL])];
}

export const hasStandIn = (loop: Loop): boolean => candidatesOf(loop).length > 1;

/** The best that is available now, or else the first to return. Nothing if none is going to. */
export function nextModel(loop: Loop, now: number): { model: string; at: number } | undefined {
  const waits = candidatesOf(loop).flatMap((model) => {
    const { until } = loop.models.out[model] ?? { until: now };
    return until === undefined ? [] : { model, at: Math.max(now, until) };
  });
  return waits.sort((one, other) => one.at - other.at)[0];
}

/** It has stopped only so that its run can resume it with another model. */
export function isMoving({ models, updatedAt }: Loop, now: number): boolean {
  return models.moveTo !== undefined && now - updatedAt < LONGEST_MOVE_MS;
}
