import { expect, test } from "vitest";
import { parsePlan, readPlan, refuseUselessPlan } from "../../src/plans/plan.ts";
import { tempFolder } from "../support/folders.ts";

const open = (text) => ({ text, ticked: false });

test.each([
  ["# Plan\n- [x] A\n1. [ ] B\n    * [ ] C", [{ text: "A", ticked: true }, open("B"), open("C")]],
  ["- [ ] A\n  and more\n- plain\n- [ ]", [open("A and more")]],
  ["-\u00A0[\u00A0]\u00A0A", [open("A")]],
  ["\u001B[32m- [ ] A\u001B[0m", [open("A")]],
  ["- [-] A: too hard", [open("A: too hard")]],
  ["## Optional\n- [ ] A", [open("A")]],
  ["```\n- [ ] A\n```\n- [ ] B", [open("B")]],
  ["<!--\n- [ ] A\n-->\n- [ ] B", [open("B")]],
  ["- [ ] Strip `<!--`\n- [ ] B", [open("Strip `<!--`"), open("B")]],
])("reads the boxes in %j", (markdown, boxes) => {
  expect(parsePlan(markdown)).toEqual(boxes);
});

test("reads a plan with a BOM and CRLF, also when named by a mention", () => {
  const folder = tempFolder({ "PLAN.md": "\uFEFF- [ ] A\r\n- [ ] B\r\n" });
  expect(readPlan(folder, "@PLAN.md")).toEqual([open("A"), open("B")]);
});

test.each([
  [{}, "PLAN.md does not exist"],
  [{ "PLAN.md": "- A" }, "has no checkboxes"],
  [{ "PLAN.md/a": "" }, "is not a file"],
  [{ "PLAN.md": "- [ ] A\n".repeat(40_000) }, "the limit is 256 KB"],
])("refuses a useless plan (%#)", (files, message) => {
  expect(() => refuseUselessPlan(tempFolder(files), "PLAN.md")).toThrow(message);
});
