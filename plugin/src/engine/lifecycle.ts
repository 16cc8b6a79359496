import { keysWhere, type Limits, limitsOf, optionsOf } from "../options/table.ts";
import { objectionWith, passed, remindersOf } from "../proofs/results.ts";
import { HEARTBEAT_MS } from "./clock.ts";
import { isIdleTriggered } from "./definition.ts";
import type { EventOf, ModelMove } from "./events.ts";
import { beginProof, checkpointTurn, needsBaseline, needsSurvey, proceed, stop, survey } from "./flow.ts";
import { expiry, grant } from "./limits.ts";
import { hasTurnOut, isActive, iterationOfRound, type Loop, wakesOnMessage } from "./loop.ts";
import { FIRST_MODEL, nameOfModel, nextModel } from "./models.ts";
import { redefine } from "./presets.ts";
import { enterStage } from "./stages.ts";
import { markOut } from "./switching.ts";
import { journal, reportFirst, type Transition, tell, warn } from "./transition.ts";
import { firstRunAt } from "./triggers/schedule.ts";
import { openTurn } from "./turn.ts";
import { takeAssignment } from "./work/assigned.ts";
import { workOf } from "./work/index.ts";
import { outdateVerdict } from "./work/part.ts";

/** After a pause or a crash the files may have changed, so the last survey and the ending that it led to are dropped. */
function forgetSurvey(loop: Loop): void {
  const { settling } = loop.round;
  const pending = { settling: settling && { ...settling, ending: undefined }, settled: undefined };
  loop.round = { ...loop.round, ...pending, isSurveyed: false, isResumed: true, isRejudged: false };
}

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
    grade: workOf(loop).rounds ? loop.proof.grade : "unchecked",
  };
  forgetSurvey(loop);
  loop.work.wrappedUp = undefined;
  loop.feedback.blocked = undefined;
}

/** Heads for a first prompt. A claim that a pause or a crash left unjudged is judged first, at no cost in turns. */
export function setOff(next: Transition, until = next.now): void {
  const { loop, now } = next;
  const { trigger, signal } = loop.definition;
  // With no signal there is no progress to tell of, but the time that is left.
  if (signal.type === "none") loop.trigger.heartbeatAt = now + HEARTBEAT_MS;
  if (needsSurvey(loop)) survey(next, until);
  else if (loop.round.settling) {
    loop.phase = { name: "settling" };
    next.effects.push({ type: "settle" });
  } else if (loop.proof.claim && !needsBaseline(loop)) beginProof(next, loop.proof.claim);
  else proceed(next, trigger.type === "idle" ? until : firstRunAt(next, trigger));
}

function resume(next: Transition, remarks: string[] = [], granted: Limits = {}, cause?: "stage"): void {
  activate(next);
  tell(next, { about: "resumed", remarks, granted, cause });
  setOff(next);
}

export function onStarted(next: Transition, { promptId, remarks, assignment }: EventOf<"started">): void {
  const { loop } = next;
  takeAssignment(next, assignment);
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

/** Unlike the user's resume, a move renews no limit and resets no count. One that has failed is back on the first model. */
export function onMoved(next: Transition, sessionId: string, { failure }: ModelMove): void {
  const { loop } = next;
  const { models, setbacks, round } = loop;
  const { refusal } = loop.proof;
  if (models.inUse in models.out) loop.feedback.isTakenOver = true;
  Object.assign(models, { inUse: models.moveTo ?? FIRST_MODEL, moveTo: undefined });
  const wanted = nameOfModel(loop, models.inUse);
  if (failure) {
    markOut(next, failure, undefined);
    models.inUse = FIRST_MODEL;
  }
  moveTo(loop, sessionId);
  loop.context.briefed = false;
  activate(next);
  loop.setbacks.idleTurns = setbacks.idleTurns;
  loop.proof.refusal = refusal;
  loop.round.isResumed = round.isResumed;
  tell(next, { about: "resumed", remarks: [], granted: {}, cause: "move" });
  if (failure) warn(next, `${wanted} could not take over: ${failure.replace(/\.$/, "")}`);
  setOff(next, failure ? nextModel(loop, next.now)?.at : undefined);
}

export function onResumed(next: Transition, event: EventOf<"resumed">): void {
  const { sessionId, options, remarks, isAnswer, stage, isUnasked } = event;
  const { loop, now } = next;
  if (stage) enterStage(loop, stage);
  // Each run begins on the first model, and the user may have paid for one that was out.
  Object.assign(
    loop.models,
    { inUse: FIRST_MODEL, moveTo: undefined },
    !isUnasked && { out: {}, failingSince: undefined },
  );
  const asTheyAre = { limits: loop.definition.limits, allowance: loop.budget.allowance, afresh: {} };
  const { limits, allowance, afresh } = isUnasked ? asTheyAre : grant(loop, limitsOf(options), now);
  const hasNewProofs = keysWhere(({ proof }) => proof).some((key) => options[key] !== undefined);
  if (sessionId !== loop.sessionId || hasNewProofs) loop.context.briefed = false;
  moveTo(loop, sessionId);
  loop.budget.allowance = allowance;
  loop.round.refusals = 0;
  if (!isAnswer) workOf(loop).resumed?.(loop);
  if (hasNewProofs) outdateVerdict(loop);
  loop.definition = redefine(loop.definition, { ...options, ...optionsOf(limits) });
  if (options.maxIterations) loop.definition = redefine(loop.definition, { hasUsualTurns: undefined });
  takeAssignment(next, event.assignment);
  resume(next, remarks, afresh, isUnasked ? "stage" : undefined);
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
  const left = workOf(loop).restarted?.(loop);
  if (ending || !goesOn) {
    const reason = `the host stopped while it was running${left ? `. ${left}` : ""}`;
    stop(next, ending ?? { status: "paused", reason }, "let-finish");
    return;
  }
  forgetSurvey(loop);
  // Some hosts take a killed turn up again by themselves.
  if (hasTurnOut(loop) && loop.turn) {
    loop.turn = { ...loop.turn, mayFinish: true };
    checkpointTurn(next);
  }
  const retryAt = loop.setbacks.outage && loop.phase.name === "sleeping" ? loop.phase.until : undefined;
  loop.phase = { name: "sleeping" };
  reportFirst(
    next,
    () => (retryAt && !needsSurvey(loop) ? proceed(next, retryAt) : setOff(next, retryAt)),
    () => isActive(loop) && tell(next, { about: "resumed", remarks: [], granted: {} }),
  );
}

function onCarried({ loop, effects }: Transition, conflicts: string[]): void {
  const { round, feedback } = loop;
  Object.assign(round, { carry: undefined, conflicts });
  if (workOf(loop).delegates) effects.push({ type: "checkpoint", iteration: iterationOfRound(loop) });
  else {
    const others = feedback.objections?.filter(({ type }) => type !== "merge-conflict") ?? [];
    const objections = [...objectionWith("merge-conflict", conflicts), ...others];
    feedback.objections = objections.length > 0 ? objections : undefined;
  }
}

export function onBaseline(next: Transition, event: EventOf<"baseline-taken">, inTurn: boolean): void {
  const { loop } = next;
  const { baselines, checks, start } = event;
  // Each round's baseline would repeat the warnings of the first.
  const isLater = loop.plan.current ? loop.plan.tasks.some(({ work }) => work) : loop.round.since > 0;
  const warnings = isLater ? [] : event.warnings;
  Object.assign(loop.round, { start: loop.round.start ?? start, isSurveyed: false });
  loop.proof = { ...loop.proof, baselines, checks: checks ?? loop.proof.checks };
  const { allowOldFailures } = loop.definition.options;
  const failing = (checks ?? []).filter(
    (check) => !passed(check) && !check.implied && !check.hidden && !allowOldFailures,
  );
  if (checks) loop.proof.unresolved = remindersOf(failing.map((check) => ({ type: "check-failed", check })));
  // A parent's journal has the baseline already, copied from the child whose work it merges.
  if (!workOf(loop).delegates) journal(next, { type: "baseline", checks: loop.proof.checks, warnings });
  if (event.conflicts) onCarried(next, event.conflicts);
  if (inTurn) loop.phase = { name: "working" };
  else setOff(next);
}
