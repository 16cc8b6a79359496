// The Windows launcher's script, in a real bash, with stand-ins for Git's `ps` and for `taskkill`.
import { once } from "node:events";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { tempFolder } from "../support/folders.ts";

const PROGRAMS = {
  "bin/bash.exe": 'exec setsid bash "$@"',
  "bin/ps": `/bin/ps -A -o pid= -o ppid= -o pgid= -o pid= | sed 's/^/I /'`,
  "bin/taskkill": 'while [ $# -gt 0 ]; do [ "$1" = //PID ] && kill -9 "$2"; shift; done',
};

test.runIf(process.platform === "linux").each([
  ["a server that a finished check left", "sleep 600 & echo $! > pid", 0],
  ["a server whose starter is gone", "echo $$ > pid; echo up; exec sleep 600", null],
])("%s is ended", async (_, command, code) => {
  const root = tempFolder(
    Object.fromEntries(Object.entries(PROGRAMS).map(([path, text]) => [path, `#!/bin/sh\n${text}`])),
  );
  for (const path of Object.keys(PROGRAMS)) chmodSync(join(root, path), 0o755);
  vi.stubEnv("GIT_EXEC_PATH", join(root, "mingw64/libexec/git-core"));
  const platform = vi.spyOn(process, "platform", "get").mockReturnValue("win32");
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.resetModules();
  const { startProcessTree } = await import("../../src/system/process-tree.ts");
  platform.mockRestore();

  const { shell } = startProcessTree(command, root, { PATH: `${root}/bin:${process.env.PATH}` });
  const closed = once(shell, "close");
  await (code === null ? once(shell.stdout, "data") : once(shell, "exit"));
  shell.stdout.resume();
  expect(readFileSync(join(root, "pid"), "utf8")).toMatch(/^\d+\n$/);
  // As the system does when this process dies. The output closes only when its last holder has ended.
  shell.stdin.destroy();
  expect((await closed)[0]).toBe(code);
});
