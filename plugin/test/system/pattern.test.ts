import { expect, test } from "vitest";
import { search } from "../../src/system/pattern.ts";

test.each([
  ["\\b0\\s+errors?", "i", ["busy", "0 Errors"], true],
  ["(?<!\\d)0 errors", "", ["10 errors"], false],
  ["^(a+)+$", "", [`${"a".repeat(80)}!`], "too-slow"],
])("/%s/%s on %j gives %s", async (pattern, flags, texts, result) => {
  expect(await search([{ pattern, flags }], texts)).toBe(result);
});
