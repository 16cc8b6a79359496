import fc from "fast-check";
import { expect, test } from "vitest";
import { readBlocks } from "../../src/protocol/blocks.ts";

const filled = (lines) => lines.filter(({ text }) => text.trim());

test("a text reads the same wherever a window ends", () => {
  const indent = fc.constantFrom("", "", "  ", "   ", "    ", "      ", "\t");
  const content = fc.constantFrom(
    "",
    "a",
    "- a",
    "- - a",
    "1. a",
    "1.   a",
    "```",
    "- ```",
    "~~~",
    "# a",
    "> a",
    "===",
  );
  const lines = fc.array(fc.tuple(indent, content), { minLength: 15, maxLength: 25 });
  const endedInnerItem = ["- - a", "", "   1. a", "    1. a", "", "      - a"].map((line) => [line]);
  const property = fc.property(lines, fc.integer({ min: 85, max: 99 }), (pairs, offset) => {
    const text = pairs.map((pair) => pair.join("")).join("\n");
    expect(filled(readBlocks("# h\n".repeat(offset) + text).slice(offset))).toEqual(filled(readBlocks(text)));
  });
  fc.assert(property, { seed: 4, numRuns: 150, examples: [[endedInnerItem, 95]] });
});

test("code and nesting hold over many windows", () => {
  const lines = readBlocks(`- a\n${"    - b\n".repeat(300)}\`\`\`\n${"- c\n".repeat(300)}\`\`\`\n- d`);
  expect(lines.filter(({ item }) => item?.nested)).toHaveLength(300);
  expect(lines.filter(({ place }) => place === "code")).toHaveLength(302);
  expect(lines.at(-1).item).toEqual({ text: "d", nested: false });
});
