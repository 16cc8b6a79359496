import { expect, test } from "vitest";
import { chartOf } from "../../src/messages/report/html/chart.ts";
import { htmlReport } from "../../src/messages/report/html/index.ts";
import { summarise } from "../../src/messages/report/summary.ts";
import { iterationEntry, PROVED, passing, START, sampleLoop, skipped, stopped } from "./samples.ts";

const page = (loop, journal = []) => htmlReport(loop, summarise(journal), START);
const chart = (journal) => chartOf(summarise(journal));
const verify = { verify: ["npm test"] };

test.each([
  [
    "Completed and proved",
    { ...stopped("completed"), accepted: true, grade: "proved", facts: ["`npm test` passed"], checks: [passing] },
  ],
  ["Completed, unchecked", { ...stopped("completed"), accepted: true }],
  [
    "Completed, unchecked",
    { ...stopped("completed", "it reached its limit of 30m"), preset: "timebox", options: verify },
  ],
  ["Needs your review", { ...stopped("needs-review"), options: verify }],
  ["Unfinished: out of budget", stopped("out-of-budget")],
  ["Still running", {}],
])("the verdict %s", (title, state) => {
  expect(page(sampleLoop(state))).toContain(`<h1>${title}</h1>`);
});

test("only a loop that stopped short says how to continue", () => {
  expect(page(sampleLoop(stopped("max-iterations")))).toContain("To continue: <code>/auto-loop --resume</code>");
  expect(page(PROVED.loop) + page(sampleLoop())).not.toContain("To continue");
});

test("tells a test change that stands from one that was taken back", () => {
  const headings = (html) => html.match(/Changes to look over|Caught earlier/g);
  const moved = sampleLoop({ ...stopped("needs-review"), findings: [{ ...skipped, line: 9 }] });
  expect(headings(page(PROVED.loop, PROVED.journal))).toEqual(["Caught earlier"]);
  expect(headings(page(moved, PROVED.journal))).toEqual(["Changes to look over"]);
});

test("does not call a test change undone that the user came to allow", () => {
  const allowing = sampleLoop({ ...stopped("completed"), options: { ...verify, allowTestChanges: true } });
  expect(page(PROVED.loop, PROVED.journal)).toContain("that was undone");
  expect(page(allowing, PROVED.journal)).toContain("you allowed it");
  expect(page(allowing, PROVED.journal)).not.toContain("undone");
});

test("an iteration's row names the idea or the task that it ended", () => {
  const settled = { at: START, type: "settled", iteration: 1, title: "Cache <the> tokens", kept: true };
  expect(page(sampleLoop(), [iterationEntry(1), settled])).toContain("<b>1</b> Cache &#60;the&#62; tokens <span");
});

test("the chart puts each run of the checks in its column and lane", () => {
  const { shapes } = chart(PROVED.journal).strips.find(({ name }) => name === "checks");
  const columns = shapes.map(({ name, path }) => [name, path.match(/(?<=M)\d+/g)]);
  expect(Object.fromEntries(columns)).toEqual({ failed: ["0", "1"], passed: ["2", "3"] });
});

test("the chart leaves out what the loop never had, and counts tokens where there is no price", () => {
  const entry = iterationEntry(1, { stepsDone: 0, stepsOpen: 0, usage: { tokens: 2000, cost: 0 } });
  expect(chart([entry]).strips).toMatchObject([{ title: "Tokens of each iteration", top: "2K" }]);
  expect(chart([])).toBeUndefined();
});

test.each([
  [3, "start 1 2 3"],
  [25, "start 5 10 15 20 25"],
  [1000, "start 200 400 600 800 1000"],
])("the axis of %i iterations", (length, labels) => {
  const { ticks } = chart(Array.from({ length }, (_, index) => iterationEntry(index + 1)));
  expect(ticks.map(({ label }) => label).join(" ")).toBe(labels);
});
