// The cases that every forge's adapter must pass.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Refusal } from "../../../src/basics/refusal.ts";
import { findForge } from "../../../src/forges/index.ts";
import { tempFolder } from "../../support/folders.ts";
import type { Repo, Rig, User } from "./rig.ts";

/** The rigs are started with this, so that a few items make several pages. */
export const PAGE_SIZE = 2;
export const READY = { title: "Add a limit", text: "Why & how: `{owner}` @file ünï\n\n- one", isDraft: false };

/** For one test, leaves only these variables, so that no login of the machine's is in reach. */
function useOnly(env: Record<string, string | undefined>): void {
  for (const name of Object.keys(process.env)) if (!name.startsWith("VITEST")) vi.stubEnv(name, undefined);
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value);
  onTestFinished(() => void vi.unstubAllEnvs());
}

export async function forgeOf(rig: Rig, repo: Pick<Repo, "cloneUrl">, token = rig.tokens.loop, signal?: AbortSignal) {
  const { GITEA_TOKEN, GH_TOKEN, ...env } = rig.env;
  useOnly({ PATH: process.env.PATH, HOME: tempFolder(), ...env });
  return findForge(repo.cloneUrl, { GITEA_TOKEN: token, GH_TOKEN: token }, signal);
}

/** A repository in which `loop` has opened a pull request that adds `limit.js`. */
export async function withPull(rig: Rig) {
  const repo = await rig.createRepo();
  const forge = await forgeOf(rig, repo);
  const head = await repo.commit("loop", "loop/limit", { "limit.js": "one\ntwo\nthree\n" });
  return { repo, forge, head, pull: await forge.openPull("loop/limit", "main", READY) };
}

function gitIn(env: object) {
  const cwd = tempFolder();
  const bare = { PATH: process.env.PATH, HOME: cwd, GIT_CONFIG_NOSYSTEM: "1", GIT_TERMINAL_PROMPT: "0" };
  return async (...args: string[]) =>
    (await promisify(execFile)("git", args, { cwd, env: { ...bare, ...env } })).stdout.trim();
}

export const onLine = (line: number, text: string) => ({ lines: [{ path: "limit.js", line, text }] });

export function describeContract(name: string, rig: () => Rig): void {
  async function fresh() {
    const repo = await rig().createRepo();
    return { repo, forge: await forgeOf(rig(), repo) };
  }

  describe("as any forge", () => {
    test("says what the token may do", async () => {
      const { repo, forge } = await fresh();
      expect(forge).toMatchObject({ name, url: repo.cloneUrl.replace(/\.git$/, "") });
      expect(await forge.access()).toEqual({ user: "loop", mayWrite: true, takesPulls: true });
      const asReader = await forgeOf(rig(), repo, rig().tokens.reader);
      expect(await asReader.access()).toMatchObject({ user: "reader", mayWrite: false });
      await repo.archive();
      expect(await forge.access()).toMatchObject({ takesPulls: false });
    });

    test("refuses a missing or a wrong token, and says what to do", async () => {
      const { repo } = await fresh();
      const missing = await forgeOf(rig(), repo, "").catch((error) => error);
      const wrong = await (await forgeOf(rig(), repo, "a-wrong-token")).access().catch((error) => error);
      for (const error of [missing, wrong]) {
        expect(error).toBeInstanceOf(Refusal);
        expect(error.message).toMatch(/put (it|a token) in (GITEA|GH)_TOKEN\.$/);
      }
      expect(wrong.message).toContain("answered 401");
      expect(wrong.message).not.toContain("a-wrong-token");
    });

    test("refuses a repository that is not there", async () => {
      const { cloneUrl } = await rig().createRepo();
      const forge = await forgeOf(rig(), { cloneUrl: cloneUrl.replace(/repo-\d+/, "other") });
      await expect(forge.access()).rejects.toThrow("There is no repository owner/other, or the token may not read it.");
    });

    test("tells who may write, with a token that is no admin's", async () => {
      const { forge } = await fresh();
      const writers = [];
      for (const user of ["owner", "loop", "Colleague", "reader", "stranger", "nobody", "../owner", ""]) {
        if (await forge.mayWrite(user)) writers.push(user);
      }
      expect(writers).toEqual(["owner", "loop", "Colleague"]);
    });

    test("lets git push to this repository, and to no other", async () => {
      const { repo, forge } = await fresh();
      const other = await rig().createRepo();
      const git = gitIn(await forge.gitCredentials());
      await git("clone", repo.cloneUrl, ".");
      await git("push", "origin", "HEAD:pushed");
      expect(await git("ls-remote", "origin", "pushed")).toContain(await git("rev-parse", "HEAD"));
      await expect(git("push", other.cloneUrl, "HEAD:pushed")).rejects.toThrow("could not read Username");
    });

    test("reads an issue with all its comments", async () => {
      const { repo, forge } = await fresh();
      const number = await repo.openIssue("stranger", "Too many requests", "Add a limit.");
      const authors: User[] = ["owner", "stranger", "colleague", "reader", "owner"];
      for (const [index, author] of authors.entries()) await repo.comment(author, number, `Comment ${index}`);
      expect(await forge.issue(number)).toEqual({
        number,
        url: `${forge.url}/issues/${number}`,
        title: "Too many requests",
        author: "stranger",
        text: "Add a limit.",
        isOpen: true,
        comments: authors.map((author, index) => ({ id: expect.any(String), author, text: `Comment ${index}` })),
      });
      await repo.close(number);
      expect(await forge.issue(number)).toMatchObject({ isOpen: false });
    });

    test("refuses a number that is no issue's", async () => {
      const { forge, pull } = await withPull(rig());
      await expect(forge.issue(99)).rejects.toThrow(/has no issue 99/);
      await expect(forge.issue(pull.number)).rejects.toThrow(/is a pull request/);
    });

    test("opens one pull request for a branch, and follows it to its merge", async () => {
      const { repo, forge, head, pull } = await withPull(rig());
      const url = expect.stringMatching(`^${forge.url}/pulls?/1$`);
      expect(pull).toEqual({ ...READY, number: 1, url, author: "loop", state: "open", head });
      const again = await forge.openPull("loop/limit", "main", READY).catch((error) => error);
      expect(again).toBeInstanceOf(Refusal);
      expect(again.message).toMatch(/pull request already exists/);
      const pushed = await repo.commit("colleague", "loop/limit", { "more.js": "more\n" });
      expect(await forge.pull(1)).toEqual({ ...pull, head: pushed });
      await repo.merge(1);
      expect(await forge.pull(1)).toMatchObject({ state: "merged" });
    });

    test("turns a draft into a ready one, and back", async () => {
      const { repo, forge } = await fresh();
      await repo.commit("loop", "work", { "a.js": "a\n" });
      const draft = await forge.openPull("work", "main", { ...READY, isDraft: true });
      expect(draft).toMatchObject({ ...READY, isDraft: true });
      for (const isDraft of [true, false, true]) {
        const text = { title: `Now ${isDraft}`, text: `It is ${isDraft}.`, isDraft };
        expect(await forge.editPull(draft, text)).toEqual({ ...draft, ...text });
        expect(await repo.pulls()).toMatchObject([{ text: text.text, isDraft, branch: "work", base: "main" }]);
      }
    });

    test("finds a branch's newest pull request, open or not", async () => {
      const { repo, forge, pull } = await withPull(rig());
      await repo.close(pull.number);
      expect(await forge.findPull("loop/limit")).toMatchObject({ number: 1, state: "closed" });
      await forge.openPull("loop/limit", "main", READY);
      for (const branch of ["a", "b"]) {
        await repo.commit("loop", branch, { "a.js": branch });
        await forge.openPull(branch, "main", READY);
      }
      expect(await forge.findPull("loop/limit")).toMatchObject({ number: 2, state: "open" });
      expect(await forge.findPull("loop")).toBeUndefined();
    });

    test("takes no fork's pull request for that of its own branch", async () => {
      const { repo, forge } = await fresh();
      await repo.openPullFromFork("stranger", "work");
      expect(await repo.pulls()).toMatchObject([{ branch: "work" }]);
      expect(await forge.findPull("work")).toBeUndefined();
    });

    test("gives the latest of each status of a commit", async () => {
      const { repo, forge } = await fresh();
      const commit = await repo.commit("loop", "work", { "a.js": "a\n" });
      expect(await forge.checks(commit)).toEqual([]);
      await repo.setStatus(commit, { name: "lint", state: "failure" });
      await repo.setStatus(commit, {
        name: "test",
        state: "failure",
        description: "2 failed",
        url: "http://ci.invalid/7",
      });
      await repo.setStatus(commit, { name: "build", state: "error" });
      await repo.setStatus(commit, { name: "deploy", state: "pending" });
      await repo.setStatus(commit, { name: "lint", state: "success" });
      const checks = await forge.checks(commit);
      expect(checks).toMatchObject([
        { name: "test", state: "failed", url: "http://ci.invalid/7" },
        { name: "build", state: "failed", url: undefined },
        { name: "deploy", state: "pending" },
        { name: "lint", state: "passed" },
      ]);
      expect(await checks[0].log()).toBe("2 failed");
    });

    test("gives every remark that was submitted, and says which are settled", async () => {
      const { repo, forge, pull } = await withPull(rig());
      expect(await forge.remarks(pull)).toEqual([]);
      await repo.comment("stranger", 1, "A comment");
      await repo.review("loop", 1, { ...onLine(1, "Unsent line"), text: "Unsent", verdict: "PENDING" });
      await repo.review("colleague", 1, { ...onLine(2, "Rename it"), text: "Not yet", verdict: "REQUEST_CHANGES" });
      await repo.review("reader", 1, { text: "Rewrite it all", verdict: "REQUEST_CHANGES" });
      await repo.review("owner", 1, onLine(1, "A typo"));
      await repo.review("owner", 1, { ...onLine(3, "Never mind"), text: "Fine by me", verdict: "APPROVE" });
      await repo.dismiss(1, "Rewrite it all");
      await repo.resolve(1, "Never mind");
      const remarks = await forge.remarks(pull);
      expect(
        remarks.map(({ text, author, isSettled, place }) => [text, author, isSettled, place?.line]).sort(),
      ).toEqual([
        ["A comment", "stranger", false, undefined],
        ["A typo", "owner", false, 1],
        ["Fine by me", "owner", true, undefined],
        ["Never mind", "owner", true, 3],
        ["Not yet", "colleague", false, undefined],
        ["Rename it", "colleague", false, 2],
        ["Rewrite it all", "reader", true, undefined],
      ]);
      expect(remarks.flatMap(({ place }) => place?.line ?? [])).toEqual([2, 1, 3]);
      expect(remarks.find(({ text }) => text === "Rename it")).toMatchObject({
        url: expect.stringContaining(`${pull.url}#`),
        place: { path: "limit.js", hunk: expect.stringMatching(/^@@.*\+two$/s) },
      });
      expect(new Set(remarks.map(({ id }) => id)).size).toBe(remarks.length);
      expect(await forge.remarks(pull)).toEqual(remarks);
    });

    test("answers in a remark's discussion, even once its line is gone", async () => {
      const { repo, forge, pull } = await withPull(rig());
      await repo.comment("colleague", 1, "Why?");
      await repo.review("colleague", 1, onLine(3, "Drop this"));
      await repo.review("colleague", 1, onLine(1, "Keep this"));
      await repo.commit("loop", "loop/limit", { "limit.js": "one\n" });
      const read = async () => Object.fromEntries((await forge.remarks(pull)).map((remark) => [remark.text, remark]));
      const before = await read();
      await forge.comment(pull, "Because", before["Why?"]);
      await forge.comment(pull, "Dropped", before["Drop this"]);
      await forge.comment(pull, "All green");
      const after = await read();
      expect(after.Dropped.place.thread).toBe(before["Drop this"].place.thread);
      expect(after.Dropped.place.thread).not.toBe(before["Keep this"].place.thread);
      const own = (await repo.comments(1)).filter(({ author }) => author === "loop");
      expect(own.map(({ text, path }) => [text, path])).toEqual([
        ["Because", undefined],
        ["All green", undefined],
        ["Dropped", "limit.js"],
      ]);
    });

    test("leaves unsent a review that the token's user is writing", async () => {
      const { repo, forge, pull } = await withPull(rig());
      await repo.review("colleague", 1, onLine(2, "Rename it"));
      await repo.review("loop", 1, { ...onLine(1, "Unsent line"), text: "Unsent", verdict: "PENDING" });
      await forge.comment(pull, "Renamed", (await forge.remarks(pull))[0]);
      expect((await forge.remarks(pull)).map(({ text }) => text).sort()).toEqual(["Rename it", "Renamed"]);
    });

    test("asks nothing once it is stopped", async () => {
      const repo = await rig().createRepo();
      const stop = new AbortController();
      const forge = await forgeOf(rig(), repo, undefined, stop.signal);
      stop.abort(new Error("Stopped"));
      await expect(forge.access()).rejects.toBe(stop.signal.reason);
    });
  });
}
