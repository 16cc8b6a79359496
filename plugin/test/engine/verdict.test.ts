import { expect, test } from "vitest";
import { reviewProof } from "../../src/proofs/review/index.ts";
import { readReview } from "../../src/protocol/review.ts";
import { done, working } from "../support/replies.ts";
import { check, Simulation } from "../support/simulation.ts";

const PASSING = { checks: [check("passed")] };
const EXPLAINED = `EXPLANATION: the task asks for the new format.\n\n${done()}`;
const finding = (kind, line = 3) => ({ kind, file: "a.test.js", line, summary: `a change of ${kind}`, diff: "" });
const verified = (baseline, flags = "") =>
  new Simulation(`/auto-loop --verify "npm test" ${flags} Work`).baseline([check(baseline)]);

test.each(["failed", "timed-out", "not-found"])("a check that %s refuses the claim", (outcome) => {
  expect(
    verified("failed")
      .reply(done())
      .prove({ checks: [check("passed", "lint"), check(outcome)] }).loop.budget.iteration,
  ).toBe(2);
});

const excusable = { ...finding("expectation"), excusable: true };
const BECAUSE = `I changed a.test.js on purpose, because the format is new.\n\n${done()}`;

test.each([
  [excusable, [EXPLAINED], "completed"],
  [excusable, [`**Explanation:**\nThe format is new.\n\n${done()}`], "completed"],
  [excusable, [done(), EXPLAINED], "completed"],
  [excusable, [BECAUSE, BECAUSE], "needs-review"],
  [excusable, [`\`\`\`\nEXPLANATION: an example\n\`\`\`\n${done()}`, `EXPLANATION:\n${done()}`], "needs-review"],
  [finding("assertion"), [EXPLAINED], "needs-review"],
  [finding("assertion"), [done(), EXPLAINED], "needs-review"],
])("with the finding %j, the claims %j end as %s", (found, claims, status) => {
  const run = verified("passed");
  for (const [line, claim] of claims.entries()) run.reply(claim).prove({ ...PASSING, tests: [{ ...found, line }] });
  expect([run.loop.status, run.prompts.length]).toEqual([status, claims.length]);
  expect(run.notices.at(-1)).toContain(`a.test.js:${claims.length - 1}`);
});

test("an explanation from the turn that made the change counts, and the ending leads with it", () => {
  const run = verified("passed").reply(`EXPLANATION: prices have cents now.\n\n${working()}`).reply(done());
  expect(run.prove({ ...PASSING, tests: [excusable] }).notices.at(-1)).toMatch(
    /^[^\n]*behaviour changed: prices have cents/,
  );
});

test("a resume forgives nothing, and the user's acceptance proves nothing", () => {
  const held = { ...PASSING, tests: [finding("assertion")] };
  const run = verified("failed").reply(EXPLAINED).prove(held).resume().reply(done()).prove(held);
  expect(run.loop.status).toBe("needs-review");
  expect(run.send({ type: "accepted" }).loop).toMatchObject({ status: "completed", proof: { grade: "checked" } });
  expect(verified("failed").cancel().send({ type: "accepted" }).loop.status).toBe("cancelled");
});

test.each([
  ["", 2],
  ["--max 1", 1],
])("a claim with no file changed under green checks, with the flags %j, completes in turn %i", (flags, turns) => {
  const run = verified("passed", flags);
  while (run.speaker) run.reply(done()).prove({ ...PASSING, untouched: true });
  expect(run.loop).toMatchObject({ status: "completed", budget: { iteration: turns }, proof: { grade: "checked" } });
  expect(run.notices.at(-1)).not.toMatch(/proved/i);
});

test("a change that is undone leaves no trace, and a new one is refused again", () => {
  const run = verified("failed")
    .reply(done())
    .prove({ ...PASSING, tests: [finding("skipped")] });
  expect(run.reply(done()).prove({ ...PASSING, tests: [finding("removed")] }).loop.status).toBe("running");
  expect(run.reply(done()).prove(PASSING).loop).toMatchObject({ status: "completed", proof: { findings: [] } });
});

test("each step is challenged once, and then shows as unaccounted for", () => {
  const run = new Simulation("/auto-loop Work")
    .reply(working([], ["Add routes", "Write docs"]))
    .reply(working([], ["Add routes"]));
  expect(run.reply(done("Added the routes")).prove().prompts.at(-1)).toMatch(
    /leaves out earlier steps.*\n- Write docs\n\n/,
  );
  expect(run.reply(done()).prove().notices.at(-1)).toMatch(/completed.*Unaccounted for: Write docs/s);
});

test("a step that was challenged is open again, and is not challenged under other words", () => {
  const run = new Simulation("/auto-loop Work")
    .reply(working([], ["Add paging"]))
    .reply(done())
    .prove();
  expect(run.loop.work.steps).toMatchObject({ open: ["Add paging"], unaccounted: [] });
  run.reply(done()).prove({ todos: ["Added paging", "Ship"] });
  expect(run.loop.feedback.objections).toEqual([{ type: "todos-open", steps: ["Ship"] }]);
});

test("a plan's box may be ticked with a remark, and may not be left open", () => {
  const run = new Simulation("/auto-loop --plan PLAN.md Work").baseline([], ["Add login"]);
  expect(run.reply(done()).prove({ plan: { open: ["Add login"] } }).prompts[1]).toMatch(/still open:\n- Add login/);
  expect(run.reply(done()).prove({ plan: { completed: ["Add login (done)"] } }).loop.status).toBe("completed");
});

test("three equal refusals block only while nothing changes", () => {
  const run = verified("failed");
  const claim = (workspace) => run.reply(done()).prove({ workspace, checks: [check("failed")] }).loop.status;
  expect(["a", "a", "b", "b", "b"].map(claim)).toEqual(["running", "running", "running", "running", "blocked"]);
});

test("the reviewer comes after the checks, and no verdict is no approval", () => {
  const run = verified("failed", "--review")
    .reply(done())
    .prove({ checks: [check("failed")] });
  const reviews = () => run.of("observe").filter(({ proofs }) => proofs.review).length;
  expect(reviews()).toBe(0);
  run
    .reply(done())
    .prove(PASSING)
    .prove({ review: [{ verdict: "unusable", missing: [] }] });
  expect([reviews(), run.loop.status]).toEqual([1, "needs-review"]);
});

test.each([
  [
    ["Looks fine, I guess.", "", "VERDICT: APPROVED"],
    ["unusable", "unusable"],
  ],
  [
    ["", "VERDICT: APPROVED"],
    ["unusable", "approved"],
  ],
  [["VERDICT: APPROVED", ""], ["approved"]],
])("a reviewer that says %j gives the verdicts %j", async (replies, verdicts) => {
  const place = { signal: new AbortController().signal, askReviewer: async () => readReview(replies.shift()) };
  expect((await reviewProof.observe({}, undefined, place)).map(({ verdict }) => verdict)).toEqual(verdicts);
});

test("at a limit the checks run once more, and force mode does not complete on failing ones", () => {
  const run = verified("failed", "--ralph --max 1").reply(done());
  expect(run.loop.status).toBe("running");
  expect(run.prove({ checks: [check("failed")] }).notices.at(-1)).toMatch(/max-iterations.*`npm test` failed/s);
});

test("evidence that arrives after a cancel changes nothing", () => {
  expect(verified("failed").reply(done()).cancel().prove(PASSING).loop.status).toBe("cancelled");
});

test.each([
  [{}, "completed"],
  [{ tests: [finding("removed")] }, "needs-review"],
  [{ plan: { open: ["Add login"] } }, "max-iterations"],
])("force mode's last inspection with %j ends as %s", (seen, status) => {
  const run = verified("failed", "--ralph --max 1 --plan PLAN.md").reply("OK");
  expect(run.prove({ ...PASSING, ...seen }).loop.status).toBe(status);
});

test("a claim outlives a pause and a crash, and costs no further turn", () => {
  const run = verified("failed", "--max 1").reply(done()).send({ type: "restarted", resume: true });
  run.send({ type: "stop", status: "paused", reason: "", interrupt: false }).resume();
  expect(run.prove(PASSING).loop).toMatchObject({ status: "completed", budget: { iteration: 1 } });
  expect(run.prompts).toHaveLength(1);
});
