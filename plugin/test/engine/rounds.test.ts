// Plans and metric loops in the engine alone. The checkout's answers are chosen at random, and may come late or twice.

import fc from "fast-check";
import { expect, test } from "vitest";
import { isActive } from "../../src/engine/loop.ts";
import { readPlan } from "../../src/plans/plan.ts";
import { blocked, done, working } from "../support/replies.ts";
import { check, picker, Simulation } from "../support/simulation.ts";

const MAX = 4;
const PLAN = readPlan({
  name: "PLAN.md",
  files: { "": "- [ ] 1. One\n- [ ] 2. Two\n  Depends on: 1\n- [ ] 3. Three\n" },
});
const DONE = { type: "done", work: { from: "a", to: "b" }, files: ["file"], commit: "abc1234" };
const SETBACKS = [
  { type: "conflict", paths: ["file"] },
  { type: "git-failed", output: "Locked" },
];
const REFUSALS = [{ type: "outdated" }, ...["hook-refused", "message-refused"].map((type) => ({ type, output: "No" }))];
const usually = (pick, usual, others) => (pick([true, true, true, false]) ? usual : pick(others));

/** What each phase waits for. */
const ANSWERS = {
  baseline(run) {
    const measure = run.loop.proof.baselines.measure ?? { start: [100], best: [100], guarded: [] };
    const baselines = {
      checks: [{ command: "npm test", passed: true }],
      protect: [[]],
      ...(!run.isPlan && { measure }),
    };
    run.send({ type: "baseline-taken", baselines, checks: [check("passed")], start: { snapshot: "a", head: "h" } });
  },
  surveying(run, pick) {
    const obstacle = usually(pick, undefined, [undefined, { type: "in-progress", operation: "merge" }]);
    run.send({ type: "surveyed", snapshot: "a", othersChanged: false, obstacle, ...(run.isPlan && { plan: PLAN }) });
    if (obstacle) expect(run.loop.status, "work in spite of an obstacle").toBe("paused");
  },
  sent: (run) => run.begin(),
  working(run, pick) {
    run.hasPassed = false;
    run.reply(`IDEA: One\n${usually(pick, done("More"), [blocked("A key"), working([], ["More"])])}`);
  },
  proving(run, pick) {
    const outcome = usually(pick, "passed", ["failed"]);
    run.hasPassed = outcome === "passed";
    run.value = run.best + pick([-1, 1]);
    run.prove({ checks: [check(outcome)], measure: { samples: [run.value] } });
  },
  settling(run, pick) {
    const { action } = run.loop.round.settling;
    const outcome = usually(pick, DONE, action === "take-back" ? SETBACKS : [...SETBACKS, ...REFUSALS]);
    if (action === "keep") expect(run.hasPassed && (run.isPlan || run.value < run.best), "a false keep").toBe(true);
    if (outcome === DONE && action !== "take-back") {
      run.kept += 1;
      run.best = run.value;
    }
    run.settled = { type: "settled", action, iteration: run.loop.budget.iteration, outcome };
    run.send(run.settled);
  },
};

const MOVES = {
  answer: (run, pick) => (ANSWERS[run.loop.phase.name] ?? (() => run.wait(10_000)))(run, pick),
  answerAgain: (run) =>
    run.settled && run.loop.phase.name !== "settling" && !run.loop.round.settling && run.send(run.settled),
  escape: (run) => run.send({ type: "turn-aborted", by: "interrupt" }),
  crash: (run, pick) => run.send({ type: "restarted", resume: pick([true, false]) }),
  resume: (run) => run.loop.status === "paused" && run.resume(),
  accept: (run) => run.isPlan && run.send({ type: "accepted" }),
};
const WEIGHTS = { answer: 30, resume: 8 };
const move = fc.oneof(
  ...Object.keys(MOVES).map((name) => ({ weight: WEIGHTS[name] ?? 1, arbitrary: fc.constant(name) })),
);

function expectToAgreeWithTheCheckout({ loop, isPlan, kept, best }) {
  const finished = loop.plan.tasks.filter(({ status }) => status === "done").map(({ id }) => id);
  expect(isPlan ? finished.length : loop.improving.kept, "what counts as kept").toBe(kept);
  if (finished.includes("2")) expect(finished, "a task before its dependency").toContain("1");
  if (loop.proof.baselines.measure) expect(loop.proof.baselines.measure.best).toEqual([best]);
  if (loop.status !== "completed") return;
  expect(loop.round.settling, "an ending with work in hand").toBeUndefined();
  expect(kept).toBeGreaterThanOrEqual(isPlan ? PLAN.tasks.length : 1);
}

test.each([
  ["--tasks PLAN.md", ["completed", "needs-review", "paused", "max-iterations"]],
  ["--minimize bench", ["completed", "paused", "max-iterations"]],
])("%s keeps only what passed, and counts only what the checkout has kept", (flag, endings) => {
  const reached = new Set();
  fc.assert(
    fc.property(fc.array(fc.tuple(move, fc.nat()), { minLength: 80, maxLength: 120 }), (moves) => {
      const run = new Simulation(`/auto-loop --max ${MAX} --verify "npm test" ${flag}`);
      Object.assign(run, { isPlan: flag.includes("tasks"), kept: 0, best: 100 });
      for (const [name, dice] of moves) {
        const pick = picker(dice);
        const [wasActive, seen] = [isActive(run.loop), run.effects.length];
        MOVES[name](run, pick);
        const begun = run.effects.slice(seen).filter(({ type }) => type === "send" || type === "settle");
        if (!wasActive && name !== "resume" && name !== "accept") expect(begun, "work after a stop").toEqual([]);
        expect(run.loop.budget.iteration).toBeLessThanOrEqual(run.loop.definition.limits.iterations);
        expectToAgreeWithTheCheckout(run);
        reached.add(run.loop.status);
      }
      expect(run.prompts.join("\n")).not.toMatch(/undefined|NaN|\[object /);
    }),
    { seed: 20_260_105, numRuns: 60 },
  );
  expect([...reached]).toEqual(expect.arrayContaining(endings));
});
