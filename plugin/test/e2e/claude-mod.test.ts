import { rmSync } from "node:fs";
import { delimiter, dirname } from "node:path";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { formatClock } from "../../src/basics/quantities.ts";
import { UNTIL_GO, WAITING } from "../support/jobs.ts";
import { enginesOf, FROM_CHECKOUT, setUp, withBystander } from "./claude-mod-support.ts";
import { stillAlive } from "./cli-support.ts";
import { CLAUDE_MODELS, claudeProgram, inBackground, spentUntil } from "./harness/claude.ts";
import { needs, TMUX } from "./screens/programs.ts";
import { blocked, cliIn, done, frontMatter, lengthy, working } from "./support.ts";

beforeEach(needs("tmux", TMUX));

const WAIT = { timeout: 30_000, interval: 250 };
const GO_ON = working([], ["Go on"]);
const DONE = done("Go on");
const WRITE = { write: { path: "made.txt", content: "Made" } };
const COMPLETED = /Auto Loop completed/;
const PAUSED = /Auto Loop paused/;

async function reject(terminal): Promise<void> {
  terminal.press("Up");
  await terminal.shows(/❯ \d\. No/);
  terminal.press("Enter");
}

describe("a loop inside Claude Code", () => {
  test("finishes after a refused claim, with a status line and a state file", async () => {
    const { host, project, model, open, loops } = await setUp();
    const hold = host.gate();
    model.script([DONE, { shell: "touch made", hold }, lengthy(DONE)]);
    const terminal = await open();
    await terminal.submit('/auto-loop --verify "test -f made" Make the file');
    expect((await hold.reached()).lastUser).toContain("test -f made");
    await terminal.shows(/auto-loop: 2\/25 .*checks failing/);
    expect(frontMatter(project, ".claude/auto-loop.local.md")).toMatchObject({ active: true });
    hold.release();
    await terminal.shows(COMPLETED);
    expect(loops()).toMatchObject([{ status: "completed", iteration: 2 }]);
    expect(project.git("status", "--short")).toBe("?? made\n");
    expect(model.requests).toHaveLength(3);
  });

  test("--worktree runs another Claude Code in the background, and the status line shows it", async () => {
    const { host, project, model, open } = await setUp();
    const hold = host.gate();
    model.script([{ shell: "touch made", hold }, DONE]);
    const terminal = await open(FROM_CHECKOUT, {
      variables: { PATH: dirname(claudeProgram()) + delimiter + host.env.PATH },
    });
    await terminal.submit('/auto-loop --worktree --verify "test -f made" Make the file');
    await hold.reached();
    await terminal.shows(/auto-loop: 1\/25 · worktree/);
    hold.release();
    const [, branch] = (await terminal.shows("git merge")).match(/git merge (\S+)/);
    expect(await cliIn(project, host)("status")).toContain("completed (proved)");
    expect([project.git("diff", "--name-only", "main", branch), project.exists("made")]).toEqual(["made\n", false]);
  });

  test("starts no process until a command, which it answers with no model call", async () => {
    const { model, open } = await setUp(["Hello there."]);
    const terminal = await open();
    await terminal.submit("Hi");
    await terminal.shows("Hello there.");
    const { tools, raw } = await model.request(1);
    expect(tools).toContain("mcp__auto-loop__auto-loop");
    expect(raw.match(/- auto-loop:[\w-]+/g)).toEqual(["- auto-loop:auto-loop"]);
    expect(enginesOf(terminal)).toEqual([]);
    await terminal.submit("/loop-run --help");
    expect(await terminal.shows("/loop-run 5m")).not.toMatch(/\/loop /);
    expect(enginesOf(terminal)).toHaveLength(1);
    await terminal.submit("Again");
    expect((await model.request(2)).raw).not.toContain("/loop-run 5m");
    expect(model.requests).toHaveLength(2);
  });

  test("pauses at Esc, resumes, and is cancelled in mid-turn", async () => {
    const { host, model, open, loops } = await setUp();
    const [first, second] = [host.gate(), host.gate()];
    model.script([{ hold: first }, { hold: second }]);
    const terminal = await open();
    await terminal.submit("/auto-loop Work");
    await first.reached();
    terminal.press("Escape");
    await terminal.shows(PAUSED);
    await terminal.submit("/auto-loop --resume");
    await second.reached();
    await terminal.submit("/cancel-auto-loop");
    await terminal.shows("Auto Loop cancelled");
    await terminal.hides("esc to interrupt");
    expect(loops()).toMatchObject([{ status: "cancelled" }]);
    expect(model.requests).toHaveLength(2);
  });

  test("lets the user speak first, and takes no claim from the answer", async () => {
    const { host, model, open, loops } = await setUp();
    const hold = host.gate();
    model.script([{ text: GO_ON, hold }, DONE, DONE]);
    const terminal = await open();
    await terminal.submit("/auto-loop Work");
    await hold.reached();
    await terminal.submit("How is it going?");
    await terminal.shows(/queued/i);
    hold.release();
    await terminal.shows(COMPLETED);
    expect(model.requests[1].lastUser).toContain("How is it going?");
    expect(model.requests[2].lastUser).toContain("[auto-loop]");
    expect(loops()).toMatchObject([{ iteration: 2 }]);
  });

  test("keeps a message and /loop-tell, and takes an answer from a shell", async () => {
    const { host, project, model, open } = await setUp();
    const hold = host.gate();
    model.script([{ text: GO_ON, hold }, "Will do.", blocked("Which database?"), DONE]);
    const terminal = await open();
    await terminal.submit("/auto-loop Work");
    await hold.reached();
    await terminal.submit("/loop-tell Use tabs");
    await terminal.shows("keeps that");
    await terminal.submit("Also accept kbit");
    await terminal.shows(/queued/i);
    hold.release();
    await terminal.shows(PAUSED);
    expect(await cliIn(project, host)("tell", "SQLite")).toContain("It goes on in its conversation");
    await terminal.shows(COMPLETED);
    expect(model.requests[3].lastUser).toMatch(/Use tabs.*Also accept kbit.*SQLite/s);
  });

  test("goes on after a message that joins its turn, and answers commands meanwhile", async () => {
    const { host, model, open, loops } = await setUp();
    const hold = host.gate();
    model.script([{ shell: "echo on", hold }, "Noted.", DONE]);
    const terminal = await open();
    await terminal.submit("/auto-loop Work");
    await hold.reached();
    await terminal.submit("/loop-now --help");
    await terminal.shows("runs a loop as soon as");
    await terminal.submit("Use tabs");
    await terminal.shows(/queued/i);
    await terminal.submit("/auto-loop");
    hold.release();
    await terminal.shows(COMPLETED);
    expect(model.requests[1].raw).toContain("Use tabs");
    expect(model.requests[2].raw).not.toMatch(/runs a loop as soon as|# Working in an auto-loop/);
    expect(loops()).toMatchObject([{ iteration: 2 }]);
    expect(model.requests).toHaveLength(3);
  });

  test("reads a reply as its own when a message has just missed that call", async () => {
    const { host, project, model, open } = await setUp();
    model.script([{ shell: "touch held" }, working([], ["Polish the brass"]), "Noted.", done("Polish the brass")]);
    const terminal = await open(withBystander(host));
    await terminal.submit("/auto-loop Work");
    await terminal.shows("The call is held");
    await terminal.submit("Use tabs");
    await terminal.shows(/queued/i);
    rmSync(project.path("held"));
    expect((await model.request(3)).lastUser).toContain("Use tabs");
    expect(model.requests[1].raw).not.toContain("Use tabs");
    expect((await model.request(4)).lastUser).toMatch(/Iteration 2.*Polish the brass/s);
    await terminal.shows(COMPLETED);
  });

  test("reads no reply as its own once a message has joined the turn", async () => {
    const { host, model, open } = await setUp();
    const hold = host.gate();
    model.script([{ shell: "echo on", hold }, working([], ["Polish the brass"]), DONE]);
    const terminal = await open();
    await terminal.submit("/auto-loop Work");
    await hold.reached();
    await terminal.submit("What would you do next?");
    await terminal.shows(/queued/i);
    hold.release();
    await terminal.shows(COMPLETED);
    expect(model.requests[1].raw).toContain("What would you do next?");
    expect(model.requests[2].lastUser).not.toContain("Polish the brass");
  });

  test("waits for a permission, and pauses when one is rejected", async () => {
    const { host, project, open, loops } = await setUp([{ shell: "touch one" }, { shell: "touch two" }], { allow: [] });
    const terminal = await open();
    await terminal.submit("/auto-loop Work");
    await terminal.shows(/touch one.*Do you want to proceed/s);
    await vi.waitFor(async () => expect(await cliIn(project, host)("status")).toContain("Bash touch one"), WAIT);
    terminal.press("Enter");
    await terminal.shows(/touch two.*Do you want to proceed/s);
    await vi.waitFor(async () => expect(await cliIn(project, host)("status")).toContain("Bash touch two"), WAIT);
    await reject(terminal);
    await terminal.shows(PAUSED);
    expect(loops()).toMatchObject([{ status: "paused", reason: expect.stringMatching(/turned down/) }]);
    expect([project.exists("one"), project.exists("two")]).toEqual([true, false]);
  });

  test("briefs the agent again after a compaction in mid-turn", async () => {
    const full = { error: { status: 400, body: "prompt is too long: 250000 tokens > 200000 maximum" } };
    const { model, open, loops } = await setUp([{ shell: "echo one" }, { shell: "echo two" }, full, DONE]);
    const terminal = await open();
    await terminal.submit("/auto-loop Polish the brass");
    await terminal.shows(COMPLETED);
    expect(model.requests.map(({ kind }) => kind).slice(-2)).toEqual(["compaction", "agent"]);
    expect(model.requests.at(-1).raw).toMatch(/Scripted summary.*Polish the brass/s);
    // All calls but the refused one cost the same, summaries too.
    const cost = expect.closeTo((model.requests.length - 1) * 0.00045, 6);
    expect(loops()).toMatchObject([{ iteration: 1, usage: { cost } }]);
  });

  test("waits for a subagent, and counts its usage", async () => {
    const { host, model, open, loops } = await setUp();
    const hold = host.gate();
    const own = [{ subagent: "Look around" }, "I wait for the helper.", DONE];
    model.script(({ parentId }) => (parentId ? { text: "Seen.", hold, usage: { input: 5000 } } : own.shift()));
    const terminal = await open();
    await terminal.submit("/auto-loop Work");
    await terminal.shows("I wait for the helper.");
    hold.release();
    await terminal.shows(COMPLETED);
    expect(loops()).toMatchObject([{ iteration: 1, usage: { tokens: 3 * 110 + 5010 } }]);
  });

  test("stops a subagent in the background with its loop", async () => {
    const { host, model, open } = await setUp();
    const hold = host.gate();
    const own = [{ subagent: "Look around" }, "I wait for the helper.", "Here I am."];
    model.script(({ parentId }) => (parentId ? { shell: "echo on", hold } : own.shift()));
    const terminal = await open(withBystander(host));
    await terminal.submit("/auto-loop Work");
    await terminal.shows("I wait for the helper.");
    await hold.reached();
    await terminal.submit("/cancel-auto-loop");
    await terminal.shows("Auto Loop cancelled");
    await terminal.shows("The turn is over: aborted");
    hold.release();
    await terminal.submit("Are you there?");
    await terminal.shows("Here I am.");
    expect(model.requests.map(({ lastUser }) => lastUser).slice(3)).toEqual([
      expect.stringContaining("Are you there?"),
    ]);
  });

  test("waits for a background job's notice, and not for a server once the claim is made", async () => {
    const { project, open, loops } = await setUp([inBackground("sleep 600"), inBackground(UNTIL_GO), GO_ON, DONE]);
    const terminal = await open();
    await terminal.submit("/auto-loop --max 1 Work");
    await terminal.shows(WAITING);
    project.write(".git/go", "");
    await terminal.shows(COMPLETED);
    expect(loops()).toMatchObject([{ status: "completed", iteration: 1 }]);
  });

  test("a background job's notice sets nobody to work after a cancel", async () => {
    const { host, project, model, open } = await setUp([inBackground(UNTIL_GO), GO_ON, "Here I am."]);
    const terminal = await open(withBystander(host));
    await terminal.submit("/auto-loop Work");
    await terminal.shows(WAITING);
    await terminal.submit("/cancel-auto-loop");
    await terminal.shows("Auto Loop cancelled");
    project.write(".git/go", "");
    // Once the user has spoken, the conversation is theirs, and so is the notice.
    await terminal.shows(/Background command.*completed.*The turn is over/s);
    await terminal.submit("Are you there?");
    await terminal.shows("Here I am.");
    expect(model.requests.slice(2)).toMatchObject([{ lastUser: expect.stringContaining("Are you there?") }]);
  });

  test("waits for the reset of a subscription's spent limit", async () => {
    const reset = Math.floor(Date.now() / 60_000) * 60 + 3 * 3600 + 30;
    const { open, loops } = await setUp(() => spentUntil(reset));
    const terminal = await open(FROM_CHECKOUT, {
      variables: { ANTHROPIC_API_KEY: "", CLAUDE_CODE_OAUTH_TOKEN: "dummy" },
    });
    await terminal.submit("/auto-loop Work");
    const minute = formatClock(reset * 1000).slice(0, 5);
    await vi.waitFor(() => expect(loops()[0]?.reason).toContain(`retry at ${minute}`), WAIT);
  });

  test.each([CLAUDE_MODELS.other, "haiku"])("--escalate %s takes over until the loop ends", async (other) => {
    const { model, open } = await setUp([DONE, DONE, { shell: "touch made" }, DONE, "Here I am."]);
    const terminal = await open();
    await terminal.submit(`/auto-loop --escalate ${other} --verify "test -f made" Work`);
    await terminal.shows(COMPLETED);
    await terminal.submit("Are you there?");
    await terminal.shows("Here I am.");
    const [main, haiku] = [CLAUDE_MODELS.main, expect.stringMatching(/^claude-haiku/)];
    expect(model.requests.map((request) => request.model)).toEqual([main, main, haiku, haiku, main]);
  });

  test("stops at its budget in mid-turn", async () => {
    const { model, open, loops } = await setUp(() => ({ shell: "echo on", usage: { input: 100_000, output: 0 } }));
    const terminal = await open();
    await terminal.submit("/auto-loop --max-cost 0.5 Work");
    await terminal.shows(/Auto Loop stopped/);
    await terminal.hides("esc to interrupt");
    // The model costs $3 for a million tokens.
    expect(loops()).toMatchObject([{ usage: { tokens: 200_000, cost: expect.closeTo(0.6) } }]);
    expect(model.requests).toHaveLength(2);
  });

  test("waits out an error that passes, and stops at one that does not", async () => {
    const { model, open, loops } = await setUp([
      { error: { status: 429 } },
      { error: { status: 400, body: "No way" } },
    ]);
    const terminal = await open(FROM_CHECKOUT, { variables: { CLAUDE_CODE_MAX_RETRIES: "0" } });
    await terminal.submit("/auto-loop Work");
    await terminal.shows(/⚠ auto-loop: .*(wait|retry|provider)/i);
    model.script(() => ({ error: { status: 400, body: "No way" } }));
    await terminal.submit("/loop-now");
    await terminal.shows(/Auto Loop (stopped|paused).*No way/);
    expect(loops()).toMatchObject([{ status: "error", active: false }]);
  });

  test("gives each iteration a fresh context", async () => {
    const { host, model, open, loops } = await setUp();
    const hold = host.gate();
    model.script([{ shell: "echo earlier-output", hold }, GO_ON, DONE]);
    const terminal = await open();
    await terminal.submit("/auto-loop --fresh Polish the brass");
    await hold.reached();
    await terminal.shows(/\/clear.*Auto Loop started/s);
    hold.release();
    await terminal.shows(COMPLETED);
    const [first, , last] = model.requests;
    expect(last.sessionId).not.toBe(first.sessionId);
    expect(last.lastUser).toContain("Polish the brass");
    expect(last.raw).not.toContain("earlier-output");
    expect(loops()).toMatchObject([{ iteration: 2, usage: { tokens: 330 }, sessionId: last.sessionId }]);
  });

  test("pauses when the user clears the conversation", async () => {
    const { open, loops } = await setUp([{ shell: "touch slow" }, DONE]);
    const terminal = await open();
    await terminal.submit('/auto-loop --verify "test ! -f slow || sleep 600" Work');
    await terminal.shows(/STATUS: COMPLETE\n.*⚠ auto-loop: [^\n]*(check|prov|verif)/s);
    await terminal.submit("/clear");
    await terminal.shows(PAUSED);
    expect(loops()).toMatchObject([{ status: "paused" }]);
  });

  test("is started by the agent's tool, with a check that the user allows", async () => {
    const start = { name: "mcp__auto-loop__auto-loop", args: { task: "Work", verify: ["touch checked"] } };
    const { project, open, loops } = await setUp([{ tools: [start] }, GO_ON, WRITE, DONE], { allow: ["Write"] });
    const terminal = await open();
    await terminal.submit("Loop until it is done");
    await terminal.shows("Let the loop run these checks: touch checked?");
    expect(project.exists("checked")).toBe(false);
    // A dialog ignores keys at first.
    await vi.waitFor(() => {
      terminal.press("Enter");
      expect(terminal.screen).not.toContain("1. Yes");
    }, WAIT);
    await terminal.shows(COMPLETED);
    expect(loops()).toMatchObject([{ status: "completed", iteration: 2 }]);
    expect(project.exists("checked")).toBe(true);
  });

  test("gives the agent its skill, and starts no loop by that", async () => {
    const skill = { name: "Skill", args: { skill: "auto-loop:auto-loop", args: "Work" } };
    const { model, open, loops } = await setUp([{ tools: [skill] }, "I have read it."], { allow: ["Skill"] });
    const terminal = await open();
    await terminal.submit("Read the skill");
    await terminal.shows("I have read it.");
    expect(model.requests[1].raw).toContain("# Working in an auto-loop");
    expect(loops()).toEqual([]);
  });

  test("has a claim reviewed by an agent that can only read", async () => {
    const { model, open, loops } = await setUp();
    const verdicts = ["- [ ] The brass is dull.\n\nVERDICT: INCOMPLETE", "VERDICT: APPROVED"];
    model.script(({ parentId }) => (parentId ? verdicts.shift() : done("The brass is dull.")));
    const terminal = await open();
    await terminal.submit(`/auto-loop --review --review-model anthropic/${CLAUDE_MODELS.other} Polish the brass`);
    await terminal.shows(COMPLETED);
    const [, review, second] = model.requests;
    expect(review.model).toContain(CLAUDE_MODELS.other);
    expect(review.tools.filter((name) => !["Grep", "Glob"].includes(name))).toEqual(["Read"]);
    expect(second.lastUser).toContain("The brass is dull.");
    expect(loops()).toMatchObject([{ iteration: 2, usage: { tokens: 440 } }]);
    expect(model.requests).toHaveLength(4);
  });

  test("survives a kill: the engine ends too, and the next start offers to resume", async () => {
    const { host, model, open, loops } = await setUp();
    const hold = host.gate();
    model.script([GO_ON, { hold }, DONE]);
    const killed = await open();
    await killed.submit("/auto-loop Work");
    await hold.reached();
    const engines = enginesOf(killed);
    process.kill(killed.pid, "SIGKILL");
    await vi.waitFor(() => expect(stillAlive(engines)).toEqual([]), WAIT);
    killed.quit();
    const terminal = await open();
    await terminal.shows(PAUSED);
    await terminal.submit("/auto-loop --resume");
    await terminal.shows(COMPLETED);
    expect(loops()).toMatchObject([{ status: "completed" }]);
  });

  test("says so when its engine dies, and starts another", async () => {
    const { host, model, open } = await setUp();
    const hold = host.gate();
    model.script([{ text: "Still here.", hold }, DONE]);
    const terminal = await open();
    await terminal.submit("/auto-loop Work");
    await hold.reached();
    process.kill(enginesOf(terminal)[0], "SIGKILL");
    await terminal.shows("Auto Loop's process ended.");
    hold.release();
    await terminal.shows("Still here.");
    await terminal.submit("/auto-loop --resume");
    await terminal.shows(COMPLETED);
  });

  test.each(["!touch made", "/clear", "@secret.txt"])("sends %s as text", async (message) => {
    const { project, model, open } = await setUp([], { files: { "secret.txt": "Swordfish" } });
    const terminal = await open();
    await terminal.submit(`/chronoloop 5m ${message}`);
    const { lastUser, raw } = await model.request(1);
    expect(lastUser).toContain(message);
    expect(raw).not.toContain("Swordfish");
    expect(project.exists("made")).toBe(false);
  });

  test("pauses when a subagent's permission is rejected", async () => {
    const { host, project, model, open } = await setUp([], { allow: [] });
    const own = [{ subagent: "Look around" }, "I wait for the helper."];
    model.script(({ parentId }) => (parentId ? { shell: "touch one" } : own.shift()));
    const terminal = await open();
    await terminal.submit("/auto-loop Work");
    await terminal.shows(/touch one.*Do you want to proceed/s);
    await vi.waitFor(async () => expect(await cliIn(project, host)("status")).toContain("Bash touch one"), WAIT);
    await reject(terminal);
    await vi.waitFor(async () => expect(await cliIn(project, host)("status")).toContain("turned down"), WAIT);
  });

  test("wakes a schedule when its conversation is opened again", async () => {
    const { model, open } = await setUp(["First run.", "Second run."]);
    const first = await open();
    await first.submit("/loop-run 1h Look");
    await first.shows(/First run\..*next/s);
    const engines = enginesOf(first);
    await first.submit("/exit");
    await vi.waitFor(() => expect(stillAlive([first.pid, ...engines])).toEqual([]), WAIT);
    first.quit();
    const terminal = await open([...FROM_CHECKOUT, "--continue"]);
    await terminal.shows(/⚠ auto-loop: .*next/);
    await terminal.submit("/loop-now");
    await terminal.shows("Second run.");
    expect(model.requests).toHaveLength(2);
  });

  test("runs a schedule under /loop-run, also of a command", async () => {
    const files = { ".claude/commands/greet.md": "Say hello to $ARGUMENTS" };
    const { model, open, loops } = await setUp(["Hello."], { files });
    const terminal = await open();
    await terminal.submit("/loop-run 1h /greet the cat");
    expect((await model.request(1)).lastUser).toContain("Say hello to the cat");
    await terminal.shows(/Hello\..*next/s);
    await terminal.submit("/loop-now");
    await model.request(2);
    await terminal.submit("/loop-run stop");
    await terminal.shows(/Loop \S+ cancelled/);
    expect(loops()).toMatchObject([{ kind: "schedule", status: "cancelled" }]);
  });
});
