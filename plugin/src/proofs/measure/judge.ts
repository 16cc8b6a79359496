import type { Judgement } from "../proof.ts";
import type { InTurn } from "./in-turn.ts";
import type { Measured } from "./observe.ts";
import { isConfirmed, isGain, type Measure, meanOf, reachesTarget, type Standing, withBest } from "./values.ts";
import { describeChange, describeGain } from "./words.ts";

const DRIFT_OR_BLIND =
  "a gain was gone when the best state was measured in turn with it, in scratch copies. Either the machine drifts, or " +
  "the command measures what a copy does not change, such as a running server. For that, resume with --no-confirm";

const OTHERS_GAIN = "the gain came from a change that is not the loop's: beside that change, the idea gains nothing";

function judgeInTurn(spec: Measure, inTurn: InTurn, mayBeOthers = false): Partial<Judgement> {
  if ("objection" in inTurn) return { objections: [inTurn.objection] };
  if ("blind" in inTurn) {
    const caveat = `${mayBeOthers ? "the gain may come from a change that is not the loop's" : "drift is not ruled out"}, as the best state could not be measured again: ${inTurn.blind}`;
    return { facts: [caveat], warnings: [caveat] };
  }
  const { pairs } = inTurn;
  if (!isConfirmed(pairs, spec))
    return { objections: [{ type: "not-confirmed" }], warnings: [mayBeOthers ? OTHERS_GAIN : DRIFT_OR_BLIND] };
  const change = describeChange(meanOf(pairs.map(({ best }) => best)), meanOf(pairs.map(({ idea }) => idea)));
  return { facts: [`the last gain held in turn with the state before it, at ${change}`] };
}

export function judgeMeasure(spec: Measure, base: Standing | undefined, seen: Measured): Partial<Judgement> {
  const { objection, inTurn, mayBeOthers, ...reading } = seen;
  if (objection || !base) return { objections: [objection ?? { type: "nothing-changed" }] };
  const { samples } = reading;
  const without = mayBeOthers && inTurn && "pairs" in inTurn && meanOf(inTurn.pairs.map(({ best }) => best));
  if (typeof without === "number") reading.drift = without - meanOf(base.best);
  const readings = [reading];
  const isBetter = spec.direction * (meanOf(samples) - meanOf(base.best)) > 0;
  if (!isGain(samples, spec, base)) return { readings, objections: [{ type: isBetter ? "within-noise" : "no-gain" }] };
  const { objections, warnings, facts = [] } = inTurn ? judgeInTurn(spec, inTurn, mayBeOthers) : {};
  if (objections) return { readings, objections, warnings };
  return {
    readings,
    warnings,
    facts: [`\`${spec.command}\` gave ${describeGain(withBest(base, reading))}`, ...facts],
    grades: [reachesTarget(spec, samples) ? "proved" : "checked"],
  };
}
