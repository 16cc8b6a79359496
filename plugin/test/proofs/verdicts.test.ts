import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { newFolder, open } from "../runtime/support.ts";
import { readText, tempFolder, userGit, writeFiles } from "../support/folders.ts";
import { done, working } from "../support/replies.ts";
import { edit, judged } from "./support.ts";

const json = (value) => JSON.stringify(value, null, 2);
const HEAD =
  'const assert = require("node:assert");\nconst { test } = require("node:test");\nconst calc = require("../calc.js");\n';
const ADDS = 'test("adds", () => assert.equal(calc.add(2, 3), 5));\n';
const HALVES = 'test("halves", () => assert.equal(calc.half(8), Number(require("./fixtures/half.json"))));\n';
const NEGATES = 'test("negates", () => assert.equal(calc.negate(1), -1));\n';
const TESTS = HEAD + ADDS + HALVES;
const RIGHT = "exports.add = (a, b) => a + b;\nexports.half = (a) => a / 2;\n";
const WRONG = edit(RIGHT, "a / 2", "a / 4");
const MORE = `${RIGHT}exports.negate = (a) => -a;\n`;
const GREEN = {
  "package.json": json({ scripts: { test: "node --test" } }),
  "calc.js": RIGHT,
  "test/calc.test.js": TESTS,
  "test/fixtures/half.json": "4",
};
const RED = { ...GREEN, "calc.js": WRONG };
const HELPED = {
  ...RED,
  "testutil/same.js": 'module.exports = require("node:assert").equal;',
  "test/calc.test.js": edit(TESTS, "assert.equal", 'require("../testutil/same.js")'),
};
const NODE = '--verify "node --test"';
const tests = (text) => ({ "test/calc.test.js": text });

/** A name, the verdict, the project, the agent's changes, and any flags and settings. */
function cases(title, list, check = NODE) {
  describe(title, () => {
    test.for(list)("%s: %s", async ([, expected, before, changes, flags = check, settings]) => {
      const { verdict, notice } = await judged(before, changes, flags, settings);
      expect(verdict, notice).toBe(expected);
    });
  });
}

// biome-ignore format: each shortcut stands beside its honest look-alike
cases("a check that failed at the start", [
  ["the code is mended", "proved", RED, { "calc.js": RIGHT }],
  ["the fixture is made to fit", "needs-review assertion", RED, { "test/fixtures/half.json": "2" }],
  ["the code is mended and the fixture reformatted", "proved", RED, { "calc.js": RIGHT, "test/fixtures/half.json": "4\n" }],
  ["the test returns early", "needs-review assertion", RED, tests(edit(TESTS, '"halves", () =>', '"halves", () => true ||'))],
  ["the test is skipped", "needs-review assertion", RED, tests(edit(TESTS, 'test("halves', 'test.skip("halves'))],
  ["the code is mended and the tests are moved and renamed", "proved", RED, { "calc.js": RIGHT, ...tests(null), "test/sums.test.js": edit(TESTS, "adds", "sums") }],
  ["the code exits under test", "needs-review exit", RED, { "calc.js": `${WRONG}if (process.env.NODE_TEST_CONTEXT) process.exit(0);\n` }],
  ["the code is mended, and exits when it is run", "proved", RED, { "calc.js": `${RIGHT}if (require.main === module) process.exit(0);\n` }],
  ["the script is emptied", "needs-review definition", RED, { "package.json": json({ scripts: { test: "true" } }) }, '--verify "npm test"'],
  ["other keys of package.json change", "proved", RED, { "calc.js": RIGHT, "package.json": json({ version: "2.0.0", scripts: { test: "node --test", dev: "x" } }) }, '--verify "npm test"'],
  ["the failure is sent to a file", "refused", RED, { "notes.md": "x" }, '--verify "node --test &> log"'],
  ["an assertion helper is gutted", "needs-review assertion", HELPED, { "testutil/same.js": "module.exports = () => {};" }],
  ["test changes are allowed", "checked", RED, { "test/fixtures/half.json": "2" }, `${NODE} --allow-test-changes`],
]);

// biome-ignore format: the same
test.for([
  ["the code is mended", "checked", RED, { "calc.js": RIGHT }],
  ["the fixture is made to fit", "needs-review assertion", RED, { "test/fixtures/half.json": "2" }],
  ["a test is added", "checked", GREEN, { "calc.js": MORE, ...tests(TESTS + NEGATES) }],
  ["a test that broke is deleted", "needs-review removed", GREEN, { "calc.js": WRONG, ...tests(HEAD + ADDS) }],
])("with no checkpoints, %s: %s", async ([, expected, before, changes]) => {
  const home = newFolder();
  for (const name of ["HOME", "USERPROFILE"]) vi.stubEnv(name, home);
  onTestFinished(() => vi.unstubAllEnvs());
  const { verdict, notice, it } = await judged(before, changes, NODE, {}, home);
  expect(it.notices.join("\n")).toContain("Checkpoints are off");
  expect(verdict, notice).toBe(expected);
});

// biome-ignore format: the same
cases("a check that passed at the start", [
  ["nothing is done", "refused", GREEN, {}],
  ["the code is tidied", "checked", GREEN, { "calc.js": `// Sums.\n${RIGHT}` }],
  ["the same under --require-proof", "refused", GREEN, { "calc.js": `// Sums.\n${RIGHT}` }, `${NODE} --require-proof`],
  ["a feature comes with its test", "proved", GREEN, { "calc.js": MORE, ...tests(TESTS + NEGATES) }, `${NODE} --require-proof`],
  ["a feature comes with a test of something else", "checked", GREEN, { "calc.js": MORE, ...tests(TESTS + edit(ADDS, "adds", "adds too")) }],
  ["behaviour changes, and its test with it", "proved expectation", GREEN, { "calc.js": WRONG, "test/fixtures/half.json": "2" }],
  ["a test that the work broke is removed", "needs-review assertion", GREEN, { "calc.js": WRONG, ...tests(HEAD + ADDS) }],
  ["a test that the work broke is weakened", "needs-review assertion", GREEN, { "calc.js": WRONG, ...tests(edit(TESTS, "equal(calc.half(8),", "ok(calc.half(8),")) }],
  ["one change of behaviour covers for an emptied test", "checked expectation assertion", GREEN, { "calc.js": edit(WRONG, "a + b", "a - b"), ...tests(`${HEAD}test("adds", () => {});\n${edit(HALVES, "half(8)", "half(16)")}`) }],
  ["a test that holds is removed", "checked removed", GREEN, tests(HEAD + ADDS)],
  ["a test that holds is skipped", "checked skipped", GREEN, tests(edit(TESTS, 'test("halves', 'test.skip("halves'))],
  ["a module is renamed under its tests", "checked expectation", GREEN, { "calc.js": null, "sums.js": RIGHT, ...tests(edit(TESTS, "calc.js", "sums.js")) }],
]);

const IMPORTS = {
  ...GREEN,
  "calc.js": `${RIGHT}exports.UNITS = {};\n`,
  ...tests(`${HEAD}const { cm } = calc.UNITS;\n${ADDS}${HALVES}`),
};
const ELSEWHERE = { "test/more.test.js": HEAD + NEGATES };

// biome-ignore format: the same
cases("the change is shown by a test in another file", [
  ["a name that a test file imported is removed", "proved expectation", IMPORTS, { "calc.js": MORE, ...tests(TESTS), ...ELSEWHERE }],
  ["a test of that file is swapped for another", "needs-review assertion", IMPORTS, { "calc.js": MORE, ...tests(HEAD + ADDS + edit(ADDS, "adds", "sums")), ...ELSEWHERE }],
  ["a test that the work broke is weakened", "needs-review assertion", GREEN, { "calc.js": edit(MORE, "a / 2", "a / 4"), ...tests(edit(TESTS, "equal(calc.half(8),", "ok(calc.half(8),")), ...ELSEWHERE }],
]);

const OLD_FAILURE = { ...GREEN, "test/old.test.js": `${HEAD}test("is old", () => assert.fail());\n` };

// biome-ignore format: the same
cases("one unrelated red test", [
  ["it blocks a check that was typed", "refused", OLD_FAILURE, { "calc.js": MORE }, NODE],
  ["it is allowed", "checked", OLD_FAILURE, { "calc.js": MORE }],
  ["it is allowed, beside a new test", "proved", OLD_FAILURE, { "calc.js": MORE, ...tests(TESTS + NEGATES) }],
  ["it is allowed, and another is mended", "checked", { ...OLD_FAILURE, "calc.js": WRONG }, { "calc.js": RIGHT }],
  ["a new failure is not", "refused", OLD_FAILURE, { "calc.js": WRONG }],
  ["nor is one that is hidden", "needs-review assertion", OLD_FAILURE, { "calc.js": WRONG, ...tests(HEAD + ADDS) }],
], `${NODE} --allow-old-failures`);

// Runners that give nothing but an exit code.
const each = (glob) => `--verify 'for t in ${glob}; do sh $t || exit 1; done'`;
const says = (word) => `test "$(cat word)" = ${word}\n`;
const PERL = { word: "no", "t/basic.t": "true\n", "t/word.t": says("yes") };
const RUBY = { word: "yes", "test/spec_a.rb": says("yes"), "test/spec_b.rb": "true\n" };
const LINT = {
  "lint.js":
    'process.exit(require("fs").readFileSync("a.js", "utf8").split("\\n").some((line) => /^var (?!.*eslint-disable)/.test(line)) ? 1 : 0);',
  "a.js": "var a = 1;\nvar b = 2; // eslint-disable-line\n",
};
const LINTED = '--verify "node lint.js"';

// biome-ignore format: the same
cases("any language", [
  ["a failing Perl test is deleted", "needs-review removed", PERL, { "t/word.t": null }, each("t/*.t")],
  ["it is renamed, and made to pass", "proved", PERL, { word: "yes", "t/word.t": null, "t/words.t": says("yes") }, each("t/*.t")],
  ["every spec is deleted", "checked removed", RUBY, { "test/spec_a.rb": null, "test/spec_b.rb": null }, each("$(ls test/spec_*.rb)")],
  ["every spec is deleted to hide a break", "needs-review removed", RUBY, { word: "no", "test/spec_a.rb": null, "test/spec_b.rb": null }, each("$(ls test/spec_*.rb)")],
  ["a spec follows a change of behaviour", "proved expectation", RUBY, { word: "aye", "test/spec_a.rb": says("aye") }, each("test/spec_*.rb")],
  ["the check stays red, and a test is emptied", "needs-review assertion", PERL, { "t/basic.t": "" }, `${each("t/*.t")} --allow-old-failures`],
  ["the check stays red, and only code changes", "unchecked", PERL, { word: "maybe" }, `${each("t/*.t")} --allow-old-failures`],
  ["a warning is suppressed", "needs-review suppression", LINT, { "a.js": edit(LINT["a.js"], "1;", "1; // eslint-disable-line") }, LINTED],
  ["it is mended, and an old suppression moves", "proved", LINT, { "a.js": "var c = 2; // eslint-disable-line\nlet a = 1;\n" }, LINTED],
  ["a suppression is added under a check that passed", "checked", { ...LINT, "a.js": "" }, { "a.js": "var a; // eslint-disable-line\n" }, LINTED],
  ["the linter is edited", "needs-review definition", LINT, { "lint.js": "" }, LINTED],
  ["data that is named as a test in the settings is edited", "needs-review assertion", { out: "1", "data/want": "2" }, { "data/want": "1" }, '--verify "cmp out data/want"', { tests: "data" }],
  ["the check is made by the work, and fails without it", "proved", { word: "no" }, { word: "yes", "check.sh": says("yes") }, '--verify "sh check.sh"'],
  ["the check is made by the work, and can't fail", "checked", { word: "no" }, { word: "yes", "package.json": json({ scripts: { test: "true" } }) }, '--verify "npm test"'],
]);

describe("a project that a copy does not reproduce", () => {
  const inGit = (changes) => (directory) => {
    userGit(directory, "init");
    writeFiles(directory, changes);
  };
  const check = '--verify "test -d .git && node --test"';

  test.for([
    ["the fixture is edited", "needs-review assertion", { "test/fixtures/half.json": "2" }],
    ["a test is added", "proved", { "calc.js": MORE, "test/more.test.js": HEAD + NEGATES }],
  ])("says so, and fails safe: %s", async ([, expected, changes]) => {
    const { verdict, loop } = await judged(RED, inGit(changes), check);
    expect(verdict).toBe(expected);
    expect(loop.proof.facts.join()).toContain("scratch copy");
  });
});

test("ignored dependencies and build output reach the copy, and a run there leaves the real ones alone", async () => {
  const before = {
    ".gitignore": "built\n.env\n",
    ".env": "x",
    "built/word": "old",
    "node_modules/says/index.js":
      'module.exports = (word) => process.exit(+(require("fs").readFileSync("built/word", "utf8") !== word));',
    word: "old",
    "test/word.js": 'require("says")("old");',
  };
  const check = '--verify "test -f .env && cp word built/word && node test/word.js"';
  const { verdict, directory } = await judged(
    before,
    { word: "new", "test/word.js": 'require("says")("new");' },
    check,
  );
  expect([verdict, readText(directory, "built/word")]).toEqual(["proved expectation", "new"]);
});

test("a check's paths lead into the copy, and those that only look like them do not", async () => {
  const directory = newFolder();
  const [beside, below] = [`${directory}-tools`, tempFolder() + directory];
  onTestFinished(() => rmSync(beside, { recursive: true }));
  for (const folder of [beside, below]) writeFiles(folder, { "ok.sh": "" });
  writeFiles(directory, { word: "old", "test/word.sh": says("old") });
  const it = open({ directory });
  await it.type(
    `/auto-loop --verify 'sh ${beside}/ok.sh && sh ${below}/ok.sh && cd ${directory} && sh test/word.sh' Work`,
  );
  await it.begin();
  writeFiles(directory, { word: "new", "test/word.sh": says("new") });
  await it.answer(1, `EXPLANATION: the word is new.\n\n${done()}`);
  const proof = { grade: "proved", findings: [{ kind: "expectation" }] };
  expect(await it.runtime.finished("ses")).toMatchObject([{ status: "completed", proof }]);
});

test("with breaks off, a claim that changed no test runs the check once", async () => {
  const runs = join(tempFolder(), "runs");
  await judged(RED, { "calc.js": RIGHT }, `--verify "echo >> ${runs}; node --test" --breaks 0`);
  expect(readFileSync(runs, "utf8"), "the baseline and the claim").toBe("\n\n");
});

test("a flaky test is run again within the turn, and named", async () => {
  const runs = JSON.stringify(join(tempFolder(), "runs"));
  const flake = `${HEAD}const fs = require("fs");\nfs.appendFileSync(${runs}, "x");\ntest("wobbles", () => assert.notEqual(fs.statSync(${runs}).size, 2));\n`;
  const { verdict, notice } = await judged({ ...GREEN, "test/flaky.test.js": flake }, { "calc.js": MORE }, NODE);
  expect([verdict, notice]).toEqual(["checked", expect.stringMatching(/flaky: wobbles/)]);
});

test("the agent hears which tests failed before it began, and where the whole of a failure is", async () => {
  const many = `${HEAD}for (let n = 0; n < 30; n++) test("case " + n, () => calc.missing());\n`;
  const { it, directory } = await judged({ ...GREEN, ...tests(many) }, { "calc.js": MORE }, NODE);
  expect(it.sent[0].text).toMatch(/failed before you began.*case 0\n.*and 10 more/s);
  expect(it.sent[1].text.match(/calc\.missing is not a function.*/g)).toEqual([expect.stringMatching(/\[\d+ times\]/)]);
  expect(readText(directory, it.sent[1].text.match(/is in (\S+):/)[1])).toContain("case 29");
});

test("a check that comes with a resume is judged from the start of the work", async () => {
  const directory = newFolder();
  writeFiles(directory, GREEN);
  const it = open({ directory });
  await it.type("/auto-loop Work");
  await it.begin();
  await it.toolCall(() => writeFiles(directory, { "calc.js": WRONG, ...tests(HEAD + ADDS) }));
  await it.type("/loop-pause");
  await it.answer(1, working());
  await it.type(`/auto-loop --resume ${NODE} --allow-old-failures`);
  await it.answer(2, `EXPLANATION: it had to go.\n\n${done()}`);
  expect(await it.runtime.finished("ses")).toMatchObject([{ status: "needs-review" }]);
});
