import { takesOrder } from "../../conversation/choice.ts";
import { isIdleTriggered } from "../../engine/definition.ts";
import { belongsTo, isActive, isLive, type Loop } from "../../engine/loop.ts";

/** A loop at one moment, as somebody who watches its conversation sees it. */
export interface LoopView {
  loop: Loop;
  now: number;
  /** Its record says active, and no live process drives it. */
  orphaned: boolean;
  /** A turn is running in its conversation. */
  busy: boolean;
  /** It works in a worktree, on this branch. */
  branch?: string;
}

export type Action = "pause" | "accept" | "resume" | "now" | "stop" | "report";

export function isAtWork({ loop, orphaned }: LoopView): boolean {
  return isActive(loop) && !orphaned;
}

/** An ending that the user did not ask for, and has not seen. */
export function isNews(loop: Loop, seenAt: number): boolean {
  return loop.status !== "cancelled" && loop.updatedAt > seenAt;
}

/**
 * The conversation's loops that belong on screen, the one at work first. An ending that the user did not ask for
 * stays until they have been there since: `seenAt`, or the start of another loop.
 */
export function shownLoops(all: Loop[], sessionId: string, seenAt: number): Loop[] {
  const here = all.filter((loop) => belongsTo(loop, sessionId));
  const lastVisit = Math.max(seenAt, ...here.map(({ startedAt }) => startedAt));
  const rank = (loop: Loop): number => Number(isActive(loop)) * 2 + Number(isIdleTriggered(loop.definition));
  return here
    .filter((loop) => isLive(loop) || isNews(loop, lastVisit))
    .sort((one, other) => rank(other) - rank(one) || other.startedAt - one.startedAt);
}

/** What can be done to a loop as it stands. */
export function actionsFor(view: LoopView): Action[] {
  const { loop } = view;
  const atWork = isAtWork(view);
  const actions: (Action | false)[] = [
    atWork && "pause",
    !atWork && loop.status !== "completed" && "resume",
    takesOrder(loop, "accept") && "accept",
    atWork && loop.phase.name === "sleeping" && "now",
    isLive(loop) && "stop",
    "report",
  ];
  return actions.filter((action) => action !== false);
}
