import { isUsersDoing, onAsking } from "./alerts.ts";
import { onTick } from "./clock.ts";
import { onEdit } from "./edits.ts";
import type { Effect, LoopEvent } from "./events.ts";
import { deriveStatus, follow, stop } from "./flow.ts";
import { onMessage, onTold } from "./hearing.ts";
import {
  cancelPaused,
  moveTo,
  onBaseline,
  onMoved,
  onRestarted,
  onResumed,
  onStarted,
  onUserSpoke,
} from "./lifecycle.ts";
import { hasTurnOut, isActive, isPaused, isUnfinished, type Loop } from "./loop.ts";
import { FIRST_MODEL } from "./models.ts";
import { onFailure, onHostRetry, onReviewFailed } from "./outage.ts";
import { onParent } from "./parenting.ts";
import { onSettled, onSurveyed } from "./round.ts";
import { onModelCall, onUnanswered } from "./runaway.ts";
import { isRunStillAtWork } from "./stages.ts";
import { begin, finish, type Transition } from "./transition.ts";
import { onAborted, onFinished, onGranted, onLostPrompt } from "./turn.ts";
import { onObserved } from "./verdict.ts";
import { workOf } from "./work/index.ts";
import { reopenTicksSince } from "./work/memory.ts";

/** The whole engine: pure, and safe to call with any event in any state. One that does not apply changes nothing. */
export function step(before: Loop, event: LoopEvent, now: number): { loop: Loop; effects: Effect[] } {
  const next = begin(before, now);
  onAnyState(next, event);
  if (isActive(before)) onActive(next, event);
  else onStopped(next, event);
  if (workOf(before).delegates) onParent(next, event, before);
  const { work } = next.loop;
  deriveStatus(next.loop, now);
  const hasStopped = next.effects.some(({ type }) => type === "stopped");
  if (hasStopped && !isUsersDoing(event, before) && !isRunStillAtWork(next.loop)) next.effects.push({ type: "alert" });
  if (work.steps !== before.work.steps && event.type !== "file-edited") work.stepsRevision += 1;
  return { loop: finish(before, next), effects: next.effects };
}

function onAnyState(next: Transition, event: LoopEvent): void {
  const { budget, context } = next.loop;
  switch (event.type) {
    case "usage":
      budget.usage = { tokens: budget.usage.tokens + event.usage.tokens, cost: budget.usage.cost + event.usage.cost };
      if (event.usage.cost === 0) budget.unpricedTokens = (budget.unpricedTokens ?? 0) + event.usage.tokens;
      // The provider is answering again.
      if (event.usage.tokens > 0) Object.assign(next.loop.setbacks, { hostRetry: undefined, alert: undefined });
      break;
    case "compacted":
      context.briefed = false;
      break;
    case "undone":
      if (isUnfinished(next.loop)) reopenTicksSince(next.loop, event.since);
      break;
    case "settled":
      onSettled(next, event);
      break;
    case "user-spoke":
      onMessage(next, event);
      break;
    case "told":
      onTold(next, event);
      break;
    case "model-call":
      onModelCall(next, event);
      break;
    case "turn-finished":
      onFinished(next, event);
      break;
    case "file-edited":
      onEdit(next, event);
      break;
  }
}

function onStopped(next: Transition, event: LoopEvent): void {
  if (event.type === "started") onStarted(next, event);
  else if (event.type === "resumed" && event.move) onMoved(next, event.sessionId, event.move);
  else if (event.type === "resumed") onResumed(next, event);
  else if (event.type === "user-spoke") onUserSpoke(next);
  else if (event.type === "accepted" && next.loop.status === "needs-review") {
    const move = workOf(next.loop).accepted(next, event.task);
    if (move) follow(next, move);
  } else if (event.type === "stop" && next.loop.models.moveTo !== undefined) stop(next, event);
  else if (event.type === "stop" && event.status === "cancelled" && isPaused(next.loop)) cancelPaused(next, event);
}

function onActive(next: Transition, event: LoopEvent): void {
  const { loop, now } = next;
  const { phase, context } = loop;
  const isSent = (promptId: string): boolean => phase.name === "sent" && promptId === loop.turn?.promptId;
  switch (event.type) {
    case "stop":
      stop(next, event, event.interrupt ? "interrupt" : "let-finish");
      break;
    case "restarted":
      onRestarted(next, event.resume);
      break;
    case "tick":
      onTick(next, event.busy);
      break;
    case "triggered":
      loop.trigger = { ...loop.trigger, armed: true, seen: undefined, changed: event.path ?? loop.trigger.changed };
      // Only the user may cut the wait after a provider error short.
      if (phase.name === "sleeping" && !(loop.setbacks.outage && event.path))
        loop.phase = { name: "ready", since: now };
      break;
    case "granted":
      if (phase.name === "ready") onGranted(next, event.fetched);
      break;
    case "held-back":
      if (phase.name === "ready") loop.phase = { name: "sleeping", until: event.until };
      break;
    case "model-left":
      if (loop.models.inUse !== FIRST_MODEL) loop.models.first ??= event.model;
      break;
    case "review-failed":
      onReviewFailed(next, event.failure);
      break;
    case "moved":
      moveTo(loop, event.sessionId);
      break;
    case "answering":
      if (!isSent(event.promptId)) break;
      loop.phase = { name: "working" };
      context.undone = undefined;
      break;
    case "not-sent":
      if (isSent(event.promptId)) onLostPrompt(next, event.message);
      break;
    case "asking":
      onAsking(next, event);
      break;
    case "unanswered":
      onUnanswered(next);
      break;
    case "retrying":
      if (hasTurnOut(loop)) onHostRetry(next, event);
      break;
    case "slept":
      if (loop.budget.activeSince !== undefined)
        loop.budget.activeSince = Math.min(now, loop.budget.activeSince + event.ms);
      break;
    case "turn-aborted":
      onAborted(next, event);
      break;
    case "turn-failed":
      if (hasTurnOut(loop)) onFailure(next, event.failure);
      break;
    case "baseline-taken":
      if (phase.name === "baseline") onBaseline(next, event, phase.inTurn ?? false);
      break;
    case "surveyed":
      if (phase.name === "surveying") onSurveyed(next, event, phase.until);
      break;
    case "observed":
      onObserved(next, event);
      break;
  }
}
