import { expect, test } from "vitest";
import { checksAt, summarise } from "../../src/messages/report/summary.ts";
import { checkpointEntry, failing, iterationEntry, PROVED, passing, START, skipped, verdictEntry } from "./samples.ts";

test("gathers each iteration's checkpoint, verdict and findings", () => {
  const { iterations, diff } = summarise(PROVED.journal);
  expect(iterations).toMatchObject([
    { iteration: 1, changes: { files: ["src/file1.js"] }, checks: [failing], objections: [{ type: "check-failed" }] },
    { iteration: 2, checks: [passing], findings: [skipped], objections: [{ type: "tests-changed" }] },
    { iteration: 3, checks: [passing], findings: [], objections: [] },
  ]);
  expect(diff).toEqual({ files: 3, added: 30, removed: 6 });
});

test("a checkpoint that is saved late still goes to its own iteration", () => {
  const { iterations } = summarise([iterationEntry(1), iterationEntry(2), checkpointEntry(1, ["a.js"])]);
  expect(iterations.map(({ changes }) => changes?.files)).toEqual([["a.js"], undefined]);
});

test("the baseline is the one from before any work, whatever a resume adds", () => {
  const baseline = (checks) => ({ type: "baseline", at: START, checks });
  const summary = summarise([baseline([failing]), iterationEntry(1), baseline([passing])]);
  expect(checksAt(summary, 0)).toEqual([failing]);
});

test("checks that a limit ran belong to the last iteration, and make no claim of it", () => {
  const summary = summarise([iterationEntry(1), { type: "final-checks", at: START, iteration: 1, checks: [failing] }]);
  expect(checksAt(summary, 1)).toEqual([failing]);
  expect(checksAt(summary, 2)).toEqual([]);
  expect(summary.iterations[0].objections).toBeUndefined();
});

test("a verdict whose iteration was lost in a crash is passed over", () => {
  expect(summarise([verdictEntry(4, [failing])]).iterations).toEqual([]);
});

test.each([
  [{ type: "stopped", status: "paused", reason: "you interrupted it" }, ["paused: you interrupted it"]],
  [{ type: "resumed" }, ["resumed"]],
  [{ type: "outage", message: "429" }, ["provider error: 429"]],
  [{ type: "asking", what: "your answer" }, ["waited for your answer"]],
  [{ type: "undone", what: ["deleted"] }, ["the agent deleted the state file; undone"]],
  [{ type: "review", verdict: "unusable" }, ["the reviewer gave no usable verdict"]],
  [{ type: "review", verdict: "approved" }, []],
  [{ type: "started" }, []],
])("the incidents of %j", (entry, texts) => {
  expect(summarise([{ at: START, ...entry }]).incidents).toEqual(texts.map((text) => ({ at: START, text })));
});
