import { labelOf } from "../messages/describe.ts";
import { onTick } from "./clock.ts";
import { onEdit } from "./edits.ts";
import type { Effect, LoopEvent } from "./events.ts";
import { onFinalChecks, settleStatus, stop } from "./flow.ts";
import { cancelPaused, moveTo, onBaseline, onRestarted, onResumed, onStarted, onUserSpoke } from "./lifecycle.ts";
import { hasTurnOut, isActive, isKind, isPaused, type Loop } from "./loop.ts";
import { onFailure } from "./outage.ts";
import { change, type Draft, journal, notify } from "./transition.ts";
import { onAborted, onFinished, onGranted, onLostPrompt, onModelCall } from "./turn.ts";
import { onEvidence, onReview } from "./verdict.ts";

/** The whole engine: pure, and safe to call with any event in any state. One that does not apply changes nothing. */
export function step(before: Loop, event: LoopEvent, now: number): { loop: Loop; effects: Effect[] } {
  const draft: Draft = { loop: { ...before }, effects: [], now };
  onAnyState(draft, event);
  if (isActive(before)) onActive(draft, event);
  else onStopped(draft, event);
  const { loop, effects } = draft;
  settleStatus(loop);
  if (loop.steps !== before.steps && event.type !== "file-edited") loop.stepsRevision = (loop.stepsRevision ?? 0) + 1;
  const changed =
    effects.length > 0 || Object.entries(loop).some(([key, value]) => value !== before[key as keyof Loop]);
  return { loop: changed ? { ...loop, updatedAt: now } : before, effects };
}

function onAnyState(draft: Draft, event: LoopEvent): void {
  const { loop } = draft;
  switch (event.type) {
    case "usage":
      loop.usage = { tokens: loop.usage.tokens + event.usage.tokens, cost: loop.usage.cost + event.usage.cost };
      break;
    case "compacted":
      loop.briefed = false;
      break;
    case "model-call":
      onModelCall(draft, event.ticket, event.replied);
      break;
    case "turn-finished":
      if (event.ticket === loop.turn?.ticket) onFinished(draft, event);
      break;
    case "file-edited":
      if (isKind(loop, "goal")) onEdit({ ...draft, loop }, event.edit, event.byAgent);
      break;
  }
}

function onStopped(draft: Draft, event: LoopEvent): void {
  if (event.type === "started") onStarted(draft, event);
  else if (event.type === "resumed") onResumed(draft, event);
  else if (event.type === "user-spoke") onUserSpoke(draft);
  else if (event.type === "stop" && event.status === "cancelled" && isPaused(draft.loop)) cancelPaused(draft, event);
}

function onActive(draft: Draft, event: LoopEvent): void {
  const { loop, now } = draft;
  const { phase } = loop;
  const isSent = (ticket: string): boolean => phase.name === "sent" && ticket === loop.turn?.ticket;
  switch (event.type) {
    case "stop":
      stop(draft, event, event.interrupt ? "interrupt" : "let-finish");
      break;
    case "restarted":
      onRestarted(draft, event.resume);
      break;
    case "tick":
      onTick(draft, event.busy);
      break;
    case "triggered":
      loop.schedule = { ...loop.schedule, armed: true, seen: undefined, changed: event.path ?? loop.schedule.changed };
      // Only the user may cut the wait after a provider error short.
      if (phase.name === "sleeping" && !(loop.outage && event.path)) loop.phase = { name: "ready", since: now };
      break;
    case "granted":
      if (phase.name === "ready") onGranted(draft, event.material);
      break;
    case "moved":
      moveTo(loop, event.sessionId);
      break;
    case "answering":
      if (isSent(event.ticket)) change(loop, { phase: { name: "working" }, undone: undefined });
      break;
    case "not-sent":
      if (isSent(event.ticket)) onLostPrompt(draft, event.message);
      break;
    case "asking":
      if (event.what === loop.asking) break;
      loop.asking = event.what;
      if (!event.what) break;
      journal(draft, { type: "asking", what: event.what });
      notify(draft, "warning", `${labelOf(loop)} is waiting for ${event.what}.`);
      break;
    case "turn-aborted":
      onAborted(draft, event.by, event.replied);
      break;
    case "turn-failed":
      if (hasTurnOut(loop)) onFailure(draft, event.failure);
      break;
    case "baseline-taken":
      if (phase.name === "baseline") onBaseline(draft, event.taken, phase.inTurn ?? false);
      break;
    case "evidence":
      if (phase.name === "proving") onEvidence(draft, phase, event.evidence);
      break;
    case "reviewed":
      if (phase.name === "reviewing") onReview(draft, phase, event.reply);
      break;
    case "final-checks":
      if (phase.name === "closing") onFinalChecks(draft, phase.ending, event);
      break;
  }
}
