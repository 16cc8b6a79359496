import { expect, test } from "vitest";
import { textTable } from "../../src/cli/each/table.ts";
import { span, widthOf } from "../../src/messages/live/row.ts";

test("a table lines up with wide characters in it", () => {
  const rows = ["移植する", "café\u0301", "🚀 go"].map((item) => ({ item, outcome: "done", cost: 0 }));
  expect(
    textTable(rows)
      .split("\n")
      .slice(0, 4)
      .map((line) => line.replace(/(done|Outcome).*/, "|")),
  ).toEqual(["Item      |", "移植する  |", "café\u0301      |", "🚀 go     |"]);
});

test.each([
  ["テストを直す", 12, "テストを直す"],
  ["テストを直す", 11, "テストを直…"],
  ["テストを直す", 6, "テス…"],
  ["fix テスト now", 9, "fix テス…"],
])("the panel cuts %s to %i columns", (text, width, cut) => {
  const cell = span(text, "text", width);
  expect(cell.text).toBe(cut);
  expect(widthOf([cell])).toBeGreaterThanOrEqual(width - 1);
});
