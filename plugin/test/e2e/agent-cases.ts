// What `auto-loop run` must do on every agent that it drives. Each agent's file runs these on the real program.
import { renameSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { blocked, done, working } from "../support/replies.ts";
import { autoLoop, descendantsOf, jsonLines, stillAlive } from "./cli-support.ts";
import { driverOf, type Headless } from "./harness/headless.ts";
import { Host } from "./harness/host.ts";
import { SIDE_BY_SIDE, sideBySide } from "./side-by-side.ts";

const WAIT = { timeout: 60_000, interval: 100 };
const shell = (command) => ({ shell: command });

/** `own` declares the cases that only this agent has. `adapterOnly` leaves out those that mostly try the engine. */
export function describeAgent(agent: Headless, own?, { adapterOnly = false } = {}) {
  const engineTest = test.skipIf(adapterOnly);
  describe(`auto-loop run --host ${agent.name}`, () => {
    let host: Host;
    beforeAll(async () => {
      host = await Host.start(driverOf(agent));
    });
    afterAll(() => host?.stop());

    async function open(script, { settings = undefined, files = {} } = {}) {
      const saved = settings && { ".opencode/auto-loop.json": JSON.stringify(settings) };
      const project = await host.project({ files: { ...saved, ...files } });
      project.others.script(script);
      const { command, env } = agent.prepare(host, project);
      const startIn = ({ directory }, ...args) =>
        autoLoop(host, directory, ["run", "--host", agent.name, "--host-command", command, "--json", ...args], { env });
      const start = (...args) => startIn(project, ...args);
      const resultOf = async ({ ended }) => {
        const { code, stdout, stderr } = await ended;
        const events = jsonLines(stdout);
        return { code, ...events.at(-1), events, stderr };
      };
      const cli = (...args) => autoLoop(host, project.directory, args, { env }).ended;
      return {
        project,
        requests: project.others.requests,
        start,
        startIn,
        resultOf,
        cli,
        run: (...args) => resultOf(start(...args)),
      };
    }

    engineTest("an answer runs a blocked loop on as it ran before, and its tool calls can be followed", async () => {
      const ask = `${working([], ["Store it"])}\n${blocked("Which database?")}`;
      const { requests, run, cli } = await open([ask, shell("touch stored"), done("Store it")]);
      expect(await run("Work", "--auto", "--model", agent.otherModel.typed)).toMatchObject({ code: 4 });
      expect(await cli("tell", "SQLite")).toMatchObject({ code: 0, stderr: "" });
      expect(await cli("status", "--follow")).toMatchObject({
        code: 0,
        stdout: expect.stringContaining("touch stored"),
      });
      expect(requests[1]).toMatchObject({
        model: agent.otherModel.requested,
        lastUser: expect.stringContaining("SQLite"),
      });
    });

    test("refuses a false claim, and ends proved on the model that was asked for", async () => {
      const task = 'Fix it\'s "$1" and !`touch ran` in @secret.txt';
      // JSON leaves these two unescaped, and some readers of lines split at them.
      const first = `One\u2028two\u2029three\n\n${working([], ["Fix"])}`;
      const script = [first, done("Fix"), shell("touch fixed"), done()];
      const { project, requests, run, cli } = await open(script, { files: { "other.txt": "" } });
      const result = await run(task, "--auto", "--verify", "test -f fixed", "--model", agent.otherModel.typed);
      expect(result).toMatchObject({
        code: 0,
        status: "completed",
        grade: "proved",
        iteration: 3,
        usage: { tokens: 440 },
        stderr: "",
      });
      expect(requests.map(({ model }) => model)).toEqual(Array(4).fill(agent.otherModel.requested));
      expect(requests[0].lastUser).toContain(task);
      expect(requests[2].lastUser).toContain("`test -f fixed` failed");
      expect(project.read(`${agent.projectFolder}/auto-loop.local.md`)).toContain("grade: proved");
      expect(project.git("status", "--porcelain")).toBe("?? fixed\n");
      expect(JSON.parse((await cli("status", "--json")).stdout)).toMatchObject([{ host: agent.name, id: result.id }]);
    });

    test("a file that a check's output mentions is not read into the prompt", async () => {
      const { requests, run } = await open(() => done(), { files: { "secret.txt": "hush hush" } });
      await run("Work", "--max", "2", "--verify", "echo see @secret.txt; false");
      expect(requests[1].lastUser).toContain("secret.txt");
      expect(requests[1].raw).not.toContain("hush hush");
    });

    test.runIf(agent.needsPermission)(
      "a permission that nobody can give ends it blocked, and --auto gives it",
      async () => {
        const ask = shell(agent.needsPermission);
        const { project, run } = await open([ask]);
        expect(await run("Work")).toMatchObject({
          code: 4,
          status: "blocked",
          reason: expect.stringContaining("permission"),
        });
        project.others.script([ask, done()]);
        const resumed = await run("--resume", "--auto");
        expect(resumed).toMatchObject({ code: 0, status: "completed" });
        expect(resumed.events).toContainEqual(
          expect.objectContaining({ text: expect.stringContaining("--auto gave") }),
        );
      },
    );

    test("a resume goes on in the same conversation", async () => {
      const { requests, run } = await open([`The key is blue.\n\n${working([], ["Go on"])}`, done("Go on")]);
      const first = await run("Work", "--max", "1");
      expect(first).toMatchObject({ code: 3, status: "max-iterations" });
      expect(await run("--resume")).toMatchObject({ code: 0, id: first.id, iteration: 2, usage: { tokens: 220 } });
      expect(requests[1].raw).toContain("The key is blue");
    });

    engineTest("a loop resumes in its project's folder after that was renamed", async () => {
      const script = [working([], ["Go on"]), shell("touch made"), done("Go on")];
      const { project, requests, run, startIn, resultOf } = await open(script);
      const { id } = await run("Count to ten", "--max", "1");
      renameSync(project.directory, `${project.directory}-renamed`);
      const renamed = project.subfolder(`${project.directory}-renamed`);
      expect(await resultOf(startIn(renamed, "--resume", "--auto"))).toMatchObject({ code: 0, id, iteration: 2 });
      expect(requests[1].raw).toContain("Count to ten");
      expect([renamed.exists("made"), project.exists(".")]).toEqual([true, false]);
    });

    test("--fresh forgets all but the notes, and --review can't write", async () => {
      const script = [
        `Forget me.\n\n## Notes\nKeep me.\n\n${working()}`,
        done(),
        shell("touch reviewed"),
        "VERDICT: APPROVED",
      ];
      const { project, requests, run } = await open(script);
      expect(await run("Work", "--fresh", "--review", "--auto")).toMatchObject({
        code: 0,
        iteration: 2,
        usage: { tokens: 440 },
      });
      expect(requests[1].lastUser).toContain("Keep me");
      expect(requests[1].raw).not.toContain("Forget me");
      expect(requests[2].lastUser).toContain("You are reviewing");
      expect(project.exists("reviewed")).toBe(false);
    });

    engineTest("--tasks commits each task, and undoes the agent's own tick", async () => {
      const script = [
        shell("touch a; printf -- '- [x] One\\n- [x] Two\\n' > PLAN.md"),
        done(),
        shell("touch b"),
        blocked("A key"),
      ];
      const { project, run } = await open(script, { files: { "PLAN.md": "- [ ] One\n- [ ] Two\n" } });
      expect(await run("--tasks", "PLAN.md", "--auto")).toMatchObject({
        code: 5,
        tasks: [{ status: "done" }, { status: "set-aside" }],
      });
      expect([project.git("log", "-1", "--format=%s"), project.read("PLAN.md")]).toEqual([
        "One\n",
        "- [x] One\n- [ ] Two\n",
      ]);
      expect([project.exists("a"), project.exists("b")]).toEqual([true, false]);
    });

    engineTest("--parallel has the tests written first, and joins the tasks on one branch", async () => {
      const { project, run } = await open(sideBySide, { files: SIDE_BY_SIDE.files });
      const { code, branch, tasks } = await run(...SIDE_BY_SIDE.flags, "--auto");
      expect([code, ...tasks.map(({ proof }) => proof.tests)]).toEqual([0, "author", "author"]);
      expect(project.git("diff", "--name-only", `main...${branch}`)).toBe(SIDE_BY_SIDE.changed);
    });

    engineTest("--minimize keeps only the gain", async () => {
      const { project, run } = await open([shell("echo 3 > n"), "IDEA: less", shell("echo 9 > n"), "IDEA: more"], {
        files: { n: "5\n" },
      });
      expect(await run("--minimize", "cat n", "--max", "2", "--auto")).toMatchObject({
        code: 0,
        measure: { best: 3, tried: 2 },
      });
      expect(project.read("n")).toBe("3\n");
    });

    engineTest("--each gives each item a branch", async () => {
      const script = ({ messages }) => (messages.at(-1).role === "tool" ? done() : shell("touch made"));
      const { project, run } = await open(script, { files: { "list.txt": "a\nb\n" } });
      const { code, items } = await run(
        "--each",
        "list.txt",
        "--parallel",
        "2",
        "--auto",
        "--verify",
        'test -f made -a -n "$LOOP_ITEM"',
      );
      expect([code, ...items.map(({ branch }) => project.git("show", "--format=", "--name-only", branch))]).toEqual([
        0,
        "made\n",
        "made\n",
      ]);
    });

    engineTest.each([
      ["--max-tokens", "25k"],
      ["--max-cost", "0.01"],
    ])("%s %s ends a loop that would go on", async (...limit) => {
      const { requests, run } = await open(() => ({ text: working(), usage: { input: 10_000 } }));
      expect(await run("Work", "--stall", "0", ...limit)).toMatchObject({ code: 3, status: "out-of-budget" });
      expect(requests.length).toBeLessThanOrEqual(3);
    });

    test("a refusal has the loop's words alone", async () => {
      const { run } = await open([]);
      expect(await run("--resume")).toMatchObject({ code: 2, message: expect.stringMatching(/^There is no stopped/) });
    });

    test("a turn that only repeats itself is ended", async () => {
      // The thirtieth call is never answered, so the turn has to be ended by then.
      const hold = host.gate();
      const { run } = await open((_, index) => (index < 29 ? shell("echo same") : { hold }));
      expect(await run("Work", "--max", "1", "--auto")).toMatchObject({ code: 3, status: "max-iterations" });
    });

    test("an outage is waited out and is no iteration, and a bad key is final", async () => {
      let isDown = true;
      const error = { status: 500, body: "Try later", headers: { "x-should-retry": "false" } };
      const { project, start, resultOf, run } = await open(() => (isDown ? { error } : done()), {
        settings: { retryDelayMs: 500 },
      });
      const running = start("Work", "--max", "1");
      running.child.stdout.on("data", (text) => {
        isDown &&= !text.includes('"type":"outage"');
      });
      expect(await resultOf(running)).toMatchObject({ code: 0, iteration: 1 });
      expect(isDown).toBe(false);
      project.others.script(() => ({ error: { status: 401, body: "Bad key" } }));
      expect(await run("Work")).toMatchObject({ code: 1, status: "error", iteration: 0 });
    });

    test.each([
      ["SIGINT", 130],
      ["SIGKILL", null],
    ])("after %s the agent and its commands are gone, and the loop resumes", async (signal, code) => {
      const { project, start, run } = await open([shell("echo $$ > pid.tmp; mv pid.tmp pid; sleep 600")]);
      const { child, ended } = start("Work", "--auto");
      await vi.waitUntil(() => project.exists("pid"), WAIT);
      const processes = descendantsOf(child.pid);
      child.kill(signal);
      expect((await ended).code).toBe(code);
      await vi.waitFor(() => expect(stillAlive(processes)).toEqual([]), WAIT);
      project.others.script([done()]);
      expect(await run("--resume")).toMatchObject({ code: 0, iteration: 2 });
    });

    engineTest("--detach outlives the command", async () => {
      const hold = host.gate();
      const { run, cli } = await open([{ hold, text: done() }]);
      const { code, loop, pid } = await run("Work", "--detach");
      expect(code).toBe(0);
      await hold.reached();
      const following = cli("status", "--follow", loop);
      hold.release();
      expect(await following).toMatchObject({ code: 0, stdout: expect.stringContaining("completed") });
      await vi.waitFor(() => expect(stillAlive([pid])).toEqual([]), WAIT);
    });

    own?.({ open, host: () => host });
  });
}
