import { describe, expect, test } from "vitest";
import { readPlan, tick } from "../../src/plans/plan.ts";
import { reworded } from "../../src/plans/rewording.ts";
import { PlanFile } from "../../src/proofs/plan/file.ts";
import { readText, tempFolder, writeFiles } from "../support/folders.ts";

const source = (text, name = /^tasks:/m.test(text) ? "plan.yaml" : "plan") => ({ name, files: { "": text } });
const read = (text) => readPlan(source(text));
const open = (text, name = "plan") => new PlanFile(tempFolder({ [name]: text }), name).open();
const json = JSON.stringify;
const jsonl = (...issues) => issues.map((issue) => `${json(issue)}\n`).join("");

/** Each task as `id title`, then `x` if done, `?` if optional, `!priority` and `<id` for each dependency. */
function summary({ tasks }) {
  return tasks.map(({ id, title, done, optional, priority, dependsOn }) => {
    const needs = dependsOn.map((key) => `<${tasks.find((task) => task.key === key).id}`);
    return [id, title, done && "x", optional && "?", priority >= 0 && `!${priority}`, ...needs]
      .filter(Boolean)
      .join(" ");
  });
}

const KIRO = "- [ ] 2. Basket\n  - [x] 2.1 Totals\n  - [ ] 2.2 Tax\n    - _Requirements: 1.3_\n  - [ ]* 2.3 Tests\n";
const RALPHEX = `# Shop

Sell things.

## Validation Commands
- \`make test\`

### Task 1: Basket
- [x] Add totals
- [ ] Run tests

Check: \`make basket\`

### Task 2a: Tax
- [x] Run tests

## Success Criteria
- [ ] It is fast

## Post-Completion
- [ ] Tell sales
`;
const TASK_MASTER = json({
  old: { tasks: [{ id: 1, title: "Old", status: "pending" }] },
  master: {
    tasks: [
      { id: 1, title: "A", status: "done", subtasks: [{ id: 1, title: "A1", status: "pending" }] },
      {
        id: 2,
        title: "B",
        details: "Use cents",
        status: "pending",
        priority: "high",
        dependencies: [1],
        subtasks: [
          { id: 1, title: "B1", status: "done" },
          { id: 2, title: "B2", status: "in-progress", dependencies: [1] },
        ],
      },
      { id: 3, title: "C", status: "pending", dependencies: ["2"], subtasks: [] },
    ],
  },
});
const link = (type, id) => ({ type, depends_on_id: id });
const BEADS = jsonl(
  { id: "b-1", title: "A", status: "open", dependencies: [link("parent-child", "b-3"), link("related", "b-2")] },
  { id: "b-2", title: "B", status: "open", priority: 0, dependencies: [link("blocks", "b-3")] },
  { id: "b-3", title: "Epic", status: "open", priority: 2, issue_type: "epic" },
  { id: "b-4", title: "D", status: "closed" },
);

const RALPHY = `# Shop
tasks:
  - title: A # first
    completed: true
  - id: 1.10
    title: "B"
    description: Use cents
    completed: false
    parallel_group: 1
  - title: C
    deps: [1.10]
`;
const GSD = `---
phase: 01-shop
---
<objective>
Sell things.
</objective>

<tasks>

<task type="auto">
  <name>Task 1: Basket</name>
  <action>
Return a Promise<Cart> if a < b.

    <task>no task</task>
  </action>
  <verify>make build &amp;&amp; make test</verify>
</task>

<task type="auto" status="done">
  <name>Task 2: Tax</name>
  <verify>curl -s localhost/tax returns 200</verify>
</task>

<task type="checkpoint:human-verify" gate="blocking">
  <what-built>The shop</what-built>
</task>

</tasks>

- [ ] It builds
`;

test.each([
  ["<action>Add it. Depends on 2</action>", { dependsOn: [expect.any(String)] }],
  ["<action>\n  Add it.\n  Depends on: 2\n</action>", { dependsOn: [expect.any(String)] }],
  ["<depends_on>[2]</depends_on>", { dependsOn: [expect.any(String)] }],
  ["<verify>\n  npm test\n  npm run lint\n</verify>", { checks: ["npm test", "npm run lint"] }],
  ["<verify>CI=1 npx mocha a.js</verify>", { checks: ["CI=1 npx mocha a.js"] }],
  ["<verify>npm run lint completes cleanly</verify>", { checks: [] }],
  ["<verify>\n  npm start\n  The page loads\n</verify>", { checks: [] }],
])("reads %j in a task block, and names a <verify> that it won't run", (part, task) => {
  const { tasks, remarks } = read(`<task>\n<name>1. A</name>\n${part}\n</task>\n<task>\n<name>2. B</name>\n</task>\n`);
  expect([tasks[0], remarks]).toMatchObject([
    task,
    task.checks?.length === 0 ? [expect.stringMatching(/<verify>.*not run: A$/)] : [],
  ]);
});

const THREE = "- [ ] Add totals, in cents\n- [ ] Tax\n- [ ] Ship\n- [ ] D\n  ";

test.each([
  ["Depends on: 1", "1"],
  ["**Depends on:** Task 1 (for the sums), #3 — both are needed", "1 3"],
  ["- Depends on: 1-3", "1 2 3"],
  ["Depends on: tasks 1 to 2", "1 2"],
  ["Depends on: 2, which adds the rates", "2"],
  ["Depends on: Add totals, in cents", "1"],
  ["Depends on: `tax` and Ship.", "2 3"],
  ["Depends on:\n  - Task 1\n  - Ship\n\n  Then:\n  - Tax", "1 3"],
  ["Blocked by: 2", "2"],
  ["Dependencies: sqlite3", ""],
  ["Depends on: none (it comes last)", ""],
])("finds what %j names", (line, ids) => {
  const { tasks, problems } = read(THREE + line);
  const needed = tasks[3].dependsOn.map((key) => tasks.find((task) => task.key === key).id);
  expect([needed.join(" "), problems]).toEqual([ids, []]);
});

test.each([
  [`${THREE}Depends on: 1, 9`, 'Task 4 depends on "9", which names no task.'],
  [`${THREE}Depends on: 1-9`, 'Task 4 depends on "1-9", which names no task.'],
  [`${THREE}Depends on: Tax, Shipping`, 'Task 4 depends on "Shipping", which names no task.'],
  [`${THREE}Depends on: 4`, "These tasks wait for each other: 4 → 4."],
  [
    "- [ ] A\n  Depends on: 2\n- [ ] B\n  Depends on: 3\n- [ ] C\n  Depends on: 2",
    "These tasks wait for each other: 2 → 3 → 2.",
  ],
  [json([{ id: 1, title: "A", dependencies: [9] }]), 'Task 1 depends on "9", which names no task.'],
  [
    "- [ ] A\n\n```sh\nmake\n\n- [ ] B",
    "The code block that opens on line 3 is not closed, and hides the boxes after it.",
  ],
  ["tasks:\n  - title: A\n  - B", 'A task needs a "title", so that it can be ticked: "B"'],
  ["- [x] A\n  Depends on: 9\n- [ ] B", undefined],
  ["- [ ] 1. A\n  Depends on: 1.2\n  - [ ] 1.1 B\n    Depends on: 1\n  - [ ] 1.2 C", undefined],
])("finds the problem in %j", (text, problem) => {
  expect(read(text).problems).toEqual(problem ? [problem] : []);
});

test.each([
  ["## Phase 1: X\n- [ ] A\n## Phase 2: Y\nDepends on: Phase 1\n- [ ] B", ["1 A", "2 B <1"]],
  ["- [ ] A\n<!--\n```\n- [ ] Hidden\n-->\n- [ ] B\n```\n- [ ] Code\n```\n- [ ] C", ["1 A", "2 B", "3 C"]],
  [
    "- [ ] Add totals\n  `sum()` has to round.\n- [ ] Move it to\n  `cart.ts`",
    ["1 Add totals", "2 Move it to `cart.ts`"],
  ],
  ["- [ ] A\n\n<task>\n\n```\n<task><name>B</name></task>\n```", ["1 A"]],
  [`- [ ] ${"Wrap ".repeat(12)}it\n  \`here\``, [`1 ${"Wrap ".repeat(12)}it \`here\``]],
  [RALPHY, ["1 A x", "1.10 B", "3 C <1.10"]],
  [GSD, ["1 Basket", "2 Tax x", "3 The shop ?"]],
  ["- [ ] **#4** A\n- [X] 404 page\n- [ ] SHA-256 sums", ["#4 A", "2 404 page x", "3 SHA-256 sums"]],
  ["- [ ] T012 [P] [US1] A\n- [ ] T013 B (depends on T012)", ["T012 A", "T013 B (depends on T012) <T012"]],
  ["- [ ] A\n- [ ] 1. B\n- [ ] 1. C", ["1#3 A", "1 B", "1#2 C"]],
  ["- [ ] Add totals\n  to the basket\n  They include tax.", ["1 Add totals to the basket"]],
  ["- [-] A: no key\n- [-] B", ["1 A x", "2 B"]],
  [KIRO, ["2.1 Totals x", "2.2 Tax", "2.3 Tests ?"]],
  ["- [ ] 1. A\n- [ ] 1.1 B\n- [ ] 1.2 C\n- [ ] 2. D\n  Depends on: 1", ["1.1 B", "1.2 C", "2 D <1.1 <1.2"]],
  ["- [ ] 1. A\n  - [ ]* 1.1 B", ["1 A", "1.1 B ?"]],
  ["- [x] A\n- Group\n  - [ ] B", ["1 A x", "2 B"]],
  [RALPHEX, ["1 Basket", "2a Tax x"]],
  ["## Task 1: A\nProse\n## T2 — B ✅\n## FR-1: Speed", ["1 A", "T2 B ✅ x"]],
  ["### US-001: A\n#### Criteria\n- [ ] B\n- [ ] C\n### [x] D", ["US-001 A", "2 D x"]],
  ["## FR-1: Speed\n## Checklist\n- [ ] A\n## BUG-2: B\nProse", ["1 A"]],
  ["## BUG-2: A\n- [ ] B\n- [ ] C", ["BUG-2 A"]],
  ["# SHOP-12: Plan\n## P0: Urgent\n- [ ] A\n- [ ] B", ["1 A", "2 B"]],
  [
    json({
      stories: [
        { id: "S1", title: "A", passes: "cancelled", priority: 2 },
        { id: "S2", title: "B", passes: "no", dependsOn: ["S1"] },
      ],
    }),
    ["S1 A x !2", "S2 B <S1"],
  ],
  [
    json([
      { description: "A\nMore", passes: true },
      { name: "B", status: "deferred" },
    ]),
    ["1 A x", "2 B ?"],
  ],
  [json({ phases: [{ name: "One", tasks: [{ title: "A", status: "completed" }] }] }), ["1 A x"]],
  [json([{ status: "open", task: "\u001B[32mA\u001B[0m\0" }]), ["1 A"]],
  [TASK_MASTER, ["1.1 A1 x", "2.1 B1 x !1 <1.1", "2.2 B2 !1 <1.1 <2.1", "3 C <2.1 <2.2"]],
  [BEADS, ["b-1 A !2", "b-2 B !0 <b-1", "b-4 D x"]],
])("reads the tasks of %j", (text, tasks) => {
  expect(summary(read(text))).toEqual(tasks);
});

test.each([
  [KIRO, 1, "Tax\n    - _Requirements: 1.3_\n\nId: 2.2\n\nPart of: 2 Basket"],
  ["# Plan\n## Cart\nTest: buy one\n\n- [ ] A\n\nAside", 0, "A\n\nPart of: Cart\nTest: buy one"],
  ["---\ntitle: Plan\n---\n- [ ] A", 0, "A"],
  [RALPHEX, 0, "Basket\n- Add totals\n- Run tests\n\nCheck: `make basket`\n\nId: 1"],
  [TASK_MASTER, 2, "B2\n\nId: 2.2\n\nPart of: 2 B\ndetails: Use cents"],
  [json([{ title: "A", steps: ["B", "C"], notes: "", updated_at: "now", passes: false }]), 0, "A\nsteps:\n- B\n- C"],
])("gives all that is said of a task (%#)", (text, index, said) => {
  expect(read(text).tasks[index].text).toBe(said);
});

test.each([
  [RALPHEX, { introduction: "# Shop\n\nSell things.\n\n## Validation Commands\n- `make test`", checks: ["make test"] }],
  [
    json({ branchName: "cart", project: "Shop", tasks: [{ title: "A" }] }),
    { branchName: "cart", introduction: "project: Shop" },
  ],
  [BEADS, { isReadOnly: true }],
  [TASK_MASTER, { tag: "master", remarks: ['The tasks are those of the tag "master", and not of: old'] }],
  [
    "## X\nDepends on: the release\n- [ ] A",
    { problems: [], remarks: ['"X" depends on "the release", which names no task.'] },
  ],
  [
    GSD,
    {
      introduction: expect.stringMatching(/Sell things\.\n<\/objective>\n+- \[ \] It builds$/),
      tasks: [
        { checks: ["make build && make test"], text: expect.stringContaining("Promise<Cart>") },
        { checks: [] },
        {},
      ],
      remarks: [expect.stringContaining("The shop")],
    },
  ],
  [json([{ title: "A", check: ["verify cart", "The page looks right"] }]), { tasks: [{ checks: ["verify cart"] }] }],
  ["- [ ] A\n  Check: `make a`\n  - [ ] B\n  - [ ] C", { tasks: [{ checks: [] }, { checks: ["make a"] }] }],
])("reads what holds for the plan (%#)", (text, plan) => {
  expect(read(text)).toMatchObject(plan);
});

test.each([
  ["  Check: `verify cart`", ["verify cart"]],
  ["  - **Check:** `npm test` passes", ["npm test"]],
  ["Check: test -f done.txt", ["test -f done.txt"]],
  ["  Check: grep -q 'the end' a.txt", ["grep -q 'the end' a.txt"]],
  ["  Check: make sure it loads", []],
  ["  Check: totals add up", []],
  ["  Check: `README.md`", []],
  ["  Check: `grep TODO a.ts` finds nothing", []],
  ["  ```\n  Check: `ls`\n  ```", []],
])("takes the checks in %j", (lines, checks) => {
  expect(read(`- [ ] A\n${lines}`).tasks).toMatchObject([{ title: "A", checks }]);
});

test.each([
  [
    "- `make test` - all tests\n- Lint: `make lint`\n- [ ] go vet ./...\n- Look at the page",
    ["make test", "make lint", "go vet ./..."],
  ],
  ["```sh\n# all\nmake \\\n  test\nmake lint\n```\n```json\n{}\n```", ["make test", "make lint"]],
  ["```\n$ make\nok\n```", ["make"]],
  ["```\ncd web\nnpm test\n```", ["set -e\ncd web\nnpm test"]],
])("takes the validation commands in %j", (lines, checks) => {
  expect(read(`- [ ] A\n## Validation Commands\n${lines}`)).toMatchObject({ checks, tasks: [{ title: "A" }] });
});

test.each([
  ["- [ ] 1. A\n- [ ] 2. B", "- [ ] 1. New\n- [x] 2. A\n- [ ] 3. B"],
  ["## X\n- [ ] A\n## Y\n- [ ] A", "## W\n- [ ] A\n## X\n- [x] A\n## Y\n- [ ] A"],
  ["- [ ] A\n- [ ] A", "- [ ] New\n- [x] A\n- [-] A: no need"],
  [
    json([
      { id: 1, title: "A" },
      { id: 1, title: "B" },
    ]),
    json([{ title: "New" }, { id: 1, title: "A" }, { id: 1, title: "B" }]),
  ],
])("keys are distinct, and outlive a task put in before %j", (before, after) => {
  const [keys, later] = [before, after].map((text) => read(text).tasks.map(({ key }) => key));
  expect([new Set(later).size, later.slice(1)]).toEqual([3, keys]);
});

test.each([
  ["\uFEFF- [ ] é\r\n-[/] B\r\n- [ ] C", 1, "\uFEFF- [ ] é\r\n-[x] B\r\n- [ ] C"],
  ["\u001B[32m- [] A [ ]\u001B[0m", 0, "\u001B[32m- [x] A [ ]\u001B[0m"],
  ["- [ ] A\n- [ ] A", 1, "- [ ] A\n- [x] A"],
  [KIRO, 1, KIRO.replace("[ ] 2.2", "[x] 2.2").replace("[ ] 2.", "[x] 2.")],
  ["- [ ] A\n  - [ ] B\n  - [ ] C", 0, "- [ ] A\n  - [x] B\n  - [ ] C"],
  ["## [ ] A\n- [ ] B\n```\n- [ ] C\n```\n## [ ] D", 0, "## [x] A\n- [x] B\n```\n- [ ] C\n```\n## [ ] D"],
  ["## Task 1: A\nProse", 0],
  ["- [-] A: no key", 0],
  [
    '\uFEFF[\r\n {"title":"A", "passes" :false,}, // note\r\n]',
    0,
    '\uFEFF[\r\n {"title":"A", "passes" :true,}, // note\r\n]',
  ],
  ['[{"title":"A"}]', 0, '[{"passes": true, "title":"A"}]'],
  [TASK_MASTER, 2, TASK_MASTER.replace("in-progress", "done").replace('"pending","priority"', '"done","priority"')],
  [BEADS, 0],
  [RALPHY, 1, RALPHY.replace("false", "true")],
  [RALPHY, 2, RALPHY.replace("title: C", "completed: true\n    title: C")],
  ["tasks:\r\n- title: A\r\n  completed:\r\n", 0, "tasks:\r\n- title: A\r\n  completed: true\r\n"],
  ["tasks: [{title: A}]", 0, "tasks: [{completed: true, title: A}]"],
  [GSD, 0, GSD.replace('"auto">', '"auto" status="done">')],
])("ticks in %j the task at %i", async (text, index, ticked = text) => {
  const { name } = source(text);
  const folder = tempFolder({ [name]: text });
  const file = new PlanFile(folder, name);
  const { key } = (await file.open()).tasks[index];
  for (const each of ["gone", key, key]) await file.change(async (now) => tick(now, each));
  expect(readText(folder, name)).toBe(ticked);
});

test("a tick keeps what the user saves while the plan is being read", async () => {
  const folder = tempFolder({ plan: "- [ ] A\n" });
  await new PlanFile(folder, "plan").change(async (now) => {
    writeFiles(folder, { plan: "- [ ] A\n- [ ] B\n" });
    return tick(now, "A");
  });
  expect(readText(folder, "plan")).toBe("- [x] A\n- [ ] B\n");
});

test.each([
  [undefined, "old", "Old"],
  ["master", "master", "A1"],
])("with Task Master switched to another tag, and %j pinned, it reads %j", async (pinned, tag, title) => {
  const files = { ".taskmaster/tasks/tasks.json": TASK_MASTER, ".taskmaster/state.json": json({ currentTag: "old" }) };
  const plan = await new PlanFile(tempFolder(files), ".taskmaster/tasks/tasks.json", pinned).open();
  expect([plan.tag, plan.tasks[0].title]).toEqual([tag, title]);
});

describe("a folder with a file for each task", () => {
  const task = (id, title, more = "") =>
    `---\nid: BACK-${id}\ntitle: ${title}\nstatus: To Do\nassignee: @me\n${more}---\n`;
  const FILES = {
    "backlog/tasks/back-10 - C.md": task(10, "C", "dependencies:\n  - task-2\n  - BACK-1\n"),
    "backlog/tasks/back-2 - A.md": task(2, "A"),
    "backlog/tasks/back-2.1 - B.md": `${task(2.1, "B", "parent_task_id: BACK-2\n")}<!-- AC:BEGIN -->\n- [ ] It adds up`,
    "backlog/tasks/readme.md": "# Tasks",
    "backlog/tasks/notes.md": "Words",
    "backlog/completed/back-1 - Old.md": task(1, "Old"),
  };

  test.each(["backlog", "backlog/tasks/"])("is read as %s", async (typed) => {
    const plan = await new PlanFile(tempFolder(FILES), typed).open();
    expect([summary(plan), plan.problems]).toEqual([["BACK-2.1 B", "BACK-10 C <BACK-2.1"], []]);
    expect(plan.tasks[0].text).toContain("\n- [ ] It adds up");
    expect(plan.remarks).toEqual([expect.stringMatching(/: notes\.md$/)]);
  });

  test("has the status changed of a task, and of the parent that it finishes", async () => {
    const folder = tempFolder(FILES);
    const file = new PlanFile(folder, "backlog");
    const { key } = (await file.open()).tasks[0];
    await file.change(async (now) => tick(now, key));
    for (const [path, text] of Object.entries(FILES))
      expect(readText(folder, path)).toBe(path.includes("back-2") ? text.replace("To Do", "Done") : text);
  });
});

test.each([
  ["prd.json", '{"tasks": [\n{"title": "A"}\n{"title": "B"}]}', "prd.json, line 3: comma expected"],
  ["issues.jsonl", `${BEADS}\n{"id":`, "issues.jsonl, line 6"],
  ["package.json", '{"name": "shop"}', "has no checkboxes or tasks"],
  ["tasks.yml", "tasks:\n  - title: A\n   completed: false", "at line 3"],
])("refuses %s", async (name, text, message) => {
  await expect(open(text, name)).rejects.toThrow(message);
});

test.each([
  ["Markdown", (tasks) => tasks.map(({ title }) => `- [ ] ${title}\n`).join("")],
  ["JSON", json],
])(
  "reads nearly 4 MB of %s with one title",
  async (_, write) => {
    const tasks = Array(30_000).fill({ title: "Add totals ".repeat(10) });
    expect((await open(write(tasks))).tasks).toHaveLength(tasks.length);
  },
  180_000,
);

test.each([
  ["- [x] P\r\n  - [x] A\r\n  - [x] B\r\n- [x] C", "- [ ] P\r\n  - [ ] A\r\n  - [x] B\r\n- [x] C"],
  [
    '[{"title":"A","passes":true},{"title":"B","passes":true}]',
    '[{"title":"A","passes":false},{"title":"B","passes":true}]',
  ],
  ['[{"title":"A","status":"done"}]', '[{"title":"A","status":"pending"}]'],
  ["- [-] A: no key", "- [-] A: no key"],
  ['<task status="done"><name>A</name></task>', "<task><name>A</name></task>"],
])("opens the first task of %j again", (text, opened) => {
  const [{ key }] = read(text).tasks;
  expect(tick(source(text), key, false)[""] ?? text).toBe(opened);
});

test.each([
  ["- [ ] Add teh basket", "- [ ] Add the basket", true],
  ["## Shpo\n- [ ] Add a basket", "## Shop\n- [ ] Add a basket", true],
  ["- [ ] Add totals `sum()` has to round them all", "- [ ] Add totals", true],
  ["- [ ] Add the basket", "- [ ] Drop the old tables", false],
  ["- [ ] Add basket 1", "- [ ] Add basket 0\n- [ ] Add basket 1", false],
])("%j is mended into the first task of %j: %s", (before, after, isMended) => {
  const [old, now] = [before, after].map((plan) => read(plan).tasks);
  expect([...reworded(old, now)]).toEqual(isMended ? [[old[0].key, now[0]]] : []);
});

describe("as people write them", () => {
  test.for([
    "- [ ] A. Depends on: 2\n- [ ] B\n",
    "- [ ] A — depends on 2\n- [ ] B\n",
    "- [ ] A\n  It has a form. Depends on: B\n- [ ] B (for now)\n",
    "- [ ] A\n  Requires: 2\n- [ ] B\n  Requires: 1 server\n",
    "tasks:\n  - title: A\n    depends-on: B\n  - title: B\n",
    "tasks:\n  - title: A\n    dependencies: {task: B}\n  - title: B\n",
    "tasks:\n  - title: A\n    description: |\n      Depends on: B\n  - title: B\n",
  ])("the first task waits for the second: %j", (text) => {
    const { tasks, problems } = read(text);
    expect([problems, tasks.map(({ dependsOn }) => dependsOn)]).toEqual([[], [[tasks[1].key], []]]);
  });

  test.for(["Docs: link it", "[WIP] Port it", "`get` trims", '"Fast" mode'])(
    "the title %s needs no quotes",
    (title) => {
      const one = `---\nid: task-1\ntitle: ${title}\nstatus: To Do\n---\nDepends on task-2.\n`;
      const folder = { name: "tasks", files: { "1.md": one, "2.md": "---\nid: task-2\ntitle: B\n---\n" } };
      expect(summary(readPlan(folder))).toEqual([`task-1 ${title} <task-2`, "task-2 B"]);
      expect(tick(folder, "task-1")).toEqual({ "1.md": one.replace("To Do", "Done") });
      expect(summary(read(`tasks:\n  - title: ${title}\n    completed: yes\n`))).toEqual([`1 ${title} x`]);
    },
  );

  test("what can't be read is named", () => {
    const files = { "1.md": '---\ntitle: "A\nstatus: To Do\n---\n' };
    expect(readPlan({ name: "tasks", files })).toMatchObject({
      tasks: [],
      problems: [expect.stringMatching(/^1\.md: .*quote/)],
    });
    expect(read("tasks:\n  - title: A\n    subtasks:\n      - title: B\n      - C\n").problems).toEqual([
      expect.stringContaining('"C"'),
    ]);
  });
});
