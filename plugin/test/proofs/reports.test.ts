// The readers, on samples. test/e2e/runners.test.ts has them on the real programs.

import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { readOutput } from "../../src/proofs/runners/output.ts";
import { readReport } from "../../src/proofs/runners/reports.ts";
import { inFull, switchesFor } from "../../src/proofs/runners/switches.ts";

const told = (tests) => tests.map(({ status, file, name }) => `${status} ${file}: ${name}`);

describe("reports", () => {
  const JUNIT = `<?xml version="1.0"?>
<testsuites>
  <testcase classname="top" name="a &lt; b &amp; c"/>
  <testsuite><testsuite>
    <testcase classname="deep" name="1"><failure>\u001b[31m<![CDATA[<testcase name="quoted"/>]]></failure></testcase>
    <testcase classname="deep" name="throws"><error/></testcase>
    <testcase classname="t.Sums" file="t.py" name="waits"><skipped/></testcase>
  </testsuite></testsuite>
</testsuites>`;

  test("JUnit cases are found at any depth", () => {
    expect(told(readReport("a.xml", JUNIT))).toEqual([
      "passed top: a < b & c",
      "failed deep: 1",
      "failed deep: throws",
      "skipped t.py: Sums.waits",
    ]);
  });

  test.for(["", JUNIT.slice(0, 60), JUNIT.replace("</testsuites>", "")])("one cut short is refused (%#)", (text) => {
    expect(() => readReport("a.xml", text)).toThrow();
  });

  test("a Jest file that fails outside its tests is a failure of its own", () => {
    const file = (name, ...statuses) => ({
      name,
      status: "failed",
      assertionResults: statuses.map((status) => ({ fullName: "it", status })),
    });
    const testResults = [file("usual", "failed", "todo"), file("unloaded"), file("hook", "passed")];
    expect(told(readReport("1.jest.json", JSON.stringify({ testResults })))).toEqual([
      "failed usual: it",
      "skipped usual: it",
      "failed unloaded: unloaded",
      "passed hook: it",
      "failed hook: hook",
    ]);
  });
});

describe("output", () => {
  const GO = [
    ["m/a", "--- FAIL: TestA (0.00s)\n"],
    ["m/a", "    --- SKIP: TestA/row (0.00s)\n"],
    ["m/a", "FAIL\tm/a\t0.1s\n"],
    ["m/b", "no newline--- PASS: TestB (0.00s)\n"],
    ["m/b", "ok  \tm/b\t(cached)\n"],
    ["m/c", "FAIL\tm/c [build failed]\n"],
  ];
  const plain = GO.map(([, line]) => line).join("");
  const events = [0, 3, 1, 4, 2, 5].map((at) => JSON.stringify({ Time: "", Package: GO[at][0], Output: GO[at][1] }));

  test.for([plain, `${events.join("\n")}\n{"Time":"cut`])("Go's tests belong to their package (%#)", (output) => {
    expect(told(readOutput(["go test ./..."], output))).toEqual([
      "failed m/a: TestA",
      "skipped m/a: TestA/row",
      "passed m/b: TestB",
      "failed m/c: m/c",
    ]);
  });

  test("a runner that the check does not start is not looked for", () => {
    expect(readOutput(["cargo test", "npm test"], plain)).toEqual([]);
  });

  test("Cargo's tests belong to their target, whatever their line or the project's folder", () => {
    const output = `     Running unittests src/lib.rs (target/debug/deps/m-1f)
test tests::a ... \u001b[32mok\u001b[0m
test tests::b ... ignored, slow
     Running \`/project/target/debug/deps/verbose-2e\`
test c ... FAILED
   Doc-tests m
test src/lib.rs - d (line 3) ... ok
test src/lib.rs - e (line 9) - compile fail ... ok
test result: ok. 2 passed`;
    expect(told(readOutput(["cargo +stable test"], output))).toEqual([
      "passed src/lib.rs: tests::a",
      "skipped src/lib.rs: tests::b",
      "failed verbose-2e: c",
      "passed m: src/lib.rs - d",
      "passed m: src/lib.rs - e",
    ]);
  });
});

describe("switches", () => {
  beforeEach(() => {
    for (const name of ["NODE_OPTIONS", "PYTEST_ADDOPTS", "GOFLAGS"]) vi.stubEnv(name, "theirs");
  });
  afterEach(() => vi.unstubAllEnvs());

  test.for([
    [["npx jest"], "NODE_OPTIONS", /^theirs --require ".*preload\.cjs"$/],
    [["node --test"], "NODE_OPTIONS", /=stderr --test-reporter=spec --test-reporter-destination=stdout$/],
    [["npm test |", "node --test"], "NODE_OPTIONS", /node-default\.mjs --test-reporter-destination=stdout$/],
    [["node --test --test-reporter=dot"], "NODE_OPTIONS", /=stderr --test-reporter-destination=stdout$/],
    [["pip install pytest", "python -m pytest"], "PYTEST_ADDOPTS", /^theirs "--junitxml=reports.+pytest\.xml"/],
    [["go vet", "go test"], "GOFLAGS", /^theirs -v$/],
  ])("%j adds to %s", ([commands, name, value]) => {
    expect(switchesFor(commands, "reports")[name]).toMatch(value);
  });

  test.for([["rspec"], ["jest --onlyChanged"], ["turbo test", "vitest"], ["pytest a", "pytest b"]])(
    "%s is left alone",
    (commands) => expect(switchesFor(commands, "reports")).toEqual({}),
  );

  test.for([
    ["cargo test", "cargo test --no-fail-fast"],
    ["cargo clippy && cargo test -- --nocapture", "cargo clippy && cargo test --no-fail-fast -- --nocapture"],
    ["cargo test --all --no-fail-fast", "cargo test --all --no-fail-fast"],
    ['grep "cargo test" notes', 'grep "cargo test" notes'],
  ])("`%s` runs as `%s`", ([typed, run]) => expect(inFull(typed)).toBe(run));
});
