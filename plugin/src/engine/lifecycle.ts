import { keysWhere, type Limits, limitsOf, optionsOf } from "../options/table.ts";
import { passed, remindersOf } from "../proofs/results.ts";
import { HEARTBEAT_MS } from "./clock.ts";
import { isIdleTriggered } from "./definition.ts";
import type { EventOf } from "./events.ts";
import { beginProof, checkpointTurn, needsBaseline, proceed, settle, stop } from "./flow.ts";
import { expiry, grant } from "./limits.ts";
import { hasTurnOut, isActive, type Loop, wakesOnMessage } from "./loop.ts";
import { redefine } from "./presets.ts";
import { journal, reportFirst, type Transition, tell } from "./transition.ts";
import { firstRunAt } from "./triggers/schedule.ts";
import { openTurn } from "./turn.ts";
import { endsAtTarget } from "./work/chase.ts";
import { retrySetAside } from "./work/plan.ts";

function activate(next: Transition): void {
  const { loop, now } = next;
  // A turn whose end nobody saw, as when the host was killed, has no checkpoint yet.
  if (loop.turn?.mayFinish) checkpointTurn(next);
  if (isIdleTriggered(loop.definition)) next.effects.push({ type: "checkpoint" });
  const { trigger } = loop.definition;
  if (trigger.type === "schedule" && (loop.trigger.expiresAt ?? now) <= now)
    loop.trigger.expiresAt = now + trigger.expiryMs;
  loop.phase = { name: "sleeping" };
  loop.setbacks = { idleTurns: 0, lostPrompts: 0 };
  loop.budget = { ...loop.budget, activeSince: now, cutShort: undefined };
  loop.proof = {
    ...loop.proof,
    refusal: undefined,
    accepted: undefined,
    grade: loop.definition.outcomes.onPass === "keep" ? loop.proof.grade : "unchecked",
  };
  loop.work.wrappedUp = undefined;
  loop.feedback.blocked = undefined;
}

/** Heads for a first prompt. A claim that a pause or a crash left unjudged is judged first, at no cost in turns. */
function setOff(next: Transition): void {
  const { loop, now } = next;
  const { trigger, signal } = loop.definition;
  // With no signal there is no progress to tell of, but the time that is left.
  if (signal.type === "none") loop.trigger.heartbeatAt = now + HEARTBEAT_MS;
  if (loop.round.settling) settle(next, { ...loop.round.settling, ending: undefined });
  else if (endsAtTarget(next)) return;
  else if (loop.proof.claim && !needsBaseline(loop)) beginProof(next, loop.proof.claim);
  else proceed(next, trigger.type === "idle" ? now : firstRunAt(next, trigger));
}

function resume(next: Transition, remarks: string[] = [], granted: Limits = {}): void {
  activate(next);
  tell(next, { about: "resumed", remarks, granted });
  setOff(next);
}

export function onStarted(next: Transition, { promptId, remarks }: EventOf<"started">): void {
  const { loop } = next;
  activate(next);
  tell(next, { about: "started", remarks, granted: {} });

  if (promptId === undefined) {
    setOff(next);
    return;
  }
  openTurn(next, "iteration", promptId);
  loop.context.briefed = true;
  loop.phase = needsBaseline(loop) ? { name: "baseline", inTurn: true } : { name: "working" };
  if (needsBaseline(loop)) next.effects.push({ type: "take-baseline" });
}

export function moveTo(loop: Loop, sessionId: string): void {
  if (sessionId === loop.sessionId) return;
  loop.context.pastSessions = [...loop.context.pastSessions.filter((past) => past !== sessionId), loop.sessionId];
  loop.sessionId = sessionId;
}

export function onResumed(next: Transition, { sessionId, options, remarks }: EventOf<"resumed">): void {
  const { loop, now } = next;
  const { limits, allowance, afresh } = grant(loop, limitsOf(options), now);
  const hasNewProofs = keysWhere(({ proof }) => proof).some((key) => options[key] !== undefined);
  if (sessionId !== loop.sessionId || hasNewProofs) loop.context.briefed = false;
  moveTo(loop, sessionId);
  loop.budget.allowance = allowance;
  // What was given up gets another try.
  loop.list = { ...loop.list, items: { ...loop.list.items, dropped: [] } };
  loop.round.refusals = 0;
  retrySetAside(loop);
  loop.definition = redefine(loop.definition, { ...options, ...optionsOf(limits) });
  resume(next, remarks, afresh);
}

/** A loop that waited for a person goes on when one speaks, within the limits that it had. */
export function onUserSpoke(next: Transition): void {
  if (!wakesOnMessage(next.loop)) return;
  next.loop.context.answeredHere = true;
  resume(next);
}

/** A pause lets the running turn finish, and a cancel after it does not. */
export function cancelPaused(next: Transition, event: EventOf<"stop">): void {
  const { loop } = next;
  if (event.interrupt && loop.turn?.mayFinish) {
    loop.turn = { ...loop.turn, mayFinish: false };
    next.effects.push({ type: "interrupt", onlyPromptId: loop.turn.promptId });
  }
  stop(next, event);
}

export function onRestarted(next: Transition, goesOn: boolean): void {
  const { loop, now } = next;
  const { budget } = loop;
  // The time since the last sign of life was not spent at work.
  budget.spentMs += Math.max(0, loop.updatedAt - (budget.activeSince ?? loop.updatedAt));
  budget.activeSince = now;
  loop.context.asking = undefined;
  const ending = expiry(loop, now);
  const restsOnBest = loop.definition.outcomes.onFail.type === "take-back" && loop.round.start;
  if (restsOnBest) {
    if (hasTurnOut(loop)) checkpointTurn(next);
    loop.round.settling ??= { action: "take-back", why: "the host stopped" };
    loop.proof.claim = undefined;
    loop.phase = { name: "sleeping" };
  }
  if (ending || !goesOn) {
    const reason = `the host stopped while it was running${restsOnBest ? ", and the files are put back in their best state" : ""}`;
    stop(next, ending ?? { status: "paused", reason }, "let-finish");
    if (restsOnBest) next.effects.push({ type: "settle" });
    return;
  }
  // Some hosts take a killed turn up again by themselves.
  if (hasTurnOut(loop) && loop.turn) {
    loop.turn = { ...loop.turn, mayFinish: true };
    checkpointTurn(next);
  }
  const retryAt = loop.setbacks.outage && loop.phase.name === "sleeping" ? loop.phase.until : undefined;
  loop.phase = { name: "sleeping" };
  reportFirst(
    next,
    () => (retryAt && !loop.round.settling ? proceed(next, retryAt) : setOff(next)),
    () => isActive(loop) && tell(next, { about: "resumed", remarks: [], granted: {} }),
  );
}

export function onBaseline(next: Transition, event: EventOf<"baseline-taken">, inTurn: boolean): void {
  const { loop } = next;
  const { baselines, checks, start } = event;
  // The user has had them with the first task.
  const warnings = loop.round.since > 0 ? [] : event.warnings;
  loop.round.start ??= start;
  loop.proof = { ...loop.proof, baselines, checks: checks ?? loop.proof.checks };
  const { allowOldFailures } = loop.definition.options;
  const failing = (checks ?? []).filter(
    (check) => !passed(check) && !check.implied && !check.hidden && !allowOldFailures,
  );
  if (checks) loop.proof.unresolved = remindersOf(failing.map((check) => ({ type: "check-failed", check })));
  journal(next, { type: "baseline", checks: loop.proof.checks, warnings });
  if (inTurn) loop.phase = { name: "working" };
  else setOff(next);
}
