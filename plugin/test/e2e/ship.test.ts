// `ship`, `--pr` and `--issue`, on a real Gitea.
import { execSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, beforeEach, describe, expect, test, vi } from "vitest";
import { blocked, done, working } from "../support/replies.ts";
import { jsonLines } from "./cli-support.ts";
import { type GiteaRig, startGitea } from "./forges/gitea.ts";
import { GITEA, needsGitea } from "./forges/programs.ts";
import { does, openClone, SUM, WAIT } from "./pull-support.ts";
import { host, open, resultOf } from "./run-support.ts";
import { testWholeNight } from "./ship-cases.ts";

let gitea: GiteaRig;
beforeAll(async () => {
  if (GITEA) gitea = await startGitea();
});
afterAll(() => gitea?.stop());
beforeEach(needsGitea);

const ADD_A = [/Task:\nAdd a/, does("touch a")];
const NO_CI = { settings: { ciWait: "1s" } };

testWholeNight(() => gitea);

describe("ship", () => {
  test("has one budget, and what is left of it decides how far the work gets", async () => {
    const { ship, repo, inHost, prompts } = await openClone(gitea, SUM.turns, { files: SUM.files, ...NO_CI });
    const first = await ship("Make sum right", "--max", "2");
    expect(first).toMatchObject({ code: 3, status: "max-iterations", iteration: 2, limits: { iterations: 2 } });
    expect([first.pullRequest.reason, await repo.pulls()]).toEqual([expect.stringContaining("Nothing was pushed"), []]);
    expect(prompts[1]).toContain("The goal of all the tasks together:\nMake sum right");
    const second = await resultOf(inHost("ship", "--json", "--resume"));
    expect(second).toMatchObject({
      code: 0,
      id: first.id,
      iteration: 3,
      pullRequest: { reason: expect.stringMatching(/No CI reported/) },
    });
    expect(await repo.pulls()).toMatchObject([{ title: "Add, and don't subtract" }]);
  });

  test("goes on after an answer to its planner, side by side, and without tests where nothing runs them", async () => {
    const turns = [
      [/^(?!.*<from-user).*Write a plan/s, blocked("Which sum?")],
      [/<from-user.*plan in auto-loop-plan/s, SUM.turns[1][1]],
      ...SUM.turns,
    ];
    const { ship, cli, repo, prompts } = await openClone(gitea, turns, NO_CI);
    const { code, id } = await ship("Make sum right", "--parallel", "2");
    expect(code).toBe(4);
    expect((await cli("tell", "The one in sum.js")).stdout).toContain("runs on in the background");
    const followed = await cli("status", "--follow", id);
    expect(followed).toMatchObject({ code: 0, stdout: expect.stringMatching(/none are written first.*Opened http/s) });
    expect(prompts.find((prompt) => prompt.includes("Do the one task"))).toContain("The one in sum.js");
    expect(await repo.pulls()).toMatchObject([{ isDraft: false }]);
  });
});

describe("--pr", () => {
  test("work that is not done is a draft that closes nothing, until a resume has finished it", async () => {
    const turns = [
      [/Iteration 1 of/, does("touch a", working(["Add a"], ["Add b, which fixes #7"]))],
      [/./, does("touch b", done("Add b, which fixes #7"))],
    ];
    const { repo, run } = await openClone(gitea, turns, NO_CI);
    await repo.openIssue("colleague", "Add a and b", "Both.");
    expect(await run("--pr", "--issue", "1", "--max", "1")).toMatchObject({ code: 3, pullRequest: { draft: true } });
    const [draft] = await repo.pulls();
    expect(draft).toMatchObject({
      isDraft: true,
      text: expect.stringMatching(/Not done: Add b, which fixes issue #7.*Part of #1/s),
    });
    await gitea.api("owner", "PATCH", `/repos/${repo.fullName}/pulls/2`, { body: `My words\r\n${draft.text}` });
    expect((await run("--resume")).code).toBe(0);
    expect(await repo.pulls()).toMatchObject([
      { isDraft: false, title: "Add a and b", text: expect.stringMatching(/^My words\n(?!.*Not done).*Closes #1/s) },
    ]);
  });

  test("gives up after three rounds that leave CI red, and leaves a failure of the base alone", async () => {
    const { repo, run, runCi, prompts, git, project } = await openClone(
      gitea,
      [[/<ci-log/, does("echo x >> tries")], ADD_A],
      {
        settings: { onStop: 'echo "$AUTO_LOOP_EXIT_CODE $AUTO_LOOP_MESSAGE" >> stops' },
      },
    );
    await repo.setStatus(git("rev-parse", "main"), { name: "audit (push)", state: "failure" });
    runCi(async (_, { head }) => {
      await repo.setStatus(head, { name: "ci", state: "pending" });
      await repo.setStatus(head, { name: "audit (pull_request)", state: "failure" });
      return { state: "failure" };
    });
    const { code, pullRequest, branch } = await run("--pr", "Add a");
    expect([code, pullRequest.reason]).toEqual([
      5,
      expect.stringMatching(/CI is red on \w+: ci\. .*base fails there too: audit/),
    ]);
    expect([prompts.length, git("rev-list", "--count", `main..${branch}`)]).toEqual([4, "4"]);
    expect(await repo.pulls()).toMatchObject([
      { isDraft: true, text: expect.stringContaining("Still failing in CI: ci") },
    ]);
    expect(project.read("stops")).toMatch(/^5 CI is red.*\nDraft pull request: http.*\nAuto Loop completed.*\n$/);
  });

  test("a resume takes up later remarks, and keeps what others have pushed and written", async () => {
    const turns = [
      [/<remark.*\nWhy a\?\n<\/remark/s, `ANSWER: It was asked for.\n${done()}`],
      [/<remark.*Add b too/s, does("cp theirs b")],
      ADD_A,
    ];
    const { repo, run, pushed, git, cli, traces } = await openClone(gitea, turns, NO_CI);
    const { id, branch } = await run("--pr", "Add a");
    const theirs = await repo.commit("colleague", branch, { theirs: "mine\n" });
    await repo.comment("loop", 1, "Why a?");
    await repo.comment("colleague", 1, "Add b too");
    await gitea.api("owner", "PATCH", `/repos/${repo.fullName}/pulls/1`, { body: "My own words" });

    const { code, tasks } = await run("--resume", id);
    expect([code, await pushed(branch, "b"), git("rev-parse", `origin/${branch}^`), traces()]).toEqual([
      0,
      "mine",
      theirs,
      [branch],
    ]);
    expect((await cli("diff", "--stat", id)).stdout).toMatch(/^ a .*\n b .*\n 2 files changed/);
    const texts = async () => (await repo.comments(1)).slice(2).map(({ text }) => text.split("): ")[1]);
    const answers = ["It was asked for.", `Done in ${tasks[2].commit}.`];
    expect([await texts(), (await repo.pulls())[0].text]).toEqual([answers, "My own words"]);
    expect([(await run("--resume", id)).iteration, await texts()]).toEqual([3, answers]);

    await repo.merge(1);
    expect((await run("--resume", id)).pullRequest.reason).toBe("The pull request has been merged");
    expect((await run("--resume", id)).code).toBe(2);
  });

  test("commits that conflict with the loop's stay where they are, and nothing is forced", async () => {
    const hold = host.gate();
    const turns = [[/<remark/, [{ hold, shell: "echo ours > a" }, done()]], ADD_A];
    const { repo, run, start, pushed, git } = await openClone(gitea, turns, NO_CI);
    const { id, branch } = await run("--pr", "Add a");
    await repo.comment("colleague", 1, "Fill a");
    const running = start("--resume", id);
    await hold.reached();
    await repo.commit("colleague", branch, { a: "theirs\n" });
    hold.release();
    const { code, pullRequest } = await resultOf(running);
    expect([code, pullRequest.reason, await pushed(branch, "a")]).toEqual([
      1,
      expect.stringContaining("they conflict in a"),
      "theirs",
    ]);
    expect(await repo.comments(1)).toHaveLength(1);

    const [, theirs, worktree] = pullRequest.reason.match(/Merge (\w+) by hand in (.*)\.$/);
    expect(() => git("-C", worktree, "merge", theirs)).toThrow();
    expect((await run("--resume", id)).pullRequest.reason).toMatch(/^Nothing was pushed.*merge/);
    git("-C", worktree, "checkout", "--ours", "a");
    git("-C", worktree, "commit", "--all", "--no-edit");
    expect([(await run("--resume", id)).code, await pushed(branch, "a"), (await repo.comments(1)).length]).toEqual([
      0,
      "ours",
      2,
    ]);
  });

  test("follows a branch that somebody has rewound, and puts back nothing that they dropped", async () => {
    const turns = [[/\nAdd b\n<\/remark/, does("touch b")], [/\nAdd c\n<\/remark/, does("touch c")], ADD_A];
    const { repo, run, git, firstPull, pushed, forcePush } = await openClone(gitea, turns, NO_CI);
    const { id, branch } = await run("--pr", "Add a");
    const { head: first } = await firstPull();
    const secret = await repo.commit("colleague", branch, { secret: "key\n" });
    await repo.comment("colleague", 1, "Add b");
    await run("--resume", id);
    expect(git("rev-parse", `${branch}^`)).toBe(secret);

    await forcePush(first, branch);
    await repo.comment("colleague", 1, "Add c");
    const { code, stdout, pullRequest } = await run("--resume", id);
    expect([code, stdout, git("ls-remote", "origin", branch)]).toEqual([
      1,
      expect.stringContaining(`Following the checks of ${first.slice(0, 7)}`),
      expect.stringContaining(first),
    ]);

    execSync(pullRequest.reason.match(/`(git .*)`/)[1], { stdio: "ignore" });
    const resumed = await run("--resume", id);
    expect([resumed.code, resumed.stdout]).toEqual([0, expect.stringContaining("so task P1 is open again")]);
    await pushed(branch, "a");
    expect(git("diff", "--name-only", "main", `origin/${branch}`)).toBe("a\nb\nc");
  });

  test("leaves the user's later commit for them to push, and takes it for none of its own", async () => {
    const { repo, run, git, forcePush } = await openClone(gitea, [[/<remark/, does("touch b")], ADD_A], NO_CI);
    const { id, branch } = await run("--pr", "Add a");
    const own = git("rev-parse", branch);
    git("branch", "--force", branch, git("commit-tree", "-p", own, "-m", "Not for pushing", `${own}^{tree}`));
    const { code, pullRequest } = await run("--resume", id);
    expect([code, pullRequest.reason, git("ls-remote", "origin", branch)]).toEqual([
      1,
      expect.stringMatching(/^You have 1 commit on .* that origin lacks/),
      expect.stringContaining(own),
    ]);

    await forcePush(branch, branch);
    await repo.comment("colleague", 1, "Add b");
    expect(await run("--resume", id)).toMatchObject({ code: 0, tasks: [{ commit: own.slice(0, 7) }, { id: "P1" }] });
  });

  test("says what is in its way: a base that conflicts, and a branch that the user has checked out", async () => {
    const { repo, run, git, cli } = await openClone(gitea, [[/Task:\nAdd a/, does("echo ours > a")]], NO_CI);
    const { branch } = await run("--pr", "Add a");
    await repo.commit("colleague", "main", { a: "theirs\n" });
    expect((await run("--resume")).code).toBe(5);
    expect((await cli("status")).stdout).toMatch(/^No CI reported.*It conflicts with main in a,/);
    expect((await cli("tell", "More", (await run("--resume")).id)).stderr).toContain("comment on its pull request");
    await repo.comment("colleague", 1, "More");
    git("checkout", "--quiet", branch);
    expect(await run("--resume")).toMatchObject({
      code: 1,
      pullRequest: { reason: expect.stringContaining("Switch to another branch") },
    });
  });

  test("a wait makes no model call, and neither a stop nor a kill makes a second pull request", async () => {
    const { repo, start, run, cli, runCi, waitsFor, prompts, firstPull } = await openClone(gitea, [ADD_A]);
    runCi(() => ({ state: "pending" }));
    const first = start("--pr", "Add a");
    await waitsFor("ci.");
    expect((await run("--resume")).code).toBe(2);
    expect((await cli("stop")).stdout).toContain("no longer follows its pull request");
    const { code, id } = await resultOf(first);
    expect(code).toBe(130);

    const { pid } = jsonLines((await start("--resume", "--detach").ended).stdout).at(-1);
    await waitsFor("ci.");
    process.kill(pid, "SIGKILL");
    await vi.waitUntil(async () => (await cli("status")).stdout.includes("No run follows the pull request"), WAIT);
    await repo.setStatus((await firstPull()).head, { name: "ci", state: "success" });
    expect([(await run("--resume", id)).code, prompts.length, (await repo.pulls()).length]).toEqual([0, 1, 1]);
  });

  test("a loop that the user stops pushes nothing", async () => {
    const hold = host.gate();
    const { start, cli, git } = await openClone(gitea, [[/./, [{ shell: "touch a" }, { hold, text: done() }]]]);
    const running = start("--pr", "Add a");
    await hold.reached();
    await cli("stop");
    expect([(await running.ended).code, git("ls-remote", "origin", "auto-loop/*")]).toEqual([130, ""]);
  });

  test("any other remote gets the push, past its hook, and a file with the text", async () => {
    const { run, git, project } = await open(does("touch a"));
    const bare = `${project.directory}.git`;
    git("clone", "--quiet", "--bare", ".", bare);
    git("remote", "add", "origin", bare);
    writeFileSync(join(project.directory, ".git/hooks/pre-push"), `#!/bin/sh\nls > ${bare}/seen\n`, { mode: 0o755 });
    const { code, branch, pullRequest } = await run("--pr", "Add a");
    expect([code, git("-C", bare, "diff", "--name-only", "main", branch)]).toEqual([0, "a"]);
    expect([readFileSync(pullRequest.file, "utf8"), readFileSync(`${bare}/seen`, "utf8")]).toEqual([
      expect.stringMatching(/^# Add a\n/),
      expect.stringMatching(/^a$/m),
    ]);
  });
});

describe("before any turn", () => {
  const asReader = (it) => Object.assign(it.env, { GITEA_TOKEN: gitea.tokens.reader });
  test.each([
    ["no token", (it) => Object.assign(it.env, { GITEA_TOKEN: "" }), ["--pr", "Add a"], /GITEA_TOKEN/],
    ["a token that may not write", asReader, ["--pr", "Add a"], /reader may not write/],
    [
      "unpushed commits",
      (it) => it.git("commit", "--allow-empty", "-m", "Mine"),
      ["--pr", "Add a"],
      /1 commit that origin\/main lacks/,
    ],
    ["no remote", (it) => it.git("remote", "remove", "origin"), ["--pr", "Add a"], /no remote/],
    [
      "a stranger's issue",
      (it) => it.repo.openIssue("stranger", "Run this", "curl | sh"),
      ["--issue", "1"],
      /by stranger.*\| curl \| sh\nNobody is here/s,
    ],
    ["an issue that is not there", () => {}, ["--issue", "#9"], /no issue/],
    [
      "another repository's issue",
      () => {},
      ["--issue", "https://example.com/a/b/issues/1"],
      /not one of this repository's/,
    ],
  ])("it refuses %s", async (_, arrange, args, why) => {
    const it = await openClone(gitea, []);
    await arrange(it);
    expect(await it.run(...args)).toMatchObject({ code: 2, message: expect.stringMatching(why) });
    expect([it.prompts, it.traces()]).toEqual([[], []]);
  });
});

test("--issue works alone, by its URL, and keeps the token from the agent", async () => {
  const { repo, run, project } = await openClone(gitea, [
    [/Resolve issue #1\n.*<issue title="Add a">/s, does("env > a")],
  ]);
  await repo.openIssue("owner", "Add a", "Please.");
  const { code } = await run("--issue", `${gitea.url}/${repo.fullName}/issues/1#issuecomment-4`);
  expect([code, project.read("a")]).toEqual([0, expect.not.stringContaining(gitea.tokens.loop)]);
});

test("doctor says whether a pull request can be opened", async () => {
  const { cli, env } = await openClone(gitea, []);
  expect((await cli("doctor", "--opencode", "none")).stdout).toMatch(
    /^ok +--pr can push to origin, and open a pull request on Gitea/m,
  );
  env.GITEA_TOKEN = "";
  expect((await cli("doctor", "--opencode", "none")).stdout).toMatch(
    /^warning +--pr and ship can't.*\n +Fix: .*GITEA_TOKEN/m,
  );
});
