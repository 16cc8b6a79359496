import { expect, test } from "vitest";
import { allowsCommand } from "../../src/hosts/opencode.ts";

const RULES = [
  ["bash", "*", "ask"],
  ["bash", "npm *", "allow"],
];

test.each([
  ["npm test", true],
  ["npm run lint && npm test 2>&1", true],
  ["npm test && touch more", false],
  ["npm test $(touch more)", false],
])("a rule for npm alone lets %j run unasked: %s", (command, isAllowed) => {
  expect(allowsCommand(RULES, "bash", command)).toBe(isAllowed);
});
