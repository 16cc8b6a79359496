import fc from "fast-check";
import { remark } from "remark";
import { expect, test } from "vitest";
import { readBlocks } from "../../src/protocol/blocks.ts";

/** By line, what a full CommonMark parser finds there. */
function byRemark(text) {
  const lines = text.split("\n").map(() => ({}));
  const visit = ({ type, position: { start, end }, depth, children = [] }, nesting) => {
    // A fence that its item's end closes is said to reach into the next line.
    const last = /^(\n|$)/.test(text.slice(end.offset)) ? end.line : end.line - 1;
    if (type === "code") for (const line of lines.slice(start.line - 1, last)) line.code = true;
    if (type === "heading") lines[start.line - 1].heading = depth;
    if (type === "listItem") lines[start.line - 1].depth ??= nesting;
    for (const child of children) visit(child, nesting + (type === "listItem" ? 1 : 0));
  };
  visit(remark().parse(text), 0);
  return lines;
}

test("code, headings and items are where a CommonMark parser finds them", () => {
  const indent = fc.constantFrom("", "", "", " ", "  ", "   ", "    ", "      ", "\t");
  const starts = ["a", "a", "- a", "* a", "- - a", "1. a", "1.   a", "-\ta", "-      a", "# a", "#a", "- # a"];
  const content = fc.constantFrom("", "", ...starts, "```", "````", "```js", "- ```", "~~~", "===", "---", "* * *");
  const property = fc.property(fc.array(fc.tuple(indent, content), { maxLength: 12 }), (pairs) => {
    const text = pairs.map((pair) => pair.join("")).join("\n");
    const filled = (lines) => lines.filter((_, index) => pairs[index]?.[1]);
    const ours = readBlocks(text).map(({ place, heading, item }) => ({
      code: place === "code" || undefined,
      heading,
      depth: item?.depth,
    }));
    expect(filled(ours), text).toEqual(filled(byRemark(text)));
  });
  fc.assert(property, { seed: 4, numRuns: 1500 });
});

test("only a list that starts at 1 breaks into a paragraph", () => {
  const items = (text) => readBlocks(text).flatMap(({ item }) => item?.text ?? []);
  expect([items("In\n2024. a"), items("Do\n1. a\n2. b\n   c\n3. d")]).toEqual([[], ["a", "b", "d"]]);
});
