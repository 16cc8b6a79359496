import fc from "fast-check";
import { expect, test } from "vitest";
import { readLines } from "../../src/protocol/markdown.ts";
import { readTurn } from "../../src/reading/index.ts";
import { done } from "../support/replies.ts";

test("a long text is read in pieces as it would be whole", () => {
  const line = fc.constantFrom(
    "",
    "Words",
    "- a",
    "  - b",
    "    c",
    "1. d",
    "> e",
    "# f",
    "---",
    "```",
    "  ~~~",
    "<!--",
    "-->",
  );
  const property = fc.property(fc.array(line, { maxLength: 60, size: "max" }), fc.nat(60), (lines, before) => {
    const blank = Array(500 - before).fill("");
    const text = ["Start", "", ...lines].join("\n");
    expect(readLines([...blank, text].join("\n")).slice(blank.length)).toEqual(readLines(text));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a long reply is read on another thread, also after one that could not be", async () => {
  const [nested, long] = [`${"- ".repeat(100_000)}a`, "Some words.\n\n".repeat(4000)];
  const [first, second] = await Promise.all([nested, long].map((text) => readTurn([`${text}\n\n${done("Port it")}`])));
  expect(first).toMatchObject({ oversized: true, readings: [] });
  expect(second.readings).toMatchObject([
    { stance: { type: "claim", objections: [] }, steps: { completed: ["Port it"] } },
  ]);
});
