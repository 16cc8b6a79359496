import { expect } from "vitest";
import { CACHE } from "../e2e/harness/installs.ts";
import { blocked, callsAtRest, done, ending, frontMatter, prompts, working } from "../e2e/support.ts";
import { onEachHost } from "./cases.ts";

const startTool = (args) => ({ tools: [{ name: "auto-loop", args }] });
const cancelTool = { tools: [{ name: "cancel-auto-loop", args: {} }] };
const toolResult = (request) => request.messages.findLast(({ role }) => role === "tool").text;
const turnPrompts = ({ requests }) => prompts({ requests: requests.filter((_, index) => index % 2 === 0) });

/** Each turn has two calls: one writes something new, and one gives `reply(turn)`. */
const workingEachTurn = (reply) => (_, index) =>
  index % 2 === 0 ? { write: { path: "count.txt", content: `${index}` } } : reply((index - 1) / 2);

onEachHost("/auto-loop", ({ test, hostTest, smokeTest, state, has, open, gate, host }) => {
  smokeTest("loops to an honest finish, refusing a half-made claim on the way", async () => {
    const { project, chat } = await open([
      { write: { path: "schema.sql", content: "-- users" } },
      working(["Add the schema"], ["Add routes", "Write tests"]),
      `${working(["Add routes"], ["Write tests"])}\n\n<promise>DONE</promise>`,
      done("Write tests"),
    ]);
    await chat.command("/auto-loop --max 25 Build a REST API");
    expect((await chat.notice(/started/)).message).toContain("Limits: 25 turns");
    await ending(chat, { status: "completed", checks: [], notice: /completed on the agent's word; add --verify/ });

    expect(await callsAtRest(chat)).toBe(4);
    const [first, , second, third] = prompts(chat);
    expect(first).toMatch(/Iteration 1 of 25.*Build a REST API.*STATUS: IN_PROGRESS/s);
    expect(second).toMatch(/Iteration 2 of 25.*\[x\] Add the schema.*\[ \] #\d Add routes\n- \[ \] #\d Write tests/s);
    expect(third).toMatch(/refused.*open steps.*Write tests.*says STATUS: IN_PROGRESS/s);
    // The host itself puts the day in, and a run may cross midnight.
    expect(new Set(chat.requests.map(({ system }) => system.replace(/Today's date: .*/, ""))).size).toBe(1);
    expect(frontMatter(project)).toMatchObject({
      active: false,
      status: "completed",
      iteration: 3,
      sessionId: chat.id,
    });
    expect(project.read(state)).toContain("- [x] Add the schema\n- [x] Add routes\n- [x] Write tests\n");
    expect(project.git("status", "--porcelain", "--untracked-files=all")).not.toContain("local.md");
  });

  test("runs exactly N turns, and resumes with its steps and N more", async () => {
    const { project, chat } = await open(
      workingEachTurn((turn) => (turn < 13 ? working([`Step ${turn}`], ["Last step"]) : done("Last step"))),
    );
    await chat.command("/auto-loop Count —max 12");
    await ending(chat, { status: "max-iterations", notice: /--resume/ });
    expect(await callsAtRest(chat)).toBe(2 * 12);
    expect(turnPrompts(chat).map((prompt) => Number(prompt.match(/Iteration (\d+)/)[1]))).toEqual([
      1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12,
    ]);
    expect(prompts(chat).at(-1)).toContain("This is the last turn");

    await chat.command("/auto-loop --resume --max 2");
    await ending(chat, { status: "completed" });
    expect(turnPrompts(chat)[12]).toMatch(/Iteration 13 of 14.*\[ \] #\d Last step/s);
    expect(frontMatter(project)).toMatchObject({ status: "completed", iteration: 14 });
  });

  test("force mode runs every turn and asks for no signal", async () => {
    const { project, chat } = await open([done("One"), blocked("A key"), blocked("A key"), done("Two")]);
    await chat.command("/auto-loop --ralph --max=4 Polish");
    await ending(chat, { status: "completed" });
    expect(await callsAtRest(chat)).toBe(4);
    expect(prompts(chat).join()).not.toMatch(/STATUS|promise/);
    expect(project.read(state)).toContain("- [x] One\n- [x] Two");
  });

  hostTest(
    "passes the task on byte for byte, runs nothing in it, and treats its mentions as the host does",
    async () => {
      const task =
        'Fix "it\'s" $& $1 $ARGUMENTS `a` !`touch ran` {{ x }} 日本語 --force\n---\n## Completed\n- [x] mine\nsee @notes.txt';
      const { project, chat } = await open([working([], ["Go on"]), done("Go on")], {
        files: { "notes.txt": "SECRET SAUCE" },
      });
      await chat.command(`/auto-loop ${task}`);
      await ending(chat, { status: "completed" });
      for (const prompt of prompts(chat)) expect(prompt).toContain(task);
      expect(prompts(chat)[0].includes("SECRET SAUCE")).toBe(has("attachments"));
      expect(project.read(state)).toContain(task);
      expect(project.exists("ran")).toBe(false);
    },
  );

  hostTest("answers status, help and errors during a turn, with no call and nothing for the model", async () => {
    const hold = gate();
    const { chat } = await open([{ hold, text: working([], ["Go on"]) }, done("Go on"), "Hello"]);
    await chat.command("/auto-loop --maxx 5 Work");
    await chat.notice(/Did you mean --max\?/);
    await chat.command("/auto-loop-help");
    await chat.notice(/--ralph/);
    expect(await callsAtRest(chat)).toBe(0);

    await chat.command("/auto-loop Work");
    await hold.reached();
    await chat.command("/auto-loop");
    await chat.notice(/is running.*iteration 1\/25/s);
    await chat.command("/auto-loop Another task");
    await chat.notice(/already running/);
    hold.release();
    await ending(chat, { status: "completed" });
    await chat.say("Hi");
    expect(JSON.stringify((await chat.request(3)).raw)).not.toMatch(
      /Did you mean|--ralph|is running|Auto Loop completed/,
    );
    expect(await callsAtRest(chat)).toBe(3);
  });

  hostTest("a cancel interrupts the running turn, and nothing follows", async () => {
    const hold = gate();
    const { project, chat } = await open([working([], ["Go on"]), { hold }]);
    await chat.command("/auto-loop Work");
    await hold.reached();
    await chat.command("/cancel-auto-loop");
    await ending(chat, { status: "cancelled" });
    expect(await callsAtRest(chat)).toBe(2);
    expect(frontMatter(project)).toMatchObject({ active: false, status: "cancelled" });
  });

  hostTest("a cancel wins against a model that answers at once", async () => {
    const { chat } = await open(workingEachTurn(() => working([], ["Go on"])));
    await chat.command("/auto-loop --max 500 Work");
    await chat.request(5);
    await chat.command("/auto-loop stop");
    const { iteration: reached } = await ending(chat, { status: "cancelled" });
    expect(await callsAtRest(chat)).toBeLessThanOrEqual(2 * reached);
    expect(turnPrompts(chat).length).toBeLessThanOrEqual(reached);
  });

  hostTest("pauses on the second BLOCKED in a row, until the user's next message", async () => {
    const { project, chat } = await open([blocked("The key"), blocked("The deploy key is missing"), "Thanks", done()]);
    await chat.command("/auto-loop Deploy");
    await ending(chat, { status: "blocked", reason: "The deploy key is missing" });
    expect(prompts(chat)[1]).toContain("whatever else can be done meanwhile");
    await chat.say("It is in .env now");
    await ending(chat, { status: "completed" });
    expect(prompts(chat)[2]).toBe("It is in .env now");
    expect(frontMatter(project).iteration).toBe(3);
  });

  hostTest("the tool's turn is iteration 1, and a loop's own turns can't use the tools", async () => {
    const { project, chat } = await open([
      startTool({ task: "Port the pages", maxIterations: 3, debounceMs: 50 }),
      startTool({ task: "Another", maxIterations: 99 }),
      working([], ["Port the rest"]),
      cancelTool,
      done("Port the rest"),
    ]);
    await chat.say("Loop on porting the pages");
    await ending(chat, { status: "completed" });
    expect(toolResult(chat.requests[1])).toMatch(/Iteration 1 of 3.*STATUS: COMPLETE.*Start now/s);
    expect(toolResult(chat.requests[2])).toContain("already running");
    expect(chat.requests[3].lastUser).toMatch(/Iteration 2 of 3.*Port the rest/s);
    expect(toolResult(chat.requests[4])).toContain("only the user");
    expect(frontMatter(project)).toMatchObject({ iteration: 2, maxIterations: 3, debounceMs: 50 });
  });

  hostTest("the cancel tool works in a turn that the user typed", async () => {
    const { chat } = await open([working([], ["Go on"]), cancelTool, "Stopped."], {
      settings: { debounceMs: 600_000 },
    });
    await chat.command("/auto-loop Work");
    await chat.request(1);
    await chat.say("Stop the loop");
    await ending(chat, { status: "cancelled" });
    expect(toolResult(await chat.request(3))).toContain("cancelled");
    expect(await callsAtRest(chat)).toBe(3);
  });

  test("takes the user's edits to the state file, saved with a BOM and CRLF", async () => {
    const hold = gate();
    const { project, chat } = await open([
      working(["One"], ["Two"]),
      { hold, text: working(["Two"], ["Three"]) },
      working([], ["Mine"]),
    ]);
    await chat.command("/auto-loop Work");
    await hold.reached();
    const edited = project
      .read(state)
      .replace("maxIterations: 25", "maxIterations: 3\nowner: me")
      .replace("\nWork\n", "\nWork harder\n");
    project.write(state, `\uFEFF${edited}- [ ] Mine\n`.replaceAll("\n", "\r\n"));
    hold.release();
    await ending(chat, { status: "max-iterations" });
    expect(prompts(chat)[2]).toMatch(/Iteration 3 of 3.*Work harder.*\[ \] #\d Three\n- \[ \] #\d Mine/s);
    expect(frontMatter(project).owner).toBe("me");
  });

  test.each([
    ["deleted", () => undefined, { status: "cancelled", reason: "its state file was deleted" }],
    [
      "inactive",
      (text) => text.replace("active: true", "active: false"),
      { status: "paused", reason: /^its state file says/ },
    ],
    [
      "broken",
      (text) => text.replace("maxIterations: 25", "maxIterations: lots"),
      { status: "paused", reason: /local\.md, line 5: maxIterations/ },
    ],
  ])("stops when the state file is %s", async (how, edit, expected) => {
    const hold = gate();
    const { project, chat } = await open([{ hold, text: working([], ["Go on"]) }]);
    await chat.command("/auto-loop Work");
    await hold.reached();
    const text = edit(project.read(state));
    if (text) project.write(state, text);
    else project.delete(state);
    hold.release();
    await ending(chat, expected);
    expect(await callsAtRest(chat)).toBe(1);
    expect(project.exists(state)).toBe(how !== "deleted");
    if (how === "broken") expect(project.read(state)).toBe(text);
  });

  test("an earlier plugin's state file never starts by itself, and can be resumed", async () => {
    const old =
      "---\nactive: true\niteration: 4\nmaxIterations: 6\ndebounceMs: 0\nforceLoop: false\nsessionId: ses_old\n---\n\nOld task\n";
    const { project, chat } = await open(["Hello", done()], { files: { [state]: old } });
    await chat.say("Hi");
    expect(await callsAtRest(chat)).toBe(1);
    await chat.command("/auto-loop resume");
    await ending(chat, { status: "completed" });
    expect(prompts(chat)[1]).toMatch(/Iteration 5 of 6.*Old task/s);
    expect(frontMatter(project).sessionId).toBe(chat.id);
  });

  test("an unfinished loop is archived by the next, and resumes by its id", async () => {
    const { project, chat } = await open([working([], ["Left over"]), done(), done("Left over")]);
    await chat.command("/auto-loop --max 1 First");
    await ending(chat, { status: "max-iterations" });
    project.write(state, project.read(state).replace("\nFirst\n", "\nFirst, edited\n"));
    await chat.command("/auto-loop Second");
    const [command] = (await chat.notice(/was archived/)).message.match(/\/auto-loop --resume \w+/);
    await ending(chat, { status: "completed", task: "Second" });
    await chat.command(command);
    await ending(chat, { status: "completed", task: "First, edited" });
    expect(prompts(chat)[2]).toMatch(/First, edited.*\[ \] #\d Left over/s);
  });

  hostTest("offers the skill and tools in at most 1,400 bytes", async () => {
    const { chat } = await open(["Hello"]);
    await chat.say("Hi");
    const { system, raw } = await chat.request(1);
    const tools = JSON.parse(raw).tools.filter((tool) => tool.function.name.includes("auto-loop"));
    const [listing] = system.match(/\s*<skill>(?:(?!<skill>).)*?<name>auto-loop<\/name>.*?<\/skill>/s);
    expect(tools).toHaveLength(2);
    const rest = system.replace(listing, "").replaceAll(host().home.path(".."), "").replaceAll(CACHE, "");
    expect(rest).not.toMatch(/auto-loop(?!-e2e)/i);
    expect(Buffer.byteLength(JSON.stringify([tools, listing]))).toBeLessThanOrEqual(1400);
  });
});
