import { onTick } from "./clock.ts";
import { onEdit } from "./edits.ts";
import type { Effect, LoopEvent } from "./events.ts";
import { settleStatus, stop } from "./flow.ts";
import { cancelPaused, moveTo, onBaseline, onRestarted, onResumed, onStarted, onUserSpoke } from "./lifecycle.ts";
import { hasTurnOut, isActive, isPaused, isUnfinished, type Loop } from "./loop.ts";
import { onFailure } from "./outage.ts";
import { onSettled } from "./round.ts";
import { begin, finish, journal, type Transition } from "./transition.ts";
import { onAborted, onFinished, onGranted, onLostPrompt, onModelCall } from "./turn.ts";
import { onAccepted, onObserved } from "./verdict.ts";
import { reopenTicksSince } from "./work/memory.ts";
import { acceptTask } from "./work/plan.ts";

/** The whole engine: pure, and safe to call with any event in any state. One that does not apply changes nothing. */
export function step(before: Loop, event: LoopEvent, now: number): { loop: Loop; effects: Effect[] } {
  const next = begin(before, now);
  onAnyState(next, event);
  if (isActive(before)) onActive(next, event);
  else onStopped(next, event);
  const { work } = next.loop;
  settleStatus(next.loop);
  if (work.steps !== before.work.steps && event.type !== "file-edited") work.stepsRevision += 1;
  return { loop: finish(before, next), effects: next.effects };
}

function onAnyState(next: Transition, event: LoopEvent): void {
  const { budget, context } = next.loop;
  switch (event.type) {
    case "usage":
      budget.usage = { tokens: budget.usage.tokens + event.usage.tokens, cost: budget.usage.cost + event.usage.cost };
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
      next.loop.work.blocker = undefined;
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
  else if (event.type === "resumed") onResumed(next, event);
  else if (event.type === "user-spoke") onUserSpoke(next);
  else if (event.type === "accepted" && next.loop.status === "needs-review")
    (next.loop.definition.work.type === "plan" ? acceptTask : onAccepted)(next, event.task);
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
      if (event.what && event.what !== context.asking) journal(next, { type: "asking", what: event.what });
      context.asking = event.what;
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
    case "observed":
      onObserved(next, event);
      break;
  }
}
