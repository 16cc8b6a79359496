// For the tests of `--pr` and `ship`: a clone of a repository on a forge, an agent that goes by its prompts, and a CI.
import { setTimeout as delay } from "node:timers/promises";
import { onTestFinished, vi } from "vitest";
import { done } from "../support/replies.ts";
import { start } from "./cli-support.ts";
import type { Rig } from "./forges/rig.ts";
import { host, open, resultOf } from "./run-support.ts";

export const WAIT = { timeout: 90_000, interval: 100 };
export const APPROVED = "VERDICT: APPROVED";

const FILES = { "notes.txt": "one\n", "sum.js": "exports.sum = (a, b) => a - b;\n" };

/** A turn that runs a command, and then replies. */
export const does = (shell, reply = done()) => [{ shell }, reply];

/**
 * `turns` has a pattern and a turn for each prompt that is expected. A turn is a step or a list of them, or a function
 * that gives one.
 */
export async function openClone(rig: Rig, turns, { files = {}, settings = {} } = {}) {
  const prompts = [];
  const script = async ({ lastUser, messages }) => {
    const stepsTaken = messages.slice(messages.findLastIndex(({ role }) => role === "user")).filter(isTool).length;
    if (stepsTaken === 0) prompts.push(lastUser);
    const [, turn = "STATUS: BLOCKED\nNo turn fits this prompt."] = turns.find(([fits]) => fits.test(lastUser)) ?? [];
    return [typeof turn === "function" ? await turn() : turn].flat()[stepsTaken];
  };
  const it = await open(script, { ...FILES, ...files }, rig.env);
  const tracked = it.git("ls-files").split("\n");
  const repo = await rig.createRepo(Object.fromEntries(tracked.map((path) => [path, it.project.read(path)])));
  it.git("remote", "add", "origin", repo.cloneUrl);
  // The stand-in for GitHub is served by this process, so git must not block it.
  const fetch = () => start(host, it.project.directory, ["git", "fetch", "--quiet", "origin"]).ended;
  await fetch();
  it.git("reset", "--quiet", "--hard", "origin/main");
  it.project.write(".pi/auto-loop.json", JSON.stringify({ ciWait: "16s", ...settings }));
  const firstPull = () => vi.waitUntil(async () => (await repo.pulls())[0], WAIT);
  return {
    ...{ ...it, repo, prompts, firstPull },
    ship: (...args) => resultOf(it.inHost("ship", "--json", ...args)),
    /** A file as the forge has it. */
    async pushed(branch, path) {
      await fetch();
      return it.git("show", `origin/${branch}:${path}`);
    },
    forcePush(commit, branch) {
      const url = repo.cloneUrl.replace("://", `://colleague:${rig.tokens.colleague}@`);
      return start(host, it.project.directory, ["git", "push", "--force", url, `${commit}:refs/heads/${branch}`]).ended;
    },
    waitsFor: (what) => vi.waitUntil(async () => (await it.cli("status")).stdout.includes(`waits for ${what}`), WAIT),
    /** Has `judge` report on each new head of the pull request, given how many came before it. */
    runCi(judge) {
      const heads = [];
      let isOver = false;
      const running = (async () => {
        for (; !isOver; await delay(200)) {
          const [pull] = await repo.pulls();
          if (!pull || heads.includes(pull.head)) continue;
          heads.push(pull.head);
          await repo.setStatus(pull.head, { name: "ci", ...(await judge(heads.length - 1, pull)) });
        }
      })();
      onTestFinished(() => {
        isOver = true;
        return running;
      });
    },
  };
}

const isTool = ({ role }) => role === "tool";

const PLAN = `# Add, and don't subtract

The sum is a difference today.

## Assumptions

- Only numbers are given.

## Tasks

- [ ] 1. Make sum add
  - Done when: sum(2, 3) is 5.
  - Depends on: none
`;

const TEST = `require("node:test")("adds", () => require("node:assert").equal(require("./sum.js").sum(2, 3), 5));`;

/** A repository with a test command, and the turns that take its one-line fault from an issue to a commit. */
export const SUM = {
  files: {
    "package.json": '{ "scripts": { "test": "node --test" } }\n',
    "old.test.js": 'require("node:test")("loads", () => require("./sum.js"));\n',
  },
  turns: [
    [/^You are reviewing/, APPROVED],
    [/Write a plan for this goal/, [{ write: { path: "auto-loop-plan.md", content: PLAN } }, "Written."]],
    [
      /author of the tests.*Task:\n[^\n]*Make sum add/s,
      [{ write: { path: "sum.test.js", content: TEST } }, "Written."],
    ],
    [/Task:\n[^\n]*Make sum add/, does("echo 'exports.sum = (a, b) => a + b;' > sum.js; env > $HOME/agent.env")],
  ],
};
