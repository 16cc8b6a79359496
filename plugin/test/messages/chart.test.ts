import { expect, test } from "vitest";
import { chartOf } from "../../src/messages/report/html/chart.ts";
import { summarise } from "../../src/messages/report/summary.ts";
import { iterationEntry } from "./samples.ts";

function valuesOf(tries) {
  const journal = tries.flatMap(([value, kept], index) => [
    iterationEntry(index + 1),
    { type: "settled", iteration: index + 1, title: "An idea", value, kept },
  ]);
  return chartOf(summarise(journal), { start: [400], best: [390] }).strips[0];
}

test("a metric loop is drawn as points with their values, and a line that follows only what was kept", () => {
  const { shapes, labels } = valuesOf([
    [410, false],
    [undefined, false],
    [390, true],
  ]);
  expect(Object.fromEntries(shapes.map(({ name, path }) => [name, path]))).toEqual({
    best: "M0.5 54.5H3.5V90.9H4",
    "taken-back": "M1.5 18.2h0",
    kept: "M0.5 54.5h0M3.5 90.9h0",
  });
  expect(labels.map(({ text }) => text).sort()).toEqual(["390", "400", "410"]);
});

test("of many values, the start and the best are among the few that are written out", () => {
  const { labels } = valuesOf(Array.from({ length: 100 }, (_, index) => [399 - index, true]));
  expect(labels.length).toBeLessThanOrEqual(8);
  expect(labels.map(({ text }) => text)).toEqual(expect.arrayContaining(["400", "300"]));
});
