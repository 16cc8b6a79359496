import { cpSync, existsSync, readFileSync, renameSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { compareWithStart } from "../../src/proofs/tests/comparison.ts";
import { Records } from "../../src/store/records.ts";
import { LAYOUTS } from "../../src/system/paths.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
// A project, the store that a release made of it, some edits, and what that release found. Never regenerate it.
import released from "../proofs/baseline-v1.json" with { type: "json" };
import { tempFolder, writeFiles } from "../support/folders.ts";
import { done } from "../support/replies.ts";
import { newFolder, open } from "./support.ts";

/** The project that the paused loops worked in. */
const PROJECT = {
  "PLAN.md": "- [ ] Add routes\n- [ ] Add auth\n",
  "api.txt": "v1\n",
  "package.json": '{ "type": "module" }\n',
  "test/sum.test.js":
    'import assert from "node:assert";\nimport { test } from "node:test";\n\ntest("adds", () => assert.equal(1 + 1, 2));\ntest("doubles", () => assert.equal(2 * 2, 4));\n',
};
const FINISHED = { "PLAN.md": "- [x] Add routes\n- [x] Add auth\n", "done.ini": "[work]\ndone = yes\n" };

/** Opens a loop as format 1 stored it. These files are never regenerated. */
function openStored(name, files) {
  const stored = fileURLToPath(new URL(`../store/format-1/${name}`, import.meta.url));
  const { loop, file } = JSON.parse(readFileSync(join(stored, "record.json"), "utf8"));
  vi.useFakeTimers({ toFake: ["Date"], now: loop.updatedAt + 60_000 });
  onTestFinished(() => vi.useRealTimers());
  const directory = newFolder();
  const folder = new Records(LAYOUTS.opencode(directory)).folderOf(loop.id);
  cpSync(stored, folder, { recursive: true });
  if (file) renameSync(join(folder, file.name), join(directory, ".opencode", file.name));
  writeFiles(directory, files);
  return { it: open({ directory }), id: loop.id };
}

async function resumeStored(name, files, then = "") {
  const { it, id } = openStored(name, files);
  await it.type(`/loop-resume ${id}`);
  if (then) await it.type(then);
  const { text } = await vi.waitUntil(() => it.sent[0], 30_000);
  return { it, text, loop: it.runtime.loops("ses")[0] };
}

test("a goal loop of format 1 goes on with its steps, usage, verdict and journal", async () => {
  const { it, text, loop } = await resumeStored("goal", FINISHED);
  expect(text).toMatch(/Iteration 4 of 9.*Build the API.*\[x\] Add routes.*\[x\] Add auth/s);
  expect(text).toMatch(/refused.*git config -f done\.ini work\.done/s);
  expect(loop).toMatchObject({
    budget: { usage: { tokens: 2400, cost: 0.5 } },
    definition: { limits: { tokens: 50_000 } },
  });
  await it.answer(1, done("Add auth"));
  await it.told(/Auto Loop completed/);
  await it.type("/loop-report");
  expect(it.notices.at(-1)).toMatch(/^- 1: .*^- 2: [^\n]*claim refused.*^- 4: [^\n]*claim accepted/ms);
});

test.each([
  ["timebox", /^Improve the tests$/, { durationMs: 7_200_000 }],
  ["rule", /Fix the lint errors.*\[GOAL_COMPLETE\]/s, { iterations: 5 }],
  ["worklist", /^Port second/, {}],
])("a %s of format 1 goes on where it was", async (name, prompt, limits) => {
  const { text, loop } = await resumeStored(name, { "list.txt": "first\nsecond\nthird\n" });
  expect(text.trim()).toMatch(prompt);
  expect([loop.budget.iteration, loop.budget.usage, loop.definition.limits]).toEqual([
    3,
    { tokens: 1200, cost: 0.25 },
    limits,
  ]);
});

test("a goal loop that format 1 paused resumes, completes and is then stored in format 2", async () => {
  const { it, text, loop } = await resumeStored("paused-goal", { ...PROJECT, ...FINISHED });
  expect(text).toMatch(/Iteration 3 of 6.*\[ \] #\d Add auth\n- \[ \] #\d Add docs/s);
  await it.answer(1, done("Add auth", "Add docs"));
  expect(await it.runtime.finished("ses")).toMatchObject([{ status: "completed" }]);
  expect(JSON.parse(readFileSync(join(it.records.folderOf(loop.id), "record.json"), "utf8")).version).toBe(2);
});

test.each([
  ["tests-changed", { "api.txt": "v2\n" }],
  ["plan-removed", { "PLAN.md": "- [x] Add routes\n" }],
])("its baselines still hold: %s for %j", async (type, shortcut) => {
  const { it } = await resumeStored("paused-goal", { ...PROJECT, ...FINISHED, ...shortcut });
  await it.answer(1, done("Add auth", "Add docs"));
  await vi.waitUntil(() => it.sent[1], 30_000);
  expect(it.runtime.loops("ses")[0].feedback.objections).toMatchObject([{ type }]);
});

test("its tests are those that format 1 recorded, also for a check that comes later", async () => {
  const fewer = { "test/sum.test.js": PROJECT["test/sum.test.js"].replace(/test\("doubles.*\n/, "") };
  const { it, id } = openStored("paused-goal", { ...PROJECT, ...FINISHED, ...fewer });
  await it.type(`/auto-loop --resume ${id} --verify "node --test"`);
  await it.answer(1, done("Add auth", "Add docs"));
  expect((await vi.waitUntil(() => it.sent[1], 30_000)).text).toMatch(/sum\.test\.js:5: .*fewer tests.*doubles/);
});

describe("a test guard's baseline of format 1, in a folder that had no checkpoints", () => {
  async function compared(changes) {
    const directory = tempFolder(released.before);
    const folder = tempFolder();
    writeFiles(join(folder, "tests"), released.store);
    writeFiles(directory, changes);
    const later = new Date(Date.now() + 1000);
    for (const path of Object.keys(changes))
      if (changes[path] !== released.before[path] && existsSync(join(directory, path)))
        utimesSync(join(directory, path), later, later);
    return compareWithStart({ directory, folder, workspace: new Workspace(directory, folder), origin: async () => {} });
  }

  test("finds nothing in the project that it was taken of", async () => {
    expect(await compared({})).toMatchObject({ differences: [], findings: [] });
  });

  test("still knows of every test and definition that was found changed then", async () => {
    const { differences, findings, before } = await compared(released.after);
    const files = (some) => new Set(some.map(({ file, path }) => file ?? path));
    expect(files([...differences, ...findings])).toEqual(
      files(released.findings.filter(({ kind }) => kind !== "protected")),
    );
    expect(await before.read("calc.test.js")).toBe(released.before["calc.test.js"]);
  });
});

test.each([
  ["paused-calendar", /^Read git version \d/, /digest.*every day at 09:30 with `git --version`, on change/s],
  ["paused-watch", /^Look\n\n<file path="api.txt".*v1/s, /when api.txt changes, or every 1h/],
])("the schedule %s of format 1 resumes", async (name, prompt, schedule) => {
  const { it, text } = await resumeStored(name, PROJECT, "/loop-now");
  expect([text, it.notices[0]]).toEqual([expect.stringMatching(prompt), expect.stringMatching(schedule)]);
});

test("a loop that completed under format 1 keeps what was seen to hold", async () => {
  const { it } = openStored("completed-goal", PROJECT);
  await it.type("/auto-loop");
  expect(it.notices[0]).toContain(
    "`git config -f done.ini work.done` passed; the test guard found nothing; protected files are unchanged; every box in PLAN.md is ticked.",
  );
});
