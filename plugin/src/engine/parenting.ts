// The events that only a parent has.

import { noteOutage } from "./alerts.ts";
import type { EventOf, LoopEvent } from "./events.ts";
import { stop, survey } from "./flow.ts";
import { isActive, type Loop } from "./loop.ts";
import { providerWaitOf } from "./outage.ts";
import type { Transition } from "./transition.ts";
import { onChildEnded, onChildSeen, passOnWords } from "./work/children.ts";

/** One child's wait is that of all, and ends when the provider answers any of them. */
function followProvider(next: Transition, { child }: EventOf<"child-seen">, before: Loop): void {
  const { setbacks, budget } = next.loop;
  const wait = providerWaitOf(child);
  const isOver = budget.usage.tokens > before.budget.usage.tokens && next.now >= (setbacks.hostRetry?.until ?? 0);
  if (wait) {
    setbacks.hostRetry = { ...wait, isWaiting: true };
    noteOutage(next);
  } else if (isOver) Object.assign(setbacks, { hostRetry: undefined, alert: undefined });
}

/** A child's last turn may outlast the parent's stop, so what it used and did counts in any state. */
export function onParent(next: Transition, event: LoopEvent, before: Loop): void {
  const { loop, now } = next;
  if (event.type === "child-seen") {
    onChildSeen(next, event);
    followProvider(next, event, before);
  }
  const ending = event.type === "child-ended" ? onChildEnded(next, event) : undefined;
  if (ending && isActive(loop)) stop(next, ending);
  if (loop.user.told !== before.user.told) passOnWords(next, before);
  // In any other phase, a survey is to come anyway.
  if (loop.phase.name === "delegating" && ["child-ended", "told", "file-edited", "triggered"].includes(event.type))
    survey(next, now);
}
