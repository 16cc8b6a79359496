// The readers, on samples. test/e2e/runners.test.ts has them on the real programs.

import { describe, expect, test } from "vitest";
import { runProbed } from "../../src/proofs/runners/index.ts";
import { readOutput } from "../../src/proofs/runners/output.ts";
import { readReport } from "../../src/proofs/runners/reports.ts";
import { inFull, rejectedOurSwitches, stoppedEarly, switchesFor } from "../../src/proofs/runners/switches.ts";
import { tempFolder } from "../support/folders.ts";

const told = (tests) => tests.map(({ status, file, name }) => `${status} ${file}: ${name}`);

describe("reports", () => {
  const JUNIT = `<?xml version="1.0"?>
<testsuites>
  <testcase classname="top" name="a &lt; b &amp; c"/>
  <testsuite><testsuite>
    <testcase classname="deep" name="1"><failure>\u001b[31m<![CDATA[<testcase name="quoted"/>]]></failure></testcase>
    <testcase classname="deep" name="throws"><error/></testcase>
    <testcase classname="t.Sums" file="t.py" name="waits"><skipped/></testcase>
    <testcase classname="G" name="DISABLED_Waits" status="notrun" result="suppressed"/>
  </testsuite></testsuite>
</testsuites>`;

  test("JUnit cases are found at any depth", () => {
    expect(told(readReport("a.xml", JUNIT))).toEqual([
      "passed top: a < b & c",
      "failed deep: 1",
      "failed deep: throws",
      "skipped t.py: Sums.waits",
      "skipped G: DISABLED_Waits",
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

  // As nextest 0.9.132 prints it.
  const NEXTEST = `        SKIP [         ] (───) m tests::c
        PASS [   0.040s] (1/3) m::it d
  TRY 1 FAIL [   0.290s] (───) m tests::flaky
  TRY 2 PASS [   0.246s] (2/3) m tests::flaky
        FAIL [   0.024s] (3/3) m tests::a
    test tests::a ... FAILED
     Summary [   0.545s] 3 tests run: 2 passed, 1 failed, 1 skipped
        FAIL [   0.024s] (3/3) m tests::a`;

  test("nextest's tests count once, by their last try", () => {
    expect(told(readOutput(["cargo nextest run"], NEXTEST))).toEqual([
      "skipped m: tests::c",
      "passed m::it: d",
      "passed m: tests::flaky",
      "failed m: tests::a",
    ]);
  });

  test("a nextest that names only its failures goes by its exit code", () => {
    expect(readOutput(["cargo nextest run"], NEXTEST.replace(/.*PASS.*\n/g, ""))).toEqual([]);
  });

  test("nextest with a limit on failures runs as it was typed, and counts as cut short", () => {
    expect(
      rejectedOurSwitches("error: the argument '--no-fail-fast' cannot be used with '--max-fail <N[:MODE]>'"),
    ).toBe(true);
    expect(stoppedEarly("warning: 3/4 tests were not run due to test failure (run with --no-fail-fast")).toBe(true);
    expect([rejectedOurSwitches(NEXTEST), stoppedEarly(NEXTEST)]).toEqual([false, false]);
  });
});

describe("switches", () => {
  const given = { NODE_OPTIONS: "theirs", PYTEST_ADDOPTS: "theirs", PATH: "theirs" };

  test.for([
    [["npx jest"], "NODE_OPTIONS", /^theirs --require ".*preload\.cjs"$/],
    [["node --test"], "NODE_OPTIONS", /=stderr --test-reporter=spec --test-reporter-destination=stdout$/],
    [["npm test |", "node --test"], "NODE_OPTIONS", /node-default\.mjs --test-reporter-destination=stdout$/],
    [["node --test --test-reporter=dot"], "NODE_OPTIONS", /=stderr --test-reporter-destination=stdout$/],
    [["pip install pytest", "python -m pytest"], "PYTEST_ADDOPTS", /^theirs "--junitxml=.+pytest\.xml"/],
    [["go vet", "go test"], "PATH", /bin.theirs$/],
  ])("%j adds to %s", ([commands, name, value]) => {
    expect(switchesFor(commands, tempFolder(), given)[name]).toMatch(value);
  });

  test.for([["rspec"], ["jest --onlyChanged"], ["turbo test", "vitest"], ["pytest a", "pytest b"]])(
    "%s is left alone",
    (commands) => expect(switchesFor(commands, tempFolder(), given)).toEqual({}),
  );

  test.for([
    ["pytest -xq tests && ls -x", "pytest -xq --maxfail=0 tests && ls -x"],
    ["python -m pytest tests --maxfail 2", "python -m pytest tests --maxfail 2 --maxfail=0"],
    ['grep -x "pytest" notes', 'grep -x "pytest" notes'],
  ])("`%s` runs as `%s`", ([typed, run]) => expect(inFull(typed)).toBe(run));
});

test.for([
  ["> Task :app:test UP-TO-DATE", 1],
  ["> Task :app:compileJava UP-TO-DATE\n> Task :app:compileTestJava FAILED", undefined],
  ["> Task :test UP-TO-DATE\n> Task :lib:test UP-TO-DATE", undefined],
])("an old report of Gradle's counts only if its own task had no need to run: %j", async ([said, count]) => {
  const cwd = tempFolder({ said, "app/build/test-results/test/a.xml": '<testsuite><testcase name="a"/></testsuite>' });
  const { tests } = await runProbed("cat said", { cwd, commands: [], junit: ["**/*.xml"], timeoutMs: 50_000 });
  expect(tests?.length).toBe(count);
});
