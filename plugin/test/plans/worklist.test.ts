import { expect, test } from "vitest";
import { readWorklist } from "../../src/inputs/lists.ts";
import { tempFolder } from "../support/folders.ts";

const read = (saved, name = "todo.txt") => readWorklist(tempFolder({ [name]: saved }), name);

test.each([
  ["a\n\n  # note\n#note\nb # kept\na", ["a", "b # kept", "a"]],
  ["\uFEFF# note\r\n a \r\nb\rc", ["a", "b", "c"]],
  ["\u001B[35ma.ts\u001B[0m", ["a.ts"]],
  ["## Task 1: a\nb\n- c", ["b", "- c"]],
  ['{"id":1,"name":"a"}\n{"id":2}', ['{"id":1,"name":"a"}', '{"id":2}']],
  ['{"a" b\nc', ['{"a" b', "c"]],
  ["- [x] a\n- [-] b: no\n- [ ]* c\n- [ ] d\n  - more", ["d\n  - more"]],
  ["- [ ] a\n- [ ] a", ["a", "a\n\nRepeat: #2"]],
  ["- [x] a\n- [ ] a", ["a\n\nRepeat: #2"]],
  ["- [x] a", []],
  ["#123", ["#123"]],
  ["cafe\u0301", ["caf\u00E9"]],
])("reads %j", async (saved, items) => {
  expect(await read(saved)).toEqual(items);
});

test("refuses a list that is missing or not UTF-8", async () => {
  await expect(readWorklist(tempFolder(), "todo.txt")).rejects.toThrow("todo.txt does not exist");
  await expect(read(Buffer.from("\uFEFFa", "utf16le"))).rejects.toThrow("Save it as UTF-8");
});

test.each([
  [[{ priority: 2 }, {}, { priority: 1 }, { priority: 2 }], "cadb"],
  [[{ priority: 1, dependsOn: ["c"] }, { priority: 2 }, { priority: 3 }, { priority: 4 }], "bcad"],
  [[{ dependsOn: ["b"] }, { passes: true }, {}], "ac"],
  [[{ dependsOn: ["b"] }, { dependsOn: ["a"] }, {}], "cab"],
])("takes the tasks %j in the order %s", async (tasks, order) => {
  const plan = JSON.stringify(tasks.map((task, index) => ({ title: "abcd"[index], ...task })));
  expect((await read(plan, "prd.json")).join("")).toBe(order);
});

test("refuses a broken JSON plan, and does not take its lines for items", async () => {
  await expect(read('{"tasks":\n[', "prd.json")).rejects.toThrow("prd.json, line 2");
});
