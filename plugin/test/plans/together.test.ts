import { expect, test } from "vitest";
import { readPlan } from "../../src/plans/plan.ts";
import { groupsOf, readyTasks } from "../../src/plans/together.ts";
import { whyNoList } from "../../src/plans/worklist.ts";

const sourceOf = (text) => ({ name: "PLAN.md", files: { "": text.replaceAll("|", "\n") } });
const tasksOf = (text) => readPlan(sourceOf(text)).tasks;
const ids = (tasks) => tasks.map(({ id }) => id).join(" ");

test.each([
  ["- [ ] a|- [ ] b|- [x] c|- [ ]* d", ["1 2"]],
  ["- [ ] a|- [ ] b|  Depends on: 1|- [ ] c", ["1 3", "2"]],
  ["## One|- [ ] a|- [ ] b|## Two|- [ ] c|### Late|- [ ] d", ["1 2", "3", "4"]],
  ["- [ ] T1 a|- [ ] T2 [P] b|- [ ] T3 [P] [US1] c|- [ ] T4 d|- [ ] T5 [P] e", ["T1", "T2 T3", "T4", "T5"]],
  ["## One|- [ ] T1 [P] a|## Two|- [ ] T2 [P] b|- [ ] T3 [P] c (depends on T2)", ["T1", "T2", "T3"]],
  ["- [ ] 1. a|  - [ ] 1.1 b|  - [ ] 1.2 c|- [ ] 2. d|  - [ ] 2.1 e", ["1.1 1.2", "2.1"]],
  ["## One|- [ ] a|  Depends on: 2|## Two|- [ ] b", ["2", "1"]],
])("the tasks of %j go together as %j", (text, groups) => {
  expect(groupsOf(tasksOf(text), 10).map(ids)).toEqual(groups);
});

test("a task that is given up holds up only what depends on it", () => {
  const tasks = tasksOf("## One|- [ ] a|- [ ] b|  Depends on: 1|## Two|- [ ] c|- [ ] d|  Depends on: 2");
  expect(ids(readyTasks(tasks, [tasks[0].key]))).toBe("3");
});

test.each([
  ["- [ ] a|- [ ] b|  Depends on: 1", "task 2 depends on another"],
  ["- [ ] a|  Check: `make a`", "it has checks"],
  ["## Validation Commands|- `make`|## Tasks|- [ ] a", "it has checks"],
  ["- [x] a|  Check: `make a`|- [ ] b|  Depends on: 1", undefined],
  ["a|b", undefined],
])("%j is no list of independent items: %s", (text, why) => {
  expect(whyNoList(sourceOf(text))).toBe(why);
});
