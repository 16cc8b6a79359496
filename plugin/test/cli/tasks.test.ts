import { expect, test } from "vitest";
import { tempFolder } from "../support/folders.ts";
import { cli } from "./support.ts";

const PLAN = `- [x] 1. Basket
- [ ] 2. Tax
  Depends on: 1
  Check: \`make tax\`
- [ ]* 3. Docs
## Validation Commands
- \`make test\`
`;
const tasks = (...args) => cli(tempFolder({ "PLAN.md": PLAN }), "tasks", ...args);

test("shows each task's state, dependencies and checks", async () => {
  expect((await tasks("PLAN.md")).stdout).toBe(`[x] 1  Basket
[ ] 2  Tax
      after: 1
      check: make tax
[ ] 3  Docs (optional)

3 tasks: 1 done, 1 open, 1 optional
Check for every task: make test
`);
});

test("prints every task as JSON", async () => {
  expect(JSON.parse((await tasks("PLAN.md", "--json")).stdout)).toMatchObject([
    { id: "1", title: "Basket", done: true },
    { id: "2", title: "Tax", done: false },
    { id: "3", title: "Docs", done: false, optional: true },
  ]);
});

test("refuses a plan that is not there", async () => {
  expect(await tasks("none.md")).toEqual({ code: 2, stdout: "", stderr: "The plan none.md does not exist.\n" });
});
