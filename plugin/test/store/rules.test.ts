import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import { ruleSchema } from "../../src/options/rule.ts";
import { findRule, listRules } from "../../src/store/rules.ts";
import { tempFolder } from "../support/folders.ts";

const team = (name) => `.opencode/agent-loop/rule_${name}.json`;
const own = (name) => `user/agent-loop/rule_${name}.json`;

function sourceWith(files, options = undefined) {
  const directory = tempFolder(files);
  return { directory, projectFolder: ".opencode", userFolder: join(directory, "user"), options };
}

test("reads a rule with a BOM, comments and trailing commas", () => {
  const saved = `\uFEFF{ // ours\r\n"doneWhen": [{ "type": "marker", "value": "OK" }, { "type": "regex", "pattern": "(?<=a)b" },],}`;
  expect(findRule(sourceWith({ [team("a")]: saved }), "a").doneWhen).toEqual([
    { type: "marker", value: "OK", where: "assistant-end" },
    { type: "regex", pattern: "(?<=a)b", flags: "" },
  ]);
});

test("the team's file beats an inline rule, which beats the user's file", () => {
  const mine = '{ "objective": "user" }';
  const files = { [team("a")]: '{ "objective": "team" }', [own("a")]: mine, [own("b")]: mine, [own("c")]: mine };
  const rules = listRules(sourceWith(files, { rules: ["a", "b"].map((name) => ({ name, objective: "inline" })) }));
  expect(rules.map(({ name, rule }) => `${name} ${rule.objective}`)).toEqual(["a team", "b inline", "c user"]);
});

test.each([
  ['{ "objective": ', ", line 1: value expected"],
  ['{ "objectve": "x" }', ': unknown key "objectve". Did you mean objective?'],
  ['{ "budget": { "maxTurn": 5 } }', ': unknown key "maxTurn" in budget. Did you mean maxTurns?'],
  ['{ "maxTurns": 5 }', ': unknown key "maxTurns". It belongs in budget.'],
  ['{ "budget": { "cooldownMs": 5 } }', ': unknown key "cooldownMs" in budget. It belongs at the top level.'],
  ['{ "budget": { "maxMinutes": "1.5" } }', ": budget.maxMinutes must be a number above 0, without quotes."],
  ['{ "budget": { "maxTurns": 0 } }', ": budget.maxTurns must be a whole number from 1 up."],
  ['{ "budget": 5 }', ": budget must be an object"],
  ['{ "doneWhen": "OK" }', ": doneWhen must be a list"],
  ['{ "doneWhen": [{ "type": "text" }] }', ': doneWhen[0].type must be "marker" or "regex".'],
  ['{ "doneWhen": [{ "type": "marker", "value": " " }] }', ": doneWhen[0].value must not be empty."],
  ['{ "doneWhen": [{ "type": "regex", "pattern": "(" }] }', ": doneWhen[0].pattern is not a pattern"],
])("the broken rule %s gives its file, field and problem, and the others work", (saved, message) => {
  const source = sourceWith({ [team("bad")]: saved, [own("bad")]: "{}", [team("good")]: "{}" });
  expect(() => findRule(source, "bad")).toThrow(`rule_bad.json${message}`);
  expect(findRule(source, "good")).toEqual({ name: "good" });
});

test.each([
  ["reveiw", "Did you mean review?"],
  ["../elsewhere", "/loop list shows the rules"],
  ["off", "is disabled"],
])("refuses the rule %s", (name, message) => {
  const source = sourceWith({ [team("review")]: "{}", [team("off")]: '{ "enabled": false }' });
  expect(() => findRule(source, name)).toThrow(message);
});

test("an inline rule needs a name", () => {
  expect(listRules(sourceWith({}, { rules: [null] }))[0].problem).toContain("rules[0]: name is missing");
});

describe("templates/rules", () => {
  const folder = join(import.meta.dirname, "../../../templates/rules");

  test("the samples load, each with an objective and a budget", () => {
    const source = sourceWith({});
    cpSync(folder, join(source.userFolder, "agent-loop"), { recursive: true });
    const rule = { objective: expect.any(String), budget: { maxTurns: expect.any(Number) } };
    expect(listRules(source)).toMatchObject(["green-tests", "plan", "review"].map((name) => ({ name, rule })));
  });

  // The formatter owns the file's layout, so only the data is compared. `vitest --update` writes it anew.
  test("the JSON Schema is current", async () => {
    const path = join(folder, "rule.schema.json");
    const schema = z.toJSONSchema(ruleSchema, { io: "input", target: "draft-7" });
    const saved = readFileSync(path, "utf8");
    const isCurrent = JSON.stringify(JSON.parse(saved)) === JSON.stringify(schema);
    await expect(isCurrent ? saved : `${JSON.stringify(schema, null, 2)}\n`).toMatchFileSnapshot(path);
  });
});
