import { expect, test } from "vitest";
import { mustEndLastTurn } from "../../src/engine/clock.ts";
import { optionsOf } from "../../src/options/table.ts";
import { MINUTE, START, sampleLoop, stopped } from "../messages/samples.ts";

// Each loop stops twelve minutes in, and a turn has five minutes of grace.
test.each([
  ["paused", "paused", {}, 1000, false],
  ["paused", "cancelled", {}, 13, true],
  ["cancelled", "cancelled", {}, 13, false],
  ["paused", "paused", { durationMs: 30 * MINUTE }, 34, false],
  ["paused", "paused", { durationMs: 30 * MINUTE }, 35, true],
])("%s, then %s, with the limits %j, at minute %i: %s", (first, then, limits, minute, expected) => {
  const loop = (status) => sampleLoop({ ...stopped(status), options: optionsOf(limits) });
  expect(mustEndLastTurn(loop(first), loop(then), START + minute * MINUTE)).toBe(expected);
});
