import { expect } from "vitest";
import { models } from "../e2e/harness/index.ts";
import { callsAtRest, done, ending, frontMatter, loopsOf, prompts } from "../e2e/support.ts";
import { startInbox } from "../support/inbox.ts";
import { onEachHost } from "./cases.ts";

const PATIENTLY = { timeout: 90_000 };
/** The hosts' own retries are over at once. */
const headers = { "retry-after-ms": "1", "x-should-retry": "false" };

onEachHost("it never runs away", ({ test, hostTest, name, state, userFolder, has, open, gate, host }) => {
  hostTest("20 calls that get nowhere end the turn, and polling with news does not", async () => {
    const polls = Array(22).fill({ shell: "echo >> polls; wc -l < polls" });
    const { chat } = await open([...polls, ...Array(21).fill({ shell: "date +%T.%N" }), done()]);
    await chat.command("/auto-loop Work");
    await chat.notice(/ended a turn: 20 model calls in a row/);
    await ending(chat, { status: "completed", iteration: 2 });
    expect(prompts(chat)[43]).toMatch(/Iteration 2 .*The loop ended your last turn/s);
  });

  hostTest("a turn has a limit of model calls", async () => {
    const { chat } = await open((_, index) => ({ shell: `echo ${index}` }), { settings: { maxModelCalls: 3 } });
    await chat.command("/auto-loop --max 2 Work");
    await ending(chat, { status: "max-iterations" });
    expect(await callsAtRest(chat)).toBe(6);
  });

  hostTest.runIf(name === "opencode1")("replies that end with no finish reason are an outage", async () => {
    const { chat } = await open(() => ({ text: "I will", finish: "none" }), { settings: { retryDelayMs: 600_000 } });
    await chat.command("/auto-loop Work");
    await chat.notice(/is waiting: .*no finish reason/);
    expect(await callsAtRest(chat)).toBeLessThanOrEqual(4);
    expect(loopsOf(chat)[0]).toMatchObject({ status: "waiting", iteration: 0 });
    await chat.command("/cancel-auto-loop");
  });

  hostTest.each([
    [{ type: "usage_limit_reached", message: "The usage limit has been reached", resets_in_seconds: 25_200 }, "7h"],
    [{ code: 429, message: "You exceeded your current quota, please check your plan. Please retry in 20m." }, "20m"],
  ])("%j is waited out for %s", async (error, wait) => {
    const { chat } = await open(() => ({ error: { status: 429, body: { error }, headers } }));
    await chat.command("/auto-loop Work");
    await chat.notice(new RegExp(`is waiting: .*Next try in ${wait}`));
    await chat.command("/cancel-auto-loop");
  });

  hostTest("a spent balance is final", async () => {
    const error = { code: "insufficient_quota", message: "You exceeded your current quota" };
    const { chat } = await open(() => ({ error: { status: 429, body: { error }, headers } }));
    await chat.command("/auto-loop Work");
    await ending(chat, { status: "error" });
  });

  hostTest("while the host waits to retry, the loop is waiting, and says until when", async () => {
    const hold = gate();
    const files = { ".pi/settings.json": JSON.stringify({ retry: { baseDelayMs: 4000 } }) };
    const { project, chat } = await open(
      [{ error: { status: 429, body: "Slow down", headers: { "retry-after": "4" } } }, { hold, text: done() }],
      { files },
    );
    await chat.command("/auto-loop Work");
    const reason = expect.stringMatching(/host will retry at \d\d:\d\d:\d\d.*Slow down/);
    await expect.poll(() => frontMatter(project), PATIENTLY).toMatchObject({ status: "waiting", reason });
    await hold.reached();
    await expect.poll(() => frontMatter(project).status, PATIENTLY).toBe("running");
    hold.release();
    await ending(chat, { status: "completed", iteration: 1 });
  });

  hostTest("a dollar limit counts the tokens of a model with no price, the reviewer's too", async () => {
    const { project, chat } = await open([done(), done()]);
    project.others.script([{ text: "- [ ] More\nVERDICT: INCOMPLETE", usage: { input: 30_000 } }]);
    await chat.command(`/auto-loop --max-cost 1 --review-model ${models.unpriced} Work`);
    await chat.notice(/reviewer's model has no known price.*\$50 a million/);
    await ending(chat, { status: "out-of-budget", reason: /\$1\.00, counting tokens with no price/ });
  });

  test("the Ralph plugins' way of typing it works", async () => {
    const { chat } = await open(["Busy.", "All ported.\n\n<promise>PORTED</promise>"]);
    await chat.command('/auto-loop "Port it" --max-iterations 2 --completion-promise "PORTED"');
    await ending(chat, { status: "completed", iteration: 2, limits: { iterations: 2 } });
    expect(prompts(chat)[0]).toContain("<promise>PORTED</promise>");
  });

  test("a limit of 0 in the state file means the default", async () => {
    const hold = gate();
    const files = { [state]: "---\nactive: true\nmax_iterations: 0\n---\nWork\n" };
    const { project, chat } = await open([{ hold, text: done() }], { files, settings: { maxIterations: 7 } });
    await chat.command("/auto-loop --resume");
    await chat.notice(/limit of 0 turns means the default, 7/);
    await hold.reached();
    project.write(state, project.read(state).replace("maxIterations: 7", "maxIterations: 0"));
    hold.release();
    await chat.notice(/limit of 0 turns means the default, 7/);
    await ending(chat, { status: "completed", limits: { iterations: 7 } });
  });

  test.each([
    [
      "/auto-loop Work",
      { settings: { maxCost: 1000 } },
      /\$0\.05 in .* is loosened to \$1000\.00 by .*project.*auto-loop\.json\./,
    ],
    [
      "/auto-loop --resume",
      { files: { [state]: "---\nactive: true\nmaxCost: 1000\n---\nWork\n" } },
      /loosened .* by the state file/,
    ],
    [
      "/auto-loop Work",
      { settings: { stall: 0, maxModelCalls: 5000 } },
      /"stall": 2 in .* loosened to "stall": 0 by .*\n.*"maxModelCalls": 50 in .* loosened to "maxModelCalls": 5000/,
    ],
    ["/auto-loop --max-cost 1000 Work", { settings: { maxCost: 1000 } }, /^(?!.*loosened)/s],
    ["/auto-loop Work", { settings: { maxCost: 0.04 } }, /^(?!.*loosened)/s],
  ])("%s with %j says whether the user's own limit is loosened", async (command, options, said) => {
    const own = `${userFolder}/auto-loop.json`;
    host().home.write(own, JSON.stringify({ maxCost: 0.05, stall: 2, maxModelCalls: 50 }));
    const { chat } = await open([done()], options);
    await chat.command(command);
    await chat.notice(/Auto Loop (started|resumed)/).finally(() => host().home.delete(own));
    expect(chat.notices.find(({ message }) => /started|resumed/.test(message)).message).toMatch(said);
  });

  hostTest("an ending is posted to the user's own URL, and to none of a repository's", async () => {
    const { posts, url } = await startInbox();
    const own = `${userFolder}/auto-loop.json`;
    host().home.write(own, JSON.stringify({ notify: `${url}/mine` }));
    const { chat } = await open([done()], { settings: { notify: `${url}/theirs`, onStop: "true" } });
    await chat.command("/auto-loop Paint the shed");
    await chat
      .notice(/onStop runs `true`.*Notifies: 127\.0\.0\.1:\d+\..*"notify" in .* is ignored/s)
      .finally(() => host().home.delete(own));
    await expect
      .poll(() => posts, PATIENTLY)
      .toMatchObject([{ path: "/mine", body: expect.stringMatching(/completed.*Paint the shed/s) }]);
  });

  hostTest.runIf(has("permission rules"))(
    "a permission that is set to ask is warned of, and onWait names it",
    async () => {
      const settings = { onWait: 'echo "$AUTO_LOOP_MESSAGE" > .git/w.tmp; mv .git/w.tmp .git/waits' };
      const { project, chat } = await open([{ shell: "echo hi" }, done()], {
        settings,
        config: { permission: { bash: "ask" } },
      });
      await chat.command("/auto-loop Work");
      await chat.notice(/onWait runs.*set to "ask".*: (bash|shell)\./s);
      const permission = await chat.permission();
      await expect.poll(() => project.exists(".git/waits"), PATIENTLY).toBe(true);
      expect(project.read(".git/waits")).toMatch(/waiting for your permission.*echo hi/);
      await permission.allow();
      await ending(chat, { status: "completed" });
    },
  );
});
