import { describe, expect, test } from "vitest";
import { HOUR, MINUTE } from "../../src/basics/quantities.ts";
import { classify } from "../../src/engine/failures.ts";
import { done, working } from "../support/replies.ts";
import { Simulation, START } from "../support/simulation.ts";

const GO_ON = working([], ["Go on"]);
const OVERLOADED = { status: 503, message: "Overloaded" };
const callModel = (run) => run.send({ type: "model-call", promptId: run.loop.turn.promptId });

describe("time", () => {
  test("no turn starts after the limit, and a claim within the grace still counts", () => {
    expect(new Simulation("/auto-loop --for 1h Work").wait(61 * MINUTE).reply(GO_ON).loop.status).toBe("out-of-time");
    expect(
      new Simulation("/auto-loop --for 1h Work")
        .wait(64 * MINUTE)
        .reply(done())
        .prove().loop.status,
    ).toBe("completed");
  });

  test("a running turn is cut five minutes after the limit", () => {
    const run = new Simulation("/auto-loop --for 1h Work").wait(65 * MINUTE - 1);
    expect(run.of("interrupt")).toHaveLength(0);
    expect(run.wait(1).of("interrupt")).toHaveLength(1);
    expect(run.loop.status).toBe("out-of-time");
  });

  test("the settings' limit counts only a schedule's runs, and a typed one the time between them too", () => {
    const daily = new Simulation("/loop --at 20:00 Go", { settings: { for: 8 * HOUR } });
    expect(
      daily
        .wait(12 * HOUR)
        .reply("OK")
        .wait(24 * HOUR).times,
    ).toHaveLength(2);
    expect(daily.wait(8 * HOUR).reply("OK").loop.status).toBe("out-of-time");
    expect(new Simulation("/loop --at 20:00 --for 8h Go").wait(12 * HOUR).loop.status).toBe("out-of-time");
  });

  test("the time that the machine slept does not count", () => {
    const run = new Simulation("/auto-loop --for 1h Work").begin();
    run.now += 9 * HOUR;
    expect(
      run
        .send({ type: "slept", ms: 9 * HOUR })
        .wait(MINUTE)
        .reply(GO_ON).loop.status,
    ).toBe("running");
  });

  test("paused time does not count, nor does the time that the host was dead", () => {
    const run = new Simulation("/auto-loop --for 1h Work")
      .wait(20 * MINUTE)
      .send({ type: "turn-aborted", by: "interrupt" });
    run
      .wait(5 * HOUR)
      .resume()
      .wait(20 * MINUTE)
      .spend(1);
    run.now += 5 * HOUR;
    expect(run.send({ type: "restarted", resume: false }).loop).toMatchObject({
      status: "paused",
      budget: { spentMs: 40 * MINUTE },
    });
  });

  test("a prompt that is likely the last says so", () => {
    const run = new Simulation("/auto-loop --for 1h Work")
      .wait(25 * MINUTE)
      .reply(GO_ON)
      .wait(25 * MINUTE)
      .reply(GO_ON);
    expect(run.prompts.map((prompt) => prompt.includes("the last turn"))).toEqual([false, false, true]);
  });
});

describe("spending", () => {
  test.each([
    "/auto-loop --max-cost 1 Work",
    "/chronoloop 5 --max-cost 1",
    "/loop start Work --turns 9 --max-cost 1",
    "/loop 1m --max-cost 1 Work",
  ])("%s is refused the call after the one that spends its budget", (line) => {
    const run = new Simulation(line);
    expect(callModel(run.spend(10, 0.6)).of("interrupt")).toHaveLength(0);
    expect(callModel(run.spend(10, 0.6)).of("interrupt")).toHaveLength(1);
    expect(run.wait(HOUR).loop.status).toBe("out-of-budget");
    expect(run.times).toEqual([0]);
  });

  test("a claim in the call that spends the budget is judged", () => {
    expect(new Simulation("/auto-loop --max-tokens 5 Work").spend(10).reply(done()).prove().loop.status).toBe(
      "completed",
    );
  });

  test("a resume grants only the spent limit afresh, and a new limit on top of what is used", () => {
    const run = new Simulation("/auto-loop --max 9 --max-tokens 100 Work").spend(120).reply(GO_ON).resume();
    expect(run.loop.definition.limits).toEqual({ iterations: 9, tokens: 220 });
    expect(run.notices.join()).toContain("granted afresh: 100 tokens more");
    expect(run.spend(100).reply(GO_ON).resume({ maxTokens: 1000 }).loop.definition.limits.tokens).toBe(1220);
  });

  test("a killed turn that the host resumes by itself still counts", () => {
    const run = new Simulation("/auto-loop --max-tokens 100 Work").begin().send({ type: "restarted", resume: false });
    expect(callModel(run).of("interrupt")).toHaveLength(0);
    expect(callModel(run.spend(100)).of("interrupt")).toHaveLength(1);
    expect(run.loop).toMatchObject({ status: "paused", budget: { iteration: 1 } });
  });
});

describe("outages", () => {
  test.each([
    [{ status: 429, message: "Too many requests" }, "temporary"],
    [{ status: 500, message: "Oops" }, "temporary"],
    [{ message: "read ECONNRESET" }, "temporary"],
    [{ status: 429, message: "You exceeded your current quota", body: '{"code":"insufficient_quota"}' }, "spent"],
    [{ status: 429, message: "You exceeded your current quota. Please retry in 20.5s." }, "temporary"],
    [{ cause: "quota", message: "You exceeded your current quota" }, "spent"],
    [{ cause: "quota", message: "The usage limit has been reached" }, "temporary"],
    [{ message: "OpenAI API error (500): oops" }, "temporary"],
    [{ message: "github-copilot API error (429): no" }, "temporary"],
    [{ message: "OpenAI API error (400): the connection field is unknown" }, "final"],
    [{ message: '{"error":{"code":503,"message":"Later"}}' }, "temporary"],
    [{ message: "Throttling error: Too many tokens, please wait" }, "temporary"],
    [{ message: "Stream ended without finish_reason" }, "temporary"],
    [
      { status: 400, message: "The input token count (9) exceeds the maximum number of tokens allowed (8)" },
      "overflow",
    ],
    [{ status: 400, message: "Input is too long for requested model." }, "overflow"],
    [{ status: 400, message: "prompt token count of 9 exceeds the limit of 8" }, "overflow"],
    [{ status: 400, message: "the request exceeds the available context size" }, "overflow"],
    [{ status: 400, message: "Your credit balance is too low" }, "spent"],
    [{ status: 401, message: "No connection for you" }, "final"],
    [{ status: 400, message: "Unknown parameter" }, "final"],
    [
      {
        status: 400,
        message: "You have reached your specified API usage limits. You will regain access on 2027-01-01.",
      },
      "spent",
    ],
    [{ status: 402, message: "Payment required" }, "spent"],
    [{ message: "Model not found" }, "final"],
    [{ status: 400, message: "prompt is too long: 9 > 8" }, "overflow"],
  ])("%j is %s", (failure, kind) => expect(classify(failure)).toBe(kind));

  test.each([
    [{ message: "You have hit your usage limit. Try again in ~42 min." }, 42 * 60],
    [{ status: 429, message: "Quota. Please retry in 20s." }, 20],
    [{ status: 429, message: "No", body: '{"resets_in_seconds": 259200}' }, 3 * 86_400],
    [{ status: 429, message: "No", body: `{"resets_at":${START / 1000 + 600}}` }, 600],
    [{ cause: "quota", message: "No", waitMs: 5 * HOUR }, 5 * 3600],
  ])("%j is tried again after %i seconds", (failure, seconds) => {
    expect(new Simulation("/auto-loop Work").fail(failure).wait(100 * HOUR).times).toEqual([0, seconds]);
  });

  function failThroughout(line, hours) {
    const run = new Simulation(line);
    for (let quarter = 0; quarter < hours * 240; quarter++) (run.speaker ? run.fail(OVERLOADED) : run).wait(15_000);
    return run;
  }

  test.each(["/auto-loop --max 1 Work", "/loop 1s --times 1 Work"])(
    "%s backs off to 15 minutes, and gives up within six hours",
    (line) => {
      const run = failThroughout(line, 8);
      expect(run.times.slice(0, 9)).toEqual([0, 15, 45, 105, 225, 465, 945, 1845, 2745]);
      expect(run.times.at(-1)).toBeGreaterThan(5.7 * 3600);
      expect(run.times.at(-1)).toBeLessThanOrEqual(6 * 3600);
      expect(run.loop).toMatchObject({ status: "error", budget: { iteration: 0 }, setbacks: { idleTurns: 0 } });
    },
  );

  test.each(["/auto-loop --for 10m Work", "/loop start Work --mins 10", "/chronoloop 10"])(
    "%s never retries past its time",
    (line) => {
      const run = failThroughout(line, 1);
      expect([run.times.at(-1), run.loop.status]).toEqual([465, "out-of-time"]);
    },
  );

  test("waits for the provider's reset time, and starts over after a good turn", () => {
    const run = new Simulation("/auto-loop Work").fail({ ...OVERLOADED, waitMs: 2 * HOUR });
    expect(run.loop).toMatchObject({ status: "waiting", reason: expect.stringContaining("503 Overloaded") });
    expect(
      run
        .wait(2 * HOUR)
        .reply(GO_ON)
        .fail(OVERLOADED)
        .wait(MINUTE).times,
    ).toEqual([0, 7200, 7200, 7215]);
  });

  test("an overflow gets one try in a fresh context", () => {
    const overflow = { cause: "overflow", message: "Too long" };
    const run = new Simulation("/auto-loop Work").fail(OVERLOADED).wait(MINUTE).fail(overflow).fail(overflow);
    expect(run.of("send").map(({ fresh }) => fresh)).toEqual([false, false, true]);
    expect(run.loop.status).toBe("error");
  });
});
