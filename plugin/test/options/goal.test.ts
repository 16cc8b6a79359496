import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Refusal } from "../../src/basics/refusal.ts";
import { parseGoalCommand } from "../../src/options/commands/goal.ts";

describe("/auto-loop", () => {
  test.each([
    ["Build it", {}],
    ["--max 5 Build it", { maxIterations: 5 }],
    ["--max=5 Build it", { maxIterations: 5 }],
    ["--max-iterations 1,000 Build it", { maxIterations: 1000 }],
    ["Build it --max 5", { maxIterations: 5 }],
    ["Build it\r\n--max 5\r\n", { maxIterations: 5 }],
    ["—max 5 Build it", { maxIterations: 5 }],
    ["Build it –MAX\u00A05", { maxIterations: 5 }],
    ["--ralph Build it --max 5", { forceLoop: true, maxIterations: 5 }],
    ["--max 5 -- Build it", { maxIterations: 5 }],
    ["--for 1h30m --max-tokens 2M --max-cost $2.50 Build it", { for: 5_400_000, maxTokens: 2_000_000, maxCost: 2.5 }],
    ["--for 2 hours --stall 0 --fresh Build it", { for: 7_200_000, stall: 0, fresh: true }],
    [`--verify "npm test -- --run" Build it --verify 'make lint'`, { verify: ["npm test -- --run", "make lint"] }],
    ["--verify “npm test” --verify-timeout 90s Build it", { verify: ["npm test"], verifyTimeout: 90_000 }],
    ['--verify "grep \\"a b\\" out" Build it', { verify: ['grep "a b" out'] }],
    ["--plan PLAN.md --protect a/** --protect b Build it", { plan: "PLAN.md", protect: ["a/**", "b"] }],
    ["--review --review-model a/b Build it", { review: true, reviewModel: "a/b" }],
    ["--allow-test-changes Build it", { allowTestChanges: true }],
  ])("reads %j", (args, flags) => {
    expect(parseGoalCommand(args)).toEqual({ type: "start", task: "Build it", flags, remarks: [] });
  });

  test.each([
    `Don't touch "quotes", $& or $1`,
    '"Quoted as a whole"',
    "Run !`rm -rf build` and `ls`",
    "---\ntitle: x\n---\n\n## Completed\n- [x] one",
    "- first\n- second",
    "Fix eslint --fix --max-warnings 0",
    "Speed up git log --max-count 5",
    "Improve mytool --help",
    "修复登录 🙂 مرحبا",
    "stop the server",
  ])("keeps the task %j as typed", (task) => {
    expect(parseGoalCommand(task)).toEqual({ type: "start", task, flags: {}, remarks: [] });
  });

  test.each([
    ["Add a --max 5 option to the tool", "--max"],
    ["Run `tool --max 5`", "--max"],
    ["Document the --verify flag", "--verify"],
  ])("says that the flag in %j stayed text", (task, flag) => {
    expect(parseGoalCommand(task)).toMatchObject({ task, remarks: [expect.stringContaining(`${flag} stayed in`)] });
  });

  test.each([
    ["", { type: "status" }],
    [" Status ", { type: "status" }],
    ["stop", { type: "cancel" }],
    ["cancel", { type: "cancel" }],
    ["help", { type: "help" }],
    ["--help", { type: "help" }],
    ["resume", { type: "resume", flags: {} }],
    ["--resume --max 5", { type: "resume", flags: { maxIterations: 5 } }],
    ["--resume ab12", { type: "resume", id: "ab12" }],
    ["-- stop", { type: "start", task: "stop" }],
    ["-- --maxx 5 or --max 5", { type: "start", task: "--maxx 5 or --max 5" }],
    ["--rule review", { type: "start", task: "", flags: { rule: "review" } }],
    ["Fix the --plan flag --max 5", { task: "Fix the --plan flag", flags: { maxIterations: 5 } }],
    ["--for 2h 3d models", { task: "3d models", flags: { for: 7_200_000 } }],
  ])("takes %j as %j", (args, command) => {
    expect(parseGoalCommand(args)).toMatchObject(command);
  });

  test.each([
    ["--max 0 Build", "--max needs a whole number from 1 up"],
    ["--max lots Build", 'not "lots"'],
    ["--max -3 Build", 'not "-3"'],
    ["--max 2.5 Build", 'not "2.5"'],
    ["Build --max", "For example: --max 10"],
    ["Build --max lots", 'not "lots"'],
    ["--maxx 5 Build", "Did you mean --max?"],
    ["Build --maxx 5", "Did you mean --max?"],
    ["Build -max 5", "Did you mean --max?"],
    ["Build --max5", "Did you mean --max?"],
    ["Build --max-cots 5", "Did you mean --max-cost?"],
    ["--turbocharged Build", "The flags are --max,"],
    ["--constructor Build", "Unknown flag --constructor"],
    ["--max 5 Build --max 6", "given twice"],
    ["--ralph=no Build", "takes no value"],
    ["--for 30 Build", "a time with its unit"],
    ["--review-model big Build", "provider/model"],
    ["--verify npm test Build", '--verify "npm test"'],
    ['--verify "npm test Build', "never closed"],
    ["--max 5", "There is no task"],
    ["--resume Build it", "takes no task"],
    ["--resume --ralph", "--ralph belongs to a new loop"],
  ])("refuses %j", (args, message) => {
    expect(() => parseGoalCommand(args)).toThrow(Refusal);
    expect(() => parseGoalCommand(args)).toThrow(message);
  });

  test("takes a task of 256 KB, and not a byte more", () => {
    const task = "é".repeat(128 * 1024);
    expect(parseGoalCommand(`--max 5 ${task}`).task).toBe(task);
    expect(() => parseGoalCommand(`${task}!`)).toThrow("the limit is 256 KB");
  });

  test("refuses an endless list of checks", () => {
    expect(() => parseGoalCommand(`${"--verify x ".repeat(101)}Build`)).toThrow("more than 100 times");
  });

  test("any task survives the flags around it byte for byte", () => {
    const awkward = fc.constantFrom(..."\"'`\\\n\r\t —", "$&", " -- ", " --max 3 ", " --fix ", "\n---\n", "!`ls`");
    const pieces = fc.array(fc.oneof(awkward, fc.string({ unit: "binary" })), { size: "medium" });
    const frames = fc.constantFrom(["--max 7 ", ""], ["--max=7 -- ", ""], ["", " --max 7"], ["—max 7\n", ""]);
    const property = fc.property(pieces, frames, (middle, [before, after]) => {
      const task = `Do ${middle.join("")} now`;
      expect(parseGoalCommand(before + task + after)).toMatchObject({ task, flags: { maxIterations: 7 } });
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});
