import { endingNotice } from "../messages/notices.ts";
import { type Claim, type Inspection, passed } from "../proofs/results.ts";
import { needsBaseline } from "./baseline.ts";
import { hasProof, isWorklist } from "./definition.ts";
import { elapsedMs, expiry, reachedLimit } from "./limits.ts";
import { type Ending, hasTurnOut, isActive, type Loop } from "./loop.ts";
import { planObjections } from "./plan.ts";
import { change, type Draft, journal, notify } from "./transition.ts";

/** A prompt that did not become a whole turn is no iteration. */
export function refundTurn({ loop }: Draft): void {
  if (loop.turn?.role === "iteration") loop.iteration -= 1;
  loop.briefed &&= loop.turn?.briefedBefore === true;
}

export function stop(
  draft: Draft,
  { status, reason }: Ending,
  turn: "interrupt" | "let-finish" | "over" = "over",
): void {
  const { loop, now } = draft;
  if (hasTurnOut(loop) && loop.turn) {
    loop.turn = { ...loop.turn, mayFinish: turn === "let-finish" };
    if (turn === "interrupt") draft.effects.push({ type: "interrupt" });
    if (turn === "interrupt" && loop.phase.name === "sent") refundTurn(draft);
  }
  loop.spentMs = elapsedMs(loop, now);
  change(loop, { status, reason, phase: { name: "stopped" }, activeSince: undefined, asking: undefined });
  const text = endingNotice(loop);
  notify(draft, status === "completed" ? "success" : status === "error" ? "error" : "warning", text, "lasting");
  journal(draft, { type: "stopped", iteration: loop.iteration, status, reason, notice: text });
  draft.effects.push({ type: "stopped" });
}

/** A loop that nothing but its turns or its clock was ever going to end. */
function ranItsCourse({ definition, cutShort, outage }: Loop, { status }: Ending): boolean {
  // A review needs a claim to review.
  if (status === "out-of-budget" || cutShort || outage || definition.proof.review) return false;
  if (definition.kind === "timebox") return true;
  if (definition.kind === "rule") return definition.doneWhen.length === 0;
  return status === "max-iterations" && (definition.kind === "schedule" ? !isWorklist(definition) : definition.force);
}

/** Running its course completes a loop only if its proof holds too. */
export function onFinalChecks(draft: Draft, ending: Ending, { checks, findings, plan }: Inspection): void {
  const { loop } = draft;
  change(loop, { checks, findings });
  journal(draft, { type: "final-checks", iteration: loop.iteration, checks });
  const holds = ranItsCourse(loop, ending) && checks.every(passed) && planObjections(loop, plan).length === 0;
  if (holds && findings.length > 0)
    stop(draft, { status: "needs-review", reason: "the agent changed tests or protected files" });
  else stop(draft, holds ? { ...ending, status: "completed" } : ending);
}

/** Ends the loop at a limit, after one more run of its checks unless they have only just run. */
export function close(draft: Draft, ending: Ending): void {
  const { loop } = draft;
  if (hasTurnOut(loop)) draft.effects.push({ type: "interrupt" });
  const justChecked =
    loop.phase.name === "reviewing" || (loop.phase.name === "proving" && loop.phase.claim.flaws.length === 0);
  if (!hasProof(loop.definition.proof) || isWorklist(loop.definition) || justChecked) {
    stop(draft, ranItsCourse(loop, ending) && !justChecked ? { ...ending, status: "completed" } : ending);
    return;
  }
  loop.phase = { name: "closing", ending };
  draft.effects.push({ type: "run-final-checks" });
}

/** The limit that forbids another prompt. A rule loop that is out of turns or time still owes its wrap-up. */
export function barrier(loop: Loop, now: number): Ending | undefined {
  const ending = reachedLimit(loop, now) ?? expiry(loop, now);
  const owesWrapUp = loop.definition.kind === "rule" && !loop.wrappedUp && ending?.status !== "out-of-budget";
  return owesWrapUp && !(loop.outage && ending?.status === "out-of-time") ? undefined : ending;
}

/** Heads for the next prompt at `until`, or on a trigger without one, unless a limit comes first. */
export function proceed(draft: Draft, until: number | undefined): void {
  const { loop, now } = draft;
  const ending = barrier(loop, now);
  if (ending) close(draft, ending);
  else if (needsBaseline(loop)) {
    loop.phase = { name: "baseline" };
    draft.effects.push({ type: "take-baseline" });
  } else loop.phase = until !== undefined && until <= now ? { name: "ready", since: now } : { name: "sleeping", until };
}

export function beginProof(draft: Draft, claim: Claim): void {
  draft.loop.pendingClaim = claim;
  draft.loop.phase = { name: "proving", claim, proof: draft.loop.definition.proof };
  draft.effects.push({ type: "gather-evidence", runChecks: claim.flaws.length === 0 });
}

/** `status` and `reason` of an active loop follow from the rest of it. */
export function settleStatus(loop: Loop): void {
  if (!isActive(loop)) return;
  const { phase, outage, asking } = loop;
  if (asking) loop.reason = `it waits for ${asking}`;
  else if (phase.name === "baseline") loop.reason = "it is taking a baseline";
  else if (phase.name === "sleeping" && outage) loop.reason = `it will retry after a provider error: ${outage.message}`;
  else loop.reason = undefined;
  loop.status = loop.reason || phase.name === "sleeping" ? "waiting" : "running";
}
