import { expect, test } from "vitest";
import { mergeSteps } from "../../src/engine/work/steps.ts";
import { noSteps } from "../../src/protocol/steps.ts";
import { readReplies } from "../../src/protocol/turn.ts";

const after = (steps, reply, isClaim = false) =>
  mergeSteps({ ...noSteps(), ...steps }, readReplies([reply]).readings[0], isClaim, steps.open);

test.each([
  ["Add JWT middleware", "Added the JWT auth middleware"],
  ["Add JWT auth middleware", "Added JWT middleware"],
  ["Write the tests", "Wrote tests"],
  ["Create `users` table", "**Created** users table."],
  ["Fix flaky retries", "Fixed the flaky retry (it was a race)"],
  ["Set up CI", "Setup CI"],
  ["Add a `--json` flag that prints the totals as JSON, with tests", "`--json` flag"],
  ["Reject a signup whose email is malformed with a 400", "Signup validates the email format"],
  ["Add paging", "#1"],
  ["Add paging", "**#1** Ten rows at a time"],
  ["Add paging", "1"],
  ["Add paging", "Step 1: paging is in"],
  ["添加路由", "已添加路由"],
])("%j is ticked by %j", (step, tick) => {
  expect(after({ open: [step] }, `- [x] ${tick}`, true)).toEqual({ ...noSteps(), completed: [step] });
});

test.each([
  ["Add the login page", "Add the logout page"],
  ["Add GET /users", "Add POST /users"],
  ["Migrate table 1", "Migrate table 11"],
  ["Port module A", "Port module B"],
  ["Support C++", "Support C#"],
  ["Add the cache", "Remove the cache"],
  ["Add the cache", "1. Wrote the schema"],
  ["Add the cache", "#2"],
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
  ["- [-] #1: ten rows at most", { unaccounted: [], dropped: ["Add paging: ten rows at most"] }],
  ["- [-] #1 Add paging: ten rows at most", { unaccounted: [], dropped: ["Add paging: ten rows at most"] }],
  ["- [-] #1", { unaccounted: ["Add paging"], dropped: [] }],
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

test("a step that is left out stays open, after those that are listed", () => {
  expect(after({ open: ["Lint", "Ship"] }, "- [ ] Ship")).toMatchObject({ open: ["Ship", "Lint"], unaccounted: [] });
});

test.each(["#1, #3", "1 and 3", "#1 #3"])("%j ticks several steps", (numbers) => {
  expect(after({ open: ["Lint", "Ship", "Tag"] }, `- [x] ${numbers}`).completed).toEqual(["Lint", "Tag"]);
});

test("words count for more than a number, and a new step loses the one that the agent gave it", () => {
  const steps = after({ open: ["Lint", "Ship"] }, "- [x] #1 Ship\n- [ ] #2 Tag it\n- [ ] #3 Rest\n- [ ] #4711 crashes");
  expect(steps).toMatchObject({ completed: ["Ship"], open: ["Tag it", "Rest", "#4711 crashes", "Lint"] });
});

test("steps that are shortened, reworded and split from turn to turn count once", () => {
  const open = [
    "Add `slugify(title)` to src/text.js",
    "Add input validation and error messages",
    "Document both in the README",
  ];
  const replies = [
    "- [x] slugify\n- [x] Input validation\n- [ ] Error messages\n- [ ] README: document both",
    "- [x] Added slugify(title)\n- [x] Error messages\n- [ ] Document in README",
    "- [x] `slugify` in src/text.js\n- [x] Validation\n- [x] Error messages\n- [x] Documented both functions in README.md",
  ];
  const states = [{ open }];
  for (const reply of replies) states.push(after(states.at(-1), reply));
  expect(states[1].open).toEqual([`${open[1]}\n  - [ ] Error messages\n  - [x] Input validation`, open[2]]);
  expect(states[3]).toEqual({ ...noSteps(), completed: open });
});

test("an open step that only resembles another is a new one", () => {
  const steps = after(
    { completed: ["Add login"], open: ["Add search"] },
    "- [ ] Add login page\n- [ ] Add search tests",
  );
  expect(steps).toMatchObject({ completed: ["Add login"], open: ["Add login page", "Add search tests", "Add search"] });
});

test("details stay with their step until it is done", () => {
  const steps = after({}, "- [ ] Add routes\n  - GET /a\n    - paged\n  - [ ] POST /a\n- [ ] Ship");
  expect(after(steps, "- [ ] #1").open).toEqual(["Add routes\n  - GET /a\n    - paged\n  - [ ] POST /a", "Ship"]);
  expect(after(steps, "- [x] #1\n  - [x] POST /a").completed).toEqual(["Add routes"]);
  expect(after(steps, "- [x] #1\n  - [ ] POST /a").completed).toEqual([]);
});

test("a step that is taken up again is no longer completed or dropped", () => {
  const steps = after({ completed: ["Lint"], dropped: ["Ship: no key"] }, "- [ ] Lint\n- [x] Ship");
  expect(steps).toMatchObject({ open: ["Lint"], completed: ["Ship"], dropped: [] });
});
