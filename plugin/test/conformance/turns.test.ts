import { cpSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect } from "vitest";
import { CHECKOUT, CONTEXT_LIMIT, models } from "../e2e/harness/index.ts";
import { callsAtRest, cliIn, done, ending, frontMatter, lengthy, loopsOf, prompts, working } from "../e2e/support.ts";
import { onEachHost } from "./cases.ts";

const GO_ON = working([], ["Go on"]);
const FULL_CONTEXT = { input: CONTEXT_LIMIT - 100 };
const ASK_FOR_SHELL = { permission: { bash: "ask" } };
const allText = (request) => request.messages.map(({ text }) => text).join("\n");

// Every case here runs with a second copy of the plugin installed, which must change nothing.
const copy = mkdtempSync(join(tmpdir(), "auto-loop-copy-"));
for (const part of ["package.json", "plugin/src", "commands", "skills", "templates"]) {
  cpSync(join(CHECKOUT, part), join(copy, part), { recursive: true });
}
symlinkSync(join(CHECKOUT, "node_modules"), join(copy, "node_modules"), "junction");
afterAll(() => rmSync(copy, { recursive: true }));

onEachHost(
  "a loop's turns",
  ({ hostTest, name, state, has, open, gate, host }) => {
    async function expectPausedByEsc(chat, calls) {
      await chat.abort();
      await ending(chat, { status: "paused", reason: "you interrupted it" });
      expect(await callsAtRest(chat)).toBe(calls);
    }

    hostTest("a reply that takes too long to read claims nothing, and the next long one is read", async () => {
      const { chat } = await open([`${"- ".repeat(100_000)}a\n\n${done()}`, lengthy(done())]);
      await chat.command("/auto-loop Work");
      await ending(chat, { status: "completed", iteration: 2 });
    });

    hostTest("Esc before the first token pauses, and --resume goes on", async () => {
      const hold = gate();
      const { chat } = await open([GO_ON, { hold }, done("Go on")]);
      await chat.command("/auto-loop Work");
      await hold.reached();
      await expectPausedByEsc(chat, 2);
      await chat.command("/auto-loop --resume");
      await ending(chat, { status: "completed" });
    });

    hostTest("Esc in mid-reply pauses, whatever the reply has said so far", async () => {
      const holdMidStream = gate();
      const { chat } = await open([{ text: done(), holdMidStream }]);
      await chat.command("/auto-loop Work");
      await holdMidStream.reached();
      await expectPausedByEsc(chat, 1);
    });

    hostTest("Esc in a tool pauses", async () => {
      const { project, chat } = await open([{ shell: "touch began; sleep 60" }]);
      await chat.command("/auto-loop Work");
      await expect.poll(() => project.exists("began"), { timeout: 60_000 }).toBe(true);
      await expectPausedByEsc(chat, 1);
    });

    hostTest("Esc in the host's retry wait pauses", async () => {
      const { chat } = await open([{ error: { status: 429, body: "Slow down", headers: { "retry-after": "600" } } }], {
        // Pi waits by its own settings, whatever the provider asks for.
        files: { ".pi/settings.json": JSON.stringify({ retry: { baseDelayMs: 600_000, maxAgentDelayMs: 600_000 } }) },
      });
      await chat.command("/auto-loop Work");
      await chat.retrying();
      await expectPausedByEsc(chat, 1);
    });

    hostTest.runIf(has("esc between turns"))("Esc between turns pauses", async () => {
      const { project, chat } = await open([GO_ON], { settings: { debounceMs: 600_000 } });
      await chat.command("/auto-loop Work");
      await expect.poll(() => frontMatter(project).status, { timeout: 60_000 }).toBe("waiting");
      await expectPausedByEsc(chat, 1);
    });

    hostTest("waits for a permission, and pauses when the host ends the turn on a rejection", async () => {
      const { project, chat } = await open([{ shell: "echo one" }, GO_ON, { shell: "ls" }, done("Go on")], {
        config: ASK_FOR_SHELL,
      });
      await chat.command("/auto-loop Work");
      const first = await chat.permission();
      await chat.notice(/waiting for your permission.*echo one/);
      expect(frontMatter(project)).toMatchObject({ active: true, status: "waiting" });
      await first.allow();
      await (await chat.permission()).reject();
      const turnedDown = { status: "paused", reason: /^a permission or question was turned down/ };
      await ending(chat, has("permission rules") ? turnedDown : { status: "completed" });
      expect(await callsAtRest(chat)).toBe(has("permission rules") ? 3 : 4);
    });

    hostTest("keeps what the user types, and takes an answer from a shell", async () => {
      const hold = gate();
      const ask = `${working([], ["Store it"])}\nSTATUS: BLOCKED\nWhich database?`;
      const { project, chat } = await open((request, index) => {
        const { lastUser } = request;
        return index === 0
          ? { hold, text: done() }
          : !lastUser.includes("[auto-loop]")
            ? "Will do."
            : lastUser.includes("SQLite")
              ? done("Store it")
              : ask;
      });
      await chat.command("/auto-loop Work");
      await hold.reached();
      await chat.command("/loop-tell Use tabs");
      await chat.notice(/keeps that/);
      await chat.say("Also accept kbit");
      hold.release();
      await ending(chat, { status: "blocked", told: [{ text: "Use tabs" }, { text: "Also accept kbit" }] });
      expect(await cliIn(project, host())("tell", "SQLite")).toContain("It goes on in its conversation");
      await ending(chat, { status: "completed" });
      expect(prompts(chat).at(-1)).toMatch(/Also accept kbit.*SQLite/s);
    });

    hostTest("waits for the answer to a question", async () => {
      const { chat } = await open([{ question: "Use SQLite?" }, done()]);
      await chat.command("/auto-loop Work");
      const question = await chat.question();
      await chat.notice(/waiting for your answer \(Use SQLite\?\)/);
      await question.reply("Yes");
      await ending(chat, { status: "completed" });
      expect(await callsAtRest(chat)).toBe(2);
    });

    hostTest("signals in reasoning, tool output and subagents don't count", async () => {
      const delegate = has("subagents") ? { subagent: "Look" } : { shell: "cat done.txt" };
      const { project, chat } = await open(
        [{ read: "done.txt" }, delegate, { reasoning: done(), text: "Working." }, "Still."],
        {
          files: { "done.txt": done() },
        },
      );
      project.others.script([done()]);
      await chat.command("/auto-loop --max 2 Work");
      await ending(chat, { status: "max-iterations" });
      expect(await callsAtRest(chat)).toBe(4);
    });

    hostTest(
      "the same command is no stall while its output is new, and is one once only the times differ",
      async () => {
        const { project, chat } = await open((_, index) => {
          if (index % 2 === 1) return GO_ON;
          // Under .git, so that the project's files stay as they are.
          project.write(".git/queue", `${Math.max(0, 1 - index / 2)} left after ${index}s`);
          return { shell: "cat .git/queue" };
        });
        await chat.command("/auto-loop --stall 1 Work");
        await ending(chat, { status: "stalled", iteration: 3 });
      },
    );

    const job = { description: "Look", prompt: "Look", background: true };
    const subagent =
      name === "opencode1"
        ? { name: "task", args: { ...job, subagent_type: "general" } }
        : { name: "subagent", args: { ...job, agent: "general" } };

    hostTest.runIf(has("subagents"))("waits for a background subagent", async () => {
      const hold = gate();
      const { project, chat } = await open([{ tools: [subagent] }, "Waiting for it.", GO_ON, done("Go on")]);
      project.others.script([{ hold, text: "Found it" }]);
      await chat.command("/auto-loop Work");
      await Promise.all([hold.reached(), chat.request(2)]);
      expect(await callsAtRest(chat)).toBe(2);
      hold.release();
      await ending(chat, { status: "completed" });
      expect(frontMatter(project).iteration).toBe(2);
    });

    hostTest.runIf(has("subagents"))(
      "a cancel stops a background subagent, and the turn that it would start",
      async () => {
        const hold = gate();
        const { project, chat } = await open([{ tools: [subagent] }, "Waiting for it."]);
        project.others.script([{ hold, shell: "touch went-on" }]);
        await chat.command("/auto-loop Work");
        await Promise.all([hold.reached(), chat.request(2)]);
        await chat.idle();
        await chat.command("/cancel-auto-loop");
        await ending(chat, { status: "cancelled" });
        await chat.idle();
        hold.release();
        chat.script([done()]);
        await chat.command("/auto-loop Work again");
        await ending(chat, { status: "completed" });
        expect([await callsAtRest(chat), project.others.requests.length]).toEqual([3, 1]);
        expect(project.exists("went-on")).toBe(false);
      },
    );

    hostTest(
      "the user is answered first, that answer is no signal, and the loop goes on as the user's agent and model",
      async () => {
        const hold = gate();
        const { project, chat } = await open([{ hold, text: GO_ON }, done("Go on"), done("Go on")]);
        await chat.command("/auto-loop Work");
        await hold.reached();
        await chat.say("How does the signal look?", { model: models.other, variant: "high" });
        hold.release();
        await ending(chat, { status: "completed" });
        expect(prompts(chat).slice(1)).toEqual([
          expect.stringContaining("How does the signal"),
          expect.stringContaining("Iteration 2 of"),
        ]);
        expect(chat.requests[2]).toMatchObject({ model: chat.requests[1].model, variant: "high" });
        expect(chat.requests[2].model).not.toBe(chat.requests[0].model);
        expect(frontMatter(project).iteration).toBe(2);
      },
    );

    hostTest.runIf(has("plan mode"))("plan mode never turns into build", async () => {
      const { project, chat } = await open([GO_ON, { write: { path: "built.txt", content: "x" } }, done("Go on")]);
      await chat.command("/auto-loop Plan it", { agent: "plan" });
      await ending(chat, { status: "completed" });
      expect(project.exists("built.txt")).toBe(false);
    });

    hostTest("two conversations run two loops at once, and a third is left alone", async () => {
      const hold = gate();
      const { project, chat } = await open([{ hold, text: done("First") }]);
      const [second, third] = [
        await project.conversation([GO_ON, done("Go on")]),
        await project.conversation([done()]),
      ];
      await chat.command("/auto-loop First task");
      await hold.reached();
      await second.command("/auto-loop Second task");
      const [file] = (await second.notice(/state is in/)).message.match(/\S+\.local\.md/);
      await third.say("Hi");
      await ending(second, { status: "completed" });
      expect([frontMatter(project).status, frontMatter(project, file).status]).toEqual(["running", "completed"]);
      hold.release();
      await expect.poll(() => frontMatter(project).status, { timeout: 60_000 }).toBe("completed");
      expect([chat.requests.length, second.requests.length, await callsAtRest(third)]).toEqual([1, 2, 1]);
    });

    hostTest.runIf(has("deletion"))("a deleted conversation ends its loop", async () => {
      const hold = gate();
      const { project, chat } = await open([{ hold }]);
      await chat.command("/auto-loop Work");
      await hold.reached();
      await chat.remove();
      await expect.poll(() => frontMatter(project).status, { timeout: 60_000 }).toBe("cancelled");
    });

    hostTest.each(["a subfolder", "a worktree", "a folder with no git"])("works from %s", async (where) => {
      const opened = await open([], {
        git: where !== "a folder with no git",
        files: { "app/a.txt": "" },
        settings: { maxIterations: 7 },
      });
      const project =
        where === "a subfolder"
          ? opened.project.subfolder("app")
          : where === "a worktree"
            ? opened.project.worktree()
            : opened.project;
      const chat = await project.conversation([GO_ON, done("Go on")]);
      await chat.command("/auto-loop Work");
      await ending(chat, { status: "completed" });
      expect(frontMatter(project)).toMatchObject({ status: "completed", maxIterations: 7 });
      if (where === "a folder with no git") project.git("init");
      expect(project.git("status", "--porcelain", "--untracked-files=all")).not.toContain("local.md");
    });

    hostTest.runIf(has("goal command"))("refuses to start beside a running /goal", async () => {
      const hold = gate();
      const { project, chat } = await open([{ hold }]);
      await chat.command("/goal Ship it");
      await hold.reached();
      await chat.command("/auto-loop Work");
      await chat.notice(/\/goal is running/);
      expect(project.exists(state)).toBe(false);
      await chat.abort();
    });

    hostTest("after a compaction between turns, one continuation has the task, steps and protocol", async () => {
      const { chat } = await open([{ text: GO_ON, usage: FULL_CONTEXT }, done("Go on")], {
        conversation: { summaries: [`## Objective\n${done()}`] },
      });
      await chat.command("/auto-loop Paint the shed");
      await ending(chat, { status: "completed" });
      await callsAtRest(chat);
      expect(chat.requests.map(({ kind }) => kind)).toEqual(["agent", "compaction", "agent"]);
      expect(allText(chat.requests[2])).toMatch(/Paint the shed.*\[ \] #1 Go on.*You are in a loop.*STATUS: COMPLETE/s);
    });

    hostTest("a compaction in mid-turn costs no iteration and loses no instructions", async () => {
      const { project, chat } = await open([{ shell: "echo hi", usage: FULL_CONTEXT }, done()]);
      await chat.command("/auto-loop --max 1 Paint the shed");
      await ending(chat, { status: "completed" });
      expect(chat.requests.map(({ kind }) => kind)).toEqual(["agent", "compaction", "agent"]);
      expect(allText(chat.requests[2])).toMatch(/Paint the shed.*You are in a loop/s);
      expect(frontMatter(project).iteration).toBe(1);
    });

    hostTest("no request rewrites the messages of the one before, so the provider's cache holds", async () => {
      const script = [
        { shell: "echo a", usage: FULL_CONTEXT },
        { shell: "echo b" },
        GO_ON,
        { shell: "echo c" },
        done("Go on"),
      ];
      const { chat } = await open(script);
      await chat.command("/auto-loop Paint the shed");
      await ending(chat, { status: "completed" });
      const sinceCompaction = chat.requests.slice(2).map(({ messages }) => messages);
      expect(sinceCompaction).toHaveLength(4);
      for (const messages of sinceCompaction) expect(sinceCompaction[3].slice(0, messages.length)).toEqual(messages);
    });

    hostTest("a claim just before a compaction is not lost", async () => {
      const { chat } = await open([{ text: done(), usage: FULL_CONTEXT }]);
      await chat.command("/auto-loop Work");
      await ending(chat, { status: "completed" });
      await callsAtRest(chat);
      expect(prompts(chat)).toHaveLength(1);
    });

    hostTest("an error that the host gives up on pauses the loop and is named", async () => {
      const { project, chat } = await open([GO_ON, { error: { status: 401, body: "Bad key" } }, done("Go on")]);
      await chat.command("/auto-loop Work");
      await ending(chat, { status: "error", reason: /Bad key/ });
      expect(await callsAtRest(chat)).toBe(2);
      await chat.command("/auto-loop --resume");
      await ending(chat, { status: "completed" });
      expect(frontMatter(project).iteration).toBe(2);
    });

    hostTest("/undo reopens the steps of its turn, and does not rewind the count", async () => {
      const { project, chat } = await open([
        working(["One"], ["Two"]),
        { write: { path: "a.txt", content: "a" } },
        working(["Two"], ["Three"]),
        done("Two", "Three"),
      ]);
      await chat.command("/auto-loop --max 2 Work");
      await ending(chat, { status: "max-iterations" });
      await chat.idle();
      await chat.undo();
      await expect.poll(() => loopsOf(chat)[0].steps, { timeout: 60_000 }).toMatchObject({ completed: ["One"] });
      await chat.command("/auto-loop --resume --max 1");
      await ending(chat, { status: "completed" });
      expect(prompts(chat).at(-1)).toMatch(/Iteration 3 of 3.*\[x\] One.*\[ \] #1 Two/s);
      expect(frontMatter(project).iteration).toBe(3);
    });
  },
  { plugins: [CHECKOUT, copy], env: { OPENCODE_EXPERIMENTAL_BACKGROUND_SUBAGENTS: "true" } },
);
