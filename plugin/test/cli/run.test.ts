import { chmodSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Command } from "commander";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { addLoopFlags } from "../../src/cli/run/arguments.ts";
import { launch } from "../../src/cli/run/launch.ts";
import { Output } from "../../src/cli/run/output.ts";
import { checkReadiness } from "../../src/cli/run/readiness.ts";
import { goalRequest, parseGoalCommand } from "../../src/options/commands/goal.ts";
import { GOAL_FLAGS } from "../../src/options/flags.ts";
import { takeRequest } from "../../src/store/requests.ts";
import { readText, tempFolder } from "../support/folders.ts";
import { cli, isolate } from "./support.ts";

beforeEach(isolate);

describe("usage", () => {
  test("--help has every flag of /auto-loop, and --version the package's", async () => {
    const help = await cli(".", "run", "--help");
    expect(help.code).toBe(0);
    for (const name of Object.keys(GOAL_FLAGS).filter((name) => name !== "request"))
      expect(help.stdout).toContain(`--${name} `);
    expect(help.stdout).toMatch(/\nLimits:\n +--max .*\nProof:\n +--verify .*\nPlans and lists:\n +--tasks .*--each /s);
    expect((await cli(".", "--version")).stdout).toBe(`${JSON.parse(readText(".", "package.json")).version}\n`);
  });

  test.each([
    [["Fix", "--max", "0"], "--max needs a whole number from 1 up"],
    [["Fix", "--max", "2", "--max-iterations", "3"], "given twice"],
    [["Fix", "--for", "10"], "--for needs a time with its unit"],
    [["Fix", "--target", "3"], "--target goes with --minimize or --maximize"],
    [["Fix", "--verfy", "x"], "Did you mean --verify?"],
    [["Fix", "--verify", "npm", "test"], '"test" is one word too many'],
    [[" "], "There is no task"],
    [["--resume", "--fresh"], "--fresh belongs to a new loop"],
    [["--task-file", "none.md"], "none.md does not exist"],
    [["--task-file", "empty.md"], "empty.md is empty"],
    [["--task-file", "huge.md"], "the limit is 256 KB"],
    [["Fix", "--task-file", "list.txt"], "not both"],
    [["Fix", "--parallel", "2"], "--parallel goes with --tasks or --each"],
    [["Fix", "--attach", "localhost"], "--attach needs a URL"],
    [["Fix", "--report", "none/report.md"], "does not exist"],
    [["Fix", "--report", "."], "is a folder"],
    [["Fix", "--report", "list.txt/report.md"], "does not exist"],
    [["Fix", "--verify", "--auto"], "--verify needs a value before --auto"],
    [["Fix", "--report", "--max=3"], "--report needs a value before --max=3"],
    [["--resume", "abc123"], 'There is no loop "abc123"'],
    [["--each", ""], "--each needs a file"],
    [["Fix", "--opencode", "./none"], "There is no program at ./none"],
    [["Fix", "--opencode", process.execPath], "is not a working OpenCode 1 or 2"],
    [["Fix"], "There is no opencode on PATH. Install OpenCode"],
    [["--each", "empty.md"], "has no items"],
    [["--each", "list.txt", "--shard", "0/8"], "--shard needs"],
    [["--each", "list.txt", "--parallel", "0"], "--parallel needs"],
    [["--each", "list.txt", "--resume"], "needs no --resume"],
    [["--each", "list.txt", "--verify", "test {item}"], "only in the task"],
    [["--each", "list.txt"], "needs a repository"],
  ])("run %j exits 2", async (args, message) => {
    const folder = tempFolder({ "empty.md": "\n", "huge.md": "x".repeat(300_000), "list.txt": "a\n" });
    vi.stubEnv("PATH", folder);
    expect(await cli(folder, "run", ...args)).toEqual({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining(message),
    });
  });

  test.skipIf(process.platform === "win32")("a server that won't start is an error in every output", async () => {
    const script = '#!/bin/sh\n[ "$1" = --version ] && exec echo 1.19.5\necho "bad <config>" >&2; exit 7\n';
    const folder = tempFolder({ "open code": script, report: "Completed" });
    chmodSync(join(folder, "open code"), 0o755);
    vi.stubEnv("GITHUB_STEP_SUMMARY", join(folder, "summary"));
    const { code, stdout, stderr } = await cli(
      folder,
      "run",
      "Fix",
      "--json",
      "--opencode",
      "./open code",
      "--report",
      "report",
    );
    const message = "The OpenCode server did not start (exit code 7). It said:\nbad <config>";
    expect([code, stderr]).toEqual([1, `${message}\n`]);
    expect(JSON.parse(stdout)).toMatchObject({ type: "error", exitCode: 1, message });
    expect(readText(folder, "summary")).toContain("bad \\<config>");
    expect(readText(folder, "report").trim()).toBe(readText(folder, "summary").trim());
  });

  test("bad usage costs no earlier report, and a step summary that can't be written changes no exit code", async () => {
    const folder = tempFolder({ report: "Completed" });
    vi.stubEnv("GITHUB_STEP_SUMMARY", join(folder, "none/summary"));
    const { code, stderr } = await cli(folder, "run", "Fix", "--max", "0", "--report", "report");
    expect(stderr).toMatch(/^The step summary was not written.*\n--max needs/);
    expect([code, readText(folder, "report")]).toEqual([2, "Completed"]);
  });

  test("init does not take --dry-run for the folder that was left out", async () => {
    const folder = tempFolder();
    expect((await cli(folder, "init", "--skills-dir", "--dry-run")).code).toBe(2);
    expect(readdirSync(folder)).toEqual([]);
  });
});

describe("the request", () => {
  const awkward = `it's "a" “b” \\" --max 3\n$1`;

  test("has each flag's value as the shell gave it", () => {
    const command = new Command();
    const readFlags = addLoopFlags(command, GOAL_FLAGS);
    command.parse(["--verify", awkward, "--verify", "npm", "--for", "2h", "--no-checks"], { from: "user" });
    expect(readFlags()).toEqual({ verify: [awkward, "npm"], for: 7_200_000, noChecks: true });
  });

  /** Launches on a server whose plugin does `answer` with the arguments, and then refuses. */
  function refusalOf(request, answer) {
    const server = { command: async (_at, _name, args) => answer(args), loss: () => undefined };
    const inbox = { takeNotices: () => [{ level: "error", text: "No." }] };
    const place = { server, inbox, store: { records: { list: () => [] } } };
    return launch(place, request, { signal: new AbortController().signal }).catch((error) => error.message);
  }

  test("reaches the plugin whole, and once", async () => {
    const request = goalRequest(awkward, { verify: [awkward], maxCost: 1e-6, item: "stop" });
    let [id, taken] = [];
    const refusal = await refusalOf(request, (args) => {
      id = parseGoalCommand(args).id;
      taken = takeRequest(id);
    });
    expect([taken, refusal]).toEqual([request, "No."]);
    expect(() => takeRequest(id)).toThrow("There is no request");
  });

  test("that a plugin of another release leaves lying is explained, and cleared away", async () => {
    expect(await refusalOf(goalRequest("Fix", {}), () => {})).toMatch(/same release: "auto-loop init".*It said: No\./s);
    expect(readdirSync(join(process.env.XDG_STATE_HOME, "auto-loop/requests"))).toEqual([]);
  });
});

describe("readiness", () => {
  const server = (names, choices) => ({
    commands: async () => names.map((name) => ({ name })),
    choices: async () => ({ models: ["a/one"], agents: ["build"], ...choices }),
  });

  test.each([
    [[], {}, {}, "has not loaded Auto Loop"],
    [["auto-loop"], { models: [] }, {}, "opencode auth login"],
    [["auto-loop"], { defaultModel: "a/gone" }, {}, 'no model "a/gone"'],
    [["auto-loop"], {}, { model: "a/oen" }, "Did you mean a/one?"],
    [["auto-loop"], {}, { agent: "plam" }, "It has: build"],
  ])("refuses %j %j %j", async (names, choices, speaker, message) => {
    await expect(checkReadiness(server(names, choices), ".", speaker)).rejects.toThrow(message);
  });
});

describe("output", () => {
  const text = "a\u001b]0;title\u0007\u009b2Jb\u202e\n::error::c";

  function shown({ isTTY = false, json = false }) {
    let written = "";
    const write = (part) => {
      written += part;
    };
    const output = new Output({ isTTY, write }, json);
    output.progress("loop", "at \u001b[31mwork");
    output.event({ type: "notice", text });
    output.progress("loop");
    return written;
  }

  test("a pipe gets plain lines that neither a terminal nor a CI runner obeys", () => {
    expect(shown({})).toBe("ab\n: :error::c\n");
  });

  test("a terminal gets a live line, which moves below each event and is gone at the end", () => {
    const [erase, live] = ["\r\u001b[2K", "\u001b[?7lat work\u001b[?7h"];
    expect(shown({ isTTY: true })).toBe(`${erase}${live}${erase}ab\n: :error::c\n${live}${erase}`);
  });

  test("JSON keeps the text whole, in escapes", () => {
    const line = shown({ isTTY: true, json: true });
    expect(line).toMatch(/^[ -~]+\n$/);
    expect(JSON.parse(line)).toMatchObject({ type: "notice", text });
  });
});
