import { GRACE_MS } from "./limits.ts";
import type { Loop } from "./loop.ts";

/** Whether the turn that a stop let finish has to end all the same: the loop was cancelled since, or its time is up. */
export function mustEndLastTurn(asStopped: Loop, current: Loop, now: number): boolean {
  const { status, definition, spentMs, updatedAt } = asStopped;
  if (current.status === "cancelled" && status !== "cancelled") return true;
  const leftMs = (definition.limits.durationMs ?? Number.POSITIVE_INFINITY) - spentMs;
  return now >= updatedAt + leftMs + GRACE_MS;
}
