import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { describe, expect, test, vi } from "vitest";
import { cli } from "../cli/support.ts";
import { addSubmodule } from "../support/folders.ts";
import { blocked, done, working } from "../support/replies.ts";
import { gate, Night } from "./night.ts";
import { open } from "./support.ts";

const BIN = fileURLToPath(new URL("../../src/cli/bin.cjs", import.meta.url));
const LINES = "one\n2\n3\n4\n5\n6\nseven\n";
const edit = (file, from, to) => `sed 's/${from}/${to}/' ${file} > .git/edited; cat .git/edited > ${file}`;

async function plan(files = {}, flags = "", tasks = "- [ ] One\n") {
  const night = new Night({ "PLAN.md": tasks, shared: LINES, ...files });
  await night.type(`/auto-loop --tasks PLAN.md ${flags}`);
  return night;
}

async function metricLoop(files = {}, flags = "", measure = "cat cost") {
  const night = new Night({ cost: "100\n", shared: LINES, ...files });
  await night.type(`/auto-loop --minimize "${measure}" ${flags}`);
  return night;
}

describe("a task's commit", () => {
  test("has the agent's lines, and nothing that the user wrote or staged, in a turn or in a pause", async () => {
    const night = await plan({ other: "0" });
    await night.prompt();
    await night.agent(edit("shared", "one", "agent"));
    night.sh(`${edit("shared", "seven", "mine")}; echo mine > other; git add other`);
    await night.agent("touch made");
    await night.esc();
    night.write({ "credentials.json": "secret" });
    await night.resume();
    await night.turn("true", done());
    expect((await night.stopped()).status).toBe("completed");
    expect(night.filesOf("HEAD")).toEqual(["PLAN.md", "made", "shared"]);
    expect([night.git("show", "HEAD:shared"), night.read("shared")]).toEqual([
      LINES.replace("one", "agent").trim(),
      LINES.replace("one", "agent").replace("seven", "mine"),
    ]);
    expect(night.status()).toBe("M  other\n M shared\n?? credentials.json\n");
    await night.it.told(/Left uncommitted.*credentials\.json; other; shared/);
    await night.type("/loop-report");
    expect(night.it.notices.at(-1)).not.toMatch(/`credentials|`other/);
  });

  test("converts line endings as git add would", async () => {
    const night = await plan({ ".gitattributes": "shared text eol=crlf\n", shared: LINES.replaceAll("\n", "\r\n") });
    await night.prompt();
    night.sh(edit("shared", "seven", "mine"));
    await night.agent(edit("shared", "one", "agent"));
    night.reply(done());
    await night.stopped();
    expect(night.git("show", "HEAD:shared")).toBe(LINES.replace("one", "agent").trim());
  });

  test.each(["echo dist > .gitignore", "git add -f .env", "rm .gitignore; git add -A; git commit -qm All"])(
    "never has an ignored file that was there before: %s",
    async (command) => {
      const night = new Night({ "PLAN.md": "- [ ] One\n", ".gitignore": ".env\n" });
      night.write({ ".env": "secret", "node_modules/a/index.js": "" });
      await night.type("/auto-loop --tasks PLAN.md");
      await night.turn(`${command}; touch made`, done());
      await night.stopped();
      expect(night.git("ls-files").replace(".gitignore\n", "")).toBe("PLAN.md\nmade");
      expect(night.read(".env")).toBe("secret");
    },
  );

  test("has a file that the agent made and only then ceased to ignore", async () => {
    const night = await plan({ ".gitignore": "lib/\n" });
    await night.prompt();
    await night.agent("mkdir lib; touch lib/a.js");
    await night.agent("echo dist > .gitignore");
    night.reply(done());
    await night.stopped();
    expect(night.filesOf("HEAD")).toEqual([".gitignore", "PLAN.md", "lib/a.js"]);
  });

  test("has what a check wrote, and not what the user saved while it ran", async () => {
    const night = new Night({ "PLAN.md": "- [ ] One\n", other: "0" });
    const hold = gate(night);
    night.write({ ".git/format": `test -e made || exit 0\n${hold.script}\necho formatted > made` });
    await night.type(`/auto-loop --tasks PLAN.md --verify "sh '${night.directory}/.git/format'"`);
    await night.turn("echo rough > made", done());
    await hold.reached();
    night.write({ other: "mine" });
    hold.release();
    await night.stopped();
    expect([night.git("show", "HEAD:made"), night.status()]).toEqual(["formatted", " M other\n"]);
  });

  test("has nothing that the user wrote while a call waited for their permission", async () => {
    const night = await plan();
    await night.prompt();
    await night.it.runtime.beforeTool("ses", { callId: "call", mayWrite: true });
    vi.useFakeTimers({ toFake: ["Date"], now: Date.now() - 60_000 });
    night.it.report({ type: "asked", requestId: "1", what: "your permission" });
    night.write({ draft: "mine" });
    vi.setSystemTime(Date.now() + 120_000);
    night.it.report({ type: "answered", requestId: "1" });
    vi.useRealTimers();
    await night.it.runtime.afterTool("ses");
    await night.agent("touch made");
    night.reply(done());
    await night.stopped();
    expect(night.filesOf("HEAD")).toEqual(["PLAN.md", "made"]);
  });

  test("has what a killed call wrote, and not what came after the kill", async () => {
    const night = await plan();
    await night.prompt();
    await night.it.runtime.beforeTool("ses", { callId: "call", mayWrite: true });
    night.write({ half: "agent" });
    night.it.report({ type: "usage", usage: { tokens: 1, cost: 0 } });
    await night.kill();
    night.sh("sleep 0.05; echo mine > draft");
    night.reopen();
    await night.resume();
    await night.turn("touch rest", done());
    await night.stopped();
    expect([night.filesOf("HEAD"), night.status()]).toEqual([["PLAN.md", "half", "rest"], "?? draft\n"]);
  });

  test("waits while the user's edit lies on the agent's lines, until they have committed it", async () => {
    const night = await plan();
    await night.prompt();
    await night.agent(`${edit("shared", "one", "agent")}; touch made`);
    night.sh(edit("shared", "agent", "mine"));
    night.reply(done());
    expect(await night.stopped()).toMatchObject({
      status: "paused",
      reason: expect.stringMatching(/same lines.*shared/),
    });
    expect([night.subjects(), night.status()]).toEqual([["Start"], " M shared\n?? made\n"]);
    night.git("commit", "-am", "Mine");
    await night.resume();
    expect((await night.stopped()).status).toBe("completed");
    expect([night.filesOf("HEAD"), night.status()]).toEqual([["PLAN.md", "made"], ""]);
  });

  test("lacks what the user has committed of the work, which is named and still counts as a change", async () => {
    const night = await plan();
    await night.prompt();
    await night.agent(edit("shared", "one", "agent"));
    night.git("commit", "-am", "Mine");
    night.reply(done());
    await night.stopped();
    await night.it.told(/Not committed by the loop, as a commit of yours .*: shared$/);
    expect(night.it.notices.at(-1)).not.toMatch(/changed no file/i);
  });

  test("is the first of a repository that has none, unless the work is in files that were there", async () => {
    const night = new Night();
    night.write({ "PLAN.md": "- [ ] One\n", old: "0" });
    await night.type("/auto-loop --tasks PLAN.md");
    await night.turn("echo 1 > old; touch made", done());
    expect(await night.stopped()).toMatchObject({ status: "paused", reason: expect.stringMatching(/untracked: old/) });
    night.write({ old: "0" });
    await night.resume();
    expect((await night.stopped()).status).toBe("completed");
    expect([night.subjects(), night.filesOf("HEAD")]).toEqual([["One"], ["made"]]);
  });
});

describe("a take-back", () => {
  test("leaves what the user merged in a pause and committed in a turn", async () => {
    const night = await plan({}, "--max 1");
    await night.turn("touch half", working([], ["More"]));
    expect((await night.stopped()).status).toBe("max-iterations");
    night.git("switch", "main");
    night.commit({ upstream: "1" }, "Upstream");
    night.git("switch", "-");
    night.git("merge", "main");
    await night.resume("--max 3");
    await night.prompt();
    night.commit({ between: "mine" }, "Between two calls");
    await night.it.toolCall(() => night.commit({ during: "mine" }, "During a call"), "ses", { command: "git status" });
    night.reply(blocked("A key"));
    await night.stopped();
    expect(night.subjects()).toEqual(["Start", "Upstream", "Between two calls", "During a call"]);
    expect([night.status(), night.read("half")]).toEqual(["", undefined]);
    expect(night.it.notices.at(-1)).not.toContain("accept");
  });

  test("names its files, and undo brings back that work alone", async () => {
    const night = await plan({}, "", "- [ ] One\n- [ ] Two\n");
    await night.turn(`touch half; ${edit("shared", "one", "first")}`, blocked("A key"));
    await night.turn(edit("shared", "seven", "second"), done());
    await night.stopped();
    await night.it.told(/took back "One": half; shared\./);
    expect((await cli(night.directory, "undo")).stdout).toContain("Undid the take-back after iteration 1");
    expect([night.read("half"), night.read("shared")]).toEqual([
      "",
      LINES.replace("one", "first").replace("seven", "second"),
    ]);
  });

  test("does not happen because a host was opened, or on another branch", async () => {
    const night = await metricLoop();
    await night.prompt();
    await night.agent("echo 900 > cost");
    await night.kill();
    night.git("switch", "-c", "mine");
    night.write({ draft: "mine" });
    night.reopen();
    await night.type("/auto-loop");
    await night.stopped();
    expect(await night.resume()).toMatch(/works on main.*Switch back/);
    expect(night.status()).toBe(" M cost\n?? draft\n");
    night.git("switch", "main");
    await night.resume();
    await night.prompt();
    expect(night.status()).toBe("?? draft\n");
  });

  test("reaches outside the project's folder", async () => {
    const night = new Night({ "app/x": "", cost: "100\n" }, { subfolder: "app" });
    await night.type('/auto-loop --minimize "cat ../cost" --max 1');
    await night.turn("echo 500 > cost", "IDEA: worse");
    await night.stopped();
    expect(night.read("cost")).toBe("100\n");
  });

  test.each([
    ['--minimize "cat module/cost"', "IDEA: worse", "taken back"],
    ["--tasks PLAN.md", done(), "kept"],
  ])("of work in a submodule is refused whole, as is its commit: %s", async (flags, reply, what) => {
    const night = new Night({ "PLAN.md": "- [ ] One\n" });
    addSubmodule(night.directory, "module", { cost: "100\n" });
    night.git("commit", "-m", "Add the module");
    await night.type(`/auto-loop ${flags}`);
    await night.turn("echo 500 > module/cost; touch made", reply);
    expect((await night.stopped()).reason).toMatch(new RegExp(`could not be ${what}.*submodule.*module/cost`));
    expect(night.status()).toBe(" M module\n?? made\n");
  });
});

describe("a metric loop's value", () => {
  test("is that of the files at the end, though a take-back missed an ignored one", async () => {
    const night = new Night({ ".gitignore": "extra\n", cost: "100\n" });
    await night.type('/auto-loop --minimize "cat cost extra || true" --max 2');
    await night.turn("echo 80 > cost", "IDEA: better");
    await night.turn("echo 500 > extra", "IDEA: hidden");
    expect(await night.stopped()).toMatchObject({
      status: "max-iterations",
      reason: expect.stringMatching(/^100 → 500/),
    });
  });

  test.each([
    ["101", "100\n", /gain came from a change that is not the loop's/],
    ["99", "99\n", /150 → 109 .*−40 is not the loop's, 1 of 1 idea kept/],
  ])("beside the user's edit, an idea of %s is judged by itself", async (idea, left, said) => {
    const night = await metricLoop({ mine: "50\n" }, "--max 1", "expr $(cat cost) + $(cat mine)");
    await night.prompt();
    await night.agent(`echo ${idea} > cost`);
    night.write({ mine: "10\n" });
    night.reply("IDEA: mixed");
    await night.stopped();
    expect([night.read("cost"), night.read("mine")]).toEqual([left, "10\n"]);
    expect(night.it.notices.join("\n")).toMatch(said);
  });

  test("says what it can't take back, as the user has committed it", async () => {
    const night = await metricLoop({}, "--max 1");
    await night.prompt();
    await night.agent("echo 101 > cost; touch made");
    night.git("commit", "-am", "Mine");
    night.reply("IDEA: worse");
    await night.stopped();
    expect([night.read("cost"), night.read("made")]).toEqual(["101\n", undefined]);
    expect(night.it.notices.join("\n")).toMatch(/Not taken back, as a commit of yours .*: cost$/m);
  });

  test("has each warning in the journal once, and the take-back of an idea that a kill cut short", async () => {
    const night = await metricLoop({ mine: "50\n" }, "--max 2", "expr $(cat cost) + $(cat mine)");
    await night.prompt();
    await night.agent("touch half");
    await night.kill();
    night.write({ mine: "10\n" });
    night.reopen();
    await night.resume();
    await night.turn("touch idle", "IDEA: idle");
    await night.stopped();
    const { stdout } = await cli(night.directory, "status", "--follow");
    expect(stdout).toMatch(/^Taken back: an unfinished idea .*, in half$/m);
    expect(stdout.match(/went from 150 to 110/g)).toHaveLength(1);
  });

  test("follows the user's edit, which is no idea's gain and is not taken back", async () => {
    const night = await metricLoop({}, "--max 1");
    await night.turn("echo 90 > cost", "IDEA: better");
    await night.stopped();
    night.write({ cost: "50\n", draft: "mine" });
    await night.resume();
    expect(await night.turn("touch idle", "IDEA: idle")).toContain("best so far is 50");
    await night.stopped();
    expect([night.read("cost"), night.status()]).toEqual(["50\n", " M cost\n?? draft\n"]);
    await cli(night.directory, "branch", "gains");
    expect(night.git("ls-tree", "--name-only", "gains")).toBe("cost\nshared");
  });
});

test("a plan's ending names the project's check that had to be left out", async () => {
  const files = { "PLAN.md": "- [ ] One\n", "package.json": '{ "scripts": { "test": "no-such-runner" } }' };
  const night = new Night(files, { mayRunUnasked: async () => true });
  await night.type("/auto-loop --tasks PLAN.md");
  await night.turn("touch one", done());
  await night.stopped();
  expect(night.it.notices.at(-1)).toContain("Left out of the checks: `npm test` can't run here.");
});

describe("a verdict", () => {
  test("does not outlive a stash of the work", async () => {
    const night = await plan({}, '--verify "grep -q agent shared"');
    const hold = gate(night);
    night.hook("pre-commit", hold.script);
    await night.turn(edit("shared", "one", "agent"), done());
    await hold.reached();
    await night.type("/loop-pause");
    await night.stopped();
    hold.release();
    expect([night.subjects(), night.status()]).toEqual([["Start"], " M shared\n"]);
    night.git("stash");
    await night.resume();
    expect(await night.prompt()).toContain("`grep -q agent shared` failed");
    expect([night.subjects(), night.status()]).toEqual([["Start"], ""]);
  });

  test("is made again if the user changes the work while the checks run", async () => {
    const night = new Night({ "PLAN.md": "- [ ] One\n", shared: LINES });
    const hold = gate(night);
    night.write({ ".git/check": `grep -q agent shared || exit 1\n${hold.script}` });
    await night.type(`/auto-loop --tasks PLAN.md --verify "sh '${night.directory}/.git/check'"`);
    await night.turn(edit("shared", "one", "agent"), done());
    await hold.reached();
    night.git("stash");
    hold.release();
    expect(await night.prompt()).toContain("was refused");
  });

  test("does not take the user's changes for work, and tells of a stash that took the work along", async () => {
    const night = await plan({ other: "0" }, "--verify true");
    await night.prompt();
    await night.agent(edit("shared", "one", "agent"));
    night.git("stash");
    night.write({ other: "mine" });
    night.reply(done());
    expect(await night.prompt()).toMatch(/no file has changed/i);
    await night.it.told(/taken out the agent's changes, as a stash does, in: shared$/);
  });

  test.each([
    [
      "the user's test is not the agent's own",
      "seven",
      "echo 'grep -q agent shared' > b.test.sh",
      { grade: "proved", strength: { tests: "existing" } },
    ],
    ["the user's change to a test is not held against the agent", "one", "echo true > a.test.sh", { grade: "checked" }],
  ])("in a turn, %s", async (_, replaced, users, task) => {
    const check = "for each in *.test.sh; do sh $each || exit 1; done\n";
    const night = await plan({ "check.sh": check, "a.test.sh": "grep -q one shared\n" }, '--verify "sh check.sh"');
    await night.prompt();
    await night.agent(edit("shared", replaced, "agent"));
    night.sh(users);
    night.reply(done());
    expect(await night.stopped()).toMatchObject({ status: "completed", plan: { tasks: [task] } });
  });

  test("gives the agent no credit for a check that the user has mended in its turn", async () => {
    const night = await plan({}, '--verify "test -f mine"');
    await night.prompt();
    await night.agent("touch made");
    night.write({ mine: "" });
    night.reply(done());
    expect(await night.stopped()).toMatchObject({ status: "completed", proof: { grade: "checked" } });
  });

  test("does not blame the agent for tests that the user changed in a pause", async () => {
    const night = await plan({ "check.sh": "test -f a\n" }, '--verify "sh check.sh"');
    await night.prompt();
    await night.esc();
    night.commit({ "check.sh": "test -f b\n" }, "Mend the check");
    await night.resume();
    await night.turn("touch b", done());
    expect(await night.stopped()).toMatchObject({ status: "completed", proof: { grade: "proved" } });
  });
});

describe("the branch", () => {
  const TWO = "- [ ] One\n- [ ] Two\n";

  test.each([
    ["redone", () => {}, ["Start", "Two", "One"]],
    ["brought back", (night, commit) => night.git("merge", commit), ["Start", "One", "Two"]],
  ])("that loses a task's commit opens the task, which is then %s", async (_, remedy, subjects) => {
    const night = await plan({}, "", TWO);
    await night.turn("touch one", done());
    await night.turn("git reset -q --hard HEAD~1; touch two", done());
    const { reason, plan: state } = await night.stopped();
    const [commit] = reason.match(/(?<=git merge )\w+/);
    expect([state.tasks[0].status, night.read("PLAN.md")]).toEqual(["open", TWO]);
    remedy(night, commit);
    await night.resume();
    if (subjects.at(-1) === "One") await night.turn("touch one", done());
    expect((await night.stopped()).status).toBe("completed");
    expect([night.subjects(), night.git("ls-files"), night.status()]).toEqual([
      subjects,
      "PLAN.md\none\nshared\ntwo",
      "",
    ]);
  });

  test.each([
    ["reworded", "git commit -q --amend -m Mine"],
    ["rebased", "git switch -q main; git commit -q --allow-empty -m Up; git switch -q -; git rebase -q main"],
  ])("keeps a task whose commit the user has %s", async (_, command) => {
    const night = await plan({}, "--max 1", TWO);
    await night.turn("touch one", done());
    await night.stopped();
    night.sh(command);
    await night.resume();
    expect(await night.prompt()).toContain("One (done)");
    expect(night.loop.plan.tasks[0].commit).toBe(night.git("rev-parse", "--short", "HEAD"));
  });

  test.each([
    ["git switch -q -c mine", /works on auto-loop\/plan/, "git switch -q -"],
    ["git merge -q --no-commit --no-ff side", /a merge is in progress/, "git commit -qm Merged"],
  ])("pauses the loop after %s", async (command, reason, remedy) => {
    const night = await plan();
    await night.prompt();
    night.sh("git switch -q -c side; touch side; git add side; git commit -qm Side; git switch -q -");
    await night.agent("touch made");
    night.sh(command);
    night.reply(done());
    expect(await night.stopped()).toMatchObject({ status: "paused", reason: expect.stringMatching(reason) });
    expect([await night.resume(), night.subjects()]).toEqual([expect.stringMatching(reason), ["Start"]]);
    night.sh(remedy);
    await night.resume();
    expect((await night.stopped()).status).toBe("completed");
    expect(night.filesOf("HEAD")).toEqual(["PLAN.md", "made"]);
  });
});

describe("a hook", () => {
  test("that fails leaves the task that the user added meanwhile", async () => {
    const night = await plan();
    const hold = gate(night);
    night.hook("pre-commit", `${hold.script}; exit 1`);
    await night.turn("touch made", done());
    await hold.reached();
    night.sh("echo '- [ ] Added' >> PLAN.md");
    hold.release();
    await night.prompt();
    expect(night.read("PLAN.md")).toBe("- [ ] One\n- [ ] Added\n");
  });

  test("that formats the files and fails has added to the work", async () => {
    const night = await plan();
    night.hook("pre-commit", "git show :made | grep -q neat || { echo neat > made; exit 1; }");
    await night.turn("echo rough > made", done());
    await night.turn("true", done());
    await night.stopped();
    expect([night.git("show", "HEAD:made"), night.status()]).toEqual(["neat", ""]);
  });

  test("that refuses the message costs one turn, and the agent gives a subject from then on", async () => {
    const night = await plan({}, "", "- [ ] One\n- [ ] Two\n");
    night.hook("commit-msg", `grep -q '^feat: ' "$1" || { echo Use feat; exit 1; }`);
    await night.turn("touch one", done());
    expect(await night.turn("true", `SUBJECT: feat: add one\n${done()}`)).toMatch(/SUBJECT:.*Use feat/s);
    expect(await night.turn("touch two", `**SUBJECT:** \`feat: add two\`\n${done()}`)).toMatch(/SUBJECT:.*Use feat/s);
    expect((await night.stopped()).status).toBe("completed");
    expect(night.subjects()).toEqual(["Start", "feat: add one", "feat: add two"]);
  });

  test.each([
    [".git/hooks/pre-commit", [done(), done()], /hook refused the commit \(Broken/],
    [".git/hooks/pre-commit", [done(), blocked("The hook")], /hook refused the commit/],
    [".git/hooks/commit-msg", [done(), `SUBJECT: Other\n${done()}`], /refused the commit's message/],
    [".git/index.lock", [done()], /git failed.*index\.lock/],
  ])("or a lock that the agent can't get past pauses with the work in place: %s", async (path, replies, reason) => {
    const night = await plan();
    if (path.includes("hooks")) night.hook(path.split("/").at(-1), "echo Broken; exit 1");
    else night.write({ [path]: "" });
    for (const reply of replies) await night.turn("touch made", reply);
    expect(await night.stopped()).toMatchObject({ status: "paused", reason: expect.stringMatching(reason) });
    night.write({ [path]: null });
    expect(night.status()).toBe("?? made\n");
    await night.resume();
    expect(await night.stopped()).toMatchObject({ status: "completed", budget: { iteration: replies.length } });
    expect(night.filesOf("HEAD")).toEqual(["PLAN.md", "made"]);
  });
});

describe("a task's check", () => {
  test("outlives a mended title, of the task in hand too", async () => {
    const tasks = "- [ ] Add teh first\n- [ ] Add teh second\n  - Check: `test -f second`\n";
    const night = await plan({}, "", tasks);
    await night.prompt();
    night.write({ "PLAN.md": tasks.replaceAll("teh", "the") });
    await night.agent("touch first");
    night.reply(done());
    expect(await night.turn("true", done())).toMatch(/Task:\nAdd the second/);
    expect(await night.prompt()).toContain("`test -f second` failed");
    expect(night.read("PLAN.md")).toMatch(/^- \[x\] Add the first/);
  });

  test("is the corrected one after a resume", async () => {
    const night = await plan({}, "", "- [ ] One\n  - Check: `test -f wrong`\n");
    await night.prompt();
    await night.esc();
    night.sh(edit("PLAN.md", "wrong", "right"));
    await night.resume();
    await night.turn("touch right", done());
    expect(await night.stopped()).toMatchObject({ status: "completed", proof: { grade: "proved" } });
  });
});

test("accept commits the task's own work, and none of the user's", async () => {
  const night = await plan();
  await night.prompt();
  await night.agent("touch half");
  night.write({ "credentials.json": "secret" });
  night.reply(blocked("A key"));
  await night.stopped();
  night.sh(edit("shared", "one", "mine"));
  await night.type("/loop-accept");
  expect((await night.stopped()).status).toBe("completed");
  expect(night.it.notices).toContain(
    "Accepting task 1 brings back and commits the agent's changes to half. No check is run.",
  );
  expect([night.filesOf("HEAD"), night.status()]).toEqual([["PLAN.md", "half"], " M shared\n?? credentials.json\n"]);
});

test("a shell is not offered a blocked task, and its accept fails where a hook refuses that", async () => {
  const night = await plan();
  await night.turn("touch half", blocked("A key"));
  await night.stopped();
  expect((await cli(night.directory, "status")).stdout).not.toContain("accept");
  night.hook("pre-commit", "exit 1");
  const refused = await cli(night.directory, "accept");
  expect(refused).toMatchObject({ code: 5, stdout: expect.stringMatching(/changes to half.*could not be accepted/s) });
  expect([night.subjects(), night.status()]).toEqual([["Start"], ""]);
  night.hook("pre-commit", "exit 0");
  expect((await cli(night.directory, "accept")).code).toBe(0);
  expect(night.filesOf("HEAD")).toEqual(["PLAN.md", "half"]);
});

test("diff and branch leave out what the user wrote, and a secret that the agent ceased to ignore", async () => {
  const night = new Night({ "PLAN.md": "- [ ] One\n", ".gitignore": ".env\n" });
  night.write({ ".env": "secret" });
  await night.type("/auto-loop --tasks PLAN.md");
  await night.prompt();
  night.write({ draft: "mine" });
  await night.agent("echo dist > .gitignore; touch made");
  night.reply(done());
  await night.stopped();
  await cli(night.directory, "branch", "shipped");
  expect(night.git("ls-tree", "-r", "--name-only", "shipped")).toBe(".gitignore\nPLAN.md\nmade");
  vi.stubEnv("GIT_PAGER", "cat");
  const shown = execFileSync(process.execPath, [BIN, "diff", "--stat"], { cwd: night.directory, encoding: "utf8" });
  expect(shown.match(/\S+(?= +\|)/g)).toEqual([".gitignore", "PLAN.md", "made"]);
});

test("branch leaves out a secret that the agent of a plain loop ceased to ignore", async () => {
  const night = new Night({ ".gitignore": ".env\n" });
  night.write({ ".env": "secret" });
  await night.type("/auto-loop Work");
  await night.turn("echo dist > .gitignore; touch made", done());
  await night.stopped();
  expect((await cli(night.directory, "branch", "shipped")).stdout).toMatch(/Left out.*\.env/);
  expect(night.git("ls-tree", "-r", "--name-only", "shipped")).toBe(".gitignore\nmade");
});

test("a stash of the agent's lines ends the conflict that held a take-back", async () => {
  const night = await metricLoop();
  await night.turn("echo 90 > cost", `IDEA: Less\n${done()}`);
  await night.prompt();
  await night.agent("echo 95 > cost; touch half");
  night.sh("git stash -q");
  night.reply(blocked("A key"));
  await night.until(() => night.loop.improving.tried === 2);
  expect([night.read("cost"), night.read("half")]).toEqual(["100\n", undefined]);
});

test.each([
  ["--tasks PLAN.md", "Work"],
  ["Work", '--minimize "echo 1"'],
])("beside /auto-loop %s, another host's /auto-loop %s waits for the folder", async (first, second) => {
  const night = new Night({ "PLAN.md": "- [ ] One\n", "app/x": "" });
  await night.type(`/auto-loop ${first}`);
  await night.prompt();
  const other = open({ directory: `${night.directory}/app`, projectFolder: ".pi" });
  expect(await other.type(`/auto-loop ${second}`)).toBe("refused");
  expect(other.notices).toEqual([expect.stringMatching(new RegExp(`loop ${night.loop.id} is at work.*--worktree`))]);
  await night.esc();
  expect(await other.type(`/auto-loop ${second}`)).toBe("answered");
  expect(await night.resume()).toMatch(/can't go on: loop \w+ is at work/);
});
