import { spawn } from "node:child_process";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, vi } from "vitest";
import { runShell } from "../../src/system/shell.ts";
import { readText, tempFolder } from "../support/folders.ts";
import { isRunning } from "../support/processes.ts";

export const run = (command: string, options = {}) =>
  runShell(command, { cwd: tempFolder(), timeoutMs: 600_000, ...options });
const eventually = <T>(check: () => T) => vi.waitFor(check, { timeout: 30_000 });

/** Starts a grandchild, which writes its id to the file `pid`. */
export const GRANDCHILD = `sh -c 'sleep 300 & echo $! > pid; wait'`;
export const DETACHED = `node -e '
  const child = require("child_process").spawn("sleep", ["300"], { detached: true, stdio: "inherit" });
  require("fs").writeFileSync("pid", child.pid + "\\n");
  if (process.env.LEAVE) child.unref();'`;

export const pidIn = (cwd: string) =>
  eventually(() => {
    expect(readText(cwd, "pid")).toMatch(/^\d+\n$/);
    return Number(readText(cwd, "pid"));
  });

export const ended = (pid: number) => eventually(() => expect(isRunning(pid)).toBe(false));

export async function expectCancelToEnd(command: string) {
  const cwd = tempFolder();
  const controller = new AbortController();
  const result = run(command, { cwd, signal: controller.signal });
  const pid = await pidIn(cwd);
  expect(isRunning(pid)).toBe(true);
  controller.abort();
  expect(await result).toMatchObject({ outcome: "cancelled", exitCode: null });
  await ended(pid);
}

export async function expectOurDeathToEnd(command: string) {
  const cwd = tempFolder();
  const script = `
      const [source, command, cwd] = process.argv.slice(1);
      require("jiti").createJiti(source).import(source).then((m) => m.runShell(command, { cwd, timeoutMs: 600000 }));`;
  const source = fileURLToPath(new URL("../../src/system/shell.ts", import.meta.url));
  const host = spawn(process.execPath, ["-e", script, source, command, cwd], { stdio: "ignore" });
  onTestFinished(() => void host.kill());
  const pid = await pidIn(cwd);
  expect(isRunning(pid)).toBe(true);
  host.kill("SIGKILL");
  await ended(pid);
}
