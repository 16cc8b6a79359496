import { expect, test } from "vitest";
import { MOST_ROUNDS, NEW_WATCH, pauseBeforeLook, watchPull } from "../../src/engine/pull-request.ts";

const WAITS = { ciWait: 80, ciTimeout: 1000 };

const sight = (checks = {}, { head = "abc", newRemarks = 0, ...marks } = {}) => ({
  ...{ head, newRemarks },
  checks: Object.entries(checks).map(([name, state]) => ({ name, state, ...marks[name] })),
});

/** The move after these looks, each with its time. */
function after(...looks) {
  let last = { watch: NEW_WATCH, move: undefined };
  for (const [now, seen] of looks) last = watchPull(last.watch, seen, WAITS, now);
  return last.move;
}

const steady = (seen, until) => after([0, seen], [until, seen]);
const ends = (status, reason) => ({ type: "end", ending: { status, reason: expect.stringMatching(reason) } });

test.each([
  ["no check, for a while", sight(), 79, { type: "wait", for: "CI to report" }],
  ["no check, for good", sight(), 80, ends("completed", /^No CI reported on abc/)],
  ["a pass that has just come", sight({ a: "passed" }), 9, { type: "wait" }],
  ["a pass that stands", sight({ a: "passed" }), 10, ends("completed", /^CI is green/)],
  ["a failure beside a running check", sight({ a: "failed", b: "pending" }), 999, { type: "wait", for: "b" }],
  ["a failure beside one that never ends", sight({ a: "failed", b: "pending" }), 1000, { type: "mend", checks: ["a"] }],
  ["a check that never ends", sight({ a: "pending" }), 1000, ends("out-of-time", /has not finished.*: a$/)],
  [
    "a failure of the base",
    sight({ a: "failed" }, { a: { failsOnBase: true } }),
    10,
    ends("completed", /^On abc.*too: a$/),
  ],
  [
    "a failure that a task left as it was",
    sight({ a: "failed" }, { a: { wasGiven: true } }),
    10,
    ends("needs-review", /red/),
  ],
  ["a remark while CI runs", sight({ a: "pending" }, { newRemarks: 1 }), 0, { type: "mend", checks: [] }],
])("%s", (_, seen, until, move) => expect(steady(seen, until)).toMatchObject(move));

test("a late check, and a new commit, each begin the wait anew", () => {
  const one = sight({ a: "passed" });
  expect(after([0, one], [50, sight({ a: "passed", b: "passed" })]).type).toBe("wait");
  expect(after([0, one], [50, sight({ a: "passed" }, { head: "def" })]).type).toBe("wait");
});

test("three rounds are given to a red CI, and remarks do not use them up", () => {
  const red = (round) => [0, 10].map((ms) => [round * 100 + ms, sight({ a: "failed" }, { head: `${round}` })]);
  const remark = [0, sight({}, { newRemarks: 1 })];
  expect(after(remark, remark, ...[1, 2, 3].flatMap(red))).toEqual({ type: "mend", checks: ["a"] });
  expect(after(...[1, 2, 3, 4].flatMap(red))).toMatchObject({ ending: { status: "needs-review", red: ["a"] } });
});

test("remarks that never cease end the run", () => {
  const remarks = (count) => Array.from({ length: count }, () => [0, sight({}, { newRemarks: 1 })]);
  expect([after(...remarks(MOST_ROUNDS)).type, after(...remarks(MOST_ROUNDS + 1)).type]).toEqual(["mend", "end"]);
});

test("looks grow rarer while nothing changes", () => {
  expect([0, 20, 500].map((now) => pauseBeforeLook(NEW_WATCH, WAITS, now))).toEqual([2, 10, 40]);
});
