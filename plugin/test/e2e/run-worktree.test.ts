// `auto-loop run --worktree`.
import { existsSync, readFileSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test, vi } from "vitest";
import { done, working } from "../support/replies.ts";
import { descendantsOf, killAll, stillAlive } from "./cli-support.ts";
import { host, open, resultOf } from "./run-support.ts";

const WAIT = { timeout: 60_000, interval: 100 };
const SETTINGS = ".opencode/auto-loop.json";
const PLAN = "- [ ] Add a\n- [ ] Add b\n";
const adds = (name) => [{ shell: `echo ${name} > ${name}` }, done()];

function makeDirty(project) {
  project.write("notes.txt", "staged\n");
  project.git("add", "notes.txt");
  project.writeAll({ "notes.txt": "unstaged\n", "draft.txt": "mine\n" });
}

describe("the work", () => {
  test("a task ends as one commit on a new branch, and a dirty checkout stays as it is", async () => {
    const { project, run, cli, loops, checkout, subjects, changed, traces } = await open(adds("a"));
    makeDirty(project);
    const before = checkout();
    const result = await run("--worktree", "--verify", "test -f a && grep -q one notes.txt", "Add a");
    expect(result).toMatchObject({ code: 0, status: "completed", grade: "proved", worktree: null, stderr: "" });
    expect(result.stdout).toContain("without your changes to: notes.txt; draft.txt");
    const { id, branch } = result;
    expect(branch).toMatch(/^auto-loop\/add-a-\w+$/);
    expect([subjects(branch), changed(branch), traces()]).toEqual([["Add a"], ["a"], [branch]]);

    expect(await loops()).toMatchObject([{ id, branch, worktree: null, changedSinceVerdict: false }]);
    expect((await cli("status")).stdout).toContain(`git merge ${branch}`);
    expect((await cli("diff")).stdout).toMatch(/^diff --git a\/a b\/a\n(?!.*diff --git).*\+a\n$/s);
    expect((await cli("report")).stdout).toMatch(/Auto Loop completed.*1 file changed/s);
    expect(await cli("restore", "0")).toMatchObject({ code: 2, stderr: expect.stringContaining(branch) });
    expect(await run("--resume", id)).toMatchObject({ code: 2, message: expect.stringContaining("git merge") });
    expect(checkout()).toEqual(before);
  });

  test("the setting asks for a worktree, from a subfolder too, and --no-worktree overrules it", async () => {
    const files = { [SETTINGS]: '{"worktree": true, "setup": "touch ready"}', "app/index.js": "" };
    const { project, run, startIn, checkout, changed } = await open([...adds("a"), ...adds("b")], files);
    const before = checkout();
    const apart = await resultOf(startIn(project.subfolder("app"), "--verify", "test -f ready -a -f a", "Add a"));
    expect(apart).toMatchObject({ code: 0, grade: "proved", worktree: null });
    expect([changed(apart.branch), checkout()]).toEqual([["app/a"], before]);

    const here = await run("--no-worktree", "Add b");
    expect([here.code, here.branch, project.exists("b"), project.exists("ready")]).toEqual([0, undefined, true, false]);
  });

  test("a plan has a commit for each task, while the user edits and commits", async () => {
    const hold = host.gate();
    const script = [...adds("a"), { hold, shell: "echo b > b" }, done()];
    const { project, start, cli, git, checkout, subjects, changed } = await open(script, {
      "PLAN.md": "- [ ] Add a\n",
    });
    project.write("PLAN.md", PLAN);
    const running = start("--worktree", "--tasks", "PLAN.md");
    await hold.reached();
    project.write("mine", "");
    git("add", "mine");
    git("commit", "--message", "Mine");
    makeDirty(project);
    const before = checkout();
    hold.release();

    const { branch, ...result } = await resultOf(running);
    expect(result).toMatchObject({ code: 0, status: "completed", worktree: null });
    expect(subjects(branch)).toEqual(["Update PLAN.md", "Add a", "Add b"]);
    expect(changed(branch)).toEqual(["PLAN.md", "a", "b"]);
    expect((await cli("status")).stdout).toContain("The branch has your edits to PLAN.md, so stash");
    expect(git("show", `${branch}:PLAN.md`)).toBe("- [x] Add a\n- [x] Add b");
    expect(checkout()).toEqual(before);
  });

  test("a plan that no commit holds is worked through, and the user's copy is not ticked", async () => {
    const { project, run, checkout, subjects } = await open([...adds("a"), ...adds("b")]);
    project.write("PLAN.md", PLAN);
    const before = checkout();
    const result = await run("--worktree", "--tasks", project.path("PLAN.md"));
    expect(result).toMatchObject({ code: 0, status: "completed", worktree: null });
    expect([subjects(result.branch), checkout()]).toEqual([["Add a", "Add b"], before]);
    expect(result.stdout).toContain("PLAN.md is not committed, so the branch gets neither it nor its ticks");
    expect(result.stdout).not.toContain("Removed with");
  });

  test("a metric loop commits its gains and none of its losses", async () => {
    const idea = (shell) => [{ shell }, "IDEA: Try it"];
    const script = [...idea("echo 300 > cost; touch gain"), ...idea("echo 900 > cost; touch loss")];
    const { project, run, git, checkout, changed } = await open(script, { cost: "400\n" });
    project.write("cost", "7\n");
    const before = checkout();
    const result = await run("--worktree", "--minimize", "cat cost", "--max", "2");
    expect(result).toMatchObject({ code: 0, measure: { start: 400, best: 300 }, worktree: null });
    expect([changed(result.branch), git("show", `${result.branch}:cost`)]).toEqual([["cost", "gain"], "300"]);
    expect(checkout()).toEqual(before);
  });
});

describe("getting ready", () => {
  test("node_modules and what .worktreeinclude lists are copies, and no commit holds them", async () => {
    const files = { ".gitignore": "node_modules\n.env\nbig.log\n", ".worktreeinclude": ".env\n" };
    const spoil = "echo spoilt >> node_modules/dep/index.js; cp .env seen; test -e big.log || touch no-log";
    const { project, run, checkout, git, changed } = await open([{ shell: spoil }, done()], files);
    project.writeAll({ "node_modules/dep/index.js": "", ".env": "KEY=1\n", "big.log": "" });
    const before = checkout();
    const { code, branch, worktree } = await run("--worktree", "--verify", "test -s node_modules/dep/index.js", "Go");
    expect([code, worktree, changed(branch)]).toEqual([0, null, ["no-log", "seen"]]);
    expect([git("show", `${branch}:seen`), checkout()]).toEqual(["KEY=1", before]);
  });

  test.each([
    ["a task", ["Add a"], ["a"]],
    ["a plan", ["--tasks", "PLAN.md"], ["PLAN.md", "a"]],
  ])("what --setup makes or changes is in no commit of %s", async (_, args, expected) => {
    const { run, changed } = await open(adds("a"), { lock: "old\n", "PLAN.md": "- [ ] Add a\n" });
    const result = await run(
      "--worktree",
      "--setup",
      "touch made; echo new > lock",
      "--verify",
      "test -f made",
      ...args,
    );
    expect(result).toMatchObject({ code: 0, status: "completed", worktree: null });
    expect(changed(result.branch)).toEqual(expected);
  });

  test("a limit that the user has not committed yet holds, and stays off the branch", async () => {
    const { project, run, changed } = await open([{ shell: "touch a" }, working([], ["Go on"])], { [SETTINGS]: "{}" });
    project.write(SETTINGS, '{"maxIterations": 1}');
    const { code, limits, branch, stdout } = await run("--worktree", "Work");
    expect([code, limits.iterations, changed(branch)]).toEqual([3, 1, ["a"]]);
    expect(stdout).not.toContain("without your changes");
  });

  test("a --setup that fails shows its output, and leaves nothing behind", async () => {
    const { project, run, traces, loops } = await open([]);
    const result = await run("--worktree", "--setup", "echo no network; exit 7", "Work");
    expect(result).toMatchObject({ code: 1, message: "--setup failed (exit code 7):\nno network" });
    expect([project.others.requests, traces(), await loops()]).toEqual([[], [], []]);
  });

  test("stop ends a --setup, and the next run clears away one that was killed", async () => {
    const { project, start, run, cli, traces } = await open(adds("a"));
    const mark = project.path(".git/began");
    async function setUp() {
      rmSync(mark, { force: true });
      const running = start("--worktree", "--setup", `touch "${mark}"; sleep 600`, "Work");
      await vi.waitUntil(() => existsSync(mark), WAIT);
      return running;
    }
    const stopped = await setUp();
    expect((await cli("status")).stdout).toContain("A worktree is being prepared");
    expect((await cli("stop")).stdout).toBe("The --worktree run has ended.\n");
    expect([(await stopped.ended).code, traces()]).toEqual([130, []]);

    const killed = await setUp();
    const processes = descendantsOf(killed.child.pid);
    killed.child.kill("SIGKILL");
    await vi.waitFor(() => expect(stillAlive(processes)).toEqual([]), WAIT);
    expect(traces()).toHaveLength(2);
    const { branch } = await run("--worktree", "Add a");
    expect(traces()).toEqual([branch]);
  });

  test.each(["--verify", "--holdout", "--minimize"])("%s may not test the user's folder", async (flag) => {
    const { project, run, traces } = await open([]);
    const result = await run("--worktree", flag, `cd ${project.directory} && echo 1`, "Work");
    expect(result).toMatchObject({ code: 2, message: expect.stringContaining("would test your folder") });
    expect([project.others.requests, traces()]).toEqual([[], []]);
  });

  test("a check that is added on a resume may not test the user's folder either", async () => {
    const { project, run } = await open([working([], ["Go on"])]);
    expect((await run("--worktree", "--max", "1", "Work")).code).toBe(3);
    const result = await run("--resume", "--verify", `cd ${project.directory} && true`);
    expect(result).toMatchObject({ code: 2, message: expect.stringContaining("would test your folder") });
    expect(project.others.requests).toHaveLength(1);
  });
});

describe("work that is not completed", () => {
  test("is committed as unfinished, and resumes after the project was renamed", async () => {
    const script = [{ shell: "touch half" }, working([], ["Go on"]), { shell: "touch rest" }, done("Go on")];
    const { project, run, startIn, subjects, changed } = await open(script);
    const { id, branch, worktree, code } = await run("--worktree", "--max", "1", "Work");
    expect([code, subjects(branch), changed(branch)]).toEqual([3, ["Unfinished: Work"], ["half"]]);
    expect(existsSync(join(worktree, "half"))).toBe(true);

    renameSync(project.directory, `${project.directory}-renamed`);
    const renamed = project.subfolder(`${project.directory}-renamed`);
    expect(await resultOf(startIn(renamed, "--resume"))).toMatchObject({ code: 0, id, branch, worktree: null });
    expect(renamed.git("log", "--format=%s", "--name-only", `main..${branch}`)).toMatch(/^Work\s+rest\s+Unfinished/);
    expect([renamed.git("status", "--porcelain"), project.exists(".")]).toEqual(["", false]);
  });

  test("is found and stopped from the user's folder", async () => {
    const hold = host.gate();
    const { project, start, cli, loops, changed } = await open([{ shell: "echo half > half" }, { hold }]);
    const detached = await resultOf(start("--worktree", "--detach", "Work"));
    const { loop: id, branch, worktree, pid } = detached;
    await hold.reached();
    expect(await loops()).toMatchObject([{ id, active: true, branch, worktree }]);
    expect((await cli("status")).stdout).toContain(`on the branch ${branch}: ${worktree}`);
    expect(await cli("stop")).toMatchObject({ code: 0, stdout: expect.stringContaining("Auto Loop cancelled") });
    await vi.waitFor(() => expect(stillAlive([pid])).toEqual([]), WAIT);
    expect([changed(branch), project.exists("half")]).toEqual([["half"], false]);
    expect((await cli("diff", id)).stdout).toContain("+half");
  });

  test("is committed by accept, when it was held for review", async () => {
    const script = [{ shell: "rm a.test.js" }, ...Array(4).fill(done())];
    const { project, run, cli, subjects, changed, traces } = await open(script, { "a.test.js": "test('a', f);\n" });
    const { code, status, branch } = await run("--worktree", "--verify", "true", "Tidy up");
    expect([code, status]).toEqual([5, "needs-review"]);
    expect(await cli("accept")).toMatchObject({ code: 0, stdout: expect.stringContaining(`git merge ${branch}`) });
    expect([subjects(branch).at(-1), changed(branch), traces()]).toEqual(["Tidy up", ["a.test.js"], [branch]]);
    expect(project.exists("a.test.js")).toBe(true);
  });

  test("survives a kill in the middle of a task", async () => {
    const hold = host.gate();
    const script = [...adds("a"), { shell: "echo b > b" }, { hold }, done()];
    const { start, run, loops, checkout, subjects, changed } = await open(script, { "PLAN.md": PLAN });
    const before = checkout();
    const { child } = start("--worktree", "--tasks", "PLAN.md");
    await hold.reached();
    const processes = [child.pid, ...descendantsOf(child.pid)];
    killAll(processes);
    await vi.waitFor(() => expect(stillAlive(processes)).toEqual([]), WAIT);
    const [{ id, status, branch, worktree }] = await loops();
    expect([status, readFileSync(join(worktree, "b"), "utf8")]).toEqual(["paused", "b\n"]);

    expect(await run("--resume")).toMatchObject({ code: 0, id, status: "completed", worktree: null });
    expect([subjects(branch), changed(branch)]).toEqual([
      ["Add a", "Add b"],
      ["PLAN.md", "a", "b"],
    ]);
    expect(checkout()).toEqual(before);
  });

  test("is delivered and can be read while its worktree is being removed, and after a kill then", async () => {
    const { heldAt, run, cli, loops, changed, traces } = await open([...adds("a"), ...adds("b")]);
    const { kill } = await heldAt("worktree remove --force", "--worktree", "Add a");
    const [{ id, branch, worktree }] = await loops();
    expect([worktree, changed(branch)]).toEqual([null, ["a"]]);
    expect((await cli("diff")).stdout).toContain("+a");
    expect((await cli("report")).stdout).toContain("1 file changed");
    await kill();
    const told = expect.stringContaining(`git merge ${branch}`);
    expect(await cli("status", "--follow", id)).toMatchObject({ code: 0, stdout: told });
    const next = await run("--worktree", "Add b");
    expect(traces()).toEqual([branch, next.branch]);
  });

  test("leaves no worktree of a finished item, once a killed --each has run again", async () => {
    const { heldAt, run, loops, changed, traces } = await open(adds("a"), { list: "a\n" });
    await (await heldAt("worktree remove --force", "--each", "list")).kill();
    const { code, items } = await run("--each", "list");
    expect([code, traces(), changed(items[0].branch)]).toEqual([0, [items[0].branch], ["a"]]);
    expect(await loops()).toMatchObject([{ status: "completed" }]);
  });

  test("has an ending that tells of the tests that it changed", async () => {
    const { inHost } = await open([{ shell: "touch a.test.js" }, done()]);
    const { stdout } = await inHost("run", "--worktree", "--verify", "true", "Add a").ended;
    expect(stdout).toContain("Test files changed: a.test.js");
  });

  test("has a remark on its settings name the user's file, and not the worktree's copy", async () => {
    const { project, run } = await open(adds("a"), { ".pi/auto-loop.json": '{ "notify": "desktop" }' });
    const { stdout } = await run("--worktree", "Add a");
    expect(stdout).toContain(`in ${project.directory}/.pi/auto-loop.json is ignored`);
  });

  test("waits in its worktree when the agent left the branch, until a resume can commit it", async () => {
    const { project, run, git, changed } = await open([{ shell: "git switch --detach; touch a" }, done()]);
    const { code, status, branch, worktree } = await run("--worktree", "Add a");
    expect([code, status, existsSync(join(worktree, "a"))]).toEqual([5, "completed", true]);

    git("-C", worktree, "switch", branch);
    expect(await run("--resume")).toMatchObject({ code: 0, worktree: null });
    expect([changed(branch), project.others.requests.length]).toEqual([["a"], 2]);
  });

  test("is still on its branch when the worktree was removed by hand", async () => {
    const { run, cli, git, changed } = await open([{ shell: "touch half" }, working([], ["Go on"])]);
    const { id, branch, worktree } = await run("--worktree", "--max", "1", "Work");
    git("worktree", "remove", "--force", worktree);
    const told = `Its worktree is gone. What was committed there is on the branch ${branch}.`;
    expect((await cli("status")).stdout).toContain(told);
    expect(await run("--resume", id)).toMatchObject({ code: 2, message: expect.stringContaining(told) });
    expect(changed(branch)).toEqual(["half"]);
  });

  test("an ignored file that the agent wrote keeps the worktree", async () => {
    const { run, cli } = await open([{ shell: "touch a; echo 1 > data.db" }, done()], { ".gitignore": "*.db\n" });
    const { code, worktree } = await run("--worktree", "Add a");
    expect([code, existsSync(join(worktree, "data.db"))]).toEqual([0, true]);
    expect((await cli("status")).stdout).toContain(`Its worktree stays, with files that no commit holds: ${worktree}`);
  });
});
