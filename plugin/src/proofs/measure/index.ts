import { load } from "../../basics/loading.ts";
import type { Proof } from "../proof.ts";
import type { Measured } from "./observe.ts";
import { describeGain, formatValue, isGain, type Measure, meanOf, reachesTarget, type Standing } from "./values.ts";

/** A number that must be better than the best so far, by more than its noise. */
export const measureProof: Proof<Measure, Standing & { guarded: string[] }, Measured> = {
  demand({ command, direction, target }) {
    const goal = target === undefined ? "" : `, until it reaches ${target}`;
    return `a turn is kept only if \`${command}\` gives a ${direction > 0 ? "higher" : "lower"} value${goal}`;
  },
  brief: (spec, base) =>
    base && {
      ...spec,
      start: formatValue(meanOf(base.start)),
      best: formatValue(meanOf(base.best)),
      guarded: base.guarded,
    },
  last: true,
  needsBaseline: (_, base) => !base,
  baseline: async (spec, _, place) => ({
    base: await (await load(() => import("./observe.ts"))).measureStart(spec, place),
  }),
  observe: async (spec, base, place) => (await load(() => import("./observe.ts"))).measureIdea(spec, base, place),

  judge(spec, base, { samples, problem }) {
    if (problem || !base) return { problems: [problem ?? { type: "nothing-changed" }] };
    const isBetter = spec.direction * (meanOf(samples) - meanOf(base.best)) > 0;
    if (!isGain(samples, spec, base)) return { samples, problems: [{ type: isBetter ? "within-noise" : "no-gain" }] };
    const facts = [`\`${spec.command}\` went ${describeGain({ ...base, best: samples })}`];
    return { samples, facts, grades: [reachesTarget(spec, samples) ? "proved" : "checked"] };
  },
};
