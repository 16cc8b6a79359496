import { expect, test } from "vitest";
import { define } from "../../src/engine/presets.ts";
import { parseGoalCommand } from "../../src/options/commands/goal.ts";
import { parseLoopCommand } from "../../src/options/commands/loop.ts";
import { DEFAULTS } from "../../src/options/table.ts";
import { goalTerms, purposeKey, ruleTerms, scheduleTerms, timeboxTerms } from "../../src/options/terms.ts";

const goal = (...args) => define(goalTerms(...args));
const ruleLoop = (args, settings = {}, rule = undefined) =>
  define(ruleTerms(parseLoopCommand(`start ${args}`), { ...DEFAULTS, ...settings }, rule));
const schedule = (args, settings = {}) => define(scheduleTerms(parseLoopCommand(args), { ...DEFAULTS, ...settings }));

test("a goal loop has 25 turns and pauses after three stalls", () => {
  expect(goal("Go", {}, DEFAULTS)).toMatchObject({
    limits: { iterations: 25 },
    outcomes: { onStall: { type: "pause", after: 3 } },
    trigger: { delayMs: 0 },
  });
});

test("force mode stalls only when asked to", () => {
  expect(goal("Go", { forceLoop: true }, DEFAULTS).outcomes.onStall).toEqual({ type: "ignore" });
  expect(goal("Go", { forceLoop: true, stall: 2 }, DEFAULTS).outcomes.onStall).toEqual({ type: "pause", after: 2 });
});

test("flags beat the rule, which beats the settings", () => {
  const settings = { ...DEFAULTS, maxIterations: 1, maxCost: 1, maxTokens: 1, verify: ["settings"] };
  const rule = { objective: "Tidy", budget: { maxTurns: 2, maxCost: 2 }, verify: ["rule"] };
  expect(goal("", { maxIterations: 3 }, settings, rule)).toMatchObject({
    text: "Tidy",
    limits: { iterations: 3, cost: 2, tokens: 1 },
    proofs: { checks: { checks: [{ command: "rule" }] } },
  });
});

test("a review model asks for a review as a flag, and not as a setting", () => {
  expect(goal("Go", { reviewModel: "a/b" }, DEFAULTS).proofs.review.model).toBe("a/b");
  expect(goal("Go", {}, { ...DEFAULTS, reviewModel: "a/b" }).proofs).toEqual({});
});

test("a chronoloop has its own length, no turn limit and no checks", () => {
  const { limits, proofs } = define(
    timeboxTerms("Go", 5000, {}, { ...DEFAULTS, for: 1, maxCost: 2, verify: ["make"], plan: "PLAN.md" }),
  );
  expect(limits).toEqual({ durationMs: 5000, cost: 2 });
  expect(proofs).toEqual({});
});

test.each([
  ['"Go"', {}, undefined, { iterations: 25 }],
  ["Go --mins 2", {}, undefined, { durationMs: 120_000 }],
  ['"Go"', { defaultMaxMinutes: 1 }, undefined, { iterations: 25, durationMs: 60_000 }],
  ['"Go"', { defaultMaxMinutes: 1 }, { budget: { maxMinutes: 2 } }, { durationMs: 120_000 }],
  ["Go --turns 3", {}, { budget: { maxTurns: 5, maxMinutes: 2 } }, { iterations: 3, durationMs: 120_000 }],
])("/loop start %s with %j and the rule %j has the limits %j", (args, settings, rule, limits) => {
  expect(ruleLoop(args, settings, rule).limits).toEqual(limits);
});

test("a rule loop's defaults", () => {
  expect(ruleLoop('"Go"')).toMatchObject({
    signal: { doneWhen: [{ type: "marker", value: "[GOAL_COMPLETE]", where: "assistant-end" }] },
    trigger: { delayMs: 3000, cooldownMs: 10_000 },
  });
});

test("the goal replaces the rule's objective, and the rule's zeros and empty list hold", () => {
  const rule = { objective: "Tidy", doneWhen: [], idleDelayMs: 0 };
  const definition = ruleLoop('"Go"', { idleDelayMs: 9, cooldownMs: 9 }, rule);
  expect(definition).toMatchObject({ text: "Go", signal: { doneWhen: [] }, trigger: { delayMs: 0, cooldownMs: 9 } });
});

test("a rule with no objective needs a goal", () => {
  expect(() => ruleLoop("--rule bare", {}, { name: "bare" })).toThrow('"bare" has no objective');
});

test.each([
  [
    "5m check the deploy",
    { options: { name: "check-deploy" }, trigger: { timing: { everyMs: 300_000 }, expiryMs: 604_800_000 } },
  ],
  [
    "check CI",
    { trigger: { timing: { type: "self-paced", minMs: 60_000, maxMs: 3_600_000 } }, signal: { hint: false } },
  ],
  [
    "",
    {
      options: { name: "maintenance" },
      trigger: { timing: { everyMs: 600_000 } },
      work: { input: { maxBytes: 25_600 } },
    },
  ],
  ["--watch src go", { trigger: { timing: { type: "none" }, watch: { fileEveryMs: 1000, folderEveryMs: 2000 } } }],
  ["5m --cmd ls go", { work: { input: { command: "ls", timeoutMs: 30_000, maxBytes: 16_384 } } }],
  ["--each a go", { work: { type: "list", batch: 1, tries: 3 } }],
  ["--times 6 all", { options: { name: "loop" }, limits: { iterations: 6 } }],
])("/loop %s", (args, definition) => {
  expect(schedule(args)).toMatchObject(definition);
});

test("a schedule takes no turn limit from the settings, and checks only for a worklist", () => {
  expect(schedule("5m go").limits).toEqual({});
  expect(schedule("5m go", { verify: ["make"] }).proofs).toEqual({});
  expect(schedule("--each a go", { verify: ["make"], holdout: ["hidden"] }).proofs.checks.checks).toEqual([
    { command: "make" },
    { command: "hidden", hidden: true },
  ]);
});

test.each(["all", '"two words"', "../up"])("refuses the name %s", (name) => {
  expect(() => schedule(`--name ${name} go`)).toThrow("--name takes");
});

test.each([
  ["5m go", "1h go", true],
  ["5m go", "5m go on", false],
  ["--watch a go", "--watch b go", false],
])("%j and %j have one purpose: %s", (one, other, same) => {
  expect(purposeKey(schedule(one)) === purposeKey(schedule(other))).toBe(same);
});

test.each([
  ["Merge it with --no-commit", "Merge it with --no-commit", {}],
  ["Build with --target 5", "Build with --target 5", {}],
  ["Fix how --minimize x is read, like --target 5", "Fix how --minimize x is read, like --target 5", {}],
  ["Port it --max 2 --for 1h --color always", "Port it --color always", { maxIterations: 2, for: 3_600_000 }],
  ["Port it --max 2 --verify npm test", "Port it --verify npm test", { maxIterations: 2 }],
  ["Run `lint --max 2 --fix` again", "Run `lint --max 2 --fix` again", {}],
  ["Pass --request a", "Pass --request a", {}],
  ["--tasks PLAN.md Be brief --no-commit", "Be brief", { tasks: "PLAN.md", noCommit: true }],
  ["--target -0.5 --minimize ./loss", "", { minimize: "./loss", target: -0.5 }],
])("%j is the task %j with %j", (args, task, flags) => {
  const command = parseGoalCommand(args);
  expect([command.task, command.flags]).toEqual([task, flags]);
});

test("a plan takes the settings' limit on turns, even one that equals the default, and otherwise has its own", () => {
  const turnsUnder = (settings) => goalTerms("", { tasks: "PLAN.md" }, settings).options.maxIterations;
  expect([turnsUnder({ ...DEFAULTS, maxIterations: 25 }), turnsUnder(DEFAULTS)]).toEqual([25, undefined]);
});
