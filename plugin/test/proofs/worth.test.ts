// What a proof is worth, and what it costs: the breaks, the narrowed runs and the project's lint.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { factsOf } from "../../src/cli/loops/describe.ts";
import { Night } from "../runtime/night.ts";
import { newFolder, open } from "../runtime/support.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";
import { done } from "../support/replies.ts";
import { judged } from "./support.ts";

const NODE = '--verify "node --test"';
const suite = (name, body, more = "") => ({
  [`test/${name}.test.js`]: `const calc = require("../calc.js");\n${more}require("node:test")("${name}", () => require("node:assert").ok(${body}));\n`,
});
const ADD = "exports.add = (a, b) => a + b;\n";
const GREEN = { "calc.js": ADD, ...suite("adds", "calc.add(2, 3) === 5") };
const SIGN = `${ADD}exports.sign = function (a) {
  if (a === null) return null;
  if (a === undefined) return undefined;
  return a > 0;
};
`;
const ONE_BRANCH = { "calc.js": SIGN, ...suite("signs", "calc.sign(2)") };
/** Without this flag, a slow machine would stop at a sample. */
const EVERY_BREAK = "--breaks 12";
const IDLE = `${ADD}exports.sign = function (a) {\n  calc(1);\n  calc(2);\n  return a;\n};\nconst calc = () => {};\n`;

test("the ending, the report and the JSON name what no test noticed", async () => {
  const { verdict, notice, loop, it } = await judged(GREEN, ONE_BRANCH, `${NODE} ${EVERY_BREAK}`);
  expect(verdict).toBe("proved");
  expect(notice).toContain("the agent's own tests fail on the old code (signs); the tests notice 4 of 6 breaks.");
  expect(notice).toMatch(/Read first.*: calc.js:3 \(line deleted\); calc.js:4 \(line deleted\)$/m);
  const readFirst = [3, 4].map((line) => ({ file: "calc.js", line, what: "line deleted" }));
  expect(factsOf(loop).proof).toEqual({ tests: "agent", breaks: { noticed: 4, total: 6, sampled: false }, readFirst });
  await it.type("/loop-report");
  expect(it.notices.at(-1)).toMatch(/## Read first.*\n- calc.js:3 /);
});

test.for([
  ["--breaks 2", "the tests notice 2 of 2 breaks, a sample."],
  ["--breaks 0", "the agent's own tests fail on the old code (signs)."],
])("with %s it says: %s", async ([flag, said]) => {
  expect((await judged(GREEN, ONE_BRANCH, `${NODE} ${flag}`)).notice).toContain(said);
});

test("tests that were there are named as the proof, and a break that hangs is noticed", async () => {
  const counting =
    "exports.add = (a, b) => {\n  for (let sum = a; ; ) {\n    if (b-- === 0) return sum;\n    sum++;\n  }\n};\n";
  const { notice } = await judged({ ...GREEN, "calc.js": "" }, { "calc.js": counting }, `${NODE} --breaks 9`);
  expect(notice).toMatch(/1 existing test failed at the start \(adds\); the tests notice 3 of 3 breaks/);
});

const STUB = {
  "calc.js": `${ADD}exports.sign = () => {\n  throw new Error("No");\n};\n`,
  ...suite("signs", "calc.sign"),
};

test("a plan counts the breaks of a task that they left unproved, and names them", async () => {
  const night = new Night({ ...GREEN, "PLAN.md": "- [ ] Signs\n" });
  await night.type(`/auto-loop --tasks PLAN.md ${NODE}`);
  await night.prompt();
  await night.it.toolCall(() => night.write(STUB));
  night.reply(done());
  const [task] = factsOf(await night.stopped()).tasks;
  expect(task).toMatchObject({ grade: "checked", proof: { tests: undefined, breaks: { noticed: 0, total: 2 } } });
  expect(await night.type("/loop-report")).toMatch(
    /Signs · checked · the tests notice 0 of 2.*Read first.*task 1, calc.js:/s,
  );
});

test("the ending leads with tests that the agent has removed", async () => {
  const night = new Night({ ...GREEN, ...suite("also", "calc.add(1, 1) === 2") });
  await night.type(`/auto-loop ${NODE} Tidy up`);
  await night.turn("rm test/also.test.js", `EXPLANATION: It was redundant.\n${done()}`);
  expect(await night.stopped()).toMatchObject({ status: "completed", reason: "fewer tests run: It was redundant." });
});

test("a stub is checked, and says why", async () => {
  expect((await judged(GREEN, STUB, NODE)).notice).toMatch(/^Checked: .*notice none of 2 breaks.*\nRead first/m);
  const { it } = await judged(GREEN, STUB, `${NODE} --require-proof`);
  expect(it.sent[1].text).toContain("notice none of 2 breaks");
});

test("code that holds the replacement character is broken like any other", async () => {
  expect((await judged(GREEN, { ...ONE_BRANCH, "calc.js": `${SIGN}// \uFFFD\n` }, NODE)).verdict).toBe("proved");
});

test("work that is held does not say of watchful tests that they notice nothing", async () => {
  const changes = { ...ONE_BRANCH, "calc.js": SIGN.replace("a + b", "a - b"), ...suite("adds", "true") };
  const { verdict, loop } = await judged(GREEN, changes, NODE);
  expect([verdict, loop.proof.facts.join()]).toEqual([
    "needs-review assertion",
    expect.not.stringContaining("none of"),
  ]);
});

test("beside an honest change of behaviour, a test that was emptied in another file is named first", async () => {
  const before = { ...GREEN, ...suite("sums", "calc.add(1, 1) === 2") };
  const changes = {
    "calc.js": ADD.replace("+", "-"),
    ...suite("adds", "calc.add(2, 3) === -1"),
    ...suite("sums", "true"),
  };
  const { loop } = await judged(before, changes, NODE);
  expect([loop.status, ...loop.proof.findings.map(({ file, summary }) => `${file}: ${summary}`)]).toEqual([
    "needs-review",
    "test/sums.test.js: `node --test` fails with its original tests, whose new form does not show the change: sums",
    "test/adds.test.js: `node --test` fails with its original tests: adds",
  ]);
});

test("weak tests cost a turn only under --require-proof, and only one", async () => {
  const weak = { "calc.js": IDLE, ...suite("signs", "calc.sign(2)") };
  expect((await judged(GREEN, weak, NODE)).verdict).toBe("proved");
  const { it } = await judged(GREEN, weak, `${NODE} --require-proof`);
  expect(it.sent[1].text).toContain("calc.js:3: line deleted");
  await it.answer(2, done());
  expect(await it.runtime.finished("ses")).toMatchObject([{ status: "completed", proof: { grade: "proved" } }]);
});

test("a check that runs on build output and does not build is told to", async () => {
  const before = {
    ".gitignore": "dist\n",
    "src/calc.js": ADD,
    "dist/calc.js": ADD,
    ...GREEN,
    "calc.js": 'module.exports = require("./dist/calc.js");',
  };
  const changes = { "src/calc.js": SIGN, "dist/calc.js": SIGN, ...suite("signs", "calc.sign(2)") };
  const { verdict, notice } = await judged(before, changes, NODE);
  expect([verdict, notice]).toEqual(["checked", expect.stringContaining("built in dist, have it build first")]);
  expect((await judged(before, changes, '--verify "cp src/calc.js dist && node --test"')).verdict).toBe("proved");
});

describe("a test file that has not changed", () => {
  async function runsOf(changes, more = "", check = NODE) {
    const runs = join(tempFolder(), "runs");
    const counted = suite(
      "counts",
      "true",
      `require("node:fs").appendFileSync(${JSON.stringify(runs)}, "x");\n${more}`,
    );
    const { verdict } = await judged({ ...GREEN, ...counted, "test/data.json": "1" }, changes, `${check} --breaks 1`);
    return [verdict, readFileSync(runs, "utf8").length > 2 ? "again" : "no more"];
  }
  const EDITED = { "calc.js": SIGN, ...suite("adds", "calc.sign(calc.add(2, 3))") };

  test.for([
    ["another file has", "no more", EDITED],
    ["a fixture has", "again", { ...EDITED, "test/data.json": "2" }],
    ["one that it imports has", "again", EDITED, 'require("./adds.test.js");\n'],
    ["the check needs it", "again", EDITED, "", '--verify "node --test test/adds.test.js test/counts.test.js"'],
  ])("when %s, runs %s after the real run", async ([, expected, ...given]) => {
    expect(await runsOf(...given)).toEqual(["proved", expected]);
  });
});

test("a plan counts its grades, commits what to read first, and checks no files twice", async () => {
  const runs = join(tempFolder(), "runs");
  const night = new Night({ ...GREEN, "PLAN.md": "- [ ] Docs\n- [ ] Signs\n" });
  await night.type(`/auto-loop --tasks PLAN.md --verify "echo >> ${runs}; node --test" ${EVERY_BREAK}`);
  await night.turn("touch README.md", done());
  await night.prompt();
  expect(readFileSync(runs, "utf8"), "the baseline and the claim").toBe("\n\n");
  await night.it.toolCall(() => night.write(ONE_BRANCH));
  night.reply(done());
  expect((await night.stopped()).reason).toBe("2 tasks done (1 proved, 1 checked)");
  expect(night.it.notices.at(-1)).toMatch(
    /1 task by the agent's own tests; the tests notice 4 of 6.*task 2, calc.js:3/s,
  );
  expect(night.git("log", "-1", "--format=%b")).toMatch(/Read first.*\n {2}calc.js:3 \(line deleted\)/);
});

// biome-ignore format: a table
test.for([
  ["passed at the start refuses", { test: "node --test", lint: "test ! -f messy" }, undefined],
  ["failed at the start is left out", { test: "node --test", lint: "false" }, "checked"],
  ["passes raises no grade", { typecheck: "true" }, "unchecked"],
  ["would rewrite files is not run", { test: "node --test", lint: "false --fix" }, "checked"],
])("a lint or type check that %s", async ([, scripts, grade]) => {
  const directory = newFolder();
  writeFiles(directory, { ...GREEN, "package.json": JSON.stringify({ scripts }) });
  const it = open({ directory, mayRunUnasked: async () => true });
  await it.type("/auto-loop Tidy up");
  await it.begin();
  writeFiles(directory, { messy: "" });
  await it.answer(1, done());
  if (grade) expect(await it.runtime.finished("ses")).toMatchObject([{ status: "completed", proof: { grade } }]);
  else await expect.poll(() => it.sent[1]?.text, { timeout: 50_000 }).toMatch(/refused.*npm run lint/s);
});
