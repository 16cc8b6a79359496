import { describe, expect, test } from "vitest";
import { judgeMeasure } from "../../src/proofs/measure/judge.ts";
import { readOutput } from "../../src/proofs/measure/output.ts";
import { needsConfirming, wantsAnother, wantsAnotherPair, withBest } from "../../src/proofs/measure/values.ts";
import { describeGain } from "../../src/proofs/measure/words.ts";

test.for([
  ["412\n", 412],
  ["took 12.5ms", 12.5],
  ["METRIC time=70\nMETRIC size_kb=1.5e3\ndone in 4 s", 1500],
  ["METRIC loss = -0.25\r\n", -0.25],
  ["1,234,567 ops/s (p95, run-2).", 1234567],
  ["sizes 10,20", 20],
  ["Score: .5.", 0.5],
  ["  2048 dist/app2.js", 2048],
  ["no number", undefined],
  ["3 epochs\nMETRIC acc=0.5\nMETRIC loss=NaN", undefined],
  ["3 epochs\nMETRIC loss=", undefined],
  ["METRIC time=70\nMETRIC device=cpu", 70],
])("%j has the value %s", ([output, value]) => {
  expect(readOutput(output).value).toBe(value);
});

test.for([
  ["METRIC loss=2\nMETRIC loss=4\nMETRIC val_loss=9", 3, { val_loss: 9 }],
  ["METRIC loss=2\nMETRIC loss=-inf", undefined, {}],
  ["METRIC loss=1e999", undefined, {}],
  ["METRIC other=1\n5", undefined, { other: 1 }],
  ["METRIC  loss =2\nMETRIC other=nan", 2, {}],
])("of %j the loss is %s", ([output, value, others]) => {
  expect(readOutput(output, "loss")).toEqual({ metric: "loss", value, others });
});

test.for([
  [412, 268, "412 → 268 (−35%)"],
  [0.5, 0.51, "0.5 → 0.51 (+2%)"],
  [260, 0.96, "260 → 0.96 (−99.6%)"],
  [0, -3, "0 → -3"],
  [7, 7, "still 7"],
])("%s to %s reads as %j", ([start, best, text]) => {
  expect(describeGain({ start: [start], best: [best] })).toBe(text);
});

describe("noise", () => {
  const LOWER = { direction: -1, confirms: true };
  let state = 1;
  const uniform = () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  /** As timings are: mostly a little quick, and now and then very slow. */
  const skewed = () => -Math.log(uniform()) - 1;

  function sample(measure, standing?) {
    const samples = [];
    while (wantsAnother(samples, LOWER, standing)) samples.push(measure());
    return samples;
  }

  /** Measures an idea as the loop does, where `run` gives the value of a side, and tells whether it is kept. */
  function tryIdea(standing, run) {
    const samples = sample(() => run("idea"), standing);
    const pairs = [];
    const inTurn = needsConfirming(samples, LOWER, standing) ? { pairs } : undefined;
    while (inTurn && wantsAnotherPair(pairs, LOWER)) pairs.push({ best: run("best"), idea: run("idea") });
    const { objections = [] } = judgeMeasure(LOWER, standing, { samples, inTurn });
    return { samples, pairs, isKept: objections.length === 0 };
  }

  /** The share of 5,000 changes that are kept, in loops of five. Gain and drift are in standard deviations. */
  function shareKept(noise, gain, drift = 0) {
    let kept = 0;
    for (let loop = 0; loop < 1000; loop++) {
      const start = sample(() => 100 + noise());
      let standing = { start, best: start };
      for (let turn = 0, level = 100 - drift; turn < 5; turn++) {
        const { samples, isKept } = tryIdea(standing, (side) => level - (side === "idea" ? gain : 0) + noise());
        if (isKept) [kept, level, standing] = [kept + 1, level - gain, withBest(standing, { samples })];
      }
    }
    return kept / 5000;
  }

  test.for([normal, skewed])("fewer than 1 in 1,000 changes that do nothing are kept (%#)", (noise) => {
    expect(shareKept(noise, 0)).toBeLessThan(0.001);
  });

  test.for([normal, skewed])("on a machine that has become quicker, fewer than 1 in 100 are (%#)", (noise) => {
    expect(shareKept(noise, 0, 8)).toBeLessThan(0.01);
  });

  test.for([normal, skewed])("a gain of three standard deviations is kept 9 times in 10 (%#)", (noise) => {
    expect(shareKept(noise, 3)).toBeGreaterThan(0.9);
  });

  test("a measure with none runs once, and any gain counts", () => {
    const start = sample(() => 0.1);
    const standing = { start, best: start };
    expect(tryIdea(standing, () => 0.0999)).toEqual({ samples: [0.0999], pairs: [], isKept: true });
    expect(tryIdea(standing, () => 0.1).isKept).toBe(false);
  });
});
