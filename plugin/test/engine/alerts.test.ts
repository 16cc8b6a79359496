import { expect, test } from "vitest";
import { HOUR, MINUTE, SECOND } from "../../src/basics/quantities.ts";
import { blocked, done } from "../support/replies.ts";
import { Simulation } from "../support/simulation.ts";

const alerts = (run) => run.of("alert").map(({ waitsFor }) => waitsFor ?? "ending");
const goal = () => new Simulation("/auto-loop Work").begin();

test.each([
  ["a completion", (run) => run.reply(done()).prove(), ["ending"]],
  ["an error", (run) => run.fail({ status: 401, message: "No" }), ["ending"]],
  ["a crash", (run) => run.send({ type: "restarted", resume: false }), ["ending"]],
  ["Esc", (run) => run.send({ type: "turn-aborted", by: "interrupt" }), []],
  ["a cancel", (run) => run.send({ type: "stop", status: "cancelled", reason: "", interrupt: true, byUser: true }), []],
  [
    "the user's deleting its file",
    (run) => run.send({ type: "file-edited", edit: { type: "deleted" }, byAgent: false }),
    [],
  ],
])("after %s the user is told %j", (_, act, told) => {
  expect(alerts(act(goal()))).toEqual(told);
});

test("a request for a person is told of once, after 15 seconds", () => {
  const run = goal()
    .send({ type: "asking", what: "your answer" })
    .wait(14 * SECOND)
    .send({ type: "asking" });
  expect(alerts(run.send({ type: "asking", what: "your permission" }).wait(14 * SECOND))).toEqual([]);
  expect(alerts(run.wait(HOUR))).toEqual(["your permission"]);
});

test("an outage is told of once, after an hour, whoever does the waiting", () => {
  const run = goal().send({ type: "retrying", until: new Date(2026, 0, 5, 8, 30).getTime(), message: "Busy" });
  expect(run.loop).toMatchObject({
    status: "waiting",
    reason: expect.stringMatching(/host will retry at 08:30:00.*Busy/),
  });
  run.wait(30 * MINUTE).fail({ status: 429, message: "Busy", waitMs: 3 * HOUR });
  expect(alerts(run.wait(29 * MINUTE))).toEqual([]);
  expect(alerts(run.wait(2 * HOUR))).toEqual([expect.stringMatching(/failing for an hour.*Busy/)]);
  expect(
    alerts(
      goal()
        .send({ type: "retrying", until: 0, message: "Busy" })
        .spend(1)
        .wait(2 * HOUR),
    ),
  ).toEqual([]);
});

test("a schedule that is blocked tells the user each time that it becomes so, and goes on", () => {
  const run = new Simulation("/loop 1m Look");
  for (const reply of [blocked("A key"), blocked("A key"), "Fine.", blocked("A login")]) run.reply(reply).wait(MINUTE);
  expect([alerts(run), run.loop.status]).toEqual([["you: A key", "you: A login"], "running"]);
});
