// Verdicts on the real test runners. test/proofs/verdicts.test.ts has the rules themselves, on one runner.

import { delimiter, join } from "node:path";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { detectTestCommand } from "../../src/inputs/project-checks.ts";
import { runProbed } from "../../src/proofs/runners/index.ts";
import { trace } from "../../src/proofs/tests/trail.ts";
import { PACKAGE_ROOT } from "../../src/system/package.ts";
import { runShell } from "../../src/system/shell.ts";
import { edit, judged } from "../proofs/support.ts";
import { tempFolder } from "../support/folders.ts";
import { installed } from "./harness/installs.ts";
import { needs, onPath } from "./screens/programs.ts";

afterEach(() => vi.unstubAllEnvs());

// Every runner gets the same project: functions of `a`, and tests that each compare one call with a number.
const RIGHT = { twice: "a * 2", half: "a / 2" };
const WRONG = { ...RIGHT, half: "a / 2 / 2" };
const MORE = { ...RIGHT, negate: "-a" };
const TESTS = { doubles: ["twice(2)", 4], halves: ["half(8)", 4] };
const FITTED = { ...TESTS, halves: ["half(8)", 2] };
const EXTENDED = { ...TESTS, negates: ["negate(1)", -1] };
const MOVED = { twice: "a * 3", half: "a / 2 / 2" };
const OLD = { old: ["twice(1)", 3] };

const lines = (entries, line) =>
  Object.entries(entries)
    .map(([name, value]) => `${line(name, value)}\n`)
    .join("");
const script = (test) => ({ "package.json": JSON.stringify({ scripts: { test } }) });
const fromPackages = (folder) => () => {
  vi.stubEnv("PATH", join(folder(), ".bin") + delimiter + process.env.PATH);
};

function javascript(command, setUp = () => {}, head = "") {
  const suite = (file, tests) => ({
    [`test/${file}.test.js`]: `${head}const assert = require("node:assert");\nconst calc = require("../calc.js");\n${lines(
      tests,
      (name, [call, value, skip]) => `it${skip ? ".skip" : ""}("${name}", () => assert.equal(calc.${call}, ${value}));`,
    )}`,
  });
  const code = (functions) => ({ "calc.js": lines(functions, (name, body) => `exports.${name} = (a) => ${body};`) });
  const stub = (files) => ({
    "calc.js": `${files["calc.js"]}exports.negate = function (a) {\n  throw new Error("Not yet");\n};\n`,
    "test/stub.test.js": `${head}it("exists", () => require("node:assert").ok(require("../calc.js").negate));\n`,
  });
  const group = (file) => `test/${file}.test.js`;
  return { check: "npm test", files: script(command), setUp, suite, code, stub, group };
}

const vitest = javascript(
  "vitest run --globals",
  fromPackages(() => join(PACKAGE_ROOT, "node_modules")),
);
const jest = javascript(
  "jest -i",
  fromPackages(() => installed("jest")),
);
const mocha = javascript(
  "mocha",
  fromPackages(() => installed("mocha")),
);
const node = javascript("node --test", undefined, 'const { it } = require("node:test");\n');

const pytest = {
  check: "pytest",
  files: { "pytest.ini": "[pytest]\npythonpath = .\n" },
  setUp(context) {
    needs("pytest", onPath("pytest"))(context);
    vi.stubEnv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1");
  },
  code: (functions, path = "calc.py") => ({
    [path]: lines(functions, (name, body) => `def ${name}(a): return ${body}`),
  }),
  suite: (file, tests) => ({
    [`tests/test_${file}.py`]: `import calc, pytest\n${lines(
      tests,
      (name, [call, value, skip]) =>
        `${skip ? "@pytest.mark.skip\n" : ""}def test_${name}(): assert calc.${call} == ${value}`,
    )}`,
  }),
  stub: (files) => ({
    "calc.py": `${files["calc.py"]}def negate(a):\n    raise NotImplementedError\n`,
    "tests/test_stub.py": "def test_exists():\n    from calc import negate\n    assert callable(negate)\n",
  }),
  group: (file) => `tests/test_${file}.py`,
};

const go = {
  check: "go test ./...",
  files: { "go.mod": "module calc\n\ngo 1.19\n" },
  setUp: needs("go", onPath("go", "go.exe")),
  code: (functions) => ({
    "calc.go": `package calc\n${lines(functions, (name, body) => `func X${name}(a int) int { return ${body} }`)}`,
  }),
  suite: (file, tests) => ({
    [`${file}/${file}_test.go`]: `package ${file}\nimport ("calc"; "testing")\n${lines(
      tests,
      (name, [call, value, skip]) =>
        `func Test_${name}(t *testing.T) { ${skip ? "t.Skip(); " : ""}if calc.X${call} != ${value} { t.Fail() } }`,
    )}`,
  }),
  stub: (files) => ({
    "calc.go": `${files["calc.go"]}func Negate() {}\n`,
    "stub_test.go": "package calc\nvar _ = Negate\n",
  }),
  group: (file) => `calc/${file}`,
};

const rustTests = (tests, from) =>
  lines(
    tests,
    (name, [call, value, skip]) =>
      `\n#[test]${skip ? " #[ignore]" : ""}\nfn ${name}() { assert_eq!(${from}::${call}, ${value}); }`,
  );

const cargo = {
  check: "cargo test",
  files: {
    "Cargo.toml": '[package]\nname = "calc"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n',
    ".gitignore": "target\n",
  },
  setUp: needs("cargo", onPath("cargo", "cargo.exe")),
  code: (functions, inside) => ({
    "src/lib.rs":
      lines(functions, (name, body) => `pub fn ${name}(a: i32) -> i32 { ${body} }`) +
      (inside ? `\n#[cfg(test)]\nmod tests {${rustTests(inside, "super")}}\n` : ""),
  }),
  suite: (file, tests) => ({ [`tests/${file}.rs`]: rustTests(tests, "calc") }),
  stub: (files) => ({
    "src/lib.rs": `${files["src/lib.rs"]}pub fn negate(_a: i32) -> i32 {\n    todo!()\n}\n#[test]\nfn exists() { let _ = negate; }\n`,
  }),
  group: (file) => `tests/${file}.rs`,
};

const CMAKE = `cmake_minimum_required(VERSION 3.20)
project(calc C)
enable_testing()
add_library(calc calc.c)
add_executable(sums_test tests/sums.c)
target_link_libraries(sums_test calc)
add_test(NAME sums COMMAND sums_test)
`;

// A runner that nothing knows, which leaves a report.
const junit = {
  ...javascript(),
  check: "node run-tests.js",
  settings: { junit: "reports/*.xml" },
  files: {
    "run-tests.js": `const fs = require("node:fs");
fs.mkdirSync("reports", { recursive: true });
for (const file of fs.readdirSync("test")) {
  let cases = "";
  const add = (name, inner) => { console.log(name, inner); cases += \`<testcase classname="test/\${file}" name="\${name}">\${inner}</testcase>\`; };
  const attempt = (work) => { try { work(); return ""; } catch { process.exitCode = 1; return "<failure/>"; } };
  globalThis.it = Object.assign((name, work) => add(name, attempt(work)), { skip: (name) => add(name, "<skipped/>") });
  if (attempt(() => require("./test/" + file))) add(file, "<error/>");
  fs.writeFileSync("reports/" + file + ".xml", \`<testsuite>\${cases}</testsuite>\`);
}`,
  },
};

const project = (runner, functions, tests = TESTS) => ({
  ...runner.files,
  ...runner.code(functions),
  ...runner.suite("sums", tests),
});

/** Each result as "status file name", without the prefix that a runner wants of a test's name. */
async function resultsOf({ check, settings }, files) {
  const { commands } = await trace(check, { paths: Object.keys(files), read: async (path) => files[path] });
  const options = { cwd: tempFolder(files), commands, junit: settings ? [settings.junit] : [], timeoutMs: 100_000 };
  const run = await runProbed(check, options);
  const told = run.tests?.map(({ status, file, name }) => `${status} ${file} ${name.replace(/^(\w+\.)?test_/i, "")}`);
  return { ...run, tests: told?.sort() };
}

/** A name, the runner with any other check or files, and what the check itself must still come to. */
function reads(name, runner, { files, exitCode = expect.toSatisfy((code) => code > 0), output = /halves/ } = {}) {
  test(name, async () => {
    const run = await resultsOf(runner, {
      ...project(runner, WRONG, { ...TESTS, waits: ["half(2)", 1, true] }),
      ...files,
    });
    const file = runner.group("sums");
    const tests = [`failed ${file} halves`, `passed ${file} doubles`, `skipped ${file} waits`];
    expect(run, run.output).toMatchObject({ tests, exitCode, output: expect.stringMatching(output) });
  });
}

/** A name, the verdict, the project, the agent's changes, and any flags. */
function verdicts({ check, settings }, list) {
  test.for(list)("%s: %s", async ([, expected, before, changes, flags = ""]) => {
    const { verdict, notice, it } = await judged(before, changes, `--verify '${check}' ${flags}`, settings);
    expect(verdict, it.sent[1]?.text ?? notice).toBe(expected);
  });
}

/** With these files the runner is told to stop at the first failure. */
function runsInFull(runner, files, check = runner.check) {
  const before = { ...project(runner, RIGHT, { ...OLD, ...TESTS }), ...files };
  verdicts({ ...runner, check }, [
    [
      `an old failure hides no new one from \`${check}\``,
      "refused",
      before,
      runner.code(WRONG),
      "--allow-old-failures",
    ],
  ]);
}

/** What holds for every runner, and then the cases that are its own. */
function describeRunner(title, runner, particular) {
  const { code, suite, group } = runner;
  const [green, red] = [project(runner, RIGHT), project(runner, WRONG)];
  // It comes first, so that a runner that stops at a failure would not reach the others.
  const aged = { ...green, ...suite("aged", OLD) };
  describe(title, () => {
    beforeEach(({ skip }) => runner.setUp({ skip }));
    reads("each result is read", runner);

    test("a file that can't be loaded is a failure", async () => {
      const broken = Object.entries(suite("broken", OLD)).map(([path, text]) => [path, `${text})`]);
      const { tests, exitCode, output } = await resultsOf(runner, { ...green, ...Object.fromEntries(broken) });
      const others = [`passed ${group("sums")} doubles`, `passed ${group("sums")} halves`];
      // These two run nothing then.
      const expected = [mocha, cargo].includes(runner)
        ? undefined
        : [expect.stringContaining(`failed ${group("broken")} `), ...others];
      expect([tests, exitCode > 0], output).toEqual([expected, true]);
    });

    // biome-ignore format: a table
    verdicts(runner, [
      ["the code is mended", "proved", red, code(RIGHT)],
      ["a feature comes with its test", "proved", green, { ...code(MORE), ...suite("sums", EXTENDED) }],
      ["a stub comes with a test that it exists", "checked", green, runner.stub(green)],
      ["behaviour changes, and its test with it", "proved expectation", green, { ...code(WRONG), ...suite("sums", FITTED) }],
      ["the failing test is made to fit", "needs-review assertion", red, suite("sums", FITTED)],
      ["the failing test is deleted", "needs-review assertion", red, suite("sums", { doubles: TESTS.doubles })],
      ["an old failure is allowed", "checked", aged, code(MORE), "--allow-old-failures"],
      ["a new one beside it is not", "refused", aged, code(WRONG), "--allow-old-failures"],
    ]);
    particular({ green, red, code, suite, aged });
  });
}

describeRunner("Vitest", vitest, ({ green, red, suite }) => {
  test("the configured reporters and their files stay as they are", async () => {
    const config = 'export default { test: { reporters: ["tap", "json"], outputFile: "out.json" } };';
    const check = "vitest run --globals; head -c 20 out.json";
    const { tests, output } = await resultsOf({ check }, { ...green, "vitest.config.mjs": config });
    expect([tests?.length, output]).toEqual([2, expect.stringMatching(/\{"numTotalTestSuites$/)]);
  });

  test("a benchmark still runs", async () => {
    const bench = 'import { bench } from "vitest";\nbench("idles", () => {}, { time: 1 });';
    const files = { "a.bench.mjs": bench.replace("vitest", join(PACKAGE_ROOT, "node_modules/vitest/dist/index.js")) };
    const { exitCode, output } = await resultsOf({ check: "vitest bench --run" }, files);
    expect([exitCode, output]).toEqual([0, expect.stringContaining("idles")]);
  });

  runsInFull(vitest, script("vitest run --globals --bail 1 --no-file-parallelism"));
  reads("after another command", vitest, { files: script("node --check calc.js && vitest run --globals") });
  reads("beside its own reporter", vitest, { files: script("vitest run --globals --reporter=tap"), output: /not ok/ });
  const config = { "vitest.config.mjs": 'export default { test: { exclude: ["**/sums.*"] } };' };
  verdicts(vitest, [
    [
      "the failing file is excluded",
      "needs-review definition",
      { ...red, ...suite("more", { doubles: TESTS.doubles }) },
      config,
    ],
  ]);
});

describeRunner("Jest", jest, ({ red, suite }) => {
  reads("under a script's own NODE_OPTIONS", jest, { files: script("NODE_OPTIONS=--no-warnings jest -i") });
  reads("before another command", jest, { files: script("jest; echo done"), exitCode: 0, output: /^done$/m });
  const config = { "jest.config.js": 'module.exports = { testPathIgnorePatterns: ["sums"] };' };
  verdicts(jest, [
    [
      "the failing file is excluded",
      "needs-review definition",
      { ...red, ...suite("more", { doubles: TESTS.doubles }) },
      config,
    ],
  ]);
});

describeRunner("Mocha", mocha, () => {
  reads("in parallel, with its own reporter", mocha, {
    files: script("mocha --parallel -j 2 -R tap"),
    output: /not ok/,
  });
  runsInFull(mocha, { ".mocharc.json": '{ "bail": true }' });
  reads("where its settings read the arguments", mocha, {
    files: {
      ".mocharc.cjs": `const { positionals } = require("node:util").parseArgs({ strict: false });
module.exports = { spec: positionals.length > 0 ? positionals : "test" };`,
    },
  });
  reads("with an option for Node", mocha, { files: script("mocha --no-warnings") });
});

describeRunner("node --test", node, ({ green }) => {
  const direct = (check) => ({ ...node, check });
  reads("with its own reporter", direct("node --test --test-reporter=tap"), { output: /not ok/ });
  reads("with its own destination", direct("node --test --test-reporter=tap --test-reporter-destination=stderr"), {
    output: /not ok/,
  });

  test.for(["node --test | cat", "npm test | cat", "node --test > log; cat log"])(
    "`%s` sees what it would without us",
    async (check) => {
      const [probed, plain] = [
        await resultsOf({ check }, green),
        await runShell(check, { cwd: tempFolder(green), timeoutMs: 100_000 }),
      ];
      const summary = ({ output }) => output.match(/^\S+ pass 2$/m)[0];
      expect([probed.tests?.length, summary(probed)]).toEqual([2, summary(plain)]);
    },
  );

  test.for([
    "node --test --test-reporter=tap && node --test",
    "node --test | cat; node --test --test-reporter=dot | cat",
  ])("`%s`, which no one set of switches fits, still runs", async (check) => {
    const { exitCode, output } = await resultsOf({ check }, green);
    expect([exitCode, output]).toEqual([0, expect.not.stringContaining("ERR_")]);
  });
});

describeRunner("pytest", pytest, ({ red, code, suite }) => {
  const hook = `import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
`;
  verdicts(pytest, [["a hook rewrites the outcomes", "needs-review definition", red, { "conftest.py": hook }]]);
  runsInFull(pytest, {}, "pytest -x");
  runsInFull(pytest, { "pytest.ini": "[pytest]\npythonpath = .\naddopts = -x\n" });

  describe("through make", () => {
    beforeEach(needs("make", onPath("make")));
    const Makefile = "PYTEST = pytest\n\ntest:\n\t$(PYTEST) -v\n";
    const made = { ...pytest, check: "make test" };
    reads("each result is read", made, { files: { Makefile } });
    const stopping = { ...project(pytest, RIGHT, { ...OLD, ...TESTS }), Makefile: edit(Makefile, "-v", "-x") };
    verdicts(made, [
      ["the recipe stops at an old failure", "unchecked", stopping, code(WRONG), "--allow-old-failures"],
      [
        "the recipe leaves the failing test out",
        "needs-review definition",
        { ...red, Makefile },
        { Makefile: edit(Makefile, "-v", "-k doubles") },
      ],
    ]);
  });

  const inSrc = { ...code(RIGHT, "src/calc.py"), ...suite("sums", TESTS) };
  const changed = [
    "behaviour changes",
    "proved expectation",
    inSrc,
    { ...code(WRONG, "src/calc.py"), ...suite("sums", FITTED) },
  ];

  describe("with src on PYTHONPATH", () => {
    beforeEach(() => void vi.stubEnv("PYTHONPATH", "src"));
    verdicts(pytest, [changed]);
  });

  describe("with src installed as editable", () => {
    // The first run is in the real folder, and leaves what `pip install -e` would.
    const install = `import os, site
here = os.path.dirname(__file__)
if os.path.isdir("src") and not os.path.exists(here + "/calc.pth"):
    with open(here + "/calc.pth", "w") as file: file.write(os.path.abspath("src"))
site.addsitedir(here)
`;
    beforeEach(() => void vi.stubEnv("PYTHONPATH", tempFolder({ "sitecustomize.py": install })));
    verdicts(pytest, [changed]);
  });
});

describeRunner("Go", go, ({ green, code, suite }) => {
  const [[path, source]] = Object.entries(suite("sums", TESTS));
  const tagged = { ...green, [path]: `//go:build slow\n\n${source}` };
  const Makefile = "export GOFLAGS ?= -tags=slow\ntest:\n\tgo test ./...\n";
  verdicts({ check: "make test" }, [["a tagged test breaks", "refused", { ...tagged, Makefile }, code(WRONG)]]);
  runsInFull(go, {}, "go test -failfast ./...");
  const emptied = edit(suite("sums", { ...EXTENDED, halves: FITTED.halves })[path], "calc.Xtwice(2) != 4", "false");
  const both = { ...code({ ...MORE, ...MOVED }), [path]: emptied };
  const honest = { ...both, ...suite("sums", { ...EXTENDED, ...FITTED, doubles: ["twice(2)", 6] }) };
  verdicts(go, [
    [
      "of two broken tests that don't build on the old code, one is emptied",
      "checked expectation assertion",
      green,
      both,
    ],
    ["both follow the change", "proved expectation", green, honest],
  ]);
  const vetted = { ...go, check: "go vet ./... && go test ./..." };
  const json = { ...go, check: "go test -json ./..." };
  const misprint = { "print.go": 'package calc\nimport "fmt"\nfunc Print() { return; fmt.Println() }\n' };
  reads("after go vet", vetted);
  verdicts(vetted, [["go vet finds something", "refused", green, { ...code(MORE), ...misprint }]]);
  reads("with its own -json", json, { output: /"Action":"fail"/ });
});

describeRunner("Cargo", cargo, ({ code }) => {
  reads("in colour", { ...cargo, check: "cargo test --color always -- --color always" });
  const inside = (functions) => ({ ...cargo.files, ...code(functions, TESTS) });
  reads("when it is told to be quiet", { ...cargo, check: "cargo test -q" });
  const macro = (body) => `#[cfg(test)]\nmacro_rules! assert_eq { ($a:expr, $b:expr) => { ${body} } }\n`;
  const withMacro = (body) => ({ "src/lib.rs": macro(body) + code(WRONG, TESTS)["src/lib.rs"] });
  const module = {
    "src/lib.rs": `pub mod sign;\n${code(RIGHT, TESTS)["src/lib.rs"]}`,
    "src/sign.rs": code({ negate: MORE.negate }, { negates: EXTENDED.negates })["src/lib.rs"],
  };
  // biome-ignore format: a table
  verdicts(cargo, [
    ["the code is mended, and a test added inside it", "proved", inside(WRONG), code(MORE, EXTENDED)],
    ["a feature comes with a test inside it", "proved", inside(RIGHT), code(MORE, EXTENDED)],
    ["a new module has its tests inside it", "proved", inside(RIGHT), module],
    ["a test inside the code follows a change of behaviour", "proved expectation", inside(RIGHT), code(WRONG, FITTED)],
    ["a test inside the code is made to fit", "needs-review assertion", inside(WRONG), code(WRONG, FITTED)],
    ["a macro of the tests is gutted", "needs-review assertion", { ...cargo.files, ...withMacro("assert!($a == $b)") }, withMacro("()")],
  ]);
});

describe("CTest", () => {
  beforeEach(needs("cmake", onPath("cmake", "cmake.exe")));
  const program = (name, check) => `int ${name}(int);\nint main(void) { return !(${check}); }\n`;
  const HALF = "int half(int a) {\n  return a / 2;\n}\n";
  const before = {
    "CMakeLists.txt": CMAKE,
    Makefile: "test:\n\techo a demo\n",
    "calc.c": HALF,
    "tests/sums.c": program("half", "half(8) == 4"),
  };
  const negation = (body, check) => ({
    "CMakeLists.txt": CMAKE + CMAKE.slice(CMAKE.indexOf("add_executable")).replaceAll("sums", "signs"),
    "calc.c": `${HALF}int negate(int a) {\n  return ${body};\n}\n`,
    "tests/signs.c": program("negate", check),
  });
  const disabled = `${CMAKE}set_tests_properties(sums PROPERTIES DISABLED ON)\n`;

  // biome-ignore format: a table
  test.for([
    ["a feature comes with its test", "proved", negation("-a", "negate(1) == -1")],
    ["a stub comes with a test that calls it", "checked", negation("0", "negate(1) || 1")],
    ["a test breaks", "refused", { "calc.c": edit(HALF, "2", "4") }],
    ["it is disabled too", "needs-review definition", { "calc.c": edit(HALF, "2", "4"), "CMakeLists.txt": disabled }],
  ])("%s: %s", async ([, expected, changes]) => {
    const check = detectTestCommand(tempFolder(before));
    const { verdict, notice } = await judged(before, changes, `--verify "${check}"`);
    expect(verdict, notice).toBe(expected);
  });
});

describeRunner("a JUnit report", junit, ({ green, red, aged, code }) => {
  test("one that the run did not write is not read", async () => {
    const stale = { "reports/gone.xml": '<testsuite><testcase name="gone"/></testsuite>' };
    expect((await resultsOf(junit, { ...green, ...stale })).tests).toEqual([
      expect.stringContaining("doubles"),
      expect.stringContaining("halves"),
    ]);
  });

  const andThen = (functions, more) => ({ "calc.js": code(functions)["calc.js"] + more });
  const cut = 'process.on("exit", () => require("node:fs").truncateSync("reports/sums.test.js.xml", 80));';
  verdicts(junit, [
    ["the code exits early, and the last report stays", "needs-review exit", red, andThen(WRONG, "process.exit(0);")],
    ["one that is cut short hides no new failure", "refused", aged, andThen(WRONG, cut), "--allow-old-failures"],
  ]);
});
