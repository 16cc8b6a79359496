import { expect, test } from "vitest";
import { TurnWatch } from "../../src/runtime/turn-watch.ts";

test.each([
  ["the same call", () => ({ output: "same" }), 9],
  ["the same edit, which first creates its file", (n) => ({ edited: ["a"], output: n ? "Wrote" : "Created" }), 9],
  ["two calls by turns", (n) => ({ input: n % 2 }), 8],
  ["calls that all fail", (n) => ({ input: n, ok: false }), 10],
  [
    "polling in which only the times differ",
    (n) => ({ output: `2026-01-0${n}T10:0${n}:1${n}Z queued ${n}m${n}s, took ${n}.5 ms, at 170000000${n}` }),
    9,
  ],
  ["polling with new results", (n) => ({ output: `${n} of 10 jobs` }), 0],
  ["polling that fails with new results", (n) => ({ output: `${n} pending`, ok: false }), 0],
  ["new calls", (n) => ({ input: n }), 0],
])("%s", (_, callAt, fruitless) => {
  const watch = new TurnWatch();
  for (let n = 0; n < 10; n++) {
    watch.count("prompt", "ses");
    watch.noteCall("ses", { name: "shell", input: "", ok: true, edited: [], ...callAt(n) });
  }
  expect(watch.count("prompt", "ses")).toEqual({ calls: 10, fruitless, cutOff: 0 });
  expect(watch.count("next prompt", "ses")).toEqual({ calls: 0, fruitless: 0, cutOff: 0 });
});
