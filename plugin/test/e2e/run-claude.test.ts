import { expect, test, vi } from "vitest";
import { UNTIL_GO, WAITING } from "../support/jobs.ts";
import { blocked, done, working } from "../support/replies.ts";
import { describeAgent } from "./agent-cases.ts";
import { descendantsOf, stillAlive } from "./cli-support.ts";
import { CLAUDE_MODELS, claudeProgram, headlessClaude, inBackground, spentUntil } from "./harness/claude.ts";
import { quoted } from "./harness/headless.ts";

const TOO_LONG = { error: { status: 400, body: "prompt is too long: 250000 tokens > 200000 maximum" } };

/** Flags that start the pinned program with other variables, or with more arguments. */
const startedWith = (variables: string, args = "") => [
  "--host-command",
  `${variables} ${quoted(claudeProgram())} ${args}`,
];
const withSettings = (settings: object) => startedWith("", `--settings '${JSON.stringify(settings)}'`);
/** Each call is new, so only a limit ends the turn. */
const busy = (_, index: number) => ({ shell: `echo ${index}`, usage: { input: 10_000 } });

describeAgent(headlessClaude, ({ open, host }) => {
  test("a turn lasts until its subagent is back, and what that used counts", async () => {
    const hold = host().gate();
    const replies = [{ subagent: "Look around" }, "I wait.", done()];
    const { requests, run } = await open(({ parentId, messages }) => {
      if (parentId) return messages.length > 1 ? "Found it." : { hold, shell: "touch found" };
      if (replies.length === 2) hold.release();
      return replies.shift();
    });
    expect(await run("Work", "--auto", "--verify", "test -f found")).toMatchObject({
      ...{ code: 0, iteration: 1 },
      usage: { tokens: 550, cost: expect.closeTo(5 * 0.00045, 6) },
    });
    expect(requests.filter(({ parentId }) => parentId)).toHaveLength(2);
  });

  test("a turn waits for its background job's notice, and a server that is left running delays no claim", async () => {
    const script = [inBackground("sleep 600"), inBackground(UNTIL_GO), "I wait.", done()];
    const { project, requests, start, resultOf } = await open(script);
    const running = start("Work", "--auto", "--max", "1");
    running.child.stdout.on("data", (text) => WAITING.test(text) && project.write(".git/go", ""));
    expect(await resultOf(running)).toMatchObject({ code: 0, iteration: 1, usage: { tokens: 440 } });
    expect(requests[3].lastUser).toContain("task-notification");
  });

  test("Ctrl+C ends the wait for a background job, and the job", async () => {
    const { start } = await open([inBackground("sleep 600"), "I wait."]);
    const { child, ended } = start("Work", "--auto");
    await new Promise((resolve) => child.stdout.on("data", (text) => WAITING.test(text) && resolve(text)));
    const processes = descendantsOf(child.pid);
    child.kill("SIGINT");
    expect((await ended).code).toBe(130);
    await vi.waitFor(() => expect(stillAlive(processes)).toEqual([]), 30_000);
  });

  test.each([
    ["--max-tokens", "25k"],
    ["--max-cost", "0.08"],
  ])("%s %s stops a turn before its next call", async (...limit) => {
    const { requests, run } = await open(busy);
    expect(await run("Work", ...limit)).toMatchObject({ code: 3, status: "out-of-budget", usage: { tokens: 30_030 } });
    expect(requests).toHaveLength(3);
  });

  test("a limit stops a subagent, also where the user's hooks are off", async () => {
    const { requests, run } = await open((request, index) =>
      request.parentId ? busy(request, index) : index === 0 ? { subagent: "Look around" } : "I wait.",
    );
    const result = await run("Work", "--max-tokens", "25k", ...withSettings({ disableAllHooks: true }));
    expect(result).toMatchObject({ code: 3, status: "out-of-budget" });
    expect(requests.filter(({ parentId }) => parentId)).toHaveLength(3);
  });

  test("a model with no price counts at the assumed one", async () => {
    const { run } = await open(busy);
    expect(await run("Work", "--model", "home-made", "--max-cost", "1")).toMatchObject({
      reason: expect.stringContaining("no price"),
      usage: { tokens: 20_020, cost: 0 },
    });
  });

  test("the task outlives a compaction in mid-turn", async () => {
    const { requests, run } = await open([working(), { shell: "echo hi" }, TOO_LONG, done()]);
    const result = await run("Paint it teal");
    expect(result).toMatchObject({ code: 0, iteration: 2, usage: { tokens: 110 * (requests.length - 1) } });
    expect(requests.at(-2).kind).toBe("compaction");
    expect(requests.at(-1).raw).toMatch(/Scripted summary.*Paint it teal/);
  });

  test("a context that can't be compacted gives way to a fresh one", async () => {
    const { requests, run } = await open([TOO_LONG, done()]);
    expect(await run("Work")).toMatchObject({ code: 0, iteration: 1 });
    expect(requests[1].sessionId).not.toBe(requests[0].sessionId);
  });

  test("a subscription's spent limit is waited out until its reset", async () => {
    const resetsAt = Math.ceil(Date.now() / 1000) + 3600;
    const { start, resultOf, run } = await open([spentUntil(resetsAt), done()]);
    const subscribed = startedWith("ANTHROPIC_API_KEY= CLAUDE_CODE_OAUTH_TOKEN=dummy");
    const running = start("Work", ...subscribed);
    running.child.stdout.on("data", (text) => text.includes('"type":"outage"') && running.child.kill("SIGINT"));
    const { events } = await resultOf(running);
    expect(events.find(({ type }) => type === "outage").retryAt).toBe(resetsAt * 1000);
    expect(await run("--resume", ...subscribed)).toMatchObject({ code: 0, iteration: 1 });
  });

  test("with no login the run is refused", async () => {
    const { requests, start } = await open([]);
    const { code, stdout, stderr } = await start("Work", ...startedWith("ANTHROPIC_API_KEY=")).ended;
    expect([code, stdout + stderr, requests]).toEqual([2, expect.stringContaining("not signed in"), []]);
  });

  test("a turn in which the agent dies is no iteration, and the loop resumes", async () => {
    const hold = host().gate();
    const { start, resultOf, run } = await open([{ hold }, done()]);
    const running = start("Work");
    await hold.reached();
    process.kill(descendantsOf(running.child.pid)[0], "SIGKILL");
    expect(await resultOf(running)).toMatchObject({
      ...{ code: 1, status: "error", iteration: 0 },
      reason: expect.stringContaining("Claude Code ended"),
    });
    expect(await run("--resume")).toMatchObject({ code: 0, iteration: 1 });
  });

  test("a loop whose conversation is gone resumes in a new one", async () => {
    const { requests, run } = await open([working(), done()]);
    await run("Work", "--max", "1", ...startedWith("", "--no-session-persistence"));
    expect(await run("--resume")).toMatchObject({
      code: 0,
      iteration: 2,
      stderr: expect.stringContaining("in a new one"),
    });
    expect(requests[1].sessionId).not.toBe(requests[0].sessionId);
  });

  test("a resume, its fresh contexts and its reviewer keep the loop's model", async () => {
    const { requests, run } = await open([working(), done(), "VERDICT: APPROVED"]);
    await run("Work", "--fresh", "--review", "--max", "1", "--model", CLAUDE_MODELS.other);
    expect(await run("--resume", ...startedWith("ANTHROPIC_MODEL="))).toMatchObject({ code: 0 });
    expect(requests.map(({ model }) => model)).toEqual(Array(3).fill(CLAUDE_MODELS.other));
  });

  test("the reviewer has its own model, and tools that only read", async () => {
    const { requests, run } = await open([done(), "VERDICT: APPROVED"]);
    expect(await run("Work", "--review-model", `anthropic/${CLAUDE_MODELS.other}`)).toMatchObject({
      code: 0,
      usage: { tokens: 220, cost: expect.closeTo(0.0006, 6) },
    });
    expect(requests[1]).toMatchObject({ model: CLAUDE_MODELS.other, tools: ["Glob", "Grep", "Read"] });
  });

  test("--auto answers no question", async () => {
    const { run } = await open([{ question: "Which way?" }, blocked("Which way?")]);
    const result = await run("Work", "--auto");
    expect(result).toMatchObject({ code: 4, status: "blocked", reason: expect.stringContaining("Which way?") });
  });

  test.each([
    [{}, false],
    [{ allow: ["Bash(npm *)"] }, true],
    [{ allow: ["Bash"], ask: ["Bash(npm test:*)"] }, false],
  ])("with the permissions %j, whether the project's tests run unasked is %s", async (permissions, areRun) => {
    const files = { "package.json": JSON.stringify({ scripts: { test: "touch tested" } }) };
    const { project, run } = await open([done()], { files });
    const { events } = await run("Work", "--max", "1", ...withSettings({ permissions }));
    expect([project.exists("tested"), events[0].notice.includes("is not run")]).toEqual([areRun, !areRun]);
  });

  test("a write is announced first, so the agent can't pass for the user in the state file", async () => {
    const file = ".claude/auto-loop.local.md";
    const edit = `sed 's/^maxIterations: 1$/maxIterations: 9/' ${file} > copy; cp copy ${file}`;
    const { project, run } = await open([{ shell: edit }, working(), done()]);
    expect(await run("Work", "--auto", "--max", "1")).toMatchObject({ code: 3, iteration: 1 });
    expect(project.read("copy")).toContain("maxIterations: 9");
  });

  test("it starts from another Claude Code's shell, and the mod is told to stand down", async () => {
    const { project, run } = await open([{ shell: "printenv AUTO_LOOP_DRIVEN > driven" }, done()]);
    await run("Work", "--auto", ...startedWith("CLAUDECODE=1"));
    expect(project.read("driven")).toBe("1\n");
  });
});
