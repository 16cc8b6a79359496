import { load } from "../../basics/loading.ts";
import type { Proof } from "../proof.ts";
import { judgeMeasure } from "./judge.ts";
import type { Measured } from "./observe.ts";
import { type Measure, meanOf, type Standing } from "./values.ts";
import { describeValue } from "./words.ts";

/** A number that must be better than the best so far, by more than its noise. */
export const measureProof: Proof<Measure, Standing & { guarded: string[] }, Measured> = {
  demand({ command, metric = "value", direction, target }) {
    const goal = target === undefined ? "" : `, until it reaches ${target}`;
    return `an idea is kept only if \`${command}\` gives a ${direction > 0 ? "higher" : "lower"} ${metric}${goal}`;
  },
  brief: (spec, base) =>
    base && {
      ...spec,
      metric: base.metric,
      start: describeValue({ value: meanOf(base.start) }),
      best: describeValue({ value: meanOf(base.best), others: base.others?.best }),
      guarded: base.guarded,
    },
  last: true,
  needsBaseline: (_, base) => !base,
  baseline: async (spec, _, place) => ({
    base: await (await load(() => import("./observe.ts"))).measureStart(spec, place),
  }),
  observe: async (spec, base, place) => (await load(() => import("./observe.ts"))).measureIdea(spec, base, place),
  judge: judgeMeasure,
};
