// For the tests of `auto-loop run` in worktrees. Importing it starts a Pi for the file, as that host starts fastest.
import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { afterAll, beforeAll, vi } from "vitest";
import { autoLoop, jsonLines } from "./cli-support.ts";
import { driverOf } from "./harness/headless.ts";
import { Host } from "./harness/host.ts";
import { headlessPi } from "./harness/pi.ts";

export let host: Host;
beforeAll(async () => {
  host = await Host.start(driverOf(headlessPi));
});
afterAll(() => host?.stop());

export async function open(script, files = {}, variables = {}) {
  const project = await host.project({ files: { "notes.txt": "one\n", ...files } });
  project.others.script(script);
  const { command, env: ofHost } = headlessPi.prepare(host, project);
  const env = { ...ofHost, ...variables };
  const runOnPi = ["run", "--host", "pi", "--host-command", command, "--json"];
  const startIn = ({ directory }, ...args) => autoLoop(host, directory, [...runOnPi, ...args], { env });
  const start = (...args) => startIn(project, ...args);
  const inHost = (name, ...args) =>
    autoLoop(host, project.directory, [name, "--host", "pi", "--host-command", command, ...args], { env });
  const cli = (...args) => autoLoop(host, project.directory, args, { env }).ended;
  const git = (...args) => project.git(...args).trim();
  return {
    ...{ project, env, start, startIn, inHost, cli, git },
    run: (...args) => resultOf(start(...args)),
    /** Runs until it wants a git with these words in its command. That git never starts, and the run waits for `kill`. */
    async heldAt(words, ...args) {
      const bin = `${project.directory}-bin`;
      const real = execFileSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).trim();
      const wait = `touch ${bin}/reached; while kill -0 $PPID; do sleep 0.1; done; exit 1`;
      mkdirSync(bin);
      writeFileSync(join(bin, "git"), `#!/bin/sh\ncase "$*" in *"${words}"*) ${wait};; esac\nexec ${real} "$@"\n`, {
        mode: 0o755,
      });
      const PATH = `${bin}${delimiter}${host.env.PATH}`;
      const { child, ended } = autoLoop(host, project.directory, [...runOnPi, ...args], { env: { ...env, PATH } });
      await vi.waitUntil(() => existsSync(join(bin, "reached")), { timeout: 90_000, interval: 100 });
      return { kill: () => child.kill("SIGKILL") && ended };
    },
    loops: async () => JSON.parse((await cli("status", "--json")).stdout),
    subjects: (branch) => git("log", "--reverse", "--format=%s", `main..${branch}`).split("\n"),
    changed: (branch) => git("diff", "--name-only", `main...${branch}`).split("\n"),
    /** All that the user has: HEAD, the index, and each file with its content. */
    checkout: () => ({
      head: project.read(".git/HEAD") + git("rev-parse", "HEAD"),
      index: git("ls-files", "--stage"),
      files: git("ls-files", "--cached", "--others")
        .split("\n")
        .map((path) => [path, project.read(path)]),
    }),
    /** The branches and worktrees besides the user's own. */
    traces: () => [
      ...git("branch", "--format=%(refname:short)")
        .split("\n")
        .filter((name) => name !== "main"),
      ...git("worktree", "list").split("\n").slice(1),
    ],
  };
}

export async function resultOf({ ended }) {
  const { code, stdout, stderr } = await ended;
  return { code, ...jsonLines(stdout).at(-1), stdout, stderr };
}
