// `auto-loop run --tasks --parallel`, and `auto-loop plan`.
import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { blocked, done } from "../support/replies.ts";
import { descendantsOf, jsonLines, stillAlive } from "./cli-support.ts";
import { host, open, resultOf } from "./run-support.ts";

const WAIT = { timeout: 90_000, interval: 100 };
const PARALLEL = ["--tasks", "PLAN.md", "--parallel", "2"];
const TWO = "- [ ] Add a\n- [ ] Add b\n";
const adds = (name, more = {}) => [{ shell: `echo ${name} > ${name}`, ...more }, done()];

/** Each task has a script of its own. One that has none adds the file that it is named after. */
async function openPlan(plan, scripts = {}, files = {}) {
  const requests = {};
  const script = (request) => {
    const name = request.lastUser.match(/Task:\nAdd (\w)/)?.[1] ?? "review";
    requests[name] = [...(requests[name] ?? []), request];
    const step = (scripts[name] ?? adds(name))[requests[name].length - 1];
    return typeof step === "function" ? step(request) : step;
  };
  const it = await open(script, { "PLAN.md": plan, ...files });
  const tasksNow = async () => (await it.loops())[0]?.tasks ?? [];
  const landed = (id) => vi.waitUntil(async () => (await tasksNow())[id - 1]?.status === "done", WAIT);
  return { ...it, requests, landed };
}

/** Lets a task's first step go once the task with this id is on the branch. */
const after = (wait, step) => () => wait().then(() => step);

test("ready tasks run at once, the others on their work, and each is one commit with its tick", async () => {
  const [a, b] = [host.gate(), host.gate()];
  const plan = `${TWO}- [ ] Add c\n  Depends on: 1\n  Check: \`test -f a -a -f c\`\n`;
  const first = [
    { hold: a, shell: "echo a > a; git add a; git commit -qm Mine; echo x > PLAN.md" },
    `## Notes\nUse tabs.\n\n${done()}`,
  ];
  const { start, cli, loops, checkout, subjects, git, traces, requests, project } = await openPlan(plan, {
    a: first,
    b: adds("b", { hold: b }),
  });
  project.write("notes.txt", "mine\n");
  const before = checkout();
  const running = start(...PARALLEL);
  await Promise.all([a.reached(), b.reached()]);
  expect((await cli("status")).stdout).toMatch(/running.*1. Add a · at work.*2. Add b · at work.*3. Add c · open/s);
  expect(JSON.parse((await cli("status", "--all", "--json")).stdout).filter(({ active }) => active)).toHaveLength(1);
  a.release();
  await vi.waitUntil(async () => (await loops())[0].tasks[2].status === "done", WAIT);
  b.release();

  const { branch, id, ...result } = await resultOf(running);
  expect(result).toMatchObject({ code: 0, status: "completed", iteration: 3, worktree: null, stderr: "" });
  expect(result.stdout).toContain("Tasks that may run together, 2 at a time: 1, 2; then 3.");
  expect(result.usage.tokens).toBe(6 * 110);
  expect(subjects(branch)).toEqual(["Add a", "Add c", "Add b"]);
  expect(git("show", "--format=", "--name-only", `${branch}~2`)).toBe("PLAN.md\na");
  expect(git("show", `${branch}:PLAN.md`)).toBe(plan.replaceAll("[ ]", "[x]").trim());
  expect(requests.c[0].lastUser).toContain("Use tabs.");
  expect([checkout(), traces()]).toEqual([before, [branch]]);
  expect((await cli("diff", "3", id)).stdout).toMatch(/^diff --git a\/b b\/b\n(?!.*diff --git)/s);
  expect((await cli("report")).stdout).toMatch(/4 files changed/);
});

test("tasks that finish together leave each place a share of the turns", async () => {
  const [a, b, c, d] = Array.from({ length: 4 }, () => host.gate());
  const scripts = Object.fromEntries(
    Object.entries({ a, b, c, d }).map(([name, hold]) => [name, adds(name, { hold })]),
  );
  const { start } = await openPlan(`${TWO}- [ ] Add c\n- [ ] Add d\n`, scripts);
  const running = start(...PARALLEL);
  for (const pair of [
    [a, b],
    [c, d],
  ]) {
    await Promise.all(pair.map((hold) => hold.reached()));
    for (const hold of pair) hold.release();
  }
  expect((await resultOf(running)).code).toBe(0);
});

describe("work that does not go with the branch", () => {
  const edits = (text) => [{ shell: `echo ${text} > notes.txt` }, done()];

  test("goes back with the marks of its conflict", async () => {
    const resolves = [{ shell: "grep -q '^<<<<<<<' notes.txt && echo both > notes.txt" }, done()];
    const b = [after(() => it.landed(1), edits("b")[0]), done(), ...resolves];
    const it = await openPlan(TWO, { a: edits("a"), b });
    const { code, branch } = await it.run(...PARALLEL);
    expect([code, it.subjects(branch), it.git("show", `${branch}:notes.txt`)]).toEqual([0, ["Add a", "Add b"], "both"]);
    expect(it.requests.b[2].lastUser).toMatch(/on top of the tasks.*conflicts with theirs.*\n- notes.txt/s);
    expect(it.requests.b[2].sessionId).toBe(it.requests.b[0].sessionId);
  });

  test("is set aside if the marks stay, and can't be accepted", async () => {
    const it = await openPlan(TWO, { a: edits("a"), b: [after(() => it.landed(1), edits("b")[0]), done(), done()] });
    const { code, branch, tasks } = await it.run(...PARALLEL);
    expect([code, tasks[1].reason, it.git("show", `${branch}:notes.txt`)]).toEqual([
      5,
      "it conflicts with the branch in notes.txt",
      "a",
    ]);
    expect(await it.cli("accept")).toMatchObject({ code: 2, stderr: expect.stringContaining("conflicts") });
  });

  test("never lands if it breaks another task's check, and stays within reach", async () => {
    const plan = "- [ ] Add a\n  Check: `test -f a -a ! -f b`\n- [ ] Add b\n";
    const it = await openPlan(plan, { b: [after(() => it.landed(1), adds("b")[0]), done(), done()] });
    const { code, id, branch, tasks, stdout } = await it.run(...PARALLEL);
    expect([code, it.subjects(branch), tasks[1].status]).toEqual([5, ["Add a"], "set-aside"]);
    expect(stdout).toContain("it goes back to its agent, as on the merged files `test -f a -a ! -f b` failed");
    expect(it.requests.b[2].lastUser).toMatch(/could not be merged.*test -f a -a ! -f b/s);
    expect(it.git("show", `${branch}-task-2:b`)).toBe("b");
    const [, diff] = (await it.cli("status")).stdout.match(/set aside.*auto-loop (diff .*)/);
    expect((await it.cli(...diff.split(" "))).stdout).toContain("+b");

    expect((await it.cli("accept", id)).code).toBe(0);
    expect([it.subjects(branch), it.traces()]).toEqual([["Add a", "Add b"], [branch]]);
  });

  test("gets the subject that a hook wants", async () => {
    const it = await openPlan("- [ ] Add a\n", { a: [...adds("a"), `SUBJECT: feat: a\n\n${done()}`] });
    it.project.write(
      ".git/hooks/commit-msg",
      '#!/bin/sh\ngrep -q "^feat" "$1" || { echo "Begin with feat"; exit 1; }\n',
    );
    chmodSync(it.project.path(".git/hooks/commit-msg"), 0o755);
    const { code, branch } = await it.run(...PARALLEL);
    expect([code, it.subjects(branch)]).toEqual([0, ["feat: a"]]);
    expect(it.requests.a[2].lastUser).toContain("Begin with feat");
  });
});

test("checks run one at a time, and see what a task has installed", async () => {
  const installs = "mkdir -p node_modules/dep; touch node_modules/dep/index.js; echo {} > package.json";
  const files = { ".gitignore": "node_modules\n" };
  const plan = `${TWO}- [ ] Add c\n  Depends on: 1\n`;
  const { run, project } = await openPlan(plan, { a: [{ shell: installs }, done()] }, files);
  const port = join(host.home.directory, `port-${Date.now()}`);
  const check = `mkdir ${port} || touch ${port}.met; sleep 0.3; rmdir ${port}; test ! -f package.json -o -f node_modules/dep/index.js`;
  const result = await run(...PARALLEL, "--verify", check);
  expect([result.code, result.iteration, existsSync(`${port}.met`), project.exists("node_modules")]).toEqual([
    0,
    3,
    false,
    false,
  ]);
});

test("one budget holds for all, what is finished still lands, and a resume goes on", async () => {
  const plan = `${TWO}- [ ] Add c\n`;
  const { run, subjects, requests } = await openPlan(plan, { b: ["STATUS: IN_PROGRESS", ...adds("b")] });
  const stopped = await run(...PARALLEL, "--max", "2");
  expect([stopped.code, stopped.iteration, subjects(stopped.branch), requests.c]).toEqual([3, 2, ["Add a"], undefined]);
  const { code, iteration, branch } = await run("--resume", "--max", "2");
  expect([code, iteration, subjects(branch).sort()]).toEqual([0, 4, ["Add a", "Add b", "Add c"]]);
});

test("a provider's limit makes every task wait", async () => {
  const hold = host.gate();
  const limit = { error: { status: 429, body: "Rate limit reached. Please try again in 4s." } };
  // Pi itself tries three more times.
  const a = [after(() => hold.reached(), limit), limit, limit, limit, ...adds("a")];
  const b = [{ hold, text: "STATUS: IN_PROGRESS" }, ...adds("b")];
  const { start, requests } = await openPlan(TWO, { a, b }, { ".opencode/auto-loop.json": '{"retryDelayMs": 100}' });
  const running = start(...PARALLEL);
  running.child.stdout.on("data", (text) => text.includes('"type":"outage"') && hold.release());
  expect((await resultOf(running)).code).toBe(0);
  expect(requests.b[1].at - requests.a[3].at).toBeGreaterThan(4000);
});

test("words reach the tasks at work, and an answer brings one back in its conversation", async () => {
  const hold = host.gate();
  const scripts = { a: [...adds("a", { hold }), done()], b: [adds("b")[0], blocked("Which colour?"), done()] };
  const { start, cli, loops, requests, subjects } = await openPlan(TWO, scripts);
  const running = start(...PARALLEL);
  await hold.reached();
  await vi.waitUntil(async () => (await loops())[0].questions.length > 0, WAIT);
  expect((await cli("tell", "--task", "1", "Use tabs")).code).toBe(0);
  hold.release();
  const { code, questions, branch } = await resultOf(running);
  expect([code, questions]).toEqual([5, [{ text: "Which colour?", task: "2" }]]);
  expect(requests.a[2].lastUser).toContain("Use tabs");

  await cli("tell", "Blue");
  expect([(await cli("status", "--follow")).code, subjects(branch)]).toEqual([0, ["Add a", "Add b"]]);
  expect(requests.b[2].lastUser).toMatch(/Blue/);
  expect(requests.b[2].lastUser).not.toContain("Use tabs");
});

test.each(["stop", "kill"])("after a %s, a resume has each task land once", async (how) => {
  const hold = host.gate();
  const b = [{ shell: "echo b > b" }, { hold, text: done() }, done()];
  const { start, run, cli, landed, subjects, git, traces } = await openPlan(TWO, { b });
  const running = start(...PARALLEL);
  await Promise.all([hold.reached(), landed(1)]);
  const processes = [running.child.pid, ...descendantsOf(running.child.pid)];
  if (how === "kill") running.child.kill("SIGKILL");
  else expect((await cli("stop")).stdout).toContain("cancelled");
  await running.ended;
  await vi.waitUntil(() => stillAlive(processes).length === 0, WAIT);
  expect((await cli("status")).stdout).toContain("2. Add b · begun");
  expect((await cli("diff")).stdout).toMatch(/\+a\n.*Not merged yet: task 2, Add b\n.*\+b\n$/s);

  const { code, branch } = await run("--resume");
  expect([code, subjects(branch), git("show", `${branch}:b`), traces()]).toEqual([
    0,
    ["Add a", "Add b"],
    "b",
    [branch],
  ]);
});

test.each(["worktree remove --force", "branch -D"])(
  "a resume clears a task away after a kill at git %s",
  async (at) => {
    const { heldAt, run, subjects, traces } = await openPlan("- [ ] Add a\n");
    await (await heldAt(at, ...PARALLEL)).kill();
    const { code, branch } = await run("--resume");
    expect([code, subjects(branch), traces()]).toEqual([0, ["Add a"], [branch]]);
  },
);

test("what the review of the whole branch finds is done as a task", async () => {
  const verdict = ({ lastUser }) =>
    lastUser.includes("\nPlan:\n") && !lastUser.includes("+c")
      ? "- [ ] Add c\n\nVERDICT: INCOMPLETE"
      : "VERDICT: APPROVED";
  const script = (request) => {
    if (request.lastUser.includes("You are reviewing")) return verdict(request);
    return adds(request.lastUser.match(/Task:\nAdd (\w)/)[1])[request.messages.at(-1).role === "tool" ? 1 : 0];
  };
  const { run, subjects, traces } = await open(script, { "PLAN.md": "- [ ] Add a\n" });
  const { code, branch, tasks } = await run(...PARALLEL, "--review");
  expect([code, subjects(branch), tasks[1].id, traces()]).toEqual([0, ["Add a", "Add c"], "R1", [branch]]);
});

test.each([
  [["--no-commit"], "--no-commit"],
  [["--no-worktree"], "--no-worktree"],
  [["--tests-first"], "needs a check"],
])("%j is refused, and leaves nothing", async (flags, why) => {
  const { run, traces } = await openPlan(TWO);
  expect(await run(...PARALLEL, ...flags)).toMatchObject({ code: 2, message: expect.stringContaining(why) });
  expect(traces()).toEqual([]);
});

test("auto-loop plan writes the plan in the user's folder, and says how to run it", async () => {
  const content = "## Assumptions\n- None.\n## Tasks\n- [ ] Add a\n  - Done when: a is there.\n  - Depends on: none\n";
  const { project, inHost } = await open([{ write: { path: "PLAN.md", content } }, "Written."]);
  const { code, stdout } = await inHost("plan", "Add a").ended;
  expect([code, project.git("status", "--porcelain")]).toEqual([0, "?? PLAN.md\n"]);
  expect(stdout).toMatch(/1 {2}Add a\n.*auto-loop run --tasks PLAN.md\n$/s);
  expect(jsonLines((await inHost("plan", "--json", "Add b").ended).stdout)).toMatchObject([{ exitCode: 2 }]);
});
