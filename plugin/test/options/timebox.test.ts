import { expect, test } from "vitest";
import { parseTimeboxCommand, splitCommands } from "../../src/options/commands/timebox.ts";

test.each([
  ["45", 2_700_000, ""],
  ["0.5 Tidy up", 30_000, "Tidy up"],
  ["90s Tidy up", 90_000, "Tidy up"],
  ["2h\nTidy up", 7_200_000, "Tidy up"],
  ["1h 30m Tidy up", 5_400_000, "Tidy up"],
  ["10 minutes Tidy up", 600_000, "Tidy up"],
  ["45m 3d models need work", 2_700_000, "3d models need work"],
  ["5 see the docs", 300_000, "see the docs"],
  ['5 "One\ntwo"', 300_000, "One\ntwo"],
  ["5 “Tidy up”", 300_000, "Tidy up"],
  ['5 "One" and "two"', 300_000, '"One" and "two"'],
  ["5 --max-cost 2 stop", 300_000, "stop"],
])("/chronoloop %j starts", (args, durationMs, message) => {
  expect(parseTimeboxCommand(args)).toMatchObject({ type: "start", durationMs, message });
});

test.each([
  ["", "status"],
  ["status", "status"],
  ["STOP", "cancel"],
  ["--help", "help"],
  ["1h --help", "help"],
])("/chronoloop %j means %s", (args, type) => {
  expect(parseTimeboxCommand(args)).toEqual({ type });
});

test.each([
  ["Tidy up", "needs a length"],
  ["0 Tidy up", "needs a length"],
  ["-5 Tidy up", "needs a length"],
  ["5x Tidy up", "needs a length"],
  ["5 --max-cots 2 Tidy up", "Did you mean --max-cost?"],
])("/chronoloop %j is refused", (args, message) => {
  expect(() => parseTimeboxCommand(args)).toThrow(message);
});

test.each([
  ["Fix `npm test` now", [{ text: "Fix " }, { command: "npm test" }, { text: " now" }]],
  ["a``b", [{ text: "a" }, { text: "b" }]],
  ["a \\`b\\`", [{ text: "a `b`" }]],
  ["a ` b", [{ text: "a " }, { text: "` b" }]],
])("finds the commands in %j", (message, parts) => {
  expect(splitCommands(message)).toEqual(parts);
});
