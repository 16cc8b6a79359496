import { expect, test } from "vitest";
import { readWorklist } from "../../src/inputs/lists.ts";
import { tempFolder } from "../support/folders.ts";

const read = (saved) => readWorklist(tempFolder({ "todo.txt": saved }), "todo.txt");

test.each([
  ["a\n\n  # note\n#note\nb # kept\na", ["a", "b # kept", "a"]],
  ["\uFEFF# note\r\n a \r\nb\rc", ["a", "b", "c"]],
  ["\u001B[35ma.ts\u001B[0m", ["a.ts"]],
  ["#123", ["#123"]],
  ["cafe\u0301", ["caf\u00E9"]],
])("reads %j", (saved, items) => {
  expect(read(saved)).toEqual(items);
});

test("refuses a list that is missing or not UTF-8", () => {
  expect(() => readWorklist(tempFolder(), "todo.txt")).toThrow("todo.txt does not exist");
  expect(() => read(Buffer.from("\uFEFFa", "utf16le"))).toThrow("Save it as UTF-8");
});
