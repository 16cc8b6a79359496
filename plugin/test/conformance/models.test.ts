// `--fallback` and `--escalate` in a conversation.
import { expect } from "vitest";
import { models } from "../e2e/harness/model.ts";
import { ending } from "../e2e/support.ts";
import { done, working } from "../support/replies.ts";
import { onEachHost } from "./cases.ts";

/** The hosts' own retries are over at once. */
const headers = { "retry-after-ms": "1" };
const SPENT = {
  error: { status: 429, headers, body: { error: { code: "insufficient_quota", message: "No credit" } } },
};
const modelsOf = ({ requests }) => requests.map(({ model }) => model);

onEachHost("another model", ({ test, hostTest, open }) => {
  hostTest("takes over from one whose balance is spent, and the conversation gets its own back", async () => {
    const { chat } = await open(({ model, lastUser }) =>
      lastUser === "Hi" ? "Hello." : model === models.other ? done() : SPENT,
    );
    await chat.command(`/auto-loop --fallback ${models.other} Work`);
    await chat.notice(/goes on with scripted\/other, as the first model is out: .*No credit/);
    await ending(chat, { status: "completed", iteration: 1 });
    const before = chat.requests.length;
    await chat.say("Hi");
    expect((await chat.request(before + 1)).model).toBe(models.main);
  });

  hostTest("takes over while the host itself would wait for long", async () => {
    const slow = { error: { status: 429, body: "Slow down", headers: { "retry-after": "600" } } };
    // Pi waits by its own settings, whatever the provider asks for.
    const files = {
      ".pi/settings.json": JSON.stringify({ retry: { baseDelayMs: 600_000, maxAgentDelayMs: 600_000 } }),
    };
    const { chat } = await open(({ model }) => (model === models.other ? done() : slow), { files });
    await chat.command(`/auto-loop --fallback ${models.other} Work`);
    await ending(chat, { status: "completed", iteration: 1 });
    expect(modelsOf(chat)).toEqual([models.main, models.other]);
  });

  test("is told what was tried, after two refused claims", async () => {
    const { chat } = await open([done(), done(), { shell: "touch fixed" }, done()]);
    await chat.command(`/auto-loop --escalate ${models.other} --verify "test -f fixed" Work`);
    await ending(chat, { status: "completed", iteration: 3 });
    expect(modelsOf(chat)).toEqual([models.main, models.main, models.other, models.other]);
    expect(chat.requests[2].lastUser).toMatch(/<tried.*iteration 1 a claim was refused: `test -f fixed` failed/s);
    await chat.command("/loop-report");
    await chat.notice(/the first model: 2 turns, 220 tokens.*scripted\/other: 1 turn, 220 tokens/s);
  });

  test("reviews the claim that the first could no longer review", async () => {
    const { chat, project } = await open([working(), done()]);
    project.others.script(({ model }) =>
      model === models.other ? "VERDICT: APPROVED" : { error: { status: 400, body: "Your credit balance is too low" } },
    );
    await chat.command(`/auto-loop --review --fallback ${models.other} Work`);
    await ending(chat, { status: "completed", iteration: 2 });
  });

  hostTest.each([
    ["scripted/nonsense", /has no model "scripted\/nonsense"/],
    ["codex", /can't change to codex/],
  ])("%s is refused at the start", async (named, why) => {
    const { chat } = await open([]);
    await chat.command(`/auto-loop --fallback ${named} Work`);
    await chat.notice(why);
    expect(chat.requests).toEqual([]);
  });

  test("that only the settings name is left out where it can't take over", async () => {
    const { chat } = await open([done()], { settings: { fallback: "codex" } });
    await chat.command("/auto-loop Work");
    await chat.notice(/Left out: .*can't change to codex/);
    await ending(chat, { status: "completed" });
  });
});
