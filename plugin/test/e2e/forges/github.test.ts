import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { Refusal } from "../../../src/basics/refusal.ts";
import { ForgeOutage } from "../../../src/forges/forge.ts";
import { Gh } from "../../../src/forges/gh.ts";
import { findForge } from "../../../src/forges/index.ts";
import { describeContract, forgeOf, onLine, PAGE_SIZE, READY, withPull } from "./contract.ts";
import { type GitHubRig, RESET_AT, startGitHub } from "./github.ts";
import { RestDescription } from "./github-description.ts";
import { LOG_HOST } from "./github-operations.ts";
import { GH, needsGh } from "./programs.ts";

let github: GitHubRig;

beforeAll(async () => {
  if (GH) github = await startGitHub({ pageSize: PAGE_SIZE });
});
afterAll(() => github?.stop());
beforeEach(needsGh);
afterEach(() => expect(github?.violations.splice(0) ?? []).toEqual([]));

describeContract("GitHub", () => github);

describe("the stand-in", () => {
  test.for([
    ["GET", "repos/owner/any/tickets", undefined, "no such operation"],
    ["GET", "repos/owner/any/pulls?limit=5", undefined, "no parameter limit"],
    ["GET", "repos/owner/any/pulls?state=merged", undefined, "allowed values"],
    ["PATCH", "repos/owner/any/pulls/1", { draft: true }, "additional properties"],
    ["POST", "graphql", { query: "{ viewer { nickname } }" }, "Cannot query field"],
  ])("objects to %s %s", async ([method, path, body, objection]) => {
    await forgeOf(github, await github.createRepo());
    const gh = new Gh(github.env.GH_HOST, { GH_TOKEN: github.tokens.loop });
    await expect(gh.request(method, path, body)).rejects.toThrow("answered 400");
    expect(github.violations.splice(0)).toEqual([expect.stringContaining(objection)]);
  });

  test("can give no answer that GitHub would not", () => {
    const description = new RestDescription();
    const { operation } = description.readRequest("GET", new URL("http://localhost/repos/a/b/pulls/1"), undefined);
    expect(() => description.completeResponse(operation, 200, { state: "merged" })).toThrow("allowed values");
    expect(() => description.completeResponse(operation, 200, { is_draft: true })).toThrow("additional properties");
    expect(() => description.completeResponse(operation, 201, {})).toThrow("never answers 201");
  });
});

describe("finding it", () => {
  test.for(["git@github.com:owner/name.git", "ssh://git@ssh.github.com:443/owner/name"])(
    "knows %s unasked",
    async (url) => {
      await forgeOf(github, await github.createRepo());
      const before = github.requests.length;
      expect(await findForge(url, { GITHUB_TOKEN: "dummy" })).toMatchObject({
        name: "GitHub",
        url: "https://github.com/owner/name",
      });
      expect(github.requests).toHaveLength(before);
    },
  );

  test("takes another host for GitHub only if gh is signed in to it, and sends it no other token", async () => {
    const repo = await github.createRepo();
    await forgeOf(github, repo);
    const url = repo.cloneUrl.replace(github.env.GH_HOST, "127.0.0.1");
    const tokens = { GH_ENTERPRISE_TOKEN: github.tokens.owner };
    vi.stubEnv("GH_ENTERPRISE_TOKEN", github.tokens.owner);
    expect(await findForge(url, tokens)).toBeUndefined();
    const logins = join(github.env.GH_CONFIG_DIR, "hosts.yml");
    writeFileSync(logins, `127.0.0.1:\n  user: colleague\n  oauth_token: ${github.tokens.colleague}\n`);
    onTestFinished(() => rmSync(logins));
    expect(await (await findForge(url, tokens)).access()).toMatchObject({ user: "colleague" });
  });

  test("says how to get gh", async () => {
    const repo = await github.createRepo();
    const forge = await forgeOf(github, repo);
    vi.stubEnv("PATH", repo.directory);
    for (const attempt of [() => findForge(repo.cloneUrl, {}), () => forge.access()]) {
      await expect(attempt()).rejects.toSatisfy(
        (error) => error instanceof Refusal && /Install it from/.test(error.message),
      );
    }
  });
});

test("reads what gh prints, however the user has set it to print", async () => {
  const forge = await forgeOf(github, await github.createRepo());
  for (const name of ["GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG"]) vi.stubEnv(name, "1");
  expect(await forge.access()).toMatchObject({ user: "loop" });
});

test("works with a workflow's token, which has no user", async () => {
  const forge = await forgeOf(github, await github.createRepo(), github.tokens.workflow);
  expect(await forge.access()).toEqual({ user: undefined, mayWrite: true, takesPulls: true });
});

test("takes nobody for a writer when the token may not ask", async () => {
  const forge = await forgeOf(github, await github.createRepo(), github.tokens.reader);
  expect(await forge.mayWrite("owner")).toBe(false);
});

test("marks a draft in its title where the repository allows none", async () => {
  const repo = Object.assign(await github.createRepo(), { allowsDrafts: false });
  const forge = await forgeOf(github, repo);
  await repo.commit("loop", "work", { "a.js": "a\n" });
  const pull = await forge.openPull("work", "main", { ...READY, isDraft: true });
  expect(pull).toMatchObject({ ...READY, isDraft: true });
  for (const [isDraft, title] of [
    [false, "Add a limit"],
    [true, "WIP: Add a limit"],
  ]) {
    expect(await forge.editPull(pull, { ...READY, isDraft })).toMatchObject({ ...READY, isDraft });
    expect(await repo.pulls()).toMatchObject([{ title, isDraft: false }]);
  }
});

test("settles the replies in a resolved discussion, and answers a reply", async () => {
  const { repo, forge, pull } = await withPull(github);
  await repo.review("colleague", 1, onLine(2, "Rename it"));
  for (const text of ["To what?", "Done"]) await forge.comment(pull, text, (await forge.remarks(pull)).at(-1));
  await repo.resolve(1, "Done");
  expect(await forge.remarks(pull)).toMatchObject(Array(3).fill({ isSettled: true, place: { thread: "1" } }));
});

test("makes five requests for a poll of a quiet pull request", async () => {
  const { forge, pull } = await withPull(github);
  const before = github.requests.length;
  await Promise.all([forge.pull(1), forge.checks(pull.head), forge.remarks(pull)]);
  expect(github.requests.length - before).toBe(5);
});

describe("check runs", () => {
  test("come with the statuses, each in its state", async () => {
    const { repo, forge, head } = await withPull(github);
    const states = {
      success: "passed",
      neutral: "passed",
      skipped: "passed",
      failure: "failed",
      cancelled: "failed",
      timed_out: "failed",
      action_required: "failed",
    };
    for (const conclusion of Object.keys(states)) await repo.addCheckRun(head, { name: conclusion, conclusion });
    await repo.addCheckRun(head, { name: "running" });
    await repo.setStatus(head, { name: "status", state: "success" });
    expect((await forge.checks(head)).map(({ name, state }) => [name, state])).toEqual(
      Object.entries({ ...states, running: "pending", status: "passed" }),
    );
  });

  test("give way to a later run of the same workflow, and not to another's job of the same name", async () => {
    const { repo, forge, head } = await withPull(github);
    await repo.addCheckRun(head, { name: "test", workflow: 1, conclusion: "cancelled" });
    await repo.addCheckRun(head, { name: "test", workflow: 2, conclusion: "failure" });
    await repo.addCheckRun(head, { name: "test", workflow: 1, conclusion: "success" });
    expect(await forge.checks(head)).toMatchObject([
      { url: `${repo.url}/runs/2`, state: "failed" },
      { state: "passed" },
    ]);
  });

  test("have a job's log, fetched without the token, or else their summary", async () => {
    const { repo, forge, head } = await withPull(github);
    const log =
      "\uFEFF2026-01-01T00:00:00.1234567Z \u001b[31mnot ok 1\u001b[0m\r\n2026-01-01T00:00:01.1234567Z Exit 1\r\n";
    await repo.addCheckRun(head, { name: "job", workflow: 1, conclusion: "failure", log });
    await repo.addCheckRun(head, { name: "expired", workflow: 1, conclusion: "failure", summary: "It failed" });
    await repo.addCheckRun(head, { name: "app", conclusion: "failure", summary: "3 findings" });
    const checks = await forge.checks(head);
    expect(await Promise.all(checks.map((check) => check.log()))).toEqual([
      "not ok 1\nExit 1\n",
      "It failed",
      "3 findings",
    ]);
    expect(github.requests.filter(({ host }) => host === LOG_HOST)).toMatchObject([{ authorization: undefined }]);
  });
});

describe("an outage", () => {
  const inAMinute = () => expect.closeTo(Date.now() + 60_000, -4);

  test.for([
    { trouble: "primary", inPath: "/reviews", retryAt: () => RESET_AT },
    { trouble: "primary", inPath: "/graphql", retryAt: () => RESET_AT },
    { trouble: "secondary", inPath: "/reviews", retryAt: inAMinute },
    { trouble: "broken", inPath: "/comments", retryAt: () => undefined },
    { trouble: "cut", inPath: "/comments", retryAt: () => undefined },
  ])("is told of $trouble at $inPath, and not tried again", async ({ trouble, inPath, retryAt }) => {
    const { repo, forge, pull } = await withPull(github);
    await repo.review("colleague", 1, onLine(2, "Rename it"));
    github.trouble(trouble, inPath);
    const error = await forge.remarks(pull).catch((error) => error);
    expect(error).toBeInstanceOf(ForgeOutage);
    expect(error.retryAt).toEqual(retryAt());
  });

  test("is not taken for a user who may not write, or for a workflow's token", async () => {
    const forge = await forgeOf(github, await github.createRepo());
    github.trouble("secondary", "/permission");
    await expect(forge.mayWrite("owner")).rejects.toBeInstanceOf(ForgeOutage);
    github.trouble("primary", "/user");
    await expect(forge.access()).rejects.toBeInstanceOf(ForgeOutage);
  });

  test("ends at once on a stop", async () => {
    const stop = new AbortController();
    const forge = await forgeOf(github, await github.createRepo(), undefined, stop.signal);
    const before = github.requests.length;
    github.trouble("silent");
    const asked = forge.access().catch((error) => error);
    await vi.waitUntil(() => github.requests.length > before, { timeout: 60_000 });
    stop.abort(new Error("Stopped"));
    expect(await asked).toBe(stop.signal.reason);
  });
});
