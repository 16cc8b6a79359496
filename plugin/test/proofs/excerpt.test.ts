import fc from "fast-check";
import { expect, test } from "vitest";
import { excerpt } from "../../src/proofs/checks/excerpt.ts";

const times = (count: number, line: (n: number) => string) => Array.from({ length: count }, (_, n) => line(n));

test.each([
  ["colours", "\x1b[31m\x1b[1mFAIL\x1b[0m sum", "FAIL sum"],
  ["links", "\x1b]8;;file:///my app/a.ts\x1b\\a.ts\x1b]8;;\x1b\\ failed", "a.ts failed"],
  ["a progress bar", "10%\r50%\r100%\ndone", "100%\ndone"],
  ["a redrawn line", "working\x1b[2K\x1b[1Gfinished", "finished"],
  ["CRLF", "one\r\n\ttwo\r\n", "one\n\ttwo"],
  ["control characters and runs of blank lines", "\n\na\x07\0\n\n\n\nb\n", "a\n\nb"],
])("removes %s", (_, output, expected) => {
  expect(excerpt(output)).toBe(expected);
});

test.each([
  {
    runner: "vitest",
    pass: (n) => ` ✓ reports an error when expected ${n}`,
    failure: [" FAIL  sum.test.ts > adds", "AssertionError: expected 3 to be 4", "- 4", "+ 3", " ❯ sum.test.ts:5:9"],
    summary: "Tests  1 failed | 2000 passed",
  },
  {
    runner: "pytest",
    pass: (n) => `test_errors.py::test_assert_${n} PASSED [ 50%]`,
    failure: ["____ test_sum ____", "    def test_sum():", ">       assert add(1, 2) == 4", "E       assert 3 == 4"],
    summary: "==== 1 failed, 2000 passed in 3s ====",
  },
  {
    runner: "go",
    pass: (n) => `=== RUN   TestError${n}\n--- PASS: TestError${n} (0.00s)`,
    failure: ["    sum_test.go:9: got 3, want 4", "--- FAIL: TestSum (0.00s)"],
    summary: "FAIL\texample.com/sum\t0.2s",
  },
  {
    runner: "cargo",
    pass: (n) => `test error::case_${n} ... ok`,
    failure: ["thread 'sum' panicked at src/lib.rs:9:5:", "  left: 3", " right: 4"],
    summary: "test result: FAILED. 2000 passed; 1 failed",
  },
  {
    runner: "a build",
    pass: (n) => `compiling module ${n}`,
    failure: ["sum.c:3:5: error: unknown type name", "    3 | itn x;"],
    summary: "make: *** [all] Error 1",
  },
])("finds the failure and the summary in the output of $runner", ({ pass, failure, summary }) => {
  const text = excerpt([...times(1000, pass), ...failure, ...times(1000, pass), summary].join("\n"));
  expect(text).toContain(failure.join("\n"));
  expect(text.startsWith("[…]\n")).toBe(true);
  expect(text.endsWith(summary)).toBe(true);
});

test("prefers the first of many failures", () => {
  const text = excerpt([...times(500, (n) => `not ok ${n} - case\n  got: ${n}.`), "# fail 500"].join("\n"));
  expect(text).toMatch(/^not ok 0 - case\n {2}got: 0\.\nnot ok 1 /);
  expect(text).not.toContain("got: 250.");
  expect(text).toMatch(/# fail 500$/);
});

test("logged errors and a list of failing names don't crowd out the reason", () => {
  const output = [
    ...times(500, (n) => `Error: retrying connection ${n}`),
    ...times(500, (n) => `test_${n} FAILED`),
    "E   KeyError: 'user'",
    ...times(500, (n) => `coverage of file ${n}`),
  ];
  const text = excerpt(output.join("\n"));
  expect(text).toContain("test_0 FAILED");
  expect(text).toContain("KeyError: 'user'");
});

test("keeps the end when nothing looks like a failure", () => {
  expect(excerpt(times(100, (n) => `step ${n}`).join("\n"), 32)).toBe("[…]\nstep 97\nstep 98\nstep 99");
});

test("keeps both ends of a huge line", () => {
  expect(excerpt(`Error: ${"x".repeat(1_000_000)} at the end\n1 failed`)).toMatch(
    /^Error: x+\[…\]x+ at the end\n1 failed$/,
  );
});

test("is never over the limit, and never cuts a character", () => {
  const piece = fc.constantFrom("\n", "\n", "\r", "FAIL ", "✓ ", "error", "😀", "é", "\x1b[31m", "語".repeat(40));
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 300, size: "max" }), fc.nat(600), (pieces, maxBytes) => {
      const text = excerpt(pieces.join(""), maxBytes);
      expect(Buffer.byteLength(text)).toBeLessThanOrEqual(maxBytes);
      expect(text).not.toMatch(/[\ufffd\p{Surrogate}]/u);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
