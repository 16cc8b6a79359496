import fc from "fast-check";
import { expect, test } from "vitest";
import { nextWake } from "../../src/engine/clock.ts";
import { editableOf } from "../../src/engine/edits.ts";
import { hasTurnOut, isActive } from "../../src/engine/loop.ts";
import { readReplies } from "../../src/protocol/turn.ts";
import { blocked, done, working } from "../support/replies.ts";
import { check, picker, Simulation } from "../support/simulation.ts";

const replying = (reply) => ({ replies: [reply], reading: readReplies([reply]) });
const SEEDED = { seed: 20_260_105, numRuns: 300 };

const IDLE_LOOPS = [
  "/auto-loop --max 4 Work",
  "/auto-loop --max 6 --ralph --for 20m Work",
  '/auto-loop --max 5 --verify "npm test" --review --max-tokens 300 Work',
  "/auto-loop --max 5 --fresh Work",
  "/auto-loop --max 9 --max-tokens 300 --fallback b --escalate c Work",
  "/chronoloop 10 Work",
  '/loop start Work --turns 3 --verify "npm test" -- Begin',
];
const SCHEDULES = [
  "/loop 1m --times 5 Poll",
  "/loop Pace",
  "/loop 10m --watch a Look",
  '/loop --each list --verify "npm test" Fix',
  "/loop --at 8:30 Digest",
];
const REPLIES = [
  done(),
  working(["One"], ["Two"]),
  working(["Two"], ["Three"]),
  blocked("A key"),
  "STATUS: COMPLETE",
  "[GOAL_COMPLETE]",
  "LOOP: now",
  "LOOP: done",
  "",
];
const FAILURES = [
  { status: 503, message: "Down" },
  { status: 401, message: "No" },
  { status: 429, message: "Usage limit", waitMs: 600_000 },
  { cause: "overflow", message: "Long" },
];

/** Whatever the host, the user, the model or the clock may do next. `pick` chooses among a move's variants. */
const MOVES = {
  reply: (run, pick) => run.speaker && run.reply(pick(REPLIES), { progress: pick([true, true, false]) }),
  replyAgain: (run, pick, loop) =>
    loop.turn &&
    !hasTurnOut(loop) &&
    run.send(
      { type: "turn-finished", promptId: loop.turn.promptId, ...replying(pick(REPLIES)), progress: true },
      loop.id,
    ),
  fail: (run, pick) => run.speaker && run.fail(pick(FAILURES)),
  wait: (run, pick) => run.wait(pick([1000, 60_000, 900_000]), { lossy: pick([false, false, true]) }),
  spend: (run, _, loop) => run.send({ type: "usage", usage: { tokens: 100, cost: 0 } }, loop.id),
  callModel: (run, _, loop) => loop.turn && run.send({ type: "model-call", promptId: loop.turn.promptId }, loop.id),
  work(run, pick) {
    const checks = [check(pick(["passed", "failed"]))];
    for (const { id, definition } of run.loops) {
      const ran = definition.proofs.checks ? checks : [];
      const review = [{ verdict: pick(["approved", "unusable"]), missing: [] }];
      run.baseline(ran, [], id).prove({ checks: ran }, id).prove({ checks: ran, review }, id);
    }
  },
  userTurn(run) {
    run.busy = !run.busy && !run.speaker;
    run.offer();
  },
  trigger: (run, _, loop) => run.send({ type: "triggered" }, loop.id),
  compact: (run, _, loop) => run.send({ type: "compacted" }, loop.id),
  openEditor(run) {
    if (run.loops[0].definition.preset === "goal") run.copy = editableOf(run.loops[0]);
  },
  saveEditor: (run) =>
    run.copy && run.send({ type: "file-edited", edit: { type: "changed", file: run.copy }, byAgent: false }, "l0"),
  escape: (run, _, loop) => run.send({ type: "turn-aborted", by: "interrupt" }, loop.id),
  cancel: (run, _, loop) => run.cancel(loop.id),
  crash: (run, pick, loop) => run.send({ type: "restarted", resume: pick([true, false]) }, loop.id),
  resume: (run, _, loop) => run.resume({}, loop.id),
};
const WEIGHTS = { reply: 8, work: 5, wait: 4, spend: 3, openEditor: 2, saveEditor: 2 };
const move = fc.oneof(
  ...Object.keys(MOVES).map((name) => ({ weight: WEIGHTS[name] ?? 1, arbitrary: fc.constant(name) })),
);
const scenario = fc.record({
  lines: fc.tuple(fc.constantFrom(...IDLE_LOOPS), fc.subarray(SCHEDULES)).map((parts) => parts.flat()),
  moves: fc.array(fc.tuple(move, fc.nat()), { minLength: 30, maxLength: 80 }),
});

function expectInvariants(run, before, sent, name) {
  expect(run.loops.filter(hasTurnOut).length, "overlapping turns").toBeLessThanOrEqual(1);
  for (const [index, loop] of run.loops.entries()) {
    const was = before[index];
    const { limits, proofs, work } = loop.definition;
    const own = sent.filter(({ id }) => id === loop.id);
    if (!isActive(was) && name !== "resume")
      expect([own, isActive(loop)], "a prompt after a stop").toEqual([[], false]);
    // A save from an editor may set a limit that lies behind the loop already.
    if (loop.budget.iteration > was.budget.iteration)
      expect(loop.budget.iteration, "a limit passed").toBeLessThanOrEqual(
        limits.iterations ?? Number.POSITIVE_INFINITY,
      );
    if (own.length > 0)
      expect(loop.budget.usage.tokens, "a prompt over budget").toBeLessThan(limits.tokens ?? Number.POSITIVE_INFINITY);
    if (
      loop.status === "completed" &&
      loop.proof.accepted &&
      was.status !== "completed" &&
      proofs.checks &&
      work.type === "task"
    ) {
      expect(
        loop.proof.checks.map(({ outcome }) => outcome),
        "a false completion",
      ).toEqual(["passed"]);
    }
    const known = Object.values(loop.work.steps).flat();
    for (const step of [...was.work.steps.completed, ...was.work.steps.open])
      expect(known, "a lost step").toContain(step);
    if (loop.phase.name === "sleeping") expect(nextWake(loop), "active but dead").toBeDefined();
    if (isActive(was) && !isActive(loop))
      expect(run.of("tell").findLast(({ id }) => id === loop.id).told[0].weight, "a silent ending").toBe("lasting");
  }
}

test("whatever happens: no overlap, no prompt after a stop, no limit passed, no false completion, no lost step", () => {
  const reached = new Set();
  fc.assert(
    fc.property(scenario, ({ lines, moves }) => {
      const run = new Simulation();
      for (const line of lines)
        run.start(line, { fetched: { list: line.includes("--each") ? ["a", "b", "a"] : run.fetched.list } });
      for (const [name, dice] of moves) {
        const pick = picker(dice);
        const [before, seen] = [[...run.loops], run.effects.length];
        MOVES[name](run, pick, pick(run.loops));
        expectInvariants(
          run,
          before,
          run.effects.slice(seen).filter(({ type }) => type === "send"),
          name,
        );
        for (const { status } of run.loops) reached.add(status);
      }
      for (const prompt of run.prompts) expect(prompt).not.toMatch(/undefined|NaN|\[object /);
    }),
    SEEDED,
  );
  expect([...reached]).toEqual(
    expect.arrayContaining(["completed", "max-iterations", "out-of-time", "out-of-budget", "error", "paused"]),
  );
});

test("a goal loop has never more than N turns, whatever the model says", () => {
  fc.assert(
    fc.property(
      fc.integer({ min: 1, max: 12 }),
      fc.boolean(),
      fc.infiniteStream(fc.constantFrom(...REPLIES)),
      (max, force, replies) => {
        const run = new Simulation(`/auto-loop --max ${max} ${force ? "--ralph" : ""} Work`);
        while (run.speaker) run.reply(replies.next().value).prove();
        expect(isActive(run.loop)).toBe(false);
        expect(run.times.length).toBeLessThanOrEqual(max);
        if (force) expect(run.times).toHaveLength(max);
      },
    ),
    SEEDED,
  );
});

test("no loop starves: one that is due speaks before any other speaks twice", () => {
  fc.assert(
    fc.property(
      fc.array(fc.integer({ min: 1, max: 90 }), { minLength: 1, maxLength: 6 }),
      fc.infiniteStream(fc.nat(120)),
      (intervals, lengths) => {
        const run = new Simulation("/auto-loop --ralph --max 999 Work");
        for (const [index, seconds] of intervals.entries()) run.start(`/loop ${seconds}s Poll ${index}`);
        const passedOver = new Map();
        for (let turn = 0; turn < 40; turn++) {
          run.wait(lengths.next().value * 1000).reply("OK");
          for (const { id, phase } of run.loops)
            passedOver.set(id, phase.name === "ready" ? (passedOver.get(id) ?? 0) + 1 : 0);
          expect(Math.max(...passedOver.values())).toBeLessThanOrEqual(intervals.length);
        }
      },
    ),
    { ...SEEDED, numRuns: 60 },
  );
});
