import { expect, test } from "vitest";
import { divide } from "../../src/engine/shares.ts";

test.each([
  [{ cost: 1, tokens: 1000 }, [], Array(3).fill({ cost: 0.333333, tokens: 333 })],
  [{ cost: 1, tokens: 1000 }, [{ cost: 0.25, tokens: 700 }], Array(3).fill({ cost: 0.25, tokens: 100 })],
  [{ cost: 1, tokens: 1000 }, [{ cost: 1.5, tokens: 1 }], []],
  [{ iterations: 2 }, [], [{ iterations: 1 }, { iterations: 1 }]],
  [{}, [{}], [{}, {}, {}]],
])("of %j with %j promised, three that wait get %j", (left, promised, shares) => {
  const waiting = ["a", "b", "c"];
  expect(divide(waiting, left, promised)).toEqual(shares.map((share, index) => [waiting[index], share]));
});

test("with little left, fewer work at once, and the last one gets all that there is", () => {
  const least = { tokens: 400 };
  expect(divide(["a", "b", "c"], { tokens: 1000 }, [], least)).toEqual(
    ["a", "b"].map((each) => [each, { tokens: 500 }]),
  );
  expect(divide(["a", "b"], { tokens: 1000 }, [{ tokens: 700 }], least)).toEqual([]);
  expect(divide(["a", "b"], { tokens: 300 }, [], least)).toEqual([["a", { tokens: 300 }]]);
});
