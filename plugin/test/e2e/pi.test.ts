import { describe, expect, test } from "vitest";
import { CHECKOUT } from "./harness/index.ts";
import { runPi, SCRIPTED } from "./harness/pi.ts";
import { blocked, callsAtRest, done, ending, frontMatter, onPi, prompts, working } from "./support.ts";

const GO_ON = working([], ["Go on"]);
const ON_STOP = "sleep 0.2; echo > .git/stopped";
const PATIENTLY = { timeout: 60_000 };
const startTool = (args) => ({ tools: [{ name: "auto-loop", args: { task: "Work", ...args } }] });
const toolResult = (request) => request.messages.findLast(({ role }) => role === "tool").text;
const page = (name, text) => `---\nname: ${name}\ndescription: ${text}\n---\n${text}`;

/** The lines of each update of the widget, or nothing where it was taken down. */
const widgets = [];
const onEvent = ({ method, widgetLines }) => method === "setWidget" && widgets.push(widgetLines);

onPi(
  "an installed package",
  ({ host }) => {
    test("pi install gives every command, both tools and one skill", async () => {
      const project = await host().project();
      expect(await runPi(["install", CHECKOUT], project.directory, host().env)).toMatchObject({ code: 0 });
      const chat = await project.conversation([done()]);
      await chat.command("/auto-loop Work");
      await ending(chat, { status: "completed" });
      const { commands } = await host().connection.api("get_commands", chat.id);
      expect(commands.map(({ name }) => name).filter((name) => name.includes("loop"))).toEqual([
        ...[
          "auto-loop-help",
          "auto-loop",
          "cancel-auto-loop",
          "chronoloop",
          "loop-accept",
          "loop-list",
          "loop-now",
          "loop-pause",
        ],
        ...[
          "loop-plan",
          "loop-report",
          "loop-restore",
          "loop-resume",
          "loop-stop",
          "loop-tell",
          "loop",
          "skill:auto-loop",
        ],
      ]);
      expect(chat.requests[0].tools).toEqual(expect.arrayContaining(["auto-loop", "cancel-auto-loop"]));
    });
  },
  { plugins: [] },
);

onPi(
  "what only Pi has",
  ({ open, gate, host }) => {
    async function print(script, args, { settings = {}, config = {}, meanwhile = undefined } = {}) {
      const project = await host().project({ config, files: { ".pi/auto-loop.json": JSON.stringify(settings) } });
      project.others.script(script);
      const run = await runPi([...SCRIPTED, ...args], project.directory, host().env, meanwhile);
      return { ...run, project, calls: project.others.requests.length };
    }

    describe("pi -p", () => {
      test("runs to the end, prints the last reply, and keeps its notices in a log that git ignores", async () => {
        const settings = { onStop: ON_STOP };
        const { project, ...run } = await print([GO_ON, done("Go on")], ["-p", "/auto-loop\nWork hard"], { settings });
        expect(run).toMatchObject({ code: 0, calls: 2, stdout: `${done("Go on").trimEnd()}\n` });
        for (const notices of [run.stderr, project.read(".pi/loop.log")])
          expect(notices).toMatch(/Auto Loop started.*Work hard.*Auto Loop completed/s);
        expect([project.git("status", "--porcelain"), project.exists(".git/stopped")]).toEqual(["", true]);
      });

      test.each([
        [["/auto-loop --maxx 2 Work"], 2, 0, /Did you mean --max/],
        [["/loop 1h check", "--loop-cmd-timeout", "30"], 2, 0, /--loop-cmd-timeout must be a time with its unit/],
        [["/auto-loop --max 2 Work"], 3, 3, /max-iterations/],
        [["/auto-loop --max-tokens 100 Work"], 3, 1, /out-of-budget/],
        [["/loop 1s --times 2 check"], 0, 3, /completed/],
      ])("%j exits with %i", async (args, code, calls, reason) => {
        const run = await print([{ shell: "echo hi" }, GO_ON, GO_ON], ["-p", ...args]);
        expect(run).toMatchObject({ code, calls, stderr: expect.stringMatching(reason) });
      });

      test.each([
        [1, /error.*Bad key/, "Work", [{ error: { status: 401, body: "Bad key" } }]],
        [4, /blocked.*the password/, "Work", Array(2).fill(blocked("the password"))],
        [5, /needs-review/, "--protect scripted.json Work", [{ shell: "echo >> scripted.json" }, done(), done()]],
      ])("exits with %i for %s", async (code, reason, args, script) => {
        const run = await print(script, ["-p", `/auto-loop ${args}`]);
        expect(run).toMatchObject({ code, calls: script.length, stderr: expect.stringMatching(reason) });
      });

      test("a missing API key is an error that is named at once", async () => {
        const run = await print([], ["-p", "/auto-loop Work"], { config: { apiKey: "$NO_SUCH_KEY" } });
        expect(run).toMatchObject({ code: 1, calls: 0, stderr: expect.stringMatching(/\(error\): .*no API key/) });
      });

      test.each(["SIGINT", "SIGTERM"])(
        "%s pauses the loop, says so, runs onStop and exits with 130",
        async (signal) => {
          const hold = gate();
          const { project, ...run } = await print([{ hold }], ["-p", "/auto-loop Work", "A second message"], {
            settings: { onStop: ON_STOP },
            meanwhile: (pi) => hold.reached().then(() => pi.kill(signal)),
          });
          expect(run).toMatchObject({ code: 130, calls: 1 });
          expect(run.stderr.match(/Auto Loop paused|To continue: .*/g)).toEqual([
            "Auto Loop paused",
            "To continue: /auto-loop --resume",
          ]);
          expect([frontMatter(project).status, project.exists(".git/stopped")]).toEqual(["paused", true]);
          project.others.script([done()]);
          const resume = [...SCRIPTED, "-c", "-p", "/auto-loop --resume"];
          expect(await runPi(resume, project.directory, host().env)).toMatchObject({ code: 0 });
        },
      );

      test("a schedule that slept in the conversation does not hold the run open", async () => {
        const { project, chat } = await open(["Seen.", done()]);
        await chat.command("/loop 1h check");
        await chat.request(1);
        await chat.idle();
        await host().restart();
        const args = [...SCRIPTED, "--session-id", chat.id, "-p", "/auto-loop Work"];
        expect(await runPi(args, project.directory, host().env)).toMatchObject({ code: 0 });
        await chat.command("/loop-list");
        await chat.notice(/^check .* every 1h · next in/);
      });

      test("the tool's loop has its last checks when a budget cuts its turn short", async () => {
        const settings = { verify: ["sleep 0.3; exit 1"], maxTokens: 100 };
        const run = await print([startTool(), { shell: "echo hi" }], ["-p", "Loop on it"], { settings });
        expect(run).toMatchObject({ code: 3, stderr: expect.stringMatching(/out-of-budget.*Checks when last run/s) });
      });

      test("the tool's loop runs to its end too, without the checks that nobody can allow", async () => {
        const script = [startTool({ verify: ["touch ran"] }), startTool({ maxIterations: 3 }), GO_ON, GO_ON, GO_ON];
        const { project, ...run } = await print(script, ["-p", "Loop on it"]);
        expect(toolResult(project.others.requests[1])).toContain("Nobody is here to allow these checks");
        expect(run).toMatchObject({ code: 3, calls: 5 });
        expect([project.exists("ran"), frontMatter(project).status]).toEqual([false, "max-iterations"]);
      });

      test("a time-box's deadline stays out of the log", async () => {
        const { project, ...run } = await print([{ shell: "cat .pi/loop.log" }], ["-p", "/chronoloop 2s Polish"]);
        expect(run).toMatchObject({ code: 0, stderr: expect.stringContaining("Limits: 2s") });
        expect(toolResult(project.others.requests[1])).toContain("No such file");
        expect(project.read(".pi/loop.log")).toContain("Chronoloop completed");
      });
    });

    test("flags set the limits, and bare /loop starts the built-in prompt or the user's", async () => {
      const args = ["--loop-default-interval", "7m", "--loop-expiry-days=2", "--loop-max=1", "--loop-steer-hint=true"];
      const { chat } = await open(["Looked.", "LOOP: done"], { conversation: { args } });
      await chat.command("/loop");
      await chat.notice(/every 7m.*expires after 2d/s);
      expect((await chat.request(1)).lastUser).toContain("Look after the work");
      await chat.command("/loop 1h another");
      await chat.notice(/which is the limit/);
      await chat.idle();
      host().home.write(".pi/loop.md", "Water the plants");
      await chat.command("/loop-now");
      await ending(chat, { status: "completed" });
      host().home.delete(".pi/loop.md");
      expect(prompts(chat)[1]).toMatch(/^Water the plants.*To steer this loop/s);
    });

    test("a bad flag is named at the start, and starts no loop", async () => {
      const { chat } = await open([], { conversation: { args: ["--loop-max", "lots"] } });
      await chat.notice(/^--loop-max must be a whole number/);
      await chat.command("/auto-loop Work");
      await chat.notice(/^--loop-max must be a whole number/);
      expect(await callsAtRest(chat)).toBe(0);
    });

    test("the widget has a line for each loop, in place of routine notices, and goes with the last", async () => {
      const hold = gate();
      const { chat } = await open(["Seen.", working(["One"], ["Two"]), { hold }]);
      await chat.command("/loop 1h check the deploy");
      await chat.request(1);
      await chat.command("/auto-loop Work");
      await hold.reached();
      await expect
        .poll(() => widgets.at(-1), PATIENTLY)
        .toEqual([
          expect.stringMatching(/^auto-loop 2\/25 · 1 of 2 steps/),
          expect.stringMatching(/^loop check-deploy · every 1h · next in/),
        ]);
      expect(chat.notices.map(({ message }) => message)).toEqual(Array(2).fill(expect.stringContaining("started")));
      await chat.command("/loop-stop all");
      await expect.poll(() => widgets.at(-1), PATIENTLY).toBeUndefined();
    });

    test("loops go on over /reload, and a template is read anew", async () => {
      const { project, chat } = await open(["Hello.", GO_ON, done("Go on"), "LOOP: done"], {
        files: { ".pi/prompts/greet.md": "Greet $1" },
        settings: { debounceMs: 600_000 },
      });
      await chat.command("/loop 1h --name greeting /greet Ann");
      await chat.request(1);
      await chat.command("/auto-loop Work");
      const [, id] = (await chat.notice(/Auto Loop started/)).message.match(/id (\w+)/);
      await expect.poll(() => frontMatter(project).status, PATIENTLY).toBe("waiting");
      await chat.idle();
      project.write(".pi/prompts/greet.md", "Wave at $1");
      await chat.command("/scripted-reload");
      expect(widgets.at(-1)).toHaveLength(2);
      await chat.command(`/loop-now ${id}`);
      await ending(chat, { status: "completed", kind: "goal" });
      await chat.command("/loop-now greeting");
      await ending(chat, { status: "completed", notice: /^Loop greeting/ });
      expect([prompts(chat)[0], prompts(chat)[3]]).toEqual(["Greet Ann", "Wave at Ann"]);
      expect(chat.requests[3].system).toContain("<name>auto-loop</name>");
    });

    test("a run that falls due during a reload waits for it", async () => {
      const slow = `import { existsSync, writeFileSync } from "node:fs";
        import { setTimeout } from "node:timers/promises";
        export default async () => {
          if (!existsSync("armed")) return;
          writeFileSync("in.txt", "changed");
          while (existsSync("armed")) await setTimeout(20);
        };`;
      const { project, chat } = await open(["LOOP: done"], {
        files: { ".pi/extensions/slow.js": slow },
        settings: { watchInterval: "50ms", enableLogging: true },
      });
      await chat.command("/loop --watch in.txt Read it");
      project.write("armed", "");
      const reloaded = chat.command("/scripted-reload");
      await expect.poll(() => project.read(".pi/loop.log"), PATIENTLY).toContain("granted");
      project.delete("armed");
      await reloaded;
      await ending(chat, { status: "completed" });
      expect(prompts(chat)).toEqual([expect.stringContaining("changed")]);
    });

    test("after an exit, opening the conversation wakes its schedule and tells of its paused loop", async () => {
      const hold = gate();
      const { project, chat } = await open(({ lastUser }) => (lastUser.includes("Work") ? { hold } : "One"));
      await chat.command("/loop 1s --name poll check");
      await chat.request(1);
      await chat.command("/auto-loop Work");
      await hold.reached();
      await host().restart();
      expect(frontMatter(project)).toMatchObject({ active: false, status: "paused" });
      chat.script(["LOOP: done", done()]);
      await chat.idle();
      await ending(chat, { status: "paused", kind: "goal", reason: "the host was closed" });
      await ending(chat, { status: "completed", task: "check" });
      await chat.command("/auto-loop --resume");
      await ending(chat, { status: "completed", kind: "goal" });
    });

    test("an exit in a schedule's turn is no Esc: the schedule goes on in the next Pi", async () => {
      const hold = gate();
      const { chat } = await open([{ hold }, "LOOP: done"]);
      await chat.command("/loop 1s check");
      await hold.reached();
      await host().restart();
      await chat.idle();
      await ending(chat, { status: "completed" });
      expect(chat.notices.filter(({ message }) => message.includes("resumed"))).toHaveLength(1);
    });

    test("/new clears every timer, and the loop wakes when its conversation is resumed", async () => {
      const { project, chat } = await open(["One", "LOOP: done"], { settings: { resumeOnStart: true } });
      const rpc = (type, fields) => host().connection.api(type, chat.id, fields);
      project.others.script(() => "Fine.");
      // It has nothing to send until the file changes, however long the switch takes.
      project.write("topic", "old business");
      await chat.command("/loop 1s --on-change --file topic See to {contents}");
      await chat.request(1);
      await chat.idle();
      const { sessionFile } = await rpc("get_state");
      await rpc("new_session");
      expect(widgets.at(-1)).toBeUndefined();
      project.write("topic", "more old business");
      // This one outlasts the old loop's interval.
      await chat.command("/loop 2s --times 2 new business");
      await ending(chat, { status: "completed", task: "new business" });
      expect([prompts(chat), prompts(project.others)]).toEqual([
        ["See to old business"],
        Array(2).fill("new business"),
      ]);
      await rpc("switch_session", { sessionPath: sessionFile });
      await ending(chat, { status: "completed", task: "See to {contents}" });
    });

    test("an extension's command runs each time, and the turn that it starts steers the loop", async () => {
      const extension = `let count = 0;
        export default (pi) => pi.registerCommand("count", {
          handler: async (args) => pi.sendUserMessage(args + " " + ++count),
        });`;
      const { chat } = await open(["LOOP: now", "LOOP: done"], { files: { ".pi/extensions/count.js": extension } });
      await chat.command("/loop 1h /count sheep");
      await ending(chat, { status: "completed" });
      expect(prompts(chat)).toEqual(["sheep 1", "sheep 2"]);
    });

    test.each([".pi/skills", "~/.pi/agent/skills"])("a copy of the skill in %s wins", async (folder) => {
      const { project, chat } = await open(["Hello"]);
      const [root, path] = folder.startsWith("~") ? [host().home, folder.slice(2)] : [project, folder];
      root.write(`${path}/auto-loop/SKILL.md`, page("auto-loop", "Our own way"));
      await chat.say("Hi");
      const { system } = await chat.request(1);
      root.delete(path);
      expect(system.match(/<name>auto-loop<\/name>\s*<description>[^<]*/g)).toEqual([
        expect.stringContaining("Our own"),
      ]);
    });

    test("a check that the user turns down starts nothing", async () => {
      const { project, chat } = await open([startTool({ verify: ["touch ran"] }), "All right."]);
      await chat.say("Loop on it");
      const permission = await chat.permission();
      expect(permission.details.message).toBe("touch ran");
      await permission.reject();
      expect(toolResult(await chat.request(2))).toContain("did not allow");
      expect(project.exists("ran") || project.exists(project.stateFile)).toBe(false);
    });

    test("a fresh context stays fresh through a turn's tool calls, and after the loop", async () => {
      const { chat } = await open(["Old talk.", `I rambled.\n\n${GO_ON}`, { shell: "echo hi" }, done("Go on"), "Bye"]);
      await chat.say("Hi");
      await chat.idle();
      await chat.command("/auto-loop --fresh Paint the shed");
      await ending(chat, { status: "completed" });
      await chat.say("Thanks");
      await chat.request(5);
      const contexts = chat.requests.slice(1).map(({ messages }) => JSON.stringify(messages));
      expect(contexts.join()).not.toMatch(/Old talk|I rambled/);
      for (const context of contexts) expect(context).toContain("Paint the shed");
    });

    test("the reviewer reads files, can't write, and is held to the budget", async () => {
      const { project, chat } = await open([done()], { files: { "a.txt": "apples" } });
      project.others.script(() => ({ read: "a.txt", write: { path: "b.txt", content: "b" } }));
      await chat.command("/auto-loop --review --max-tokens 300 Work");
      await ending(chat, { status: "out-of-budget" });
      const results = project.others.requests.at(-1).messages.filter(({ role }) => role === "tool");
      expect(results.map(({ text }) => text)).toEqual(["1: apples", expect.stringContaining("can only read")]);
      expect([project.exists("b.txt"), frontMatter(project).tokens]).toEqual([false, 330]);
    });

    test("an outage is waited out for as long as the provider asks", async () => {
      const { chat } = await open(() => ({
        error: { status: 429, body: "Slow down", headers: { "retry-after": "1200" } },
      }));
      await chat.command("/auto-loop Work");
      expect((await chat.notice(/is waiting/)).message).toContain("429 Slow down. Next try in 20m");
    });

    test("a /compact that finds nothing to do has still cut the reply short", async () => {
      const holdMidStream = gate();
      const { chat } = await open([{ text: done(), holdMidStream }], {
        files: { ".pi/settings.json": JSON.stringify({ compaction: { keepRecentTokens: 20_000 } }) },
      });
      await chat.command("/auto-loop Work");
      await holdMidStream.reached();
      await chat.compact();
      await ending(chat, { status: "paused", reason: "you interrupted it" });
    });

    test("a loop waits for a manual compaction, and then briefs the agent again", async () => {
      const hold = gate();
      const { project, chat } = await open([GO_ON, done("Go on")], {
        settings: { debounceMs: 600_000 },
        conversation: { summaries: [{ hold, text: "Summary" }] },
      });
      await chat.command("/auto-loop Work");
      await expect.poll(() => chat.requests.length && frontMatter(project).status, PATIENTLY).toBe("waiting");
      await chat.compact();
      await hold.reached();
      await chat.command("/loop-now");
      hold.release();
      await ending(chat, { status: "completed" });
      expect(prompts(chat)[1]).toMatch(/Iteration 2.*You are in a loop/s);
    });
  },
  { onEvent },
);
