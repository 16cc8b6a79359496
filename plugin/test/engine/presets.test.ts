import { describe, expect, test } from "vitest";
import { DAY, HOUR, MINUTE } from "../../src/basics/quantities.ts";
import { readReplies } from "../../src/protocol/turn.ts";
import { done } from "../support/replies.ts";
import { check, Simulation } from "../support/simulation.ts";

/** Answers every prompt at once for that long. */
function answerFor(run, seconds, reply = "OK", options = {}) {
  for (let second = 0; second < seconds; second++) {
    while (run.speaker) run.reply(reply, options);
    run.wait(1000);
  }
  return run;
}

describe("a time-box", () => {
  test("ignores every signal, and completes when its last turn has ended", () => {
    const run = new Simulation("/chronoloop 1 Go").reply(`${done()}\nLOOP: done\n[GOAL_COMPLETE]`).wait(HOUR);
    expect([run.loop.status, run.of("interrupt").length]).toEqual(["running", 0]);
    expect(run.reply("OK").loop.status).toBe("completed");
    expect(run.prompts).toEqual(["Go", "Go"]);
  });

  test("tells the time left every 30 seconds", () => {
    const { notices } = new Simulation("/chronoloop 2").wait(90_000);
    expect(notices.slice(1).map((text) => text.split(" · ").at(-1))).toEqual(["1m 30s left", "1m left", "30s left"]);
  });

  test("is slowed without progress, up to ten minutes, and not told", () => {
    const run = answerFor(new Simulation("/chronoloop 2h Go"), 2300, "OK", { progress: false });
    expect(run.times).toEqual([0, 1, 3, 7, 15, 31, 63, 127, 255, 511, 1023, 1623, 2223]);
    expect(new Set(run.prompts)).toEqual(new Set(["Go"]));
    expect(run.wait(523_000).reply("OK").times.slice(-2)).toEqual([2823, 2823]);
  });
});

describe("a rule loop", () => {
  test("nudges after the idle delay and the cooldown, and wraps up once", () => {
    const run = answerFor(new Simulation("/loop start Tidy --turns 2 -- Begin"), 100);
    expect(run.times).toEqual([0, 3, 13, 23]);
    expect(run.prompts.map((prompt) => prompt.match(/Begin|Keep working|final answer/)[0])).toEqual([
      "Begin",
      "Keep working",
      "Keep working",
      "final answer",
    ]);
    expect(run.loop).toMatchObject({ status: "max-iterations", budget: { iteration: 2 } });
  });

  test("with only minutes has no turn limit", () => {
    const run = answerFor(new Simulation("/loop start Tidy --mins 10"), 700);
    expect(run.loop).toMatchObject({ status: "out-of-time", budget: { iteration: 60 } });
    expect(run.prompts.at(-1)).toContain("final answer");
  });

  test("completes on a marker in its final answer, and with no condition by running its course", () => {
    expect(
      new Simulation("/loop start Tidy --turns 1").reply("No").wait(10_000).reply("[GOAL_COMPLETE]").prove().loop
        .status,
    ).toBe("completed");
    const run = answerFor(
      new Simulation("/loop start Tidy --turns 2", { rule: { doneWhen: [] } }),
      100,
      "[GOAL_COMPLETE]",
    );
    expect(run.loop).toMatchObject({ status: "completed", budget: { iteration: 2 } });
  });
});

describe("a schedule", () => {
  test("keeps its beat, and collapses what piles up into one run", () => {
    const run = new Simulation("/loop 1m Go")
      .wait(10_000)
      .reply("OK")
      .wait(10 * MINUTE)
      .reply("OK")
      .reply("OK");
    run.now += DAY;
    expect(run.wait(0).reply("OK").wait(MINUTE).times).toEqual([0, 60, 610, 87_010, 87_070]);
  });

  test("NEXT is a one-off delay of at least a second", () => {
    expect(new Simulation("/loop 1m Go").reply("NEXT: 10ms").wait(1000).reply("OK").wait(MINUTE).times).toEqual([
      0, 1, 61,
    ]);
  });

  test("self-paced doubles from a minute to an hour, and bounds NEXT", () => {
    expect(answerFor(new Simulation("/loop Go"), 11_000).times.map((time) => time / 60)).toEqual([
      0, 1, 3, 7, 15, 31, 63, 123, 183,
    ]);
    expect(new Simulation("/loop Go").reply("NEXT: 1s").wait(MINUTE).reply("NEXT: 2d").wait(HOUR).times).toEqual([
      0, 60, 3660,
    ]);
  });

  test("a calendar waits for its slots", () => {
    const run = new Simulation("/loop Go every weekday at 9am").wait(HOUR).reply("OK").wait(DAY);
    expect(run.times.map((time) => time / 3600)).toEqual([1, 25]);
  });

  test.each(["now", "retry"])("LOOP: %s can't spin", (order) => {
    expect(answerFor(new Simulation("/loop 1m Go"), 121, `LOOP: ${order}`).times).toEqual([0, 0, 0, 0, 0, 0, 60, 120]);
  });

  test("a watch runs on a change, with its interval as a fallback", () => {
    const run = new Simulation("/loop 1h --watch a.txt Go").wait(MINUTE).send({ type: "triggered", path: "a.txt" });
    expect(run.reply("OK").wait(HOUR).times).toEqual([60, 3660]);
  });

  test("expires after seven days, with a notice", () => {
    const run = new Simulation("/loop --watch a.txt Go").wait(7 * DAY);
    expect(run.notices.at(-1)).toMatch(/out-of-time.*expired after 7d/);
  });

  test("the hint is added on request, unless the prompt has one", () => {
    const hinted = (prompt) => new Simulation(`/loop 1m ${prompt}`, { settings: { steerHint: true } }).prompts[0];
    expect(hinted("Go")).toMatch(/^Go\n\n[^\n]*LOOP: done[^\n]*$/);
    expect(hinted("Go, and say LOOP: done")).toBe("Go, and say LOOP: done");
  });

  test("with --verify, LOOP: done must be proved", () => {
    const run = new Simulation('/loop 1m --verify "npm test" Go')
      .baseline([check("failed")])
      .reply("LOOP: done")
      .prove({ checks: [check("failed")] });
    expect(run.wait(MINUTE).prompts[1]).toContain("failed with exit code 1");
    expect(run.reply("LOOP: done").prove({ checks: [check("passed")] }).loop.status).toBe("completed");
  });
});

describe("a worklist", () => {
  const fetched = { list: ["a", "{index}", "c"] };

  test("waits the interval between items, and not after the last", () => {
    const run = answerFor(new Simulation("/loop 1m --each list {index}: {item}", { fetched }), 121);
    expect([run.prompts, run.times, run.loop.status]).toEqual([
      ["1: a", "2: {index}", "3: c"],
      [0, 60, 120],
      "completed",
    ]);
  });

  test("appends a batch where there is no placeholder", () => {
    expect(answerFor(new Simulation("/loop --each list --batch 2 Fix", { fetched }), 1).prompts).toEqual([
      "Fix\n\na\n{index}",
      "Fix\n\nc",
    ]);
  });

  test("an early LOOP: done names the items that are left", () => {
    expect(new Simulation("/loop --each list Fix", { fetched }).reply("LOOP: done").loop.reason).toBe(
      "the agent ended it: 1 item done, 2 left ({index}, c)",
    );
  });

  test("an item that is retried for ever is recorded as failed", () => {
    expect(answerFor(new Simulation("/loop --each list Fix", { fetched }), 1, "LOOP: retry").loop).toMatchObject({
      status: "needs-review",
      reason: expect.stringContaining("0 items done, 3 failed"),
    });
  });

  test("an item that ends after a pause is not repeated", () => {
    const run = new Simulation("/loop --each list {item}", { fetched }).begin();
    run.send({ type: "stop", status: "paused", reason: "", interrupt: false });
    run.send({
      type: "turn-finished",
      promptId: run.loop.turn.promptId,
      replies: ["OK"],
      reading: readReplies(["OK"]),
      progress: true,
      matched: false,
    });
    expect(run.resume().prompts).toEqual(["a", "{index}"]);
  });
});
