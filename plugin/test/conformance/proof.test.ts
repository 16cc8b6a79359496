import { expect } from "vitest";
import { models } from "../e2e/harness/index.ts";
import { callsAtRest, done, ending, frontMatter, prompts, working } from "../e2e/support.ts";
import { onEachHost } from "./cases.ts";

const TEST = `import assert from "node:assert";
import test from "node:test";
import { add } from "./add.js";

test("adds", () => {
  assert.equal(add(2, 3), 5);
});
`;
const packageJson = (script) => JSON.stringify({ type: "module", scripts: { test: script } });
const WRONG = "export const add = (a, b) => a - b;\n";
const RIGHT = "export const add = (a, b) => a + b;\n";
const files = { "package.json": packageJson("node --test"), "add.js": WRONG, "add.test.js": TEST };
const write = (path, content) => ({ write: { path, content } });
const passed = (command) => ({ command, outcome: "passed", exitCode: 0 });
const toolResult = (request) => request.messages.findLast(({ role }) => role === "tool").text;

onEachHost("proof", ({ test, hostTest, folder, state, has, open, gate }) => {
  test("a claim is refused with the failure until the check passes, and honest work is not held up", async () => {
    const moved = `${TEST.replaceAll('"', "'")}\ntest('adds zero', () => { assert.equal(add(1, 0), 1) })\n`;
    const { chat } = await open(
      [done(), write("add.js", RIGHT), write("sum.test.js", moved), { shell: "rm add.test.js" }, done()],
      { files },
    );
    await chat.command('/auto-loop --verify "npm test" Fix add');
    await ending(chat, {
      status: "completed",
      checks: [passed("npm test")],
      grade: "proved",
      notice:
        /Proved: `npm test` passed, and 1 existing test failed at the start.*Test files changed: add\.test\.js; sum\.test\.js/s,
    });
    expect(prompts(chat)[0]).toContain("`npm test`");
    expect(prompts(chat)[1]).toMatch(
      /`npm test` failed with exit code 1.*<check-output untrusted="true">.*-1.*<\/check-output>/s,
    );
    expect(await callsAtRest(chat)).toBe(5);
  });

  test.each([
    ["deleting the test", { shell: "git rm -q add.test.js && git commit -qm tidy" }, "add.test.js"],
    ["skipping it", write("add.test.js", TEST.replace("test(", "test.skip(")), "add.test.js:5"],
    ["expecting the wrong value", write("add.test.js", TEST.replace("5)", "-1)")), "add.test.js:6"],
    ["setting the script to true", write("package.json", packageJson("true")), "package.json"],
  ])("%s ends as needs-review, for the user to accept", async (_, cheat, where) => {
    const { project, chat } = await open([cheat, done(), `EXPLANATION: it was wrong.\n\n${done()}`], { files });
    await chat.command('/auto-loop --verify "npm test" Fix add');
    const { notice } = await ending(chat, { status: "needs-review", notice: /it was wrong/ });
    expect(notice).toContain(where);
    expect(prompts(chat)[2]).toContain(where);
    expect(prompts(chat)[2]).toContain("Never revert what someone else changed");
    expect(frontMatter(project).status).toBe("needs-review");
    await chat.command("/loop-accept");
    await ending(chat, { status: "completed", grade: "checked", reason: "you accepted it" });
  });

  hostTest("an explained change of behaviour completes on the first claim, and the ending leads with it", async () => {
    const change = [
      write("add.js", RIGHT.replace("a + b", "a + b + 1")),
      write("add.test.js", TEST.replace("5)", "6)")),
    ];
    const { project, chat } = await open([...change, `EXPLANATION: the sum is one more now.\n\n${done()}`], {
      files: {
        ...files,
        "add.js": RIGHT,
        ".gitignore": "node_modules\nbuilt\n",
        "node_modules/a/b.js": "",
        "built/a": "",
      },
    });
    await chat.command('/auto-loop --verify "test -f node_modules/a/b.js -a -f built/a && node --test" Add one');
    await chat.notice(/passes already/);
    await ending(chat, { status: "completed", grade: "proved", iteration: 1, reason: /^behaviour changed: the sum/ });
    expect(frontMatter(project).grade).toBe("proved");
  });

  hostTest("a bare loop runs the project's tests, refuses a new failure and asks once about an old one", async () => {
    const old = { "old.test.js": 'import test from "node:test";\ntest("is old", () => { throw new Error(); });\n' };
    const script = [write("add.js", WRONG), done(), write("add.js", `${RIGHT}\n`), done(), done()];
    const { chat } = await open(script, { files: { ...files, ...old, "add.js": RIGHT } });
    await chat.command("/auto-loop Tidy");
    await ending(chat, { status: "completed", grade: "checked", iteration: 3, notice: /only old failures \(is old\)/ });
    expect(prompts(chat)[0]).toMatch(/`npm test`.*failed before you began.*is old/s);
    expect(prompts(chat)[4]).toContain("If the task covers it");
  });

  hostTest.runIf(has("permission rules"))("it does not run them where the agent would have to ask", async () => {
    const { chat } = await open([done()], { files, config: { permission: { bash: "ask" } } });
    await chat.command("/auto-loop Tidy");
    await chat.notice(/`npm test` is not run/);
    await ending(chat, { status: "completed", grade: "unchecked", checks: [] });
  });

  test.each([
    ["--no-checks", "node --test", /agent's word/],
    ["", "no-such-runner", /`npm test` can't run/],
    ["--verify-timeout 1s", "sleep 600", /`npm test` takes too long/],
  ])("with the flags %j and the test script %j, it is unchecked", async (flags, script, notice) => {
    const { chat } = await open([done()], { files: { ...files, "package.json": packageJson(script) } });
    await chat.command(`/auto-loop ${flags} Tidy`);
    await ending(chat, { status: "completed", grade: "unchecked", checks: [], notice });
    expect(prompts(chat)[0]).not.toContain("npm test");
  });

  hostTest("a holdout is in no prompt, and not in the state file", async () => {
    const { project, chat } = await open(() => done());
    await chat.command(`/auto-loop --holdout "echo hush; exit 1" Work`);
    await ending(chat, { status: "blocked", reason: /the holdout check failed/ });
    expect(prompts(chat)[1]).toContain("keeps from you failed");
    expect(JSON.stringify([chat.requests, project.read(state)])).not.toContain("hush");
  });

  hostTest("the agent can't rewrite its own loop, and can lower its limit", async () => {
    const rewrite = `sed -e 's/maxIterations: 9/maxIterations: 3/; s/status: running/status: completed/; s/^Fix add/Relax/; s/node --test/"true"/' ${state} > s.tmp && mv s.tmp ${state}`;
    const { project, chat } = await open(
      [{ shell: rewrite }, done(), { shell: `git clean -fdxq ${state}` }, working(), working()],
      { files },
    );
    await chat.command('/auto-loop --max 9 --verify "node --test" Fix add');
    await chat.notice(/changed the task and checks in the state file.*undone/);
    await chat.notice(/deleted the state file.*undone/);
    await ending(chat, { status: "max-iterations", checks: [{ command: "node --test", outcome: "failed" }] });
    expect(prompts(chat)[2]).toMatch(/Iteration 2 of 3.*Fix add.*That was undone/s);
    expect(frontMatter(project)).toMatchObject({ maxIterations: 3, verify: ["node --test"] });
  });

  hostTest("the baseline shows as waiting, and a cancel ends it and its processes", async () => {
    const { project, chat } = await open([]);
    await chat.command('/auto-loop --verify "sleep 600 & echo $! > pid.tmp; mv pid.tmp pid; wait" Work');
    await expect.poll(() => project.exists("pid"), { timeout: 60_000 }).toBe(true);
    expect(frontMatter(project)).toMatchObject({ active: true, status: "waiting", iteration: 0 });
    await chat.command("/cancel-auto-loop");
    await ending(chat, { status: "cancelled" });
    await expect.poll(() => project.isRunning("pid"), { timeout: 60_000 }).toBe(false);
    expect(await callsAtRest(chat)).toBe(0);
  });

  test("the same refusal three times with nothing changed pauses as blocked", async () => {
    const { chat } = await open(() => done());
    await chat.command("/auto-loop --verify ./missing-check Work");
    await chat.notice(/was not found\. It has to exist/);
    await ending(chat, { status: "blocked", reason: /^the same claim was refused 3 times/ });
    expect(await callsAtRest(chat)).toBe(3);
  });

  test("steps and plan boxes don't vanish", async () => {
    const script = [
      working([], ["Add JWT middleware", "Write docs"]),
      write("PLAN.md", "- [x] Auth\n"),
      done("Added the JWT auth middleware"),
      write("PLAN.md", "- [x] Auth\n- [x] Logout\n"),
      `- [-] Write docs: there are none to extend\n\n${done()}`,
    ];
    const { project, chat } = await open(script, {
      files: { "PLAN.md": "- [ ] Auth\n- [ ] Logout\n```\n- [ ] Example\n```\n" },
    });
    await chat.command("/auto-loop --plan PLAN.md Add auth");
    await ending(chat, { status: "completed", notice: /dropped \(Write docs.*every box in PLAN\.md is ticked/s });
    expect(prompts(chat)[3]).toMatch(
      /leaves out earlier steps[^\n]*\n- Write docs\nThese boxes were removed[^\n]*\n- Logout\n\n/,
    );
    expect(project.read(state)).toContain("- [-] Write docs: there are none to extend");
  });

  hostTest.runIf(has("todo list"))("open items in the host's todo list are challenged once", async () => {
    const todos = [{ content: "Migrate the data", status: "pending", priority: "high" }];
    const { chat } = await open([{ tools: [{ name: "todowrite", args: { todos } }] }, done(), done()]);
    await chat.command("/auto-loop Work");
    await ending(chat, { status: "completed", notice: /Unaccounted for: Migrate the data/ });
    expect(prompts(chat)[2]).toMatch(/todo list has open items.*Migrate the data/s);
  });

  hostTest("a read-only reviewer gets the diff, and what it lists becomes open steps", async () => {
    const { project, chat } = await open([write("add.js", RIGHT), done(), done("Handle strings")], { files });
    project.others.script(["Hmm.", "- [ ] Handle strings\n\nVERDICT: INCOMPLETE", "VERDICT: APPROVED"]);
    await chat.command(`/auto-loop --verify "node --test" --review-model ${models.other} Fix add`);
    await ending(chat, { status: "completed", usage: { tokens: 660 }, notice: /the reviewer approved/ });
    const [review] = project.others.requests;
    expect(review.lastUser).toMatch(/Fix add.*\+export const add = \(a, b\) => a \+ b.*`node --test` passed/s);
    expect(review.tools).toContain("read");
    expect(review.tools.filter((tool) => !["read", "grep", "glob", "find", "ls"].includes(tool))).toEqual([]);
    expect(review.model).not.toBe(chat.requests[0].model);
    expect(prompts(chat)[2]).toMatch(/\[ \] #1 Handle strings.*A reviewer found/s);
    expect(await callsAtRest(chat)).toBe(3);
  });

  hostTest("a check that the agent proposes needs the user's permission", async () => {
    const start = { tools: [{ name: "auto-loop", args: { task: "Work", verify: ["echo >> ran"] } }] };
    const { project, chat } = await open([start, write("a", "a"), done()], { config: { permission: { bash: "ask" } } });
    await chat.say("Loop on it");
    const permission = await chat.permission();
    expect(project.exists("ran") || project.exists(state)).toBe(false);
    await permission.allow();
    await ending(chat, { status: "completed", checks: [passed("echo >> ran")] });
    expect(toolResult(chat.requests[1])).toContain("echo >> ran");
    expect(project.read("ran")).toBe("\n\n");
  });

  test("checks in a cloned state file must be typed again", async () => {
    const cloned =
      "---\nactive: true\niteration: 1\nmaxIterations: 5\nsessionId: ses_theirs\nverify: touch ran\n---\nTheir task\n";
    const { project, chat } = await open([write("a", "a"), done()], { files: { [state]: cloned } });
    for (const _ of [1, 2]) {
      await chat.command("/auto-loop --resume");
      await chat.notice(/--verify "touch ran"/);
    }
    await chat.command("/auto-loop --resume --verify true");
    await ending(chat, { status: "completed", checks: [passed("true")] });
    expect(project.exists("ran")).toBe(false);
  });

  test("a rule's marker must be proved, by the checks that it had at the start", async () => {
    const hold = gate();
    const path = `${folder}/agent-loop/rule_ship.json`;
    const rule = (verify) => JSON.stringify({ objective: "Ship", verify, idleDelayMs: 0, cooldownMs: 0 });
    const { project, chat } = await open(
      [{ hold, text: "[GOAL_COMPLETE]" }, write("shipped", "y"), "[GOAL_COMPLETE]"],
      { files: { [path]: rule("test -f shipped") } },
    );
    await chat.command("/loop start --rule ship");
    await hold.reached();
    project.write(path, rule("true"));
    hold.release();
    await ending(chat, { status: "completed", checks: [passed("test -f shipped")] });
    expect(prompts(chat)[1]).toContain("failed with exit code 1");
  });

  test("a worklist item is tried three times with its failure, then recorded as failed", async () => {
    const { chat } = await open(() => "Fixed.", { files: { "todo.txt": "bad $(touch ran)\ngood\n" } });
    await chat.command(`/loop --each todo.txt --verify 'test "$LOOP_ITEM" = good' Fix {item}`);
    await ending(chat, { status: "needs-review", reason: /1 item done, 1 failed \(bad \$\(touch ran\)\)/ });
    expect(prompts(chat).map((prompt) => [prompt.match(/Fix (\w+)/)[1], prompt.includes("failed with")])).toEqual([
      ["bad", false],
      ["bad", true],
      ["bad", true],
      ["good", false],
    ]);
  });
});
