import { plural } from "../../basics/quantities.ts";
import { parsable, type Reading, readReply } from "../../protocol/reply.ts";
import type { GoalDefinition } from "../definition.ts";
import type { Prompt } from "../events.ts";
import { barrier, beginProof, proceed, stop } from "../flow.ts";
import { isLastTurn } from "../limits.ts";
import type { Loop } from "../loop.ts";
import type { Draft } from "../transition.ts";
import { mergeSteps, reopen, without } from "../work/steps.ts";
import type { FinishedTurn, Kind } from "./reader.ts";

const RECENT_STEPS = 5;

/** `full` is for a conversation that has not had the protocol, or has lost it. */
export function goalPrompt(loop: Loop<GoalDefinition>, now: number, full: boolean): Prompt {
  const { text, limits, proof, force, fresh, stall } = loop.definition;
  const values = {
    full,
    force,
    fresh,
    proof,
    task: text,
    iteration: loop.iteration,
    max: limits.iterations,
    open: loop.steps.open,
    completed: full ? loop.steps.completed.slice(-RECENT_STEPS * 10) : loop.steps.completed.slice(-RECENT_STEPS),
    notes: full && loop.notes,
    feedback: loop.feedback,
    undone: loop.undone,
    idleTurns: stall > 0 && loop.idleTurns >= Math.max(1, Math.min(2, stall - 1)) && loop.idleTurns,
    last: isLastTurn(loop, now),
  };
  return { template: "goal", values };
}

/** Merges the lists of each reply in turn, and gives the last reply that takes a stance. */
function absorb({ loop }: Draft<GoalDefinition>, turn: FinishedTurn): Reading | undefined {
  const { replies, oversized } = parsable(turn.replies);
  const readings = replies.map(readReply);
  const deciding = readings.findLast(({ stance }) => stance.type !== "silent");
  for (const reading of readings) {
    const isClaim = reading.stance.type === "claim" && reading.stance.flaws.length === 0 && !loop.definition.force;
    loop.steps = mergeSteps(loop.steps, reading, isClaim && reading === deciding);
    if (loop.definition.fresh) loop.notes = reading.notes ?? loop.notes;
  }
  if (loop.stepEdits) {
    const { added, removed } = loop.stepEdits;
    // Under a claim, an added step stays unaccounted for, which refuses the claim.
    const claims = deciding?.stance.type === "claim" && !loop.definition.force;
    const steps = claims ? loop.steps : reopen(loop.steps, without(added, loop.steps.completed));
    loop.steps = { ...steps, open: without(steps.open, removed) };
  }
  loop.feedback = oversized ? { oversized } : {};
  return deciding;
}

function hasStalled({ definition: { stall }, idleTurns }: Loop<GoalDefinition>): boolean {
  return stall > 0 && idleTurns >= stall;
}

function goOn(draft: Draft<GoalDefinition>): void {
  const { loop, now } = draft;
  if (hasStalled(loop) && !barrier(loop, now)) {
    stop(draft, {
      status: "stalled",
      reason: `${plural(loop.idleTurns, "turn")} in a row changed nothing and tried nothing new`,
    });
  } else proceed(draft, now + loop.definition.delayMs);
}

export const goal: Kind<GoalDefinition> = {
  begin: (draft) => proceed(draft, draft.now),
  prepare: () => "iteration",
  compose: ({ loop, now }) => goalPrompt(loop, now, !loop.briefed),

  afterTurn(draft, turn) {
    const { loop } = draft;
    // An agent that has stalled is not asked again whether anything else can be done.
    const wasBlocked = loop.feedback.blocked || hasStalled(loop);
    const reading = absorb(draft, turn);
    const stance = loop.definition.force ? undefined : reading?.stance;
    if (stance?.type === "claim") beginProof(draft, { flaws: stance.flaws, prose: reading?.prose ?? "" });
    else if (stance?.type === "blocked" && wasBlocked) {
      stop(draft, { status: "blocked", reason: stance.need || "the agent needs a person, and did not say for what" });
    } else {
      if (stance?.type === "blocked") loop.feedback = { blocked: { need: stance.need } };
      loop.refusal = undefined;
      goOn(draft);
    }
  },

  afterLateTurn(draft, turn) {
    const { stance, prose = "" } = absorb(draft, turn) ?? {};
    if (stance?.type === "claim" && !draft.loop.definition.force)
      draft.loop.pendingClaim = { flaws: stance.flaws, prose };
  },

  afterRefusal: goOn,
};
