import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { ForgeOutage } from "../../../src/forges/forge.ts";
import { describeContract, forgeOf, onLine, PAGE_SIZE, READY, withPull } from "./contract.ts";
import { type GiteaRig, startGitea } from "./gitea.ts";
import { GITEA, needsGitea } from "./programs.ts";
import { USERS } from "./rig.ts";

let gitea: GiteaRig;

beforeAll(async () => {
  if (GITEA) gitea = await startGitea({ pageSize: PAGE_SIZE });
});
afterAll(() => gitea?.stop());
beforeEach(needsGitea);

describeContract("Gitea", () => gitea);

test("finds one that is under a sub-path and requires sign-in, and then finds it gone", async () => {
  const closed = await startGitea({ subPath: "/tools/git", requiresSignIn: true });
  onTestFinished(closed.stop);
  const forge = await forgeOf(closed, await closed.createRepo());
  expect(forge).toMatchObject({ name: "Gitea", url: `${closed.url}/owner/repo-1` });
  expect(await forge.access()).toMatchObject({ user: "loop" });
  await closed.stop();
  await expect(forge.access()).rejects.toBeInstanceOf(ForgeOutage);
});

test("names a scope that the token lacks", async () => {
  const token = await gitea.newToken("loop", ["write:repository", "read:user"]);
  const forge = await forgeOf(gitea, await gitea.createRepo(), token);
  await expect(forge.issue(1)).rejects.toThrow(/answered 403.*read:issue/);
});

test("marks a draft in its title, and takes off the mark that a person has made", async () => {
  const { repo, forge, pull } = await withPull(gitea);
  await forge.editPull(pull, { ...READY, isDraft: true });
  expect(await repo.pulls()).toMatchObject([{ title: "WIP: Add a limit" }]);
  await gitea.api("owner", "PATCH", `/repos/${repo.fullName}/pulls/1`, { title: "[wip] Mine" });
  expect(await forge.pull(1)).toMatchObject({ title: "Mine", isDraft: true });
  expect(await forge.editPull(pull, { ...READY, title: "WIP: Done" })).toMatchObject({ title: "Done", isDraft: false });
});

test("finds a pull request whose branch is deleted, in a repository that was renamed", async () => {
  const { repo, forge, pull } = await withPull(gitea);
  await repo.close(1);
  await gitea.api("owner", "DELETE", `/repos/${repo.fullName}/branches/loop/limit`);
  await gitea.api("owner", "PATCH", `/repos/${repo.fullName}`, { name: "renamed" });
  expect(await forge.findPull("loop/limit")).toMatchObject({ number: 1 });
  await forge.comment(pull, "Still here");
  expect(await forge.remarks(pull)).toMatchObject([{ text: "Still here" }]);
});

test("reads on past a page that hides other people's unsent reviews", async () => {
  const { repo, forge, pull } = await withPull(gitea);
  for (const user of ["owner", "reader"]) await repo.review(user, 1, { text: "Unsent", verdict: "PENDING" });
  await repo.review("colleague", 1, { text: "On the second page" });
  expect(await forge.remarks(pull)).toMatchObject([{ text: "On the second page" }]);
});

test("keeps open a new remark on a line whose discussion was resolved", async () => {
  const { repo, forge, pull } = await withPull(gitea);
  await repo.review("colleague", 1, onLine(2, "Old"));
  await repo.resolve(1, "Old");
  await repo.review("colleague", 1, onLine(2, "New"));
  expect(await forge.remarks(pull)).toMatchObject([
    { text: "Old", isSettled: true },
    { text: "New", isSettled: false },
  ]);
});

test("answers a remark on a line that was removed", async () => {
  const { repo, forge, pull } = await withPull(gitea);
  await repo.commit("loop", "loop/limit", { "README.md": "Other\n" });
  const comments = [{ path: "README.md", old_position: 1, body: "Keep it" }];
  await gitea.api("colleague", "POST", `/repos/${repo.fullName}/pulls/1/reviews`, { event: "COMMENT", comments });
  const [remark] = await forge.remarks(pull);
  await forge.comment(pull, "Kept", remark);
  const place = { path: "README.md", line: undefined, thread: remark.place.thread };
  expect(await forge.remarks(pull)).toMatchObject([{ place }, { text: "Kept", place }]);
});

describe("an Actions job", () => {
  const workflow = "name: CI\non: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: exit 1\n";

  test("has a token with no user", async () => {
    const repo = await gitea.createRepo({ ".gitea/workflows/ci.yml": workflow });
    const forge = await forgeOf(gitea, repo, (await gitea.startJob(repo)).token);
    expect.soft(await forge.access().catch(String)).toEqual({ user: undefined, mayWrite: true, takesPulls: true });
    expect([await forge.mayWrite("colleague"), await forge.mayWrite("reader")]).toEqual([true, false]);
  });

  test.for([
    { user: "loop", isPrivate: false, log: /^not ok 1\nExit 1\n$/ },
    { user: "owner", isPrivate: true, log: /^not ok 1\nExit 1\n$/ },
    // Gitea lists a repository's jobs only to its owner.
    { user: "loop", isPrivate: true, log: /^Failing after/ },
  ])("has a log or a description for $user, where private is $isPrivate", async ({ user, isPrivate, log }) => {
    const repo = await gitea.createRepo(undefined, { isPrivate });
    const commit = await repo.commit("owner", "main", { ".gitea/workflows/ci.yml": workflow });
    await (await gitea.startJob(repo)).fail(["\u001b[31mnot ok 1\u001b[0m", "Exit 1"]);
    const forge = await forgeOf(gitea, repo, gitea.tokens[user]);
    const checks = await forge.checks(commit);
    expect(checks).toMatchObject([
      { name: "CI / test (push)", state: "failed", url: `${forge.url}/actions/runs/1/jobs/0` },
    ]);
    expect(await checks[0].log()).toMatch(log);
  });
});

describe("in an organization", () => {
  const WRITE = { "repo.code": "write", "repo.issues": "write", "repo.pulls": "write" };
  const READ = { "repo.code": "read", "repo.issues": "read", "repo.pulls": "read" };
  const TRIAGE = { ...WRITE, "repo.code": "read" };
  let count = 0;

  test.for([
    {
      title: "every team writes",
      teams: [
        [WRITE, "loop"],
        [WRITE, "colleague"],
      ],
      writers: "owner loop colleague",
    },
    {
      title: "a team reads",
      teams: [
        [WRITE, "loop", "colleague"],
        [READ, "reader"],
      ],
      writers: "owner loop colleague",
    },
    {
      title: "a team writes to all but the code",
      teams: [
        [WRITE, "loop"],
        [TRIAGE, "reader"],
      ],
      writers: "owner loop",
    },
    {
      title: "a writer is in no team",
      teams: [
        [WRITE, "loop"],
        [READ, "reader"],
      ],
      direct: "colleague",
      writers: "owner loop colleague",
    },
    { title: "the token's user is in no team", teams: [[READ, "reader"]], direct: "loop", writers: "owner" },
    {
      title: "the token can't tell a writer from a reader",
      teams: [
        [WRITE, "loop"],
        [WRITE, "colleague"],
        [READ, "reader"],
      ],
      writers: "owner loop",
    },
    {
      title: "the token is an owner's",
      teams: [
        [WRITE, "loop"],
        [WRITE, "colleague"],
        [READ, "reader"],
      ],
      asker: "owner",
      writers: "owner loop colleague",
    },
  ])("tells who may write when $title", async ({ teams, direct, asker = "loop", writers }) => {
    const organization = `firm-${++count}`;
    await gitea.api("owner", "POST", "/orgs", { username: organization });
    const repo = await gitea.createRepo(undefined, { organization, isPrivate: true });
    for (const [index, [units_map, ...members]] of teams.entries()) {
      const team = { name: `team-${index}`, permission: "read", units_map };
      const { id } = await gitea.api("owner", "POST", `/orgs/${organization}/teams`, team);
      await gitea.api("owner", "PUT", `/teams/${id}/repos/${repo.fullName}`);
      for (const member of members) await gitea.api("owner", "PUT", `/teams/${id}/members/${member}`);
    }
    if (direct)
      await gitea.api("owner", "PUT", `/repos/${repo.fullName}/collaborators/${direct}`, { permission: "write" });
    const forge = await forgeOf(gitea, repo, gitea.tokens[asker]);
    const answers = await Promise.all(USERS.map((user) => forge.mayWrite(user)));
    expect(USERS.filter((_, index) => answers[index]).join(" ")).toBe(writers);
    expect(await forge.access()).toMatchObject({ mayWrite: true });
  });
});
