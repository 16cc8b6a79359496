import { describe, expect, test } from "vitest";
import { HOUR, MINUTE } from "../../src/basics/quantities.ts";
import { readModel } from "../../src/options/models.ts";
import { done, working } from "../support/replies.ts";
import { check, Simulation, START } from "../support/simulation.ts";

const DOWN = { status: 503, message: "Down" };
const SPENT = { status: 400, message: "Your credit balance is too low" };
const limit = (ms) => ({ status: 429, message: "Usage limit", waitMs: ms });

/** A conversation whose host answers each change of model as a real one does. */
class WithModels extends Simulation {
  send(event, id) {
    const before = this.loops[0].models.inUse;
    super.send(event, id);
    const hasLeftFirst = before === "" && this.loop.models.inUse !== "" && !this.loop.models.first;
    return hasLeftFirst ? super.send({ type: "model-left", model: "own" }) : this;
  }

  get switches() {
    return this.of("switch-model").map(({ model, at }) => `${model} at ${(at - START) / MINUTE}`);
  }
}

test.each([
  ["ollama/qwen3:8b", { model: "ollama/qwen3:8b" }],
  ["Codex", { host: "codex", model: undefined }],
  ["claude: opus", { host: "claude", model: "opus" }],
  ["acp:gemini --acp", { host: "acp", command: "gemini --acp" }],
])("%s is read", (typed, named) => expect(readModel(typed)).toEqual(named));

describe("--fallback", () => {
  const open = (flags = "--fallback b") => new WithModels(`/auto-loop ${flags} --max 99 Work`);

  test("leaves a short wait to the first model", () => {
    const sim = open()
      .fail(limit(2 * MINUTE))
      .wait(2 * MINUTE)
      .reply(done());
    expect([sim.loop.status, sim.switches]).toEqual(["running", []]);
  });

  test("takes over for a longer one, and gives way between turns once that is over", () => {
    const sim = open()
      .fail(limit(HOUR))
      .wait(59 * MINUTE)
      .reply(working())
      .wait(5 * MINUTE)
      .reply(working());
    expect([sim.switches, sim.loop.budget.iteration]).toEqual([["b at 0", "own at 64"], 3]);
  });

  test("takes over when an outage has lasted two minutes, and at once if that is still on at the return", () => {
    const sim = open();
    for (const seconds of [15, 30, 60, 15]) sim.fail(DOWN).wait(seconds * 1000);
    sim
      .fail(DOWN)
      .wait(8 * MINUTE)
      .reply(working())
      .fail(DOWN);
    expect(sim.switches).toEqual(["b at 2", "own at 10", "b at 10"]);
  });

  test("waits for the first to return when all are out", () => {
    const sim = open("--fallback b --fallback c")
      .fail(limit(3 * HOUR))
      .fail(limit(HOUR))
      .fail(SPENT);
    expect(sim.loop).toMatchObject({ status: "waiting", phase: { until: START + HOUR } });
    expect(sim.loop.reason).toMatch(/all its models are out \(.*Usage limit.*c: .*balance.*\), and b is due first/);
    expect(sim.wait(HOUR).switches).toEqual(["b at 0", "c at 0", "b at 60"]);
  });

  test("ends when none is going to return, and a resume tries the first again", () => {
    const sim = open().fail(SPENT).fail({ status: 401, message: "Bad key" });
    expect([sim.loop.status, sim.switches]).toEqual(["error", ["b at 0", "own at 0"]]);
    expect(sim.loop.reason).toMatch(/the first model: .*balance is too low; b: 401 Bad key/);
    expect(sim.resume().reply(done()).switches).toHaveLength(2);
  });

  test("does not hide a fault of the first model's that is the user's to mend", () => {
    expect(open().fail({ status: 401, message: "Bad key" })).toMatchObject({ loop: { status: "error" }, switches: [] });
  });

  test.each([DOWN, limit(1000)])("gives up when all stay down: %j", (failure) => {
    const sim = open("--fallback b --fallback c");
    while (sim.loop.status !== "error" && sim.now < START + 24 * HOUR)
      (sim.speaker ? sim.fail(failure) : sim).wait(MINUTE);
    expect(sim.loop.reason).toMatch(/not back within [67]h/);
  });
});

describe("--escalate", () => {
  test("each model gets its own stall, and the last one's pauses the loop", () => {
    const sim = new WithModels("/auto-loop --escalate b --escalate c Work");
    while (sim.speaker) sim.reply(working(), { progress: false });
    expect([sim.loop.status, sim.loop.budget.iteration]).toEqual(["stalled", 9]);
    expect(sim.switches).toEqual(["b at 0", "c at 0", "own at 0"]);
    expect(sim.prompts.map((prompt) => prompt.includes("<tried"))).toEqual(
      [...Array(9).keys()].map((turn) => turn === 3 || turn === 6),
    );
  });

  test("a stronger model that is unusable is passed over for the next, which gets its tries once", () => {
    const sim = new WithModels("/auto-loop --escalate b --escalate c Work");
    for (const _ of [1, 2, 3]) sim.reply(`Tried a stub.\n\n${working()}`, { progress: false });
    sim.fail({ status: 404, message: "No such model" });
    expect(sim.prompts.at(-1)).toMatch(/<tried.*Its last reply ended: Tried a stub/s);
    while (sim.speaker) sim.reply(working(), { progress: false });
    expect([sim.switches, sim.loop.budget.iteration]).toEqual([["b at 0", "c at 0", "own at 0"], 6]);
  });

  test("a stronger model that is out leaves the task to the first", () => {
    const sim = new WithModels('/auto-loop --escalate b --verify "npm test" Work').baseline([check("failed")]);
    for (const _ of [1, 2]) sim.reply(done()).prove({ checks: [check("failed")] });
    expect(sim.fail(SPENT).switches).toEqual(["b at 0", "own at 0"]);
    expect(sim.loop.status).toBe("running");
  });
});
