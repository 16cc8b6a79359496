import { describe, expect, test } from "vitest";
import { describeGain, isGain, readValue, wantsAnother } from "../../src/proofs/measure/values.ts";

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
])("%j has the value %s", ([output, value]) => {
  expect(readValue(output)).toBe(value);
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
  const LOWER = { direction: -1 };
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

  /** The share of 5,000 changes that are kept, in loops of five, where each gains this many standard deviations. */
  function shareKept(noise, gain) {
    let kept = 0;
    for (let loop = 0; loop < 1000; loop++) {
      const start = sample(() => 100 + noise());
      const standing = { start, best: start };
      for (let turn = 0, level = 100; turn < 5; turn++) {
        const samples = sample(() => level - gain + noise(), standing);
        if (!isGain(samples, LOWER, standing)) continue;
        [kept, level, standing.best] = [kept + 1, level - gain, samples];
      }
    }
    return kept / 5000;
  }

  test.for([normal, skewed])("fewer than 1 in 100 changes that do nothing are kept (%#)", (noise) => {
    expect(shareKept(noise, 0)).toBeLessThan(0.01);
  });

  test.for([normal, skewed])("a gain of three standard deviations is kept 9 times in 10 (%#)", (noise) => {
    expect(shareKept(noise, 3)).toBeGreaterThan(0.9);
  });

  test("a measure with none runs once, and any gain counts", () => {
    const start = sample(() => 0.1);
    const standing = { start, best: start };
    expect(sample(() => 0.09, standing)).toEqual([0.09]);
    expect([0.0999, 0.1].map((value) => isGain([value], LOWER, standing))).toEqual([true, false]);
  });
});
