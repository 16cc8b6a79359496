import { isActive, type Loop } from "../engine/loop.ts";
import { isMoving } from "../engine/models.ts";
import { step } from "../engine/step.ts";
import type { Owners } from "./owners.ts";

/** What a restart would make of a loop whose process is gone. Saves nothing. */
export function asItStands({ owners }: { owners: Owners }, loop: Loop): Loop {
  // A loop that moves to another model is about to be resumed by its run, so it shows as waiting.
  if (isMoving(loop, Date.now())) return { ...loop, status: "waiting", phase: { name: "sleeping" } };
  if (!isActive(loop) || owners.isDriven(loop.id)) return loop;
  return { ...step(loop, { type: "restarted", resume: false }, Date.now()).loop, updatedAt: loop.updatedAt };
}
