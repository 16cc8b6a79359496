// A metric loop: each turn is an idea, which is kept if it gains and is otherwise taken back.

import { pick } from "../../basics/collections.ts";
import { plural } from "../../basics/quantities.ts";
import { isGain, meanOf, type Reading, reachesTarget, withBest } from "../../proofs/measure/values.ts";
import { describeGain, describeValue, formatValue } from "../../proofs/measure/words.ts";
import type { Improving } from "../definition.ts";
import type { Loop } from "../loop.ts";
import type { Ending } from "../status.ts";
import { escalate } from "../switching.ts";
import { hasNewWords } from "../told.ts";
import { journal, type Transition, tell, warn } from "../transition.ts";
import { type Rounds, takingBack, type WorkPart } from "./part.ts";
import { task } from "./task.ts";

const RECENT_IDEAS = 10;
const LONGEST_REASON = 200;
const UNFINISHED = "an unfinished idea";
const BEFORE_WORDS = "a gain, but from before the user's latest words: it may be tried again if it fits them";

const hasIdeaInHand = ({ budget, round }: Loop): boolean => budget.iteration > round.since;

function endingOf(loop: Loop): Ending | undefined {
  const { definition, proof, round } = loop;
  const { tries } = definition.work as Improving;
  if (hasIdeaInHand(loop)) return undefined;
  if (reachesTarget(definition.proofs.measure, proof.baselines.measure?.best))
    return { status: "completed", reason: "it reached its target" };
  const isStalled = tries > 0 && round.refusals >= tries;
  const stalled: Ending = { status: "stalled", reason: `${plural(round.refusals, "idea")} in a row gained nothing` };
  return round.settled?.ending ?? (isStalled ? stalled : undefined);
}

/** A gain completes a loop that has no target, however it comes to an end. */
function withResult({ definition, improving, budget, proof }: Loop, { status, reason }: Ending): Ending {
  const [spec, standing] = [definition.proofs.measure, proof.baselines.measure];
  if (!spec || !standing) return { status, reason };
  const isBetter = spec.direction * (meanOf(standing.best) - meanOf(standing.start)) > 0;
  const hasGained = improving.kept > 0 && isBetter && spec.target === undefined && !budget.cutShort;
  const result = `${describeGain(standing)}, ${improving.kept} of ${plural(improving.tried, "idea")} kept`;
  return { status: hasGained ? "completed" : status, reason: `${result}; ${reason}` };
}

/** The best value is that of the files as they are, whatever has changed it. */
function takeInValue(next: Transition, reading: Reading): void {
  const { proof, improving } = next.loop;
  const standing = proof.baselines.measure;
  improving.isUnconfirmed = false;
  if (!standing) return;
  const hasMoved = ([1, -1] as const).some((direction) => isGain(reading.samples, { direction }, standing));
  const samples = hasMoved ? reading.samples : standing.best;
  const drift = meanOf(samples) - meanOf(standing.best);
  proof.baselines = { ...proof.baselines, measure: withBest(standing, { ...reading, samples, drift }) };
  if (!hasMoved) return;
  const [was, is] = [standing.best, samples].map((values) => formatValue(meanOf(values)));
  const text = `${reading.metric ?? "the value"} went from ${was} to ${is} through a change that is not the loop's`;
  warn(next, text);
}

function wantsMeasuring(loop: Loop): boolean {
  const { improving, proof } = loop;
  // An older record lacks the metric's name. It is read off the best files, as an idea might drop that line.
  const mayLackName = proof.baselines.measure && !proof.baselines.measure.others;
  // A take-back misses what no checkpoint holds, such as an ignored file.
  return Boolean(mayLackName || improving.othersChanged || (improving.isUnconfirmed && endingOf(loop)));
}

const rounds: Rounds = {
  wantsMeasuring,

  surveyed(next, { reading, othersChanged }) {
    const { loop } = next;
    if (reading) takeInValue(next, reading);
    loop.improving.othersChanged ||= othersChanged;
    if (loop.improving.othersChanged && !hasIdeaInHand(loop)) {
      // Their changes to the tests must not be held against each idea from now on.
      loop.proof.baselines = { ...loop.proof.baselines, checks: undefined };
      loop.improving.othersChanged = false;
    }
    const ending = endingOf(loop);
    if (ending?.status === "stalled" && escalate(next, ending.reason)) return undefined;
    return ending && withResult(loop, ending);
  },

  settled(next, { action, why }, { files }) {
    const { loop } = next;
    const { improving, proof, round, budget } = loop;
    const { samples = [], metric, others, idea: title } = improving;
    const measured = { value: samples.length > 0 ? meanOf(samples) : undefined, metric, others };
    const kept = action === "keep";
    const { measure } = proof.baselines;
    if (hasIdeaInHand(loop)) improving.isUnconfirmed = !kept;
    round.since = budget.iteration;
    if (!kept && files.length > 0) {
      const grounds = title && [describeValue(measured), why].filter(Boolean).join("; ");
      tell(next, { about: "taken-back", title: title ?? UNFINISHED, files, why: grounds });
      if (title === undefined)
        journal(next, { type: "settled", iteration: budget.iteration, title: UNFINISHED, kept, why, files });
    }
    if (title === undefined) return;
    const idea = { title, kept, why, ...pick(measured, ["value", "others"]) };
    if (kept && measure)
      proof.baselines = {
        ...proof.baselines,
        measure: withBest(measure, { samples, metric, others, drift: improving.drift }),
      };
    round.refusals = kept ? 0 : round.refusals + 1;
    loop.improving = {
      ...pick(improving, ["isUnconfirmed", "othersChanged"]),
      tried: improving.tried + 1,
      kept: improving.kept + Number(kept),
      ideas: [...improving.ideas, idea].slice(-RECENT_IDEAS),
    };
    journal(next, { type: "settled", iteration: budget.iteration, ...idea, metric, files });
  },
};

export const improving: WorkPart = {
  rounds,
  hasOneTry: true,
  afterLateTurn: task.afterLateTurn,
  // A gain that goes against the user's words could not be mended later, as that would lose it again.
  passed: ({ loop }) => (hasNewWords(loop) ? { action: "take-back", why: BEFORE_WORDS } : { action: "keep" }),
  refused: (_next, objections) => takingBack({ status: "needs-review", reason: "" }, objections, LONGEST_REASON),

  givenUp({ loop }, ending, objections) {
    loop.feedback = { objections };
    return takingBack(ending, objections, LONGEST_REASON);
  },

  atLimit: ({ round }, ending) => (round.start ? { action: "take-back", why: "a limit came first", ending } : ending),
  accepted: task.accepted,

  restarted(loop) {
    if (!loop.round.start || !hasIdeaInHand(loop)) return undefined;
    loop.round.settling ??= { action: "take-back", why: "the host stopped" };
    loop.proof.claim = undefined;
    return loop.round.settling.action === "keep"
      ? undefined
      : "The files still have its last idea, which a resume takes back";
  },
};
