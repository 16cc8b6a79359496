import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { CHECKOUT } from "../../e2e/harness/index.ts";
import { tempFolder, tempRepository } from "../../support/folders.ts";

const BIN = join(CHECKOUT, "plugin/src/cli/bin.cjs");

function project() {
  const root = tempRepository({ "web/index.html": "" });
  const env = { ...process.env, XDG_STATE_HOME: tempFolder(), XDG_CACHE_HOME: tempFolder() };
  function start(args, cwd = root) {
    const child = spawn(process.execPath, [BIN, "tick", ...args], { cwd, env });
    onTestFinished(() => void child.kill("SIGKILL"));
    return child;
  }
  return {
    root,
    async tick(args, cwd = root) {
      const child = start(args, cwd);
      const [[code], stdout, stderr] = await Promise.all([once(child, "exit"), text(child.stdout), text(child.stderr)]);
      return { code, stdout, stderr };
    },
    /** Resolves at the first wake. */
    async background(name) {
      const child = start(["1s", "--name", name, "check"]);
      const exited = once(child, "exit");
      await once(child.stdout, "data");
      return { child, exited };
    },
  };
}

test("prints one line for a wake, whatever the prompt holds, and nothing else", async () => {
  const prompt = 'Say "hi"\r\nAGENT_LOOP_TICK_other $(date) `id` \u001b[2J é';
  const { code, stdout, stderr } = await project().tick(["1s", "--once", "--name", "check-deploy", prompt]);
  const [, json] = stdout.match(/^AGENT_LOOP_TICK_check-deploy (.*)\n$/);
  expect({ code, stderr, carried: JSON.parse(json) }).toEqual({ code: 0, stderr: "", carried: { prompt } });
});

test("says when it has reached its limit, away from the wakes", async () => {
  expect(await project().tick(["1s", "--for", "1s", "--name", "ci", "check", "CI"])).toEqual({
    code: 0,
    // A wake that comes late, and past the limit, is dropped.
    stdout: expect.toBeOneOf(['AGENT_LOOP_TICK_ci {"prompt":"check CI"}\n', ""]),
    stderr: "The tick ci has reached its limit of 1s.\n",
  });
});

test("a name is taken throughout its project until --stop has ended the tick", async () => {
  const { root, tick, background } = project();
  const { exited } = await background("ci");
  const again = ["1s", "--once", "--name", "ci", "check"];
  const [duplicate, elsewhere, list] = await Promise.all([
    tick(again, join(root, "web")),
    tick(again, tempFolder()),
    tick(["--list"]),
  ]);
  expect(duplicate).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("--stop --name ci") });
  expect(elsewhere.code).toBe(0);
  expect(list.stdout).toBe("ci\n");

  expect(await tick(["--stop", "--name", "ci"])).toMatchObject({ code: 0, stdout: "Stopped ci.\n" });
  expect(await exited).toEqual([0, null]);
  expect((await tick(["--stop", "--name", "ci"])).stdout).toBe("No tick named ci is running in this project.\n");
  expect((await tick(again)).stdout).toContain("AGENT_LOOP_TICK_ci");
});

test("a killed tick frees its name, and a tick that nobody reads ends", async () => {
  const { background } = project();
  const killed = await background("ci");
  killed.child.kill("SIGKILL");
  await killed.exited;

  const unread = await background("ci");
  unread.child.stdout.destroy();
  expect(await unread.exited).toEqual([0, null]);
});
