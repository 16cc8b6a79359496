import { renameSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { done, working } from "../support/replies.ts";
import { autoLoop, binaryOf, descendantsOf, jsonLines, relayTo, start, stillAlive } from "./cli-support.ts";
import { CHECKOUT, type Host, hosts, models } from "./harness/index.ts";
import { SIDE_BY_SIDE, sideBySide } from "./side-by-side.ts";

const ASKS = { permission: { bash: "ask" } };
const WAIT = { timeout: 60_000, interval: 100 };

const openCodes = hosts.filter(({ name }) => name.startsWith("opencode"));

describe.each(openCodes)("the auto-loop command on $name", ({ name, start: startHost }) => {
  let host: Host;
  beforeAll(async () => {
    host = await startHost({ plugins: [] });
  });
  afterAll(() => host?.stop());

  async function open(script, options = {}) {
    const project = await host.project(options);
    project.others.script(script);
    return project;
  }
  const cli = (project, ...args) => autoLoop(host, project.directory, args).ended;
  const run = (project, args, options?) =>
    autoLoop(host, project.directory, ["run", "--opencode", binaryOf(host), ...args], options);

  // A server of its own costs seconds, so what does not depend on one goes through the server that is already there.
  const openAttached = (script, { config = {}, ...rest } = {}) =>
    open(script, { ...rest, config: { plugin: [CHECKOUT], ...config } });
  const attach = (project, args, env = {}, input = "") =>
    autoLoop(host, project.directory, ["run", "--attach", host.connection.url, ...args], {
      env: { OPENCODE_SERVER_PASSWORD: "scripted", ...env },
      input,
    }).ended;

  test("proves a task from standard input, with no plugin in any configuration", async () => {
    const task = 'Fix it\'s "$1" and $& in !`touch ran`\n\n  --max 1';
    const project = await open([done("Nothing"), { write: { path: "fixed", content: "" } }, done("Fix")]);
    host.home.write(
      ".config/opencode/agent-loop/config.json",
      JSON.stringify({ onStop: "sleep 1; echo $AUTO_LOOP_STATUS > .git/told" }),
    );
    const env = { GITHUB_STEP_SUMMARY: project.path(".git/summary") };
    const args = ["--verify", `test -f 'fixed' -a "a b"`, "--model", models.other, "--json"];
    const { code, stdout, stderr } = await run(project, args, { input: `\ufeff${task}\r\n`, env }).ended;
    host.home.delete(".config/opencode/agent-loop");

    expect({ code, stderr }).toEqual({ code: 0, stderr: "" });
    const events = jsonLines(stdout);
    expect(events.filter(({ type }) => type === "verdict").map(({ objections }) => objections.length)).toEqual([1, 0]);
    expect(events.at(-1)).toMatchObject({ type: "result", status: "completed", exitCode: 0, iteration: 2, task });
    expect(events.at(-1).summary).toContain("1 file changed");
    expect(project.others.requests.map(({ model }) => model)).toEqual(Array(3).fill(models.other));
    expect(project.others.requests[0].lastUser).toContain(task);
    expect(project.read(".git/summary")).toContain("Auto Loop completed");
    expect(project.git("status", "--porcelain")).toBe("?? fixed\n");
    expect(project.read(".git/told")).toBe("completed\n");
  });

  test("--parallel has the tests written first, joins the tasks on one branch, and has that reviewed", async () => {
    const project = await open(sideBySide, { files: SIDE_BY_SIDE.files });
    const { branch, ...result } = jsonLines(
      (await run(project, [...SIDE_BY_SIDE.flags, "--review", "--json"]).ended).stdout,
    ).at(-1);
    expect(result).toMatchObject({
      exitCode: 0,
      grade: "proved",
      summary: expect.arrayContaining([expect.stringContaining("A reviewer approved")]),
    });
    expect(project.git("diff", "--name-only", `main...${branch}`)).toBe(SIDE_BY_SIDE.changed);
    expect(result.usage.tokens).toBe(project.others.requests.length * 110);
  });

  test("--detach outlives the command, shows a refusal, and status --follow sees it to its end", async () => {
    const hold = host.gate();
    const project = await open([{ hold, write: { path: "a", content: "" } }, done()], {
      files: { "PLAN.md": "- [ ] Add a\n" },
    });
    const refused = await run(project, ["--detach", "--model", "no/such", "Work"]).ended;
    expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('no model "no/such"') });

    const started = await run(project, ["--detach", "--json", "--tasks", "PLAN.md", "-"], { input: "Be brief" }).ended;
    const [{ loop, pid }] = jsonLines(started.stdout);
    expect((await hold.reached()).lastUser).toMatch(/Be brief.*Add a/s);
    const processes = [pid, ...descendantsOf(pid)];
    const following = cli(project, "status", "--follow", loop);
    hold.release();
    expect(await following).toMatchObject({ code: 0, stdout: expect.stringMatching(/Kept: Add a.*completed/s) });
    await vi.waitFor(() => expect(stillAlive(processes)).toEqual([]), WAIT);
  });

  test("survives a killed server and Ctrl+C, beside a copy of the plugin that the project names", async () => {
    const gate = host.gate();
    const project = await open([working(["One"], ["Two"]), { hold: gate }], {
      config: { plugin: [[CHECKOUT, { maxIterations: 7 }]] },
    });
    const first = run(project, ["Count"]);
    await gate.reached();
    process.kill(descendantsOf(first.child.pid)[0], "SIGKILL");
    const killed = await first.ended;
    expect(killed.code).toBe(1);
    expect(killed.stdout).toContain("Limits: 7 turns");
    expect(killed.stderr).toMatch(/^The OpenCode server died[\s\S]*auto-loop run --resume \w+\n$/);
    expect(project.others.requests).toHaveLength(2);
    expect((await cli(project, "status")).stdout).toMatch(/^Auto Loop paused: the host stopped/);

    project.others.script([{ shell: "touch began; sleep 600" }]);
    const second = run(project, ["--resume"]);
    await vi.waitUntil(() => project.exists("began"), WAIT);
    const started = descendantsOf(second.child.pid);
    second.child.kill(name === "opencode1" ? "SIGINT" : "SIGTERM");
    const paused = await second.ended;
    expect(paused.code).toBe(130);
    expect(paused.stdout).toMatch(/resumed[\s\S]*1 of 2 steps[\s\S]*Auto Loop paused[\s\S]*To continue: auto-loop run/);
    expect(new Set(project.others.requests.map(({ sessionId }) => sessionId)).size).toBe(1);
    expect(started.length).toBeGreaterThan(1);
    expect(stillAlive(started)).toEqual([]);
  });

  test("a loop resumes in its project's folder after that was renamed", async () => {
    const project = await open([working([], ["Go on"]), { shell: "touch made" }, done("Go on")]);
    expect((await run(project, ["Count to ten", "--max", "1"]).ended).code).toBe(3);
    renameSync(project.directory, `${project.directory}-renamed`);
    const renamed = project.subfolder(`${project.directory}-renamed`);
    const [, id] = (await cli(renamed, "status")).stdout.match(/run --resume (\w+)/);
    const { stdout, stderr } = await run(renamed, ["--resume", id, "--json"]).ended;
    expect(jsonLines(stdout).at(-1), stderr).toMatchObject({ id, status: "completed", iteration: 2 });
    expect(project.others.requests[1].raw).toContain("Count to ten");
    expect([renamed.exists("made"), project.exists(".")]).toEqual([true, false]);
  });

  test("a permission blocks the run, --auto gives it, and a question blocks even so", async () => {
    const project = await openAttached([{ subagent: "Do it" }, { shell: "touch made" }], {
      config: { ...ASKS, agent: { general: ASKS } },
    });
    const refused = await attach(project, ["Make it"]);
    expect(refused.stdout).toMatch(/paused \(blocked\): it needs your permission \(\w+ touch made\)/);
    expect([refused.code, project.exists("made")]).toEqual([4, false]);

    project.others.script([{ shell: "touch made" }, ...Array(2).fill({ question: "Which \u001b[2Jcolour?" })]);
    const asked = await attach(project, ["--resume", "--auto"]);
    expect(asked.stdout).toContain("paused (blocked): Which colour? (Yes, No)");
    expect([asked.code, project.exists("made")]).toEqual([4, true]);

    project.others.script([done()]);
    const answered = await attach(project, ["--resume"], {}, "Blue\r\n");
    expect([answered.code, project.others.requests.at(-1).lastUser]).toEqual([
      0,
      expect.stringContaining(">\nBlue\n<"),
    ]);
  });

  test("a question tool sets one task aside, and its answer runs the plan on in the background", async () => {
    const hold = host.gate();
    const script = [
      { shell: "echo half > a" },
      { question: "Which?" },
      { shell: "touch b" },
      done(),
      { hold, shell: "echo rest >> a" },
      done(),
    ];
    const project = await open(script, { files: { "PLAN.md": "- [ ] Add a\n- [ ] Add b\n" } });
    const first = await run(project, ["--tasks", "PLAN.md", "--verify", "true", "--model", models.other]).ended;
    expect(first).toMatchObject({ code: 5, stdout: expect.stringMatching(/1 task done.*1 set aside/) });
    expect((await cli(project, "tell", "The first")).stdout).toContain("runs on in the background");
    expect(await hold.reached()).toMatchObject({ model: models.other, lastUser: expect.stringContaining("The first") });
    const following = cli(project, "status", "--follow");
    hold.release();
    const shown = /You said: The first.*\n {2}\w+: echo rest >> a\n.* {2}running `true`\n.*Kept: Add a/s;
    expect(await following).toMatchObject({ code: 0, stdout: expect.stringMatching(shown) });
    expect(project.git("show", "HEAD:a")).toBe("half\nrest\n");
  });

  test("from another terminal, pause lets the turn finish, and stop ends a run in a fresh context", async () => {
    const [first, second] = [host.gate(), host.gate()];
    const project = await openAttached([{ hold: first, text: working(["One"], ["Two"]) }, { hold: second }]);
    const paused = attach(project, ["Count", "--fresh"]);
    await first.reached();
    expect(await cli(project, "pause")).toMatchObject({ code: 0, stdout: expect.stringContaining("Auto Loop paused") });
    first.release();
    expect(await paused).toMatchObject({ code: 130, stdout: expect.stringContaining("iteration 1/25 · 1 of 2 steps") });

    const running = attach(project, ["--resume"]);
    await second.reached();
    const stopped = await cli(project.subfolder("deep/down"), "stop");
    expect(stopped).toMatchObject({ code: 0, stdout: expect.stringContaining("Auto Loop cancelled") });
    expect(await running).toMatchObject({ code: 130, stdout: expect.stringContaining("Auto Loop cancelled") });
    expect(new Set(project.others.requests.map(({ sessionId }) => sessionId)).size).toBe(2);
  });

  test("a paused loop resumes by its id in any folder, and a stop ends the turn that a pause let finish", async () => {
    const [first, second] = [host.gate(), host.gate()];
    const project = await openAttached([{ hold: first }, { hold: second }]);
    async function pauseAndStop(running, gate) {
      await gate.reached();
      await cli(project, "pause");
      await cli(project, "stop");
      const { code, stdout } = await running;
      expect([code, stdout]).toEqual([130, expect.stringContaining("Auto Loop cancelled")]);
      return stdout.match(/--resume (\w+)/)[1];
    }
    const id = await pauseAndStop(attach(project, ["Count"]), first);
    expect(await pauseAndStop(attach(project.subfolder("deep"), ["--resume", id]), second)).toBe(id);
  });

  test("a run that loses its connection does not leave the loop running", async () => {
    const gate = host.gate();
    const project = await openAttached([{ hold: gate }]);
    const relay = await relayTo(host.connection.url);
    const running = attach(project, ["Count", "--attach", relay.url]);
    await gate.reached();
    relay.cut();
    expect(await running).toMatchObject({ code: 1, stderr: expect.stringContaining("connection to the OpenCode") });
    const status = async () => (await cli(project, "status")).stdout;
    await expect.poll(status, WAIT).toMatch(/^Auto Loop paused: you asked for a pause/);
  });

  test("--each commits the work of an item whose server died", async () => {
    const gate = host.gate();
    const script = [{ write: { path: "half.txt", content: "half" } }, { hold: gate }];
    const project = await open(script, { files: { "list.txt": "alpha\nbeta\n" } });
    const { child, ended } = run(project, ["--each", "list.txt", "--json"]);
    await gate.reached();
    process.kill(descendantsOf(child.pid)[0], "SIGKILL");
    const { exitCode, items } = jsonLines((await ended).stdout).at(-1);
    expect([exitCode, ...items.map(({ outcome }) => outcome)]).toEqual([1, "error", "not-started"]);
    expect(project.git("show", "--format=%s", "--name-only", items[0].branch)).toBe("Unfinished: alpha\n\nhalf.txt\n");
  });

  test("says what is wrong with a model, a password, a plan or a server's records", async () => {
    const project = await openAttached(() => ({ hold: host.gate() }));
    const refusals = await Promise.all([
      attach(project, ["Go", "--model", "mock/mian"]),
      attach(project, ["Go"], { OPENCODE_SERVER_PASSWORD: "" }),
      attach(project, ["Go", "--plan", "none.md"]),
      attach(await openAttached(() => ({ hold: host.gate() })), ["Go"], {
        XDG_STATE_HOME: host.home.path("elsewhere"),
      }),
    ]);
    expect(refusals).toMatchObject(
      [/no model "mock\/mian"/, /OPENCODE_SERVER_PASSWORD/, /none\.md/, /same XDG_STATE_HOME/].map((pattern) => ({
        code: 2,
        stderr: expect.stringMatching(pattern),
      })),
    );
    expect(project.others.requests).toEqual([]);
  });

  test("--each keeps to one budget, commits each item on its branch, and goes on where it stopped", async () => {
    let stubborn = true;
    const script = ({ lastUser, messages }) => {
      const [, item] = lastUser.match(/Migrate (\w+)/);
      if (messages.at(-1).role !== "tool") return { write: { path: `${item}.txt`, content: item } };
      return item === "beta" && stubborn ? working([], ["More"]) : done("More");
    };
    const project = await open(script, { files: { "list.txt": "alpha\nbeta\n", ".gitignore": "ready\n" } });
    const args = ["--each", "list.txt", "--parallel", "2", "Migrate {item}", "--setup", "touch ready"];
    args.push("--verify", "test -f ready");

    // Each call takes 110 tokens. Beta gets its half, and then what alpha has left over.
    const first = await run(project, [...args, "--max-tokens", "880", "--json"]).ended;
    const { items } = jsonLines(first.stdout).at(-1);
    expect(items).toMatchObject([
      { item: "alpha", outcome: "completed", tokens: 220 },
      { item: "beta", outcome: "out-of-budget", reason: "it reached its limit of 660 tokens", tokens: 660 },
    ]);
    expect([first.code, project.others.requests.length]).toEqual([3, 8]);

    stubborn = false;
    project.write("list.txt", "# reordered\nbeta\nalpha\n");
    const second = await run(project, [...args, "--max-tokens", "880"]).ended;
    expect(second.stdout).toMatch(/beta +completed +auto-loop\/beta-\w+ +\$0\.\d+\nalpha +finished-earlier/);
    expect([second.code, project.others.requests.length]).toEqual([0, 10]);
    for (const { item, branch } of items)
      expect(project.git("diff", "--name-only", "main", branch)).toBe(`${item}.txt\n`);
    expect((await cli(project, "restore", "0", items[0].loop)).stderr).toContain("has no worktree any more");
    expect(project.git("worktree", "list").trim().split("\n")).toHaveLength(1);
    expect(project.git("status", "--porcelain", "--branch")).toBe("## main\n M list.txt\n");
  });

  const headless = [
    ["run", "/auto-loop Fix it"],
    ["run", "--command", "auto-loop", "Fix it"],
  ];
  test.for(name === "opencode1" ? headless : [[...headless[0], "--standalone"]])(
    "opencode %s %s points to this command",
    async (args) => {
      const project = await openAttached([done("Nothing")]);
      const { code, stdout, stderr } = await start(host, project.directory, [binaryOf(host), ...args]).ended;
      expect(stdout + stderr).toContain('Use: auto-loop run "<task>"');
      expect([code, project.others.requests]).toEqual([1, []]);
    },
  );
});
