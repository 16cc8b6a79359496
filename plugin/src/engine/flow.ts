import { formatClock, plural } from "../basics/quantities.ts";
import { withCost, withoutBaseline } from "../proofs/index.ts";
import type { Objection } from "../proofs/results.ts";
import { hasChecklist, hasProofs } from "./definition.ts";
import { elapsedMs, expiry, reachedLimit } from "./limits.ts";
import { type Claim, hasTurnOut, isActive, type Loop, type Settling } from "./loop.ts";
import type { Ending } from "./status.ts";
import { escalate, giveModelBack, switchModel } from "./switching.ts";
import { hasNewWords } from "./told.ts";
import { type Transition, tell } from "./transition.ts";
import { hasStalled, idleUntil } from "./triggers/idle.ts";
import { nextRunAt } from "./triggers/schedule.ts";
import { workOf } from "./work/index.ts";
import { blockedEnding } from "./work/memory.ts";
import type { Move } from "./work/part.ts";

// The moves between phases that every event shares.

/** A prompt that did not become a whole turn is no iteration. */
export function refundTurn({ loop }: Transition): void {
  if (loop.turn?.role === "iteration") loop.budget.iteration -= 1;
  loop.context.briefed &&= loop.turn?.briefedBefore === true;
}

/** A rule's opening request is no iteration, so its changes go into the first iteration's checkpoint. */
export function checkpointTurn({ loop: { budget }, effects }: Transition): void {
  if (budget.iteration > 0) effects.push({ type: "checkpoint", iteration: budget.iteration });
}

export function stop(
  next: Transition,
  ending: Ending,
  turn: "interrupt" | "let-finish" | "over" | "move" = "over",
): void {
  const { loop, now } = next;
  const isForMove = turn === "move";
  if (hasTurnOut(loop) && loop.turn) {
    loop.turn = { ...loop.turn, mayFinish: turn === "let-finish" };
    if (turn === "interrupt") next.effects.push({ type: "interrupt" });
    if (turn === "interrupt" && loop.phase.name === "sent") refundTurn(next);
    else if (turn === "interrupt") checkpointTurn(next);
  }
  loop.budget = { ...loop.budget, spentMs: elapsedMs(loop, now), activeSince: undefined };
  loop.context.asking = undefined;
  loop.user.wantsWord = ending.status === "stalled" || undefined;
  loop.status = ending.status;
  loop.reason = ending.reason;
  loop.phase = { name: "stopped" };
  if (!isForMove) {
    loop.models.moveTo = undefined;
    giveModelBack(next);
    tell(next, { about: "stopped" });
  }
  next.effects.push({ type: "stopped" });
}

/** Changes to the model that is due. False if the loop has stopped for that. */
export function changeModel(next: Transition): boolean {
  const reason = switchModel(next);
  if (reason) stop(next, { status: "paused", reason }, "move");
  return !reason;
}

export function survey({ loop, effects }: Transition, until: number): void {
  loop.phase = { name: "surveying", until };
  effects.push({ type: "survey", measures: workOf(loop).rounds?.wantsMeasuring?.(loop) ?? false });
}

/** The branch or the plan may have changed while the work was judged, so a survey comes before it is carried out. */
function decide(next: Transition, settling: Settling): void {
  next.loop.round.settling = settling;
  next.loop.proof.claim = undefined;
  survey(next, next.now);
}

/** Makes the move that the loop's work has asked for. */
export function follow(next: Transition, move: Move): void {
  if (move === "go-on") goOn(next);
  else if (move === "again") proceed(next, next.now);
  else if (move === "judge") beginProof(next, { objections: [] });
  else if ("action" in move) decide(next, move);
  else stop(next, move);
}

/** The work in hand needs a person. */
export function giveUp(next: Transition, ending: Ending, objections: Objection[] = []): void {
  follow(next, workOf(next.loop).givenUp?.(next, ending, objections) ?? ending);
}

export function stopBlocked(next: Transition): void {
  giveUp(next, blockedEnding(next.loop));
}

/** The limit that forbids another prompt. Work that is out of turns or time may still owe its wrap-up. */
export function limitAhead(loop: Loop, now: number): Ending | undefined {
  const ending = reachedLimit(loop, now) ?? expiry(loop, now);
  const owesWrapUp = workOf(loop).owesWrapUp?.(loop) && ending?.status !== "out-of-budget";
  return owesWrapUp && !(loop.setbacks.outage && ending?.status === "out-of-time") ? undefined : ending;
}

/** Whether this limit is the loop's planned end, as a time-box's is. Never with a review, which needs a claim. */
export function ranItsCourse({ definition, budget, setbacks }: Loop, { status }: Ending): boolean {
  const needsClaim = Object.keys(withCost(definition.proofs, true)).length > 0;
  return definition.outcomes.completesAt.includes(status) && !budget.cutShort && !setbacks.outage && !needsClaim;
}

/** Ends the loop at a limit, after one more look at its proofs unless there has only just been one. */
export function close(next: Transition, ending: Ending): void {
  const { loop } = next;
  const { phase, definition } = loop;
  if (hasTurnOut(loop)) next.effects.push({ type: "interrupt" });
  const move = workOf(loop).atLimit?.(loop, ending);
  if (move) follow(next, move);
  else if ("claim" in phase && phase.claim.objections.length === 0) stop(next, ending);
  else if (hasProofs(definition)) {
    loop.phase = { name: "closing", ending };
    next.effects.push({ type: "observe", proofs: withCost(definition.proofs, false), todos: false });
  } else stop(next, ranItsCourse(loop, ending) ? { ...ending, status: "completed" } : ending);
}

export function needsBaseline(loop: Loop): boolean {
  const { definition, proof, round } = loop;
  // With no task in hand, a plan has only its review left, or waits for its children.
  if (definition.work.type === "plan" && !loop.plan.current) return false;
  return (!!workOf(loop).rounds && !round.start) || withoutBaseline(definition.proofs, proof.baselines).length > 0;
}

export const needsSurvey = (loop: Loop): boolean => !!workOf(loop).rounds && !loop.round.isSurveyed;

/** Anything may have happened to the repository during a wait. */
export function wake(next: Transition, since: number): void {
  if (workOf(next.loop).rounds) survey(next, since);
  else next.loop.phase = { name: "ready", since };
}

/** Heads for the next prompt at `until`, or on a trigger without one, unless a limit comes first. */
export function proceed(next: Transition, until: number | undefined): void {
  const { loop, now } = next;
  const { delegates } = workOf(loop);
  // A merge costs no turn and no tokens.
  const ending = !delegates && limitAhead(loop, now);
  if (needsSurvey(loop)) survey(next, until ?? now);
  else if (ending) close(next, ending);
  else if (needsBaseline(loop)) {
    loop.phase = { name: "baseline" };
    next.effects.push({ type: "take-baseline" });
  } else if (delegates) loop.phase = { name: "delegating" };
  else loop.phase = until !== undefined && until <= now ? { name: "ready", since: now } : { name: "sleeping", until };
}

/** After a turn that left the work unfinished. */
export function goOn(next: Transition): void {
  const { loop, now } = next;
  const { trigger } = loop.definition;
  const overdue = !hasNewWords(loop) && workOf(loop).overdue?.(loop);
  const isIdle = hasStalled(loop) && !hasNewWords(loop) && !limitAhead(loop, now);
  const idle = `${plural(loop.setbacks.idleTurns, "turn")} in a row changed nothing and tried nothing new`;
  const stall = overdue || (isIdle && idle);
  if (stall && !escalate(next, stall)) giveUp(next, { status: "stalled", reason: stall });
  else proceed(next, trigger.type === "idle" ? idleUntil(loop, trigger, now) : nextRunAt(loop, now));
}

export function beginProof({ loop, effects }: Transition, claim: Claim): void {
  const isSound = claim.objections.length === 0;
  const { proofs = loop.definition.proofs, conclude } = workOf(loop).examination?.(loop) ?? {};
  loop.proof.claim = claim;
  loop.phase = { name: conclude && proofs.review ? "reviewing" : "proving", claim };
  if (conclude) effects.push({ type: "observe", proofs, todos: false });
  else {
    const todos = isSound && hasChecklist(loop.definition);
    effects.push({ type: "observe", proofs: isSound ? withCost(proofs, false) : {}, todos });
  }
}

/** `status` and `reason` of an active loop follow from the rest of it. */
export function deriveStatus(loop: Loop, now: number): void {
  if (!isActive(loop)) return;
  const { phase, budget } = loop;
  const { outage, hostRetry } = loop.setbacks;
  const isResting = loop.definition.options.onlyRunsCount && (phase.name === "sleeping" || phase.name === "ready");
  if (isResting) Object.assign(budget, { spentMs: elapsedMs(loop, now), activeSince: undefined });
  else budget.activeSince ??= now;
  if (loop.context.asking) loop.reason = `it waits for ${loop.context.asking}`;
  else if (phase.name === "baseline") loop.reason = "it is taking a baseline";
  else if (phase.name === "sleeping" && outage)
    loop.reason = `it will retry at ${formatClock(phase.until ?? now)} after a provider error: ${outage.message}`;
  else if (phase.name === "delegating" && hostRetry?.isWaiting)
    loop.reason = `its tasks wait until ${formatClock(hostRetry.until)} after a provider error: ${hostRetry.message}`;
  else if (hostRetry?.isWaiting && hasTurnOut(loop))
    loop.reason = `the host will retry at ${formatClock(hostRetry.until)} after a provider error: ${hostRetry.message}`;
  else loop.reason = undefined;
  loop.status = loop.reason || phase.name === "sleeping" ? "waiting" : "running";
}
