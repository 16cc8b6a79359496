// Chasing a number: each turn is an idea, which is kept if it gains and is otherwise taken back.

import { plural } from "../../basics/quantities.ts";
import { describeGain, meanOf, reachesTarget } from "../../proofs/measure/values.ts";
import { goOn, stop } from "../flow.ts";
import type { Loop, Settling } from "../loop.ts";
import type { Ending } from "../status.ts";
import { journal, type Transition } from "../transition.ts";

const RECENT_IDEAS = 10;

function describeChase({ proof, chase }: Loop): string | undefined {
  const { measure } = proof.baselines;
  return measure && `${describeGain(measure)}, ${chase.kept} of ${plural(chase.tried, "idea")} kept`;
}

/** A gain completes a loop that has no target, however it comes to an end. */
function endChase(next: Transition, { status, reason }: Ending): void {
  const { definition, chase, budget } = next.loop;
  const hasGained = chase.kept > 0 && definition.proofs.measure?.target === undefined && !budget.cutShort;
  stop(next, { status: hasGained ? "completed" : status, reason: `${describeChase(next.loop)}; ${reason}` });
}

/** Ends a loop that has reached its target, and tells whether it did. */
export function endsAtTarget(next: Transition): boolean {
  const { definition, proof } = next.loop;
  const isThere = reachesTarget(definition.proofs.measure, proof.baselines.measure?.best);
  if (isThere) endChase(next, { status: "completed", reason: "it reached its target" });
  return isThere;
}

/** Counts the idea whose fate has been carried out. */
export function noteIdea(next: Transition, { action, why }: Settling): void {
  const { loop } = next;
  const { chase, proof, round, budget } = loop;
  const { samples = [] } = chase;
  const kept = action === "keep";
  const { measure } = proof.baselines;
  if (chase.idea === undefined) return;
  const idea = { title: chase.idea, kept, why, value: samples.length > 0 ? meanOf(samples) : undefined };
  if (kept && measure) proof.baselines = { ...proof.baselines, measure: { ...measure, best: samples } };
  round.refusals = kept ? 0 : round.refusals + 1;
  loop.chase = {
    tried: chase.tried + 1,
    kept: chase.kept + Number(kept),
    ideas: [...chase.ideas, idea].slice(-RECENT_IDEAS),
  };
  journal(next, { type: "settled", iteration: budget.iteration, ...idea });
}

export function afterIdea(next: Transition, { ending }: Settling): void {
  const { definition, round } = next.loop;
  const { onFail } = definition.outcomes;
  if (endsAtTarget(next)) return;
  if (ending) endChase(next, ending);
  else if (onFail.type === "take-back" && round.refusals >= onFail.tries && onFail.tries > 0)
    endChase(next, { status: "stalled", reason: `${plural(round.refusals, "idea")} in a row gained nothing` });
  else goOn(next);
}
