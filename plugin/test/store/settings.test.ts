import { join } from "node:path";
import { expect, test } from "vitest";
import { DEFAULTS } from "../../src/options/table.ts";
import { readSettings } from "../../src/store/settings.ts";
import { tempFolder } from "../support/folders.ts";

const FILE = "repo/.opencode/auto-loop.json";

function read(files, options = undefined) {
  const root = tempFolder({ "repo/.git/HEAD": "", ...files });
  const directory = join(root, "repo", "app");
  return readSettings({ directory, projectFolder: ".opencode", userFolder: join(root, "user"), options });
}

test("the nearest project file beats the options, which beat the user's files", () => {
  const files = {
    ".opencode/auto-loop.json": '{ "keepDays": 1 }',
    "repo/app/.opencode/auto-loop.json": '{ "stall": 5 }',
    [FILE]: '{ "stall": 4, "maxIterations": 4 }',
    "user/auto-loop.json": '{ "maxLoops": 2, "cooldownMs": 2 }',
    "user/agent-loop/config.json": '{ "cooldownMs": 1, "idleDelayMs": 1 }',
  };
  const chosen = { stall: 5, maxIterations: 4, maxLoops: 3, cooldownMs: 2, idleDelayMs: 1 };
  expect(read(files, { maxIterations: 3, maxLoops: 3 })).toEqual({ ...DEFAULTS, ...chosen });
});

test.each([
  ["", {}],
  ['\uFEFF{\r\n// why\r\n"maxIterations": 5, /* so */\r\n}', { maxIterations: 5 }],
  ['{ "for": "2h", "maxTokens": "2M", "maxCost": "$5" }', { for: 7_200_000, maxTokens: 2_000_000, maxCost: 5 }],
  ['{ "verify": "npm test" }', { verify: ["npm test"] }],
])("reads %j", (saved, settings) => {
  expect(read({ [FILE]: saved })).toEqual({ ...DEFAULTS, ...settings });
});

test.each([
  ['{ "maxIteration": 5 }', ': unknown key "maxIteration". Did you mean maxIterations?'],
  ['{ "maxIterations": 0 }', ": maxIterations must be a whole number from 1 up."],
  ['{ "for": 30 }', ": for must be a time with its unit"],
  ['{ "fresh": "yes" }', ": fresh must be true or false."],
  ['{ "fresh": "true" }', ": fresh must be true or false, without quotes."],
  ['{ "maxIterations": "30" }', ": maxIterations must be a whole number from 1 up, without quotes."],
  ['{ "maxIterations": "many" }', ": maxIterations must be a whole number from 1 up."],
  ["[]", ": it must be an object"],
  ['{\n"stall": 1\n"fresh": true }', ', line 3: comma expected at "fresh".'],
  ['{ "maxCost": NaN }', ", line 1: invalid symbol at NaN."],
  ["{ “stall”: 1 }", ", line 1: curly quotes"],
])("refuses %j with the file and the problem", (saved, message) => {
  expect(() => read({ [FILE]: saved })).toThrow(`auto-loop.json${message}`);
});

test("names the plugin's options when they are wrong", () => {
  expect(() => read({}, { maxCost: -1 })).toThrow("the plugin's options: maxCost must be");
});
