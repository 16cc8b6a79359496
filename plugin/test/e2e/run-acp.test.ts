import { expect, test } from "vitest";
import { done, working } from "../support/replies.ts";
import { describeAgent } from "./agent-cases.ts";
import { codexCases } from "./codex-cases.ts";
import { headlessAcp, lacking, openCodeAcp } from "./harness/acp.ts";
import { models } from "./harness/model.ts";

const model = headlessAcp.otherModel.typed;

describeAgent(headlessAcp, ({ open, host }) => {
  // The adapter gives a reset only in words, to the minute.
  codexCases({ open, host }, { slackMs: 60_000, reviewModel: model });

  test.each([
    ["a model that the agent does not have", [], ["--model", "gpt-5.55"], `no model "gpt-5.55". Did you mean`],
    ["--model where none can be chosen", ["configOptions", "models"], ["--model", model], "lets no client choose"],
    ["--review with no read-only mode", ["configOptions", "modes"], ["--review"], "can't do --review"],
    ["an agent that names no version", ["protocolVersion"], [], "does not speak version 1"],
  ])("refuses %s", async (_, fields, flags, words) => {
    const { requests, start } = await open([done()]);
    const { code, stdout, stderr } = await start("Work", "--host-command", lacking(...fields), ...flags).ended;
    expect([code, stdout + stderr, requests]).toEqual([2, expect.stringContaining(words), []]);
  });

  test("says once that an agent reports no usage", async () => {
    const { run } = await open([working(), done()].map((text) => ({ text, usage: { input: 0, output: 0 } })));
    const { code, stderr } = await run("Work", "--max-tokens", "1k");
    expect([code, stderr.match(/reports no usage/g)]).toEqual([0, ["reports no usage"]]);
  });

  test.each([
    ["loads a conversation that it can't resume", ["resume"], true],
    ["says that an agent keeps no conversation", ["resume", "loadSession"], false],
  ])("%s", async (_, fields, isKept) => {
    const { requests, run } = await open([`The key is blue.\n\n${working()}`, done()]);
    const agent = ["--host-command", lacking(...fields)];
    await run("Work", "--max", "1", ...agent);
    const { code, usage, stderr } = await run("--resume", ...agent);
    expect([code, usage.tokens, stderr.includes("goes on in a new one")]).toEqual([0, 220, !isKept]);
    expect(requests[1].raw.includes("The key is blue")).toBe(isKept);
  });

  test("chooses the model and the mode of an agent that has no config options", async () => {
    const { project, requests, run } = await open([done(), { shell: "touch reviewed" }, "VERDICT: APPROVED"]);
    const agent = ["--host-command", lacking("configOptions")];
    expect(await run("Work", "--review", "--model", `${model}[low]`, ...agent)).toMatchObject({ code: 0 });
    expect([requests.map(({ model }) => model), project.exists("reviewed")]).toEqual([Array(3).fill(model), false]);
  });

  test("counts the costs that OpenCode names, and takes its plan mode for no read-only one", async () => {
    const echo = { tools: [{ name: "bash", args: { command: "echo hi", description: "Greet" } }] };
    const { project, requests, start, run } = await open([echo, working(), done()]);
    const agent = ["--host-command", openCodeAcp(project.modelUrl)];
    const result = await run("Work", "--model", models.other, ...agent);
    expect(result).toMatchObject({ code: 0, iteration: 2, usage: { cost: expect.closeTo(0.012, 6) }, stderr: "" });
    expect(requests.map(({ model }) => model)).toEqual(Array(3).fill(models.other));
    expect((await start("Work", "--review", ...agent).ended).code).toBe(2);
  });
});
