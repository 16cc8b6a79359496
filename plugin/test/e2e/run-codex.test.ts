import { execFileSync } from "node:child_process";
import { expect, test, vi } from "vitest";
import { done } from "../support/replies.ts";
import { describeAgent } from "./agent-cases.ts";
import { descendantsOf } from "./cli-support.ts";
import { codexCases } from "./codex-cases.ts";
import { codexHome, codexProgram, headlessCodex } from "./harness/codex.ts";
import { quoted } from "./harness/headless.ts";

describeAgent(headlessCodex, ({ open, host }) => {
  codexCases({ open, host }, { slackMs: 0, reviewModel: "other" });

  test("in a folder that Codex does not trust an edit takes --auto, which leaves the settings alone", async () => {
    const write = { write: { path: "made", content: "x" } };
    const { project, run } = await open([write]);
    const settings = () => codexHome(host(), project).read("config.toml");
    const before = settings();
    const first = await run("Work");
    expect(first).toMatchObject({ code: 4, reason: expect.stringMatching(/edit .*made/) });
    expect(first.events[0].notice).toContain('set to "ask"');
    project.others.script([{ shell: "touch made .git/made" }, done()]);
    expect(await run("--resume", "--auto")).toMatchObject({ code: 0 });
    expect([project.exists("made"), project.exists(".git/made"), settings()]).toEqual([true, false, before]);
  });

  test("the model can't set a goal, which would start turns beside the loop's", async () => {
    const { requests, run } = await open([done()]);
    await run("Work");
    expect(requests[0].tools).toContain("exec_command");
    expect(requests[0].tools).not.toContain("create_goal");
  });

  test.each([
    ["workspace-write", "is not run"],
    ["danger-full-access", "must have no new failure"],
  ])("with the sandbox %s, the project's test command %s", async (sandbox, words) => {
    const files = { "package.json": JSON.stringify({ scripts: { test: "node -e 0" } }) };
    const { run } = await open([done()], { files });
    const { events } = await run("Work", "--host-command", `${quoted(codexProgram())} -c sandbox_mode=${sandbox}`);
    expect(events[0].notice).toContain(words);
  });

  test("a subagent is waited for, and its tokens count", async () => {
    const { run } = await open(({ lastUser, messages }) => {
      const isAfterTool = messages.at(-1).role === "tool";
      if (lastUser === "Help") return isAfterTool ? "Helped" : { shell: "sleep 1; touch helped" };
      return isAfterTool ? done() : { subagent: "Help" };
    });
    const result = await run("Work", "--auto", "--verify", "test -f helped");
    expect(result).toMatchObject({ code: 0, iteration: 1, usage: { tokens: 440 } });
  });

  test("a budget stops a subagent that its parent has left running", async () => {
    // Its later calls are never answered, so the run ends only if the interrupt has come by then.
    const hold = host().gate();
    const { run } = await open(({ lastUser, messages }, index) => {
      if (lastUser === "Help") return index < 6 ? { shell: `echo ${index}`, usage: { input: 10_000 } } : { hold };
      return messages.at(-1).role === "tool" ? done() : { subagent: "Help" };
    });
    expect(await run("Work", "--max-tokens", "25k")).toMatchObject({ code: 3, status: "out-of-budget" });
  });

  test("the commands of a turn that is cut short end with it", async () => {
    const [running, cut] = [host().gate(), host().gate()];
    const tools = [{ name: "exec_command", args: { cmd: "sleep 600", yield_time_ms: 250 } }];
    const script = ({ lastUser }, index) => {
      if (lastUser.includes("Iteration 2")) return { hold: cut, text: done() };
      return index === 0 ? { tools } : { hold: running, shell: "true" };
    };
    const { start, resultOf } = await open(script, { settings: { maxModelCalls: 2 } });
    const run = start("Work");
    const programs = () => execFileSync("ps", ["-o", "comm=", "-p", descendantsOf(run.child.pid).join()]).toString();
    await running.reached();
    await vi.waitFor(() => expect(programs()).toContain("sleep"), 30_000);
    running.release();
    await cut.reached();
    await vi.waitFor(() => expect(programs()).not.toContain("sleep"), 30_000);
    cut.release();
    expect(await resultOf(run)).toMatchObject({ code: 0, iteration: 2 });
  });
});
