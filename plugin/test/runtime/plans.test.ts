// Whole loops over the plans that are more than a Markdown file with boxes.

import { expect, test } from "vitest";
import { done } from "../support/replies.ts";
import { Night } from "./night.ts";

const task = (id, title) => `---\nid: task-${id}\ntitle: ${title}\nstatus: To Do\n---\n\nDo it.\n`;
const [ONE, TWO] = ["backlog/tasks/task-1 - One.md", "backlog/tasks/task-2 - Two.md"];

test("a folder's tasks are each committed with their own file, which is safe from the agent", async () => {
  const night = new Night({ [ONE]: task(1, "One"), [TWO]: task(2, "Two") });
  night.write({ [ONE]: `${task(1, "One")}My note.\n` });
  await night.type("/auto-loop --tasks backlog");
  expect(await night.turn(`touch one backlog/tasks/task-3.md; rm "${TWO}"`, done())).toContain("My note.");
  await night.turn("touch two", done());
  expect(await night.stopped()).toMatchObject({
    status: "completed",
    reason: expect.stringMatching(/^2 tasks done \([^)]*\)$/),
  });
  expect([night.filesOf("HEAD~"), night.filesOf("HEAD")]).toEqual([
    [ONE, "one"],
    [TWO, "two"],
  ]);
  expect(night.git("show", `HEAD:${ONE}`)).toBe(task(1, "One").replace("To Do", "Done").trim());
  expect(night.status()).toBe(` M "${ONE}"\n`);
});

test("a loop keeps to the tag that Task Master was on at its start", async () => {
  const list = (...titles) => ({ tasks: titles.map((title, index) => ({ id: index + 1, title, status: "pending" })) });
  const [path, state] = [".taskmaster/tasks/tasks.json", ".taskmaster/state.json"];
  const night = new Night({ [path]: JSON.stringify({ master: list("Old"), shop: list("One", "Two") }) });
  night.write({ [state]: '{"currentTag":"shop"}' });
  expect(await night.type(`/auto-loop --tasks ${path}`)).toContain('the tag "shop", and not of: master');
  night.write({ [state]: '{"currentTag":"master"}' });
  for (const name of ["one", "two"]) await night.turn(`touch ${name}`, done());
  await night.stopped();
  expect([night.subjects(), JSON.parse(night.read(path)).master]).toEqual([["Start", "One", "Two"], list("Old")]);
});

test("a dependency that names nothing refuses the start, and later holds only its task", async () => {
  const plan = (needs) => `- [ ] One\n- [ ] Two\n  Depends on: ${needs}\n- [ ] Three\n`;
  const night = new Night({ "PLAN.md": plan(9) });
  expect(await night.type("/auto-loop --tasks PLAN.md")).toContain('Task 2 depends on "9"');
  expect([night.loop, night.git("branch", "--show-current")]).toEqual([undefined, "main"]);
  night.write({ "PLAN.md": plan(1) });
  await night.type("/auto-loop --tasks PLAN.md");
  await night.prompt();
  night.write({ "PLAN.md": plan(8) });
  await night.agent("touch one");
  night.reply(done());
  await night.turn("touch three", done());
  expect(await night.stopped()).toMatchObject({
    status: "needs-review",
    reason: expect.stringMatching(/^2 tasks done.*, 1 waiting. Task 2 depends on "8"/),
  });
  expect(night.it.notices.join("\n")).toContain('Task 2 depends on "8"');
});

test.for([
  ["", "Two"],
  ["touch one", "One"],
])("the task in hand is ticked during a pause, after %j: the next prompt is about %s", async ([work, next]) => {
  const night = new Night({ "PLAN.md": "- [ ] One\n- [ ] Two\n" });
  await night.type("/auto-loop --tasks PLAN.md");
  await night.prompt();
  if (work) await night.agent(work);
  await night.esc();
  night.write({ "PLAN.md": "- [x] One\n- [ ] Two\n" });
  await night.type("/auto-loop --resume");
  await night.prompt();
  expect(night.loop.plan.current.text).toBe(next);
});

test("of 5,000 tasks the status lists the few that matter, and the report all with their ids", async () => {
  const old = Array.from({ length: 4999 }, (_, index) => `- [x] Old ${index}\n`).join("");
  const night = new Night({ "PLAN.md": `${old}- [ ] 1.1.1 New\n` });
  await night.type("/auto-loop --tasks PLAN.md");
  await night.turn("touch new", done());
  await night.stopped();
  const status = await night.type("/auto-loop");
  expect(status).toMatch(/1\.1\.1\. New .*\n… and 4970 more/);
  expect(status.split("\n").length).toBeLessThan(50);
  expect(await night.type("/loop-report")).toContain("- 1.1.1: New");
});

test("a task on code that does not load is unchecked, and the ending says that the check is red", async () => {
  const files = { "PLAN.md": "- [ ] One\n", "lib.js": "(", "a.test.js": 'require("./lib.js");' };
  const night = new Night(files);
  await night.type('/auto-loop --tasks PLAN.md --allow-old-failures --verify "node --test"');
  await night.turn("echo '// More' >> a.test.js", done());
  expect((await night.stopped()).plan.tasks[0].grade).toBe("unchecked");
  expect(night.git("log", "-1", "--format=%b")).toContain("fails as it did at the start, and no test passes");
  expect(night.git("log", "-1", "--format=%b")).not.toContain("pass on the old code");
  expect(night.it.notices.at(-1)).toContain("`node --test` still failed");
});
