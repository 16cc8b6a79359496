import { describe, expect, test } from "vitest";
import { parseLoopCommand } from "../../src/options/commands/loop.ts";
import { readSlashCommand } from "../../src/options/slash-command.ts";

test.each([
  ["status", { type: "status" }],
  ["List", { type: "list" }],
  ["--help", { type: "help" }],
  ["start --help", { type: "help" }],
  ['start "Fix it" --help', { type: "help" }],
  ["stop", { type: "stop", target: "" }],
  ["stop all", { type: "stop", target: "all" }],
  ["stop check-deploy", { type: "stop", target: "check-deploy" }],
])("/loop %s is a subcommand", (args, command) => {
  expect(parseLoopCommand(args)).toEqual(command);
});

describe("/loop start", () => {
  test.each([
    ["--rule review", "", "", { rule: "review" }],
    ['"Fix lint"', "Fix lint", "", {}],
    ["“Fix lint” —turns 3", "Fix lint", "", { maxIterations: 3 }],
    ["Fix lint --turns 3 --mins 10", "Fix lint", "", { maxIterations: 3, for: 600_000 }],
    ["--minutes 1.5 Fix lint", "Fix lint", "", { for: 90_000 }],
    ["Fix lint -- Begin with --turns 2", "Fix lint", "Begin with --turns 2", {}],
    ['--rule review -- "Look" at\nthis', "", '"Look" at\nthis', { rule: "review" }],
    ['--rule review "a -- b" --turns 2 -- Go', "a -- b", "Go", { rule: "review", maxIterations: 2 }],
    ['Fix lint --verify "npm test -- -u" -- Go', "Fix lint", "Go", { verify: ["npm test -- -u"] }],
  ])("reads %j", (args, goal, request, flags) => {
    expect(parseLoopCommand(`start ${args}`)).toEqual({ type: "rule", goal, request, flags, remarks: [] });
  });

  test.each([
    ["", "Give a goal or a rule"],
    ["--turns 3 -- Go", "Give a goal or a rule"],
    ['"Fix lint" --turns 0', "whole number from 1 up"],
    ['"Fix lint" --turn 3', "Did you mean --turns?"],
    ['"Fix lint" --mins soon', "a number of minutes"],
    ['"Fix lint" --turns 3 Go', "Put -- before the request"],
  ])("refuses %j", (args, message) => {
    expect(() => parseLoopCommand(`start ${args}`)).toThrow(message);
  });
});

describe("a scheduled /loop", () => {
  test.each([
    ["5m check it", "check it", 300_000],
    ["10s check it", "check it", 10_000],
    ["2 days check it", "check it", 172_800_000],
    ["every 2 hours check it", "check it", 7_200_000],
    ["check it every 10 minutes", "check it", 600_000],
    ["check it every hour.", "check it", 3_600_000],
    ["5m see what runs every hour", "see what runs every hour", 300_000],
    ["5m 3d render check", "3d render check", 300_000],
    ["15m", "", 900_000],
    ["20m /review 1234", "/review 1234", 1_200_000],
    ['5m say  "hi"\n  --twice', 'say  "hi"\n  --twice', 300_000],
    ["", "", undefined],
    ["check every PR", "check every PR", undefined],
    ["start the server and watch its log", "start the server and watch its log", undefined],
    ["stop the slow jobs", "stop the slow jobs", undefined],
    ["status of the build", "status of the build", undefined],
    ["-- 5m is the limit", "5m is the limit", undefined],
  ])("reads %j", (args, prompt, intervalMs) => {
    expect(parseLoopCommand(args)).toEqual({ type: "schedule", prompt, intervalMs, flags: {}, remarks: [] });
  });

  test.each([
    ["--at 09:00 report", "0 9 * * *"],
    ["--at 9:30pm report", "30 21 * * *"],
    ["--at 9 pm report", "0 21 * * *"],
    ['--cron "0 9 * * 1-5" report', "0 9 * * 1-5"],
    ["report every weekday at 9am", "0 9 * * 1-5"],
    ["report every Monday and Thu at noon", "0 12 * * 1,4"],
    ["report every day at 12am", "0 0 * * *"],
    ["every weekday at 9am report", "0 9 * * 1-5"],
    ["every day at midnight, report", "0 0 * * *"],
  ])("reads the calendar in %j", (args, cron) => {
    expect(parseLoopCommand(args)).toMatchObject({ prompt: "report", intervalMs: undefined, calendar: { cron } });
  });

  test.each([
    ["--times 6 5m go", { maxIterations: 6 }],
    ['--watch "my notes.md" go', { watch: "my notes.md" }],
    ["5m --file C:\\logs\\a.log --on-change go", { file: "C:\\logs\\a.log", onChange: true }],
    ['5m --cmd "gh pr checks 123" go', { cmd: "gh pr checks 123" }],
    ["30s --each todo.txt --batch 2 go", { each: "todo.txt", batch: 2 }],
    ["--name nightly --replace go", { name: "nightly", replace: true }],
  ])("reads the flags in %j", (args, flags) => {
    expect(parseLoopCommand(args)).toMatchObject({ prompt: "go", flags });
  });

  test.each([
    ["5m check --times 3", "--times stayed in the text"],
    ["5 check it", "needs its unit"],
    ["5", "needs its unit"],
  ])("remarks on %j", (args, remark) => {
    expect(parseLoopCommand(args).remarks).toEqual([expect.stringContaining(remark)]);
  });

  test.each([
    ["--wacth a go", "Did you mean --watch?"],
    ["--file a go", "--file needs a schedule"],
    ["--cmd ls go", "--cmd needs a schedule"],
    ["5m --cmd gh pr checks", "in quotes"],
    ["5m --file a --cmd ls go", "can't be combined"],
    ["5m --on-change go", "goes with --file or --cmd"],
    ["--batch 2 go", "goes with --each"],
    ["--each todo.txt", "needs a prompt"],
    ["--each todo.txt --review go", "prove each item with --verify"],
    ["5m --at 9am go", "Give one schedule"],
    ["0m go", "too short"],
    ["--times 0 go", "from 1 up"],
    ["--at 25:00 go", "not a time of day"],
    ["go every day at 13pm", "not a time of day"],
    ["--cron 0 9 * * * go", "not a cron pattern"],
    ['--cron "61 9 * * *" go', "not a cron pattern"],
    ["--cron 2030-01-01T09:00 go", "not a cron pattern"],
  ])("refuses %j", (args, message) => {
    expect(() => parseLoopCommand(args)).toThrow(message);
  });

  test.each([
    ["/review 12\n34", { name: "review", args: "12\n34" }],
    ["/skill:tidy", { name: "skill:tidy", args: "" }],
    ["run /review", undefined],
  ])("finds the command in %j", (prompt, command) => {
    expect(readSlashCommand(prompt)).toEqual(command);
  });
});
