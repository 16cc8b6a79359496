import { expect, test } from "vitest";
import { mergeSteps } from "../../src/engine/work/steps.ts";
import { readReply } from "../../src/protocol/reply.ts";
import { noSteps } from "../../src/protocol/steps.ts";

const after = (steps, reply, isClaim = false) => mergeSteps({ ...noSteps(), ...steps }, readReply(reply), isClaim);

test.each([
  ["Add JWT middleware", "Added the JWT auth middleware"],
  ["Add JWT auth middleware", "Added JWT middleware"],
  ["Write the tests", "Wrote tests"],
  ["Create `users` table", "**Created** users table."],
  ["Fix flaky retries", "Fixed the flaky retry (it was a race)"],
  ["Set up CI", "Setup CI"],
  ["添加路由", "已添加路由"],
])("%j is ticked by %j", (step, tick) => {
  expect(after({ open: [step] }, `- [x] ${tick}`, true)).toMatchObject({ open: [], unaccounted: [] });
});

test.each([
  ["Add the login page", "Add the logout page"],
  ["Add GET /users", "Add POST /users"],
  ["Migrate table 1", "Migrate table 11"],
  ["Port module A", "Port module B"],
  ["Support C++", "Support C#"],
  ["Add the cache", "Remove the cache"],
  ["Write tests for the users API", "Built the users API"],
  ["Migrate billing tables, phase 2", "Migrated billing tables phase"],
])("%j is not ticked by %j", (step, tick) => {
  expect(after({ open: [step] }, `- [x] ${tick}`, true).unaccounted).toEqual([step]);
});

test("one tick does not also serve a shorter step", () => {
  const open = ["Add login", "Add login tests"];
  expect(after({ open }, "- [x] Add login tests", true).unaccounted).toEqual(["Add login"]);
});

test.each([
  ["## Optional\n- [ ] Add paging", { unaccounted: ["Add paging"], dropped: [] }],
  ["- [ ] Add paging (optional)", { unaccounted: ["Add paging"], dropped: [] }],
  ["- [-] Add paging", { unaccounted: ["Add paging"], dropped: [] }],
  ["- [-] Add paging:", { unaccounted: ["Add paging"], dropped: [] }],
  ["- [-] Add paging: ten rows at most", { unaccounted: [], dropped: ["Add paging: ten rows at most"] }],
  ["- [-] Add paging — not needed", { unaccounted: [], dropped: ["Add paging — not needed"] }],
])("a claim with %j leaves %j", (reply, steps) => {
  expect(after({ open: ["Add paging"] }, reply, true)).toMatchObject(steps);
});

test("completed steps accumulate without duplicates", () => {
  const { completed } = after({ completed: ["Add routes"] }, "- [x] Added routes.\n- [x] Add docs");
  expect(completed).toEqual(["Add routes", "Add docs"]);
});

test("a reply with no list keeps the old one, less what it ticks", () => {
  expect(after({ open: ["Lint", "Ship"] }, "Busy.").open).toEqual(["Lint", "Ship"]);
  expect(after({ open: ["Lint", "Ship"] }, "- [x] Lint").open).toEqual(["Ship"]);
});

test("a step that is left out is remembered until it is ticked", () => {
  const steps = after({ open: ["Lint", "Ship"] }, "- [ ] Ship");
  expect(after(steps, "- [ ] Ship").unaccounted).toEqual(["Lint"]);
  expect(after(steps, "- [x] Lint").unaccounted).toEqual([]);
});

test("a step that is taken up again is no longer completed or dropped", () => {
  const steps = after({ completed: ["Lint"], dropped: ["Ship: no key"] }, "- [ ] Lint\n- [x] Ship");
  expect(steps).toMatchObject({ open: ["Lint"], completed: ["Ship"], dropped: [] });
});
