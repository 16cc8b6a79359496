import { expect, test } from "vitest";
import { plainText } from "../../src/system/terminal.ts";

test.each([
  ["colours", "\x1b[1;31mred\x1b[0m", "red"],
  ["cursor moves", "a\x1b[2J\x1b[Hb", "ab"],
  ["a link", "\x1b]8;;https://example.com\x07here\x1b]8;;\x07", "here"],
  ["a sequence that stripping would put together", "\x1b\x1b[0m[2J", "[2J"],
  ["bells, backspaces and eight-bit controls", "a\x07\b\0\x7f\x90b", "ab"],
  ["reordered text", "evil\u202egnp.\u2066exe\u2069", "evilgnp.exe"],
  ["carriage returns", "one\r\ntwo\rthree", "one\ntwo\nthree"],
])("takes out %s", (_, text, plain) => {
  expect(plainText(text)).toBe(plain);
});

test("leaves lines, tabs, other scripts and joined emoji", () => {
  const text = "a\tb\n\nשלום 日本語 👩‍💻 [31m";
  expect(plainText(text)).toBe(text);
});
