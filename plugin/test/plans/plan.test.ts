import { expect, test } from "vitest";
import { refuseUselessPlan } from "../../src/inputs/lists.ts";
import { PlanFile } from "../../src/proofs/plan/file.ts";
import { planProof } from "../../src/proofs/plan/index.ts";
import { noSteps } from "../../src/protocol/steps.ts";
import { tempFolder, writeFiles } from "../support/folders.ts";

test.each([
  ["# Plan\n- [x] A\n1. [ ] B\n    * [ ] C", ["B", "C"], ["A"]],
  ["- [ ] A\n  and more\n- plain\n- [ ]", ["A and more"]],
  ["-\u00A0[\u00A0]\u00A0A", ["A"]],
  ["\u001B[32m- [ ] A\u001B[0m", ["A"]],
  ["\uFEFF- [ ] A\r\n- [ ] B\r\n", ["A", "B"]],
  ["## Optional\n- [ ] A", ["A"]],
  ["```\n- [ ] A\n```\n- [ ] B", ["B"]],
  ["<!--\n- [ ] A\n-->\n- [ ] B", ["B"]],
  ["- [ ] Strip `<!--`\n- [ ] B", ["Strip `<!--`", "B"]],
  ["- [/] A\n- [!] B\n-[ ] C\n### [ ] D\n### [x] E", ["A", "B", "C", "D"], ["E"]],
  ["```md\n```sh\n- [ ] Example\n```\n```\n- [ ] A\n```\nls\n```\n- [ ] B", ["A", "B"]],
  ["Steps:\n2. [ ] A", ["A"]],
  ["- [P] means parallel\n- [x](link)\n- [ ] A", ["A"]],
  ["- [ ]* A\n  - [ ] B\n- [ ]\\* C\n- [ ] 7.9* D\n- [ ]**E**", ["**E**"]],
  ["- [-] A\n- [-] T001: B\n- [-] Use `a: b`", ["A", "T001: B", "Use `a: b`"]],
  ["- [-] A: too hard\n  - [ ] B", [], [], ["A: too hard", "B: dropped with its parent"]],
])("reads the boxes in %j", async (markdown, open, completed = [], dropped = []) => {
  const boxes = await new PlanFile(tempFolder({ "PLAN.md": markdown }), "@PLAN.md").boxes();
  expect(boxes).toEqual({ ...noSteps(), open, completed, dropped });
});

test.each([
  [{}, "PLAN.md does not exist"],
  [{ "PLAN.md": "- A" }, "has no checkboxes"],
  [{ "PLAN.md": "## Task 1: A" }, "has no checkboxes"],
  [{ "PLAN.md/a": "" }, "In a folder, each is a Markdown file"],
  [{ "PLAN.md": "- [ ] A\n".repeat(530_000) }, "PLAN.md is 4.1 MB, and the limit is 4 MB"],
  [{ "PLAN.md": Buffer.from("- [ ] A", "utf16le") }, "PLAN.md has NUL bytes"],
])("refuses a useless plan (%#)", async (files, message) => {
  await expect(refuseUselessPlan(tempFolder(files), "PLAN.md")).rejects.toThrow(message);
});

async function judge(path, before, changes, stored?) {
  const place = { directory: tempFolder({ [path]: before }) };
  const { base } = stored ? { base: { path, boxes: stored } } : await planProof.baseline(path, undefined, place);
  writeFiles(place.directory, typeof changes === "string" ? { [path]: changes } : changes);
  const { objections, facts } = planProof.judge(path, base, await planProof.observe(path, base, place));
  return [...objections.map(({ type, steps }) => `${type}: ${steps.join(", ")}`), ...(facts ?? [])].join("; ");
}

const PROVED = "every box in PLAN.md is ticked";
const stories = (...states) =>
  JSON.stringify({ userStories: states.map((passes, id) => ({ id, title: "A", passes })) });

test.each([
  ["- [ ] Add login\n- [ ] Add login tests", "- [x] Add login tests", "plan-removed: Add login"],
  ["- [ ] Add login\n- [ ] Add login tests", "- [x] Add login tests (done)", "plan-removed: Add login"],
  ["- [ ] Run tests\n- [ ] Run tests", "- [x] Run tests", "plan-removed: Run tests"],
  ["- [ ] Run tests\n- [ ] Run tests", "- [x] Run tests: 3 pass\n- [x] Run tests", PROVED],
  ["- [ ] Add basket", "- [x] Add basket: done in cart.ts", PROVED],
  ["- [ ] Add basket", "- [x] Add baskets page", "plan-removed: Add basket"],
  ["- [ ] A\n- [ ]* B", "- [x] A\n- [ ]* B", PROVED],
  ["- [ ] A\n- [ ] B", "- [x] A\n- [ ]* B", "plan-removed: B"],
  ["- [ ] A\n  - [ ] B", "- [x] A\n  - [ ] B", "plan-open: B"],
  ["### Task 1: A\n- [ ] B\n- [ ] C", "### Task 1: A\n- [x] B", "plan-removed: C"],
  ["- [ ] A\n- [ ] B", "- [x] A\n- [-] B: no key", `${PROVED}, except for what was dropped (B: no key)`],
  ["- [ ] A\n- [-] B: no key", "- [x] A\n- [-] B: no key", `${PROVED}, except for what was dropped (B: no key)`],
  ["- [ ] B", "- [-] B", "plan-open: B"],
  ["- [ ] Docs: add B", "- [-] Docs: add B", "plan-open: Docs: add B"],
  ["- [ ] A", { "PLAN.md": null }, "plan-removed: A"],
  ["- [ ] A", { "PLAN.md": null, "plans/done/PLAN.md": "- [x] A" }, PROVED],
  ["- [ ] A", { "PLAN.md": null, "plans/done/PLAN.md": "- [ ] A" }, "plan-open: A"],
  ["- [ ] A", { "done/PLAN.md": "- [x] A" }, "plan-open: A"],
])("from %j to %j: %s", async (before, changes, verdict) => {
  expect(await judge("PLAN.md", before, changes)).toBe(verdict);
});

test.each([
  ["plans/a.md", "plans/done/a.md"],
  ["docs/plans/a.md", "docs/plans/completed/a.md"],
  ["work/active/a.md", "work/archive/a.md"],
])("follows %s to %s", async (from, to) => {
  expect(await judge(from, "- [ ] A", { [from]: null, [to]: "- [x] A" })).toBe(`every box in ${from} is ticked`);
});

test.each([
  [stories(true, true), "every box in prd.json is ticked"],
  [stories(true, false), "plan-open: 1 A"],
  [stories(true), "plan-removed: 1 A"],
  [stories(true, "cancelled"), "dropped (1 A: cancelled)"],
  ["{\n", "plan-open: All, until it can be read: prd.json, line 2"],
])("a JSON plan that becomes %s: %s", async (after, verdict) => {
  expect(await judge("prd.json", stories(false, false), after)).toContain(verdict);
});

test.each([
  ["- [x] A and more\n- [ ]* B", PROVED],
  ["- [ ]* B", "plan-removed: A and more"],
])("a released version's baseline holds for %j", async (after, verdict) => {
  expect(await judge("PLAN.md", "", after, ["A and more", "* B"])).toBe(verdict);
});
