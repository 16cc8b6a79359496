import { clip, formatClock, plural } from "../basics/quantities.ts";
import { withCost, withoutBaseline } from "../proofs/index.ts";
import { hasChecklist, hasProofs } from "./definition.ts";
import { elapsedMs, limitAhead } from "./limits.ts";
import { type Claim, hasTurnOut, isActive, type Loop, type Settling } from "./loop.ts";
import type { Ending } from "./status.ts";
import { type Transition, tell } from "./transition.ts";
import { hasStalled, idleUntil } from "./triggers/idle.ts";
import { nextRunAt } from "./triggers/schedule.ts";

// The moves between phases that every event shares.

/** A prompt that did not become a whole turn is no iteration. */
export function refundTurn({ loop }: Transition): void {
  if (loop.turn?.role === "iteration") loop.budget.iteration -= 1;
  loop.context.briefed &&= loop.turn?.briefedBefore === true;
}

/** A request is no iteration, so what it changed counts as the first one's. */
export function checkpointTurn({ loop: { budget }, effects }: Transition): void {
  if (budget.iteration > 0) effects.push({ type: "checkpoint", iteration: budget.iteration });
}

export function stop(next: Transition, ending: Ending, turn: "interrupt" | "let-finish" | "over" = "over"): void {
  const { loop, now } = next;
  if (hasTurnOut(loop) && loop.turn) {
    loop.turn = { ...loop.turn, mayFinish: turn === "let-finish" };
    if (turn === "interrupt") next.effects.push({ type: "interrupt" });
    if (turn === "interrupt" && loop.phase.name === "sent") refundTurn(next);
    else if (turn === "interrupt") checkpointTurn(next);
  }
  loop.budget = { ...loop.budget, spentMs: elapsedMs(loop, now), activeSince: undefined };
  loop.context.asking = undefined;
  loop.status = ending.status;
  loop.reason = ending.reason;
  loop.phase = { name: "stopped" };
  tell(next, { about: "stopped" });
  next.effects.push({ type: "stopped" });
}

export function settle({ loop, effects }: Transition, settling: Settling): void {
  loop.round.settling = settling;
  loop.proof.claim = undefined;
  loop.phase = { name: "settling" };
  effects.push({ type: "settle" });
}

/** The work in hand needs a person. A round is taken back, so that the loop can go on without it. */
export function giveUp(next: Transition, ending: Ending): void {
  const why = clip(ending.status === "blocked" ? `blocked: ${ending.reason}` : ending.reason, 400);
  if (next.loop.definition.outcomes.onPass === "keep") settle(next, { action: "take-back", why });
  else stop(next, ending);
}

export function stopBlocked(next: Transition): void {
  const reason = next.loop.work.blocker?.need || "the agent needs a person, and did not say for what";
  giveUp(next, { status: "blocked", reason });
}

/** Whether nothing but this limit was ever going to end the loop. A costly proof needs a claim to judge. */
export function ranItsCourse({ definition, budget, setbacks }: Loop, { status }: Ending): boolean {
  const needsClaim = Object.keys(withCost(definition.proofs, true)).length > 0;
  return definition.outcomes.completesAt.includes(status) && !budget.cutShort && !setbacks.outage && !needsClaim;
}

/** Ends the loop at a limit, after one more look at its proofs unless there has only just been one. */
export function close(next: Transition, ending: Ending): void {
  const { loop } = next;
  const { phase, definition } = loop;
  if (hasTurnOut(loop)) next.effects.push({ type: "interrupt" });
  if (definition.outcomes.onFail.type === "take-back" && loop.round.start)
    settle(next, { action: "take-back", why: "a limit came first", ending });
  else if ("claim" in phase && phase.claim.flaws.length === 0) stop(next, ending);
  else if (hasProofs(definition) && definition.outcomes.onPass === "finish") {
    loop.phase = { name: "closing", ending };
    next.effects.push({ type: "observe", proofs: withCost(definition.proofs, false), todos: false });
  } else stop(next, ranItsCourse(loop, ending) ? { ...ending, status: "completed" } : ending);
}

export function needsBaseline({ definition, proof, round }: Loop): boolean {
  return (
    (definition.outcomes.onPass === "keep" && !round.start) ||
    withoutBaseline(definition.proofs, proof.baselines).length > 0
  );
}

/** Heads for the next prompt at `until`, or on a trigger without one, unless a limit comes first. */
export function proceed(next: Transition, until: number | undefined): void {
  const { loop, now } = next;
  const ending = limitAhead(loop, now);
  if (loop.definition.work.type === "plan" && !loop.plan.current) settle(next, { action: "look" });
  else if (ending) close(next, ending);
  else if (needsBaseline(loop)) {
    loop.phase = { name: "baseline" };
    next.effects.push({ type: "take-baseline" });
  } else loop.phase = until !== undefined && until <= now ? { name: "ready", since: now } : { name: "sleeping", until };
}

/** After a turn that left the work unfinished. */
export function goOn(next: Transition): void {
  const { loop, now } = next;
  const {
    trigger,
    outcomes: { onFail },
  } = loop.definition;
  const turns = loop.budget.iteration - loop.round.since;
  if (onFail.type === "set-aside" && turns >= (onFail.turns ?? Number.POSITIVE_INFINITY))
    giveUp(next, { status: "stalled", reason: `it was not done in ${plural(turns, "turn")}` });
  else if (hasStalled(loop) && !limitAhead(loop, now)) {
    const reason = `${plural(loop.setbacks.idleTurns, "turn")} in a row changed nothing and tried nothing new`;
    giveUp(next, { status: "stalled", reason });
  } else proceed(next, trigger.type === "idle" ? idleUntil(loop, trigger, now) : nextRunAt(loop, now));
}

export function beginProof({ loop, effects }: Transition, claim: Claim): void {
  const isSound = claim.flaws.length === 0;
  const proofs = isSound ? withCost(loop.definition.proofs, false) : {};
  loop.proof.claim = claim;
  loop.phase = { name: "proving", claim };
  effects.push({ type: "observe", proofs, todos: isSound && hasChecklist(loop.definition) });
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
  else if (hostRetry?.isWaiting && hasTurnOut(loop))
    loop.reason = `the host will retry at ${formatClock(hostRetry.until)} after a provider error: ${hostRetry.message}`;
  else loop.reason = undefined;
  loop.status = loop.reason || phase.name === "sleeping" ? "waiting" : "running";
}
