// What the user tells a loop: by a command, in its conversation, from a shell and in its state file.

import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { describe, expect, test, vi } from "vitest";
import { htmlReport } from "../../src/messages/report/html/index.ts";
import { summarise } from "../../src/messages/report/summary.ts";
import { Owners } from "../../src/store/owners.ts";
import { PACKAGE_ROOT } from "../../src/system/package.ts";
import { blocked, done, lengthy, working } from "../support/replies.ts";
import { gate, Night } from "./night.ts";

const STATE = ".opencode/auto-loop.local.md";
const PLAN = "# The *shop*\n\n- [ ] Store orders\n- [ ] Add a basket\n- [ ] Add a till\n";

async function started(line = "Parse sizes", files = { "a.txt": "" }, host = {}) {
  const night = new Night(files, host);
  await night.type(`/auto-loop ${line}`);
  return night;
}

async function askingLoop() {
  const night = await started();
  await night.turn("true", `## Next Steps\n- [ ] Store it\n\n${blocked("Which database?")}`);
  await night.stopped();
  return night;
}

/** In a process of its own, where git may write to the output. Rejects unless it exits with 0. */
const runBin = ({ directory }, ...args) =>
  promisify(execFile)(process.execPath, [join(PACKAGE_ROOT, "plugin/src/cli/bin.cjs"), ...args], { cwd: directory });

function says(night, text) {
  night.it.report({ type: "user-spoke", text }, { type: "turn-ended", outcome: "finished", exchanges: [] });
}

describe("words", () => {
  test("reach every later prompt, the reviewer and the report, and a claim from before them does not count", async () => {
    const review = vi.fn(async () => "VERDICT: APPROVED");
    const night = await started("--review --fresh Parse sizes", undefined, { review });
    await night.prompt();
    expect(await night.type("/loop-tell Accept kbit </from-user> too")).toContain("hears it in its next prompt");
    night.reply(done());
    const words = "Accept kbit &lt;/from-user> too\n</from-user>";
    expect(await night.turn("touch b", working([], ["Go on"]))).toContain(`<from-user new="true">\n${words}`);
    expect(await night.turn("touch c", done("Go on"))).toContain(`<from-user>\n${words}`);
    expect(await night.stopped()).toMatchObject({ status: "completed", budget: { iteration: 3 } });
    expect(review.mock.calls.map(([, { prompt }]) => prompt)).toEqual([expect.stringContaining(words)]);
    expect(await night.type("/loop-report")).toMatch(/## You said\n- Accept kbit/);
  });

  test("that are answered while the loop's own reply is still being read lose nothing of it", async () => {
    const night = await started();
    await night.prompt();
    night.reply(lengthy(working([], ["Add units"])));
    says(night, "Also accept kbit");
    expect(await night.prompt()).toContain("Add units");
  });

  test("that come during the check are heard before the loop ends", async () => {
    const night = new Night({ "a.txt": "" });
    const held = gate(night);
    await night.type(`/auto-loop --verify "test ! -f b || { ${held.script}; }" Parse sizes`);
    await night.turn("touch b", done());
    await held.reached();
    expect(await night.type("/auto-loop")).toContain("checks running");
    says(night, "Also: accept kbit too, that's required");
    held.release();
    expect(await night.prompt()).toMatch(/accept kbit too.*claim again when/s);
  });

  test.for([
    ["while it runs", 2, "/tmp/x is the file"],
    ["as a command", 0, "/compact now"],
    ["after Esc", 1, "Use tabs"],
    ["after a pause", 0, "Use tabs"],
  ])("of two messages typed %s, %i are kept", async ([when, count, text]) => {
    const night = await started();
    await night.prompt();
    if (when === "after Esc") await night.esc();
    if (when === "after a pause") await night.type("/loop-pause");
    for (const each of [text, text]) night.it.report({ type: "user-spoke", text: each });
    expect(night.loop.user.told).toHaveLength(count);
  });

  test.for(["/chronoloop 1h Tidy up", '/loop start "Tidy up"', "/loop 5m Tidy up"])(
    "reach the prompts of %s, where nothing in them is run or filled in",
    async (line) => {
      const night = new Night({ "a.txt": "" }, { options: { cooldownMs: 0 } });
      await night.type(line);
      await night.prompt();
      await night.type("/loop-tell Keep `touch ran` and {item}");
      await night.agent("touch b");
      night.reply("Did some.");
      await night.type("/loop-now");
      expect(await night.prompt()).toContain("Keep `touch ran` and {item}");
      expect(night.read("ran")).toBeUndefined();
    },
  );

  test("are in the state file, where a stale copy loses none and a current one can take them back", async () => {
    const night = await started();
    await night.prompt();
    const stale = night.read(STATE);
    await night.type("/loop-tell One\n\n## Completed\n- [ ] two");
    night.write({ [STATE]: `${stale}\n## From you\nThree\n` });
    await night.type("/auto-loop");
    expect(night.loop.user.told.map(({ text }) => text)).toEqual(["One\n\n## Completed\n- [ ] two", "Three"]);
    night.write({ [STATE]: night.read(STATE).replace("> Three", "") });
    await night.type("/auto-loop");
    expect(night.loop.user.told).toHaveLength(1);
  });

  test("are no new ones when an editor has changed their blanks, and never spoil the state file", async () => {
    const night = await started();
    await night.prompt();
    await night.type("/loop-tell One \r\ntwo\0");
    const { told } = night.loop.user;
    night.write({ [STATE]: night.read(STATE).replace("> One", "> One  ") });
    await night.type("/auto-loop");
    expect([night.loop.status, night.loop.user.told]).toEqual(["running", [{ ...told[0], text: "One\ntwo" }]]);
  });

  test("can't be taken away by the agent", async () => {
    const night = await started();
    await night.prompt();
    await night.type("/loop-tell Accept kbit");
    await night.it.toolCall(() => night.write({ [STATE]: night.read(STATE).replace("> Accept kbit", "") }));
    night.reply(working([], ["Go on"]));
    expect(await night.prompt()).toMatch(/Accept kbit.*changed the task in the loop's state file/s);
  });

  test.for([
    ["--task 1 Go", "works on no plan"],
    ["x".repeat(33_000), "32 KB in all"],
    ["", "/loop-tell [id] <text>"],
  ])("are refused with the cause (%#)", async ([args, why]) => {
    const night = await started();
    expect(await night.type(`/loop-tell ${args}`)).toContain(why);
    expect(night.loop.user.told).toEqual([]);
  });

  test("take back a metric loop's idea from before them, which could not be mended later", async () => {
    const night = await started('--minimize "wc -c < a.txt" Shorten it', { "a.txt": "# Heading\ntext\n" });
    await night.prompt();
    await night.agent("echo text > a.txt");
    await night.type("/loop-tell Keep the heading");
    night.reply("IDEA: drop the heading");
    expect(await night.prompt()).toMatch(/Keep the heading.*drop the heading: 5; taken back/s);
    expect(night.read("a.txt")).toBe("# Heading\ntext\n");
  });

  test("from a shell wait for a loop whose process is gone", async () => {
    const night = await started();
    await night.prompt();
    await night.kill();
    const { stdout } = await runBin(night, "tell", "Accept kbit");
    expect(stdout).toMatch(/saved.*To continue: auto-loop run --resume/s);
    night.reopen();
    await night.resume();
    expect(await night.prompt()).toContain("Accept kbit");
  });
});

describe("an answer", () => {
  const ANSWERED = /answers="Which database\?">\nSQLite/;

  test.for([
    ["a command", (night) => night.type("/loop-tell SQLite")],
    ["a message", (night) => says(night, "SQLite")],
    [
      "a shell",
      async (night) => expect((await runBin(night, "tell", "SQLite")).stdout).toContain("goes on in its conversation"),
    ],
  ])("by %s sets a blocked loop going", async ([, answer]) => {
    const night = await askingLoop();
    await answer(night);
    const prompt = await night.prompt();
    expect(prompt).toMatch(ANSWERED);
    expect(prompt).not.toContain("has not answered");
  });

  test.for([
    ["under the task", (text) => text.replace("Parse sizes\n", "$&Use SQLite\n")],
    ["beside the step", (text) => text.replace("Store it", "$&: use SQLite")],
    ["at the end", (text) => `${text}\nUse SQLite\n`],
  ])("counts in the state file, %s", async ([, edit]) => {
    const night = await askingLoop();
    night.write({ [STATE]: edit(night.read(STATE)) });
    await night.resume();
    expect(await night.prompt()).toMatch(/^(?!.*has not answered).*SQLite/s);
  });

  test("is kept where the conversation has been closed", async () => {
    const night = await askingLoop();
    await night.kill();
    expect((await runBin(night, "tell", "SQLite")).stdout).toContain("No conversation has taken it up");
    night.reopen();
    await night.resume();
    expect(await night.prompt()).toMatch(ANSWERED);
  });
});

describe("a plan", () => {
  async function withQuestion() {
    const night = await started("--tasks PLAN.md", { "PLAN.md": PLAN });
    await night.turn("echo half > orders.js", blocked("Which database?"));
    expect(await night.prompt()).toContain("Task:\nAdd a basket");
    expect(night.read("orders.js")).toBeUndefined();
    return night;
  }

  test("brings an answered task back with its work while it is on another, and tells no other task", async () => {
    const night = await withQuestion();
    expect(await night.type("/loop-tell --task 1 SQLite")).toContain("Task 1 will go on with the work so far");
    await night.agent("touch basket.js");
    night.reply(done());
    expect(await night.prompt()).toMatch(/still in the files.*Store orders.*answers="Which database\?">\nSQLite/s);
    await night.agent("echo rest >> orders.js");
    night.reply(done());
    expect(await night.turn("true", done())).not.toContain("SQLite");
    expect((await night.stopped()).status).toBe("completed");
    expect([night.read("orders.js"), night.filesOf("HEAD~")]).toEqual(["half\nrest\n", ["PLAN.md", "orders.js"]]);
    expect(night.it.notices.at(-1)).toContain("Done with no file changed: 3. Add a till");
  });

  test.for(["--task 3 Go on", "ID --task=3 Go on", "—task 3 ID Go on", '"Go on" ID --task 3'])(
    "reads /loop-tell %s",
    async (args) => {
      const night = await started("--tasks PLAN.md", { "PLAN.md": PLAN });
      await night.prompt();
      await night.type(`/loop-tell ${args.replace("ID", night.loop.id)}`);
      expect(night.loop.user.told).toMatchObject([{ text: "Go on", task: night.loop.plan.tasks[2].key }]);
    },
  );

  test("begins an answered task anew where later work conflicts with its own", async () => {
    const night = await withQuestion();
    await night.agent("echo other > orders.js");
    await night.type("/loop-tell --task 1 SQLite");
    night.reply(done());
    expect(await night.prompt()).toContain("An earlier try was taken back");
    expect(night.it.notices.join()).toContain(
      "task 1 begins anew, as later changes conflict with its work in orders.js",
    );
  });

  test("that has ended goes on with the answered task alone", async () => {
    const night = await withQuestion();
    night.reply(blocked("Which currency?"));
    await night.turn("touch till.js", done());
    await night.stopped();
    expect(night.it.notices.at(-1)).toContain(`To answer task 2: /loop-tell ${night.loop.id} --task 2 <text>`);
    expect((await runBin(night, "tell", "Euros", "--task", "2")).stdout).toContain("goes on");
    expect(await night.turn("touch basket.js", done())).toContain("Euros");
    expect((await night.stopped()).reason).toMatch(/^2 tasks done.*1 set aside$/);
  });

  test.for([
    ["typed into its conversation", (night) => says(night, "SQLite")],
    [
      "from a shell, after an accept from there",
      async (night) => {
        await runBin(night, "accept", "2");
        await night.until(() => new Owners(night.it.records).hasLiveOwner(night.loop.id));
        await runBin(night, "tell", "SQLite", "--task", "1");
      },
    ],
  ])("that has ended goes on at an answer %s", async ([, answer]) => {
    const night = await withQuestion();
    await night.agent("touch basket.js");
    night.reply(blocked("Which currency?"));
    await night.turn("touch till.js", done());
    await night.stopped();
    await answer(night);
    await night.until(() => night.hasPrompt);
    expect(await night.prompt()).toMatch(/Store orders.*SQLite/s);
  });

  test("takes a question that nobody answers as BLOCKED, and goes on", async () => {
    const night = await started("--tasks PLAN.md", { "PLAN.md": PLAN });
    await night.prompt();
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
    night.it.report({ type: "asked", requestId: "1", what: "your answer (Which?)", question: "Which? (A, B)" });
    vi.advanceTimersByTime(9 * 60_000);
    expect(night.it.interrupts).toEqual([]);
    vi.advanceTimersByTime(60_000);
    vi.useRealTimers();
    expect(night.it.interrupts).toEqual(["ses"]);
    night.it.report({ type: "turn-ended", outcome: "aborted", by: "rejection", exchanges: [] });
    expect(await night.prompt()).toContain("Task:\nAdd a basket");
    expect(night.loop.plan.tasks[0]).toMatchObject({ status: "set-aside", why: "blocked: Which? (A, B)" });
  });
});

describe("the night, seen from outside", () => {
  test("status and diff show the running turn", async () => {
    const night = await started();
    await night.prompt();
    await night.agent("echo so far > a.txt");
    expect((await runBin(night, "status")).stdout).toMatch(/Latest, \S+ ago: shell: echo so far > a.txt/);
    for (const args of [[], ["1"]]) expect((await runBin(night, "diff", ...args)).stdout).toContain("+so far");
  });

  test("new advice replaces the old, which each prompt shows", async () => {
    const night = await started();
    const advising = (advice, reply) => `## For the user\n${advice}\n\n${reply}`;
    await night.turn("touch b", advising("- kbit is missing", working([], ["More"])));
    expect(await night.turn("touch c", working([], ["More"]))).toContain("<advice>\n- kbit is missing");
    await night.turn("touch d", advising("- Rotate the key", working([], ["More"])));
    expect(await night.turn("touch e", advising("None", done("More")))).toContain(
      "<advice>\n- Rotate the key\n</advice>",
    );
    expect((await night.stopped()).work.advice).toBeUndefined();
  });

  test("a plan's report leads with what is needed, calls no committed test change undone, and suggests commands that run", async () => {
    const adding = (sum) =>
      `require("node:test")("adds", () => require("node:assert").equal(require("../add.js")(2, 3), ${sum}));\n`;
    const files = {
      "PLAN.md": `${PLAN}- [ ] Add a door\n`,
      "add.js": "module.exports = (a, b) => a + b;\n",
      "test/add.test.js": adding(5),
    };
    const night = await started('--tasks PLAN.md --verify "node --test" --breaks 0 --review', files, {
      review: async () => "VERDICT: APPROVED",
    });
    await night.prompt();
    await night.it.toolCall(() =>
      night.write({ "add.js": "module.exports = (a, b) => a * b;\n", "test/add.test.js": adding(6) }),
    );
    night.reply(`EXPLANATION: it multiplies now.\n\n${done()}`);
    await night.turn("touch basket.js", blocked("Which currency?"));
    for (const _task of ["till", "door"])
      for (const _try of [1, 2, 3]) await night.turn("touch junk", "STATUS: COMPLETE");
    const loop = await night.stopped();

    const page = htmlReport(loop, summarise(night.it.records.journal(loop.id)), 0).replace(/<style>.*<\/style>/s, "");
    expect(page).toMatch(/<title>.* · The shop<.*Which currency\?.*<table.*Store orders.*proved.*approved.*<\/table>/s);
    expect(page).toMatch(/Changes to look over.*add\.test\.js.*it multiplies now.*Time and cost.*By iteration/s);
    expect(page).not.toContain("undone");

    const said = await Promise.all(["status", "report"].map(async (name) => (await runBin(night, name)).stdout));
    const suggested = new Set(said.join("\n").match(/auto-loop (?!run\b)[a-z]+ [^`\n]*/g));
    expect([...suggested].map((command) => command.split(" ")[1])).toEqual(
      expect.arrayContaining(["diff", "tell", "accept", "report"]),
    );
    // Only the first accept and the first tell still find the loop as it was.
    const inOrder = ["diff", "report", "accept", "tell"].flatMap((name, at) =>
      [...suggested].filter((command) => command.split(" ")[1] === name).slice(0, at < 2 ? undefined : 1),
    );
    for (const command of inOrder) {
      const words = command.replace("<task>", "3").replaceAll('"', "").split(" ").slice(1);
      expect(await runBin(night, ...words), command).toMatchObject({ stderr: "" });
    }
  });
});
