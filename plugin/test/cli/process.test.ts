import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { beforeEach, describe, expect, onTestFinished, test, vi } from "vitest";
import { PACKAGE_ROOT } from "../../src/system/package.ts";
import { tempFolder, tempRepository } from "../support/folders.ts";
import { frozenServer } from "./frozen-server.ts";
import { cli, isolate } from "./support.ts";

beforeEach(isolate);

function start(cwd, args, stdout: "pipe" | number = "pipe") {
  const bin = join(PACKAGE_ROOT, "plugin/src/cli/bin.cjs");
  const child = spawn(process.execPath, [bin, ...args], { cwd, stdio: ["ignore", stdout, "pipe"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const ended = Promise.all([once(child, "exit"), text(child.stderr)]).then(([[code], stderr]) => ({ code, stderr }));
  return { child, ended };
}

test("a reader that goes away is no failure", async () => {
  const { child, ended } = start(tempFolder(), ["status"]);
  child.stdout.destroy();
  expect(await ended).toEqual({ code: 0, stderr: "" });
});

test.runIf(existsSync("/dev/full"))("output that is lost to a full disk is one", async () => {
  const full = openSync("/dev/full", "w");
  onTestFinished(() => closeSync(full));
  const { ended } = start(tempFolder(), ["status"], full);
  expect(await ended).toEqual({ code: 1, stderr: expect.stringMatching(/^The output could not be written: ENOSPC/) });
});

describe.skipIf(process.platform === "win32")("a run", () => {
  test("ends on SIGTERM although its server never answers the command", async () => {
    const { url, unanswered } = await frozenServer();
    const { child, ended } = start(tempFolder(), ["run", "Fix", "--attach", url]);
    await vi.waitUntil(() => unanswered.includes("/session/ses/command"), 30_000);
    child.kill("SIGTERM");
    expect(await text(child.stdout)).toBe("Interrupted. The server does not respond.\n");
    expect((await ended).code).toBe(130);
  });

  test.each([[["stop"]], [["stop", "all"]]])("in its set-up keeps its item to itself, and ends on %j", async (stop) => {
    const root = tempRepository({ list: "a\n" });
    const began = join(tempFolder(), "began");
    const args = ["run", "--each", "list", "--attach", (await frozenServer()).url, "--setup"];
    const { ended } = start(root, [...args, `touch '${began}'; sleep 600`]);
    await vi.waitUntil(() => existsSync(began), 30_000);

    const second = await cli(root, ...args, "exit 9");
    expect(second).toMatchObject({ code: 1, stdout: expect.stringContaining("Another run is working on this item.") });
    expect(await cli(root, ...stop)).toMatchObject({ code: 0, stdout: "The --each run has ended.\n" });
    expect(await ended).toEqual({ code: 130, stderr: "" });
    expect((await cli(root, ...args, "exit 9")).stdout).toContain("--setup failed (exit code 9)");
  });
});
