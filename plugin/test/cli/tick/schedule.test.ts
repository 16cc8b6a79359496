import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { DAY, HOUR, MINUTE } from "../../../src/basics/quantities.ts";
import { Refusal } from "../../../src/basics/refusal.ts";
import { readRequest } from "../../../src/cli/tick/request.ts";
import { keepTicking } from "../../../src/cli/tick/tick.ts";

describe("the request", () => {
  test("is limited to seven days unless it says otherwise", () => {
    expect(readRequest("1h30m", "check", { name: "ci" })).toMatchObject({
      intervalMs: 90 * MINUTE,
      durationMs: 7 * DAY,
    });
    expect(readRequest("10 days", "check", { name: "ci", for: "30d" })).toMatchObject({ durationMs: 30 * DAY });
  });

  test("takes the name to stop with or without --name", () => {
    expect(readRequest("ci", "", { stop: true })).toEqual({ type: "stop", name: "ci" });
    expect(readRequest("5m", "check", { stop: true, name: "ci" })).toEqual({ type: "stop", name: "ci" });
  });

  test.each([
    [undefined, "", {}, /needs an interval/],
    ["5", "minutes check", { name: "ci" }, /with its unit.*not "5"/],
    ["200ms", "check", { name: "ci" }, /shortest is 1s/],
    ["5m", "check", {}, /needs --name/],
    ["5m", "check", { name: "../ci" }, /lower-case letters/],
    ["5m", " ", { name: "ci" }, /needs a prompt/],
    ["8d", "check", { name: "ci" }, /before its first wake/],
    [undefined, "", { stop: true }, /needs the tick's name/],
    ["5m", "", { list: true }, /takes nothing else/],
  ])("refuses %j %j %j", (interval, prompt, options, message) => {
    expect(() => readRequest(interval, prompt, options)).toThrow(message);
    expect(() => readRequest(interval, prompt, options)).toThrow(Refusal);
  });
});

describe("the wakes", () => {
  beforeEach(() => void vi.useFakeTimers({ now: 0 }));
  afterEach(() => void vi.useRealTimers());

  function begin(options = {}) {
    const run = { minutes: [], state: "held", ending: undefined };
    const request = readRequest("5m", "check", { name: "ci", ...options });
    run.ending = keepTicking(request, { check: () => run.state }, () => run.minutes.push(Date.now() / MINUTE));
    return run;
  }

  test("come after each full interval, up to the limit", async () => {
    const run = begin({ for: "15m" });
    await vi.advanceTimersByTimeAsync(HOUR);
    expect(await run.ending).toBe("expired");
    expect(run.minutes).toEqual([5, 10, 15]);
  });

  test("end after the first with --once", async () => {
    const run = begin({ once: true });
    await vi.advanceTimersByTimeAsync(HOUR);
    expect(await run.ending).toBe("woke");
    expect(run.minutes).toEqual([5]);
  });

  test("collapse into one after a sleep, with a full interval before the next", async () => {
    const run = begin();
    vi.setSystemTime(59 * MINUTE);
    await vi.advanceTimersByTimeAsync(11 * MINUTE);
    expect(run.minutes.map(Math.floor)).toEqual([59, 64, 69]);
  });

  test("are not made up for once the limit has passed", async () => {
    const run = begin({ for: "15m" });
    vi.setSystemTime(8 * HOUR);
    await vi.advanceTimersByTimeAsync(MINUTE);
    expect([await run.ending, run.minutes]).toEqual(["expired", []]);
  });

  test("leave out one that is due when the stop comes", async () => {
    const run = begin();
    await vi.advanceTimersByTimeAsync(5 * MINUTE - 1);
    run.state = "stopped";
    await vi.advanceTimersByTimeAsync(HOUR);
    expect(await run.ending).toBe("stopped");
    expect(run.minutes).toEqual([]);
  });

  test("end when another tick has taken the name", async () => {
    const run = begin();
    run.state = "lost";
    await Promise.all([expect(run.ending).rejects.toThrow(/already running/), vi.advanceTimersByTimeAsync(HOUR)]);
    expect(run.minutes).toEqual([]);
  });
});
