import { cpSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test, vi } from "vitest";
import { Records } from "../../src/store/records.ts";
import { openCodeLayout } from "../../src/system/paths.ts";
import { done } from "../support/replies.ts";
import { newFolder, open } from "./support.ts";

/** Opens a loop that a host left in mid-turn, as format 1 stored it. These files are never regenerated. */
async function resumeStored(name, prepare = () => {}) {
  const stored = fileURLToPath(new URL(`../store/format-1/${name}`, import.meta.url));
  const { loop, file } = JSON.parse(readFileSync(join(stored, "record.json"), "utf8"));
  vi.useFakeTimers({ toFake: ["Date"], now: loop.updatedAt + 60_000 });
  onTestFinished(() => vi.useRealTimers());
  const directory = newFolder();
  const folder = new Records(openCodeLayout(directory)).folderOf(loop.id);
  cpSync(stored, folder, { recursive: true });
  if (file) renameSync(join(folder, file.name), join(directory, ".opencode", file.name));
  prepare(directory);
  const it = open({ directory });
  await it.type(`/loop-resume ${loop.id}`);
  const { text } = await vi.waitUntil(() => it.sent[0], 30_000);
  return { it, text, loop: it.runtime.loops("ses")[0] };
}

test("a goal loop of format 1 goes on with its steps, usage, verdict and journal", async () => {
  const { it, text, loop } = await resumeStored("goal", (directory) =>
    writeFileSync(join(directory, "done.ini"), "[work]\ndone = yes\n"),
  );
  expect(text).toMatch(/Iteration 4 of 9.*Build the API.*\[x\] Add routes.*\[x\] Add auth/s);
  expect(text).toMatch(/refused.*git config -f done\.ini work\.done/s);
  expect(loop).toMatchObject({ usage: { tokens: 2400, cost: 0.5 }, definition: { limits: { tokens: 50_000 } } });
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
  const { text, loop } = await resumeStored(name, (directory) =>
    writeFileSync(join(directory, "list.txt"), "first\nsecond\nthird\n"),
  );
  expect(text.trim()).toMatch(prompt);
  expect([loop.iteration, loop.usage, loop.definition.limits]).toEqual([3, { tokens: 1200, cost: 0.25 }, limits]);
});
