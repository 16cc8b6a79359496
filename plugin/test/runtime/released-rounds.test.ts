// Each plan has done task One, which made `one`. Each metric loop has kept an idea, which took `cost` from 100 to 90. The
// work in hand is the new file `half`, and the first line of `shared`. The user wrote `early` between two turns.

import { describe, expect, test } from "vitest";
import { cli } from "../cli/support.ts";
import { blocked, done } from "../support/replies.ts";
import { leftByRelease } from "./released-nights.ts";

const LINES = "one\n2\n3\n4\n5\n6\nseven\n";
const AGENTS = LINES.replace("one", "agent");
const MINE = LINES.replace("seven", "mine");
const BOTH = MINE.replace("one", "agent");

/** The user edits and commits, and then opens a host of today. `isOwnFile` keeps them out of the agent's files. */
async function upgraded(name, { isOwnFile = false } = {}) {
  const night = await leftByRelease(name);
  night.commit({ committed: "mine" }, "Mine");
  night.write({ draft: "mine" });
  if (!isOwnFile) night.write({ shared: night.read("shared").replace("seven", "mine") });
  const before = night.status();
  night.reopen();
  await night.type("/auto-loop");
  await night.stopped();
  expect(night.status()).toBe(before);
  return night;
}

const usersChanges = (night, shared = " M shared\n") => `${shared}?? draft\n${night.read("early") ? "?? early\n" : ""}`;

/** Task Two's commit has the agent's work, and the user's is still theirs. */
async function expectCommitted(night, { isOwnFile = false } = {}) {
  expect(await night.stopped()).toMatchObject({
    status: "completed",
    reason: expect.stringMatching(/^2 tasks done \([^)]*\)$/),
  });
  expect([night.subjects(), night.filesOf("HEAD"), night.git("show", "HEAD:shared")]).toEqual([
    ["Start", "One", "Mine", "Two"],
    ["PLAN.md", "half", "shared"],
    AGENTS.trim(),
  ]);
  expect([night.status(), night.read("shared"), night.read("PLAN.md")]).toEqual([
    usersChanges(night, isOwnFile ? "" : undefined),
    isOwnFile ? AGENTS : BOTH,
    "- [x] One\n- [x] Two\n",
  ]);
  const report = await night.type("/loop-report");
  expect(report).toMatch(/`half`.*`one`/s);
  expect(report).not.toMatch(/`(draft|early|committed)`/);
}

/** No checkpoint saw these turns end, so only a whole file can be the agent's. */
const UNSEEN = /closed|killed(?!-in-(check|commit))/;

describe("a plan that the release stopped", () => {
  test("between two tasks goes on with the next", async () => {
    const night = await upgraded("plan-between");
    await night.resume("--max 5");
    await night.turn("touch half; sed s/one/agent/ shared > .git/edited; cat .git/edited > shared", done());
    await expectCommitted(night);
  });

  test.each([
    "plan-paused",
    "plan-limit",
    "plan-esc",
    "plan-esc-twice",
    "plan-staged",
    "plan-closed",
    "plan-killed",
    "plan-killed-in-call",
    "plan-killed-reopened",
  ])("in mid-task commits that work with the task: %s", async (name) => {
    const how = { isOwnFile: UNSEEN.test(name) };
    const night = await upgraded(name, how);
    await night.resume("--max 5");
    await night.turn("true", done("More"));
    await expectCommitted(night, how);
  });

  test.each(["plan-killed-at-claim", "plan-killed-in-check", "plan-killed-in-commit"])(
    "after a claim commits it with no further turn: %s",
    async (name) => {
      const how = { isOwnFile: UNSEEN.test(name) };
      const night = await upgraded(name, how);
      await night.resume();
      await expectCommitted(night, how);
    },
  );

  test.each(["plan-killed-after-commit", "plan-paused-in-commit"])(
    "after a commit makes no second: %s",
    async (name) => {
      const night = await upgraded(name);
      await night.resume();
      expect(await night.stopped()).toMatchObject({
        status: "completed",
        reason: expect.stringMatching(/^2 tasks done \([^)]*\)$/),
      });
      expect([night.subjects(), night.status()]).toEqual([["Start", "One", "Two", "Mine"], usersChanges(night)]);
      expect(await night.type("/loop-report")).not.toMatch(/`(draft|committed)`/);
    },
  );

  test.each(["plan-esc-twice", "plan-staged"])("in mid-task takes back that work alone: %s", async (name) => {
    const night = await upgraded(name);
    await night.resume();
    await night.turn("true", blocked("A key"));
    expect((await night.stopped()).status).toBe("needs-review");
    expect([night.status(), ...["shared", "half", "committed", "early"].map(night.read)]).toEqual([
      usersChanges(night),
      ...[MINE, undefined, "mine", name === "plan-staged" ? undefined : "mine\n"],
    ]);
  });

  test.each(["plan-committed", "plan-killed-resumed"])("leaves what may be the user's: %s", async (name) => {
    const night = await upgraded(name);
    const files = () => [night.status(), night.subjects(), ...["half", "early"].map(night.read)];
    const before = files();
    await night.resume();
    await night.turn("touch later", blocked("A key"));
    expect((await night.stopped()).status).toBe("needs-review");
    expect(files()).toEqual(before);
  });

  test("with a task set aside commits its work on accept", async () => {
    const night = await upgraded("plan-blocked");
    await night.type("/loop-accept");
    await expectCommitted(night);
  });

  test("with a task that its check refused accepts none of what the user wrote between its turns", async () => {
    const night = await upgraded("plan-refused");
    expect(await cli(night.directory, "accept")).toMatchObject({ code: 0 });
    expect([night.filesOf("HEAD"), night.read("shared"), night.status()]).toEqual([
      ["PLAN.md", "half", "shared", "verdict"],
      BOTH,
      usersChanges(night),
    ]);
  });

  test("with a task set aside tries it again", async () => {
    const night = await upgraded("plan-blocked");
    await night.resume();
    const command = "touch half; sed s/one/agent/ shared > .git/edited; cat .git/edited > shared";
    expect(await night.turn(command, done())).toContain("A key");
    await expectCommitted(night);
  });
});

describe("a metric loop that the release stopped", () => {
  async function expectGain(night, shared) {
    expect(await night.stopped()).toMatchObject({ reason: expect.stringMatching(/^100 → 70/) });
    expect(["cost", "shared", "half", "draft", "committed"].map(night.read)).toEqual([
      "70\n",
      shared,
      undefined,
      "mine",
      "mine",
    ]);
    await cli(night.directory, "branch", "gains");
    expect([night.git("show", "gains:cost"), night.git("log", "--format=%s", "HEAD..gains", "--", "shared")]).toEqual([
      "70",
      shared === MINE ? "Changes from between two turns" : "",
    ]);
    expect(night.git("ls-tree", "--name-only", "gains")).not.toMatch(/draft|half/);
  }

  test.each(["chase-between", "chase-killed", "chase-killed-reopened"])("goes on from its best: %s", async (name) => {
    const isOwnFile = name === "chase-killed";
    const night = await upgraded(name, { isOwnFile });
    await night.resume("--max 1");
    expect(await night.prompt()).toContain("best so far is 90");
    expect(night.read("cost")).toBe("90\n");
    await night.agent("echo 70 > cost");
    night.reply("IDEA: best");
    await expectGain(night, isOwnFile ? LINES : MINE);
  });

  test.each(["chase-between", "chase-killed-reopened"])("between ideas follows the user's value: %s", async (name) => {
    const night = await upgraded(name);
    night.write({ cost: "50\n" });
    await night.resume("--max 1");
    expect(await night.turn("echo 60 > cost", "IDEA: worse")).toContain("best so far is 50");
    await night.stopped();
    expect(night.read("cost")).toBe("50\n");
  });

  test("after a pause keeps the idea that was under way", async () => {
    const night = await upgraded("chase-paused");
    await night.resume("--max 1");
    await night.turn("echo 500 > cost", "IDEA: worse");
    await night.stopped();
    expect(["cost", "shared", "half", "draft"].map(night.read)).toEqual(["80\n", BOTH, "agent\n", "mine"]);
  });

  test("in mid-idea takes back that idea alone", async () => {
    const night = await upgraded("chase-esc");
    await night.resume("--max 1");
    await night.turn("echo 500 > cost", "IDEA: worse");
    await night.stopped();
    expect(["cost", "shared", "half", "draft"].map(night.read)).toEqual(["90\n", MINE, undefined, "mine"]);
    await cli(night.directory, "undo");
    expect(["cost", "shared", "half", "draft"].map(night.read)).toEqual(["500\n", BOTH, "agent\n", "mine"]);
  });
});
