import { expect } from "vitest";
import { callsAtRest, done, ending, frontMatter, prompts } from "../e2e/support.ts";
import { onEachHost } from "./cases.ts";

const QUICK = { idleDelayMs: 0, cooldownMs: 0 };

onEachHost("time-boxes and rules", ({ test, hostTest, folder, userFolder, has, open, gate, host }) => {
  const rule = (name, body) => ({
    [`${folder}/agent-loop/rule_${name}.json`]: typeof body === "string" ? body : JSON.stringify(body),
  });
  /** Ignored or not. `git status` would name only their folder. */
  const stateFiles = (project) => project.git("ls-files", "--others", `${folder}/auto-loop*.local.md*`);

  hostTest("a chronoloop repeats the message alone, past a claim, and leaves no file", async () => {
    const hold = gate();
    const { project, chat } = await open([{ write: { path: "a.txt", content: "a" } }, done(), { hold }]);
    await chat.command('/chronoloop 47m "Improve it\nplease"');
    await hold.reached();
    expect(prompts(chat)).toEqual(Array(3).fill("Improve it\nplease"));
    expect(JSON.stringify(chat.requests[2].messages)).not.toMatch(/\b4[67]m\b|left|STATUS: IN/);
    expect(stateFiles(project)).toBe("");
    await chat.command("/chronoloop stop");
    await ending(chat, { status: "cancelled" });
  });

  test("when a chronoloop's time is up, its turn finishes and no other begins", async () => {
    // The first turn is held past the deadline, so only its prompt has to go out in time.
    const hold = gate();
    const { project, chat } = await open([{ hold, write: { path: "late.txt", content: "a" } }, "Last."]);
    await chat.command("/chronoloop 5s Improve it");
    await hold.reached();
    const status = () => chat.command("/chronoloop").then(() => chat.notice(/elapsed/));
    await expect.poll(async () => (await status()).message, { timeout: 60_000, interval: 1000 }).toContain("· 0s left");
    hold.release();
    await ending(chat, { status: "completed", kind: "timebox" });
    expect([await callsAtRest(chat), project.exists("late.txt")]).toEqual([2, true]);
    expect(stateFiles(project)).toBe("");
  });

  hostTest("a chronoloop fills in its commands, refuses a second start, and ends on Esc", async () => {
    const hold = gate();
    const { chat } = await open([{ hold }], { files: { "n.txt": "`touch ran` 7\n" } });
    await chat.command("/chronoloop 5 Got `cat n.txt`, `echo no; exit 3`, ``a \\`tick");
    await chat.notice(/Runs before each send: `cat n.txt`, `echo no; exit 3`/);
    expect((await hold.reached()).lastUser).toBe("Got `touch ran` 7, (error: exit code 3: no), a `tick");
    await chat.command("/chronoloop 5");
    await chat.notice(/already running/);
    await chat.abort();
    await ending(chat, { status: "cancelled", kind: "timebox" });
    expect(await callsAtRest(chat)).toBe(1);
  });

  hostTest.runIf(has("plan mode"))("a chronoloop sends nothing in plan mode", async () => {
    const hold = gate();
    const { chat } = await open(["Building.", { hold }]);
    await chat.command("/chronoloop 5m", { agent: "plan" });
    await chat.notice(/Nothing is sent while this conversation is in plan mode/);
    expect(await callsAtRest(chat)).toBe(0);
    await chat.say("Go", { agent: "build" });
    expect((await hold.reached()).lastUser).toContain("Keep improving this project");
    await chat.command("/chronoloop stop");
    await ending(chat, { status: "cancelled" });
  });

  test("a rule loop sends the request as typed, then nudges until its marker ends a reply", async () => {
    const { chat } = await open(["Looked.", "[GOAL_COMPLETE] is not yet true.", "Clean now. **[GOAL_COMPLETE]**\n"], {
      settings: QUICK,
    });
    await chat.command('/loop start "No lint errors" --turns 5 -- Run the linter --fix');
    await ending(chat, { status: "completed", kind: "rule", iteration: 2, limits: { iterations: 5 } });
    const [request, nudge] = prompts(chat);
    expect(request).toBe("Run the linter --fix");
    expect(nudge).toMatch(/4 more nudges.*No lint errors.*\[GOAL_COMPLETE\]$/s);
    expect(await callsAtRest(chat)).toBe(3);
  });

  test("when its turns run out, one last prompt asks for the final answer", async () => {
    const { chat } = await open(["One", "Two", "Final"], { settings: QUICK });
    await chat.command("/loop start Tidy up --turns 2");
    await ending(chat, { status: "max-iterations" });
    expect(await callsAtRest(chat)).toBe(3);
    expect(prompts(chat)[2]).toContain("final answer");
  });

  hostTest("the team's rule wins, its patterns end the loop, and a slow one can't hang the host", async () => {
    host().home.write(`${userFolder}/agent-loop/rule_lint.json`, '{ "objective": "The user\'s" }');
    const team =
      '\uFEFF{ // ours\n "objective": "The team\'s", "doneWhen": [{ "type": "regex", "pattern": "(?<![1-9])0 ERRORS", "flags": "i" }, { "type": "regex", "pattern": "a*a*a*a*a*a*a*a*b" },], }';
    const files = { ...rule("lint", team), ...rule("broken", { objective: "x", budget: { maxTurn: 1 } }) };
    const { chat } = await open([`10 errors ${"a".repeat(300)}`, "0 errors"], { settings: QUICK, files });
    await chat.command("/loop list");
    expect((await chat.notice(/lint:/)).message).toMatch(
      /broken.*rule_broken\.json.*Did you mean maxTurns.*lint: The team's/s,
    );
    await chat.command("/loop start --rule lnit");
    await chat.notice(/Did you mean lint\?/);
    await chat.command("/loop start --rule lint");
    await ending(chat, { status: "completed" });
    expect(prompts(chat)).toEqual([expect.stringContaining("The team's"), expect.stringContaining("The team's")]);
  });

  test.each([false, true])("a stopped rule loop with resumeOnMessage %s", async (resumeOnMessage) => {
    const hold = gate();
    const { chat } = await open([{ hold }, "Hello", "[GOAL_COMPLETE]"], { settings: { ...QUICK, resumeOnMessage } });
    await chat.command('/loop start "Tidy up"');
    await hold.reached();
    await chat.command("/loop status");
    await chat.notice(/is running.*Tidy up.*iteration 1\/25.*elapsed/s);
    await chat.command("/loop stop");
    await ending(chat, { status: "cancelled" });
    await chat.idle();
    await chat.say("Hi");
    if (resumeOnMessage) await ending(chat, { status: "completed" });
    expect(await callsAtRest(chat)).toBe(resumeOnMessage ? 3 : 2);
  });

  test("/auto-loop --rule takes its task and limits from the rule", async () => {
    const { project, chat } = await open([done()], {
      files: rule("docs", { objective: "Write the docs", budget: { maxTurns: 4 } }),
    });
    await chat.command("/auto-loop --rule docs");
    await ending(chat, { status: "completed" });
    expect(prompts(chat)[0]).toContain("Write the docs");
    expect(frontMatter(project).maxIterations).toBe(4);
  });
});
