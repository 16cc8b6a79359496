import { expect, test } from "vitest";
import { readPlan, refuseUselessPlan } from "../../src/inputs/lists.ts";
import { parsePlan } from "../../src/plans/plan.ts";
import { noSteps } from "../../src/protocol/steps.ts";
import { tempFolder } from "../support/folders.ts";

test.each([
  ["# Plan\n- [x] A\n1. [ ] B\n    * [ ] C", ["B", "C"], ["A"]],
  ["- [ ] A\n  and more\n- plain\n- [ ]", ["A and more"]],
  ["-\u00A0[\u00A0]\u00A0A", ["A"]],
  ["\u001B[32m- [ ] A\u001B[0m", ["A"]],
  ["- [-] A: too hard", ["A: too hard"]],
  ["## Optional\n- [ ] A", ["A"]],
  ["```\n- [ ] A\n```\n- [ ] B", ["B"]],
  ["<!--\n- [ ] A\n-->\n- [ ] B", ["B"]],
  ["- [ ] Strip `<!--`\n- [ ] B", ["Strip `<!--`", "B"]],
])("reads the boxes in %j", (markdown, open, completed = []) => {
  expect(parsePlan(markdown)).toEqual({ ...noSteps(), open, completed });
});

test("reads a plan with a BOM and CRLF, also when named by a mention", () => {
  const folder = tempFolder({ "PLAN.md": "\uFEFF- [ ] A\r\n- [ ] B\r\n" });
  expect(readPlan(folder, "@PLAN.md").open).toEqual(["A", "B"]);
});

test.each([
  [{}, "PLAN.md does not exist"],
  [{ "PLAN.md": "- A" }, "has no checkboxes"],
  [{ "PLAN.md/a": "" }, "is not a file"],
  [{ "PLAN.md": "- [ ] A\n".repeat(40_000) }, "the limit is 256 KB"],
])("refuses a useless plan (%#)", (files, message) => {
  expect(() => refuseUselessPlan(tempFolder(files), "PLAN.md")).toThrow(message);
});
