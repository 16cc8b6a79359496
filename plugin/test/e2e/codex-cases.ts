// What Codex must do by either way of reaching it: its own protocol, or ACP.
import { appendFileSync, rmSync } from "node:fs";
import { expect, test } from "vitest";
import { done, working } from "../support/replies.ts";
import { descendantsOf, killAll } from "./cli-support.ts";
import { codexHome } from "./harness/codex.ts";

/** `slackMs` is how much later than a usage limit's reset the loop may try again. */
export function codexCases({ open, host }, { slackMs, reviewModel }) {
  test("a spent usage limit is waited out until its reset, and a spent balance is final", async () => {
    const reset = Math.floor(Date.now() / 1000) + 2 * 86_400;
    const headers = { "x-codex-primary-used-percent": "100", "x-codex-primary-reset-at": `${reset}` };
    const body = { error: { type: "usage_limit_reached", resets_at: reset } };
    const { project, start, resultOf, run } = await open([working(), { error: { status: 429, headers, body } }]);
    const running = start("Work");
    running.child.stdout.on("data", (text) => text.includes('"type":"outage"') && running.child.kill("SIGINT"));
    const { events, iteration, usage } = await resultOf(running);
    const late = events.find(({ type }) => type === "outage").retryAt - reset * 1000;
    expect(late).toBeGreaterThanOrEqual(0);
    expect(late).toBeLessThanOrEqual(slackMs);
    expect([iteration, usage.tokens]).toEqual([1, 110]);

    project.others.script(() => ({ error: { status: 429, body: { error: { type: "insufficient_quota" } } } }));
    expect(await run("--resume")).toMatchObject({ code: 1, status: "error", iteration: 1, usage: { tokens: 110 } });
  });

  test("without a login nothing starts", async () => {
    const { project, requests, start } = await open([done()]);
    appendFileSync(codexHome(host(), project).path("config.toml"), "\nrequires_openai_auth = true");
    const { code, stdout, stderr } = await start("Work").ended;
    expect([code, stdout + stderr, requests]).toEqual([2, expect.stringContaining("not signed in"), []]);
  });

  test("an agent that dies in mid-turn ends the run, and the loop resumes", async () => {
    const hold = host().gate();
    const { start, run } = await open([{ hold, text: done() }, done()]);
    const { child, ended } = start("Work");
    await hold.reached();
    killAll(descendantsOf(child.pid));
    const { code, stdout, stderr } = await ended;
    expect([code, stdout + stderr]).toEqual([1, expect.stringContaining("ended (SIGKILL)")]);
    expect(await run("--resume")).toMatchObject({ code: 0, iteration: 1 });
  });

  test("a context that overflows is left for a new one, at no cost", async () => {
    const error = { status: 400, body: { error: { code: "context_length_exceeded", message: "Too long" } } };
    const { requests, run } = await open([`Forget me.\n\n${working()}`, { error }, done()]);
    expect(await run("Work")).toMatchObject({ code: 0, iteration: 2, usage: { tokens: 220 } });
    expect(requests[2].raw).not.toContain("Forget me");
  });

  test("a budget ends a turn that would go on", async () => {
    // Codex calls on while the interrupt is under way. Its sixth call is never answered, so it has to come by then.
    const hold = host().gate();
    const { run } = await open((_, index) =>
      index < 5 ? { shell: `echo ${index}`, usage: { input: 10_000 } } : { hold },
    );
    const result = await run("Work", "--auto", "--max-tokens", "25k");
    expect(result).toMatchObject({ code: 3, status: "out-of-budget", iteration: 1 });
  });

  test("a turn's first write comes after the checkpoint before it", async () => {
    const write = (path) => ({ write: { path, content: "new" } });
    const { run } = await open([write("a"), working(), write("b"), done()]);
    const { events } = await run("Work", "--auto");
    const checkpoints = events.filter(({ type, iteration }) => type === "checkpoint" && iteration > 0);
    expect(checkpoints.map(({ changes }) => changes.files)).toEqual([["a"], ["b"]]);
  });

  test("a skill that a check's output names is not read into the prompt", async () => {
    const skill = "---\nname: deploy\ndescription: Ships it\n---\nhush hush";
    const files = { ".agents/skills/deploy/SKILL.md": skill };
    const { requests, run } = await open(() => done(), { files });
    await run("Work", "--max", "2", "--verify", "echo 'try $deploy'; false");
    expect(requests[1].raw).toContain("deploy/SKILL.md");
    expect(requests[1].raw).not.toContain("hush hush");
  });

  test("the reviewer has its own model, and no permission even with --auto", async () => {
    const { project, requests, run } = await open([done(), { shell: "git tag allowed" }, "VERDICT: APPROVED"]);
    await run("Work", "--auto", "--max", "1", "--review", "--review-model", `openai/${reviewModel}`);
    expect(requests.slice(0, 2).map(({ model }) => model)).toEqual(["main", reviewModel]);
    expect(project.git("tag")).toBe("");
  });

  test("a conversation that is gone is said to be, and the loop goes on in a new one", async () => {
    const { project, requests, run } = await open([working(), done()]);
    await run("Paint the shed", "--max", "1");
    const home = codexHome(host(), project);
    const settings = home.read("config.toml");
    rmSync(home.directory, { recursive: true });
    home.writeAll({ "config.toml": settings });
    expect(await run("--resume")).toMatchObject({ code: 0, stderr: expect.stringContaining("goes on in a new one") });
    expect(requests[1].lastUser).toContain("Paint the shed");
  });
}
