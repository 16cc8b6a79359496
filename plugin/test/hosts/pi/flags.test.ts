import { expect, test } from "vitest";
import { optionsFrom } from "../../../src/hosts/pi/flags.ts";
import { settingsSchema } from "../../../src/options/schemas.ts";

test.each([
  ["loop-max", "3", { maxLoops: 3 }],
  ["loop-default-interval", "5m", { defaultInterval: 300_000 }],
  ["loop-expiry-days", "0.5", { expiryDays: 0.5 }],
  ["loop-self-min", "30s", { selfPacedMin: 30_000 }],
  ["loop-self-max", "2h", { selfPacedMax: 7_200_000 }],
  ["loop-watch-interval", "500ms", { watchInterval: 500 }],
  ["loop-watch-dir-interval", "5s", { watchFolderInterval: 5000 }],
  ["loop-file-max-kb", " 64 ", { contentsMaxKb: 64 }],
  ["loop-cmd-timeout", "1m", { cmdTimeout: 60_000 }],
  ["loop-steer-hint", "True", { steerHint: true }],
  ["loop-steer-hint", "false", { steerHint: false }],
])("--%s %s", (flag, text, settings) => {
  expect(settingsSchema.parse(optionsFrom({ [flag]: text }))).toEqual(settings);
});

test.each([
  ["loop-max", "0", "a whole number from 1 up"],
  ["loop-max", "", "a whole number from 1 up"],
  ["loop-expiry-days", "7d", "a number above 0"],
  ["loop-self-min", "5", "a time with its unit"],
  ["loop-steer-hint", "maybe", "true or false"],
])("--%s %j is refused by name", (flag, text, wanted) => {
  expect(() => optionsFrom({ [flag]: text })).toThrow(`--${flag} must be ${wanted}`);
});
