import { MINUTE, SECOND } from "../../basics/quantities.ts";
import type { Idle } from "../definition.ts";
import type { Loop } from "../loop.ts";

const LONGEST_PAUSE = 10 * MINUTE;

export function hasStalled({ definition, setbacks }: Loop): boolean {
  const { onStall } = definition.outcomes;
  return onStall.type === "pause" && setbacks.idleTurns >= onStall.after;
}

/** When the prompt after this turn may go out. An agent that is slowed is not told: the message is the user's alone. */
export function idleUntil({ definition, turn, setbacks }: Loop, { delayMs, cooldownMs }: Idle, now: number): number {
  const isSlowed = definition.outcomes.onStall.type === "slow" && setbacks.idleTurns > 0;
  const slowed = Math.min(Math.max(SECOND, delayMs * 2) * 2 ** (setbacks.idleTurns - 1), LONGEST_PAUSE);
  const cooledAt = turn && turn.role !== "request" ? turn.sentAt + cooldownMs : 0;
  return Math.max(now + Math.max(delayMs, isSlowed ? slowed : 0), cooledAt);
}
