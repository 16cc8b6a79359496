import { onTestFinished, vi } from "vitest";
import { main } from "../../src/cli/main.ts";
import { tempFolder } from "../support/folders.ts";

/** Keeps the test away from the user's own settings, records and git configuration. */
export function isolate() {
  const home = tempFolder({ gitconfig: "[user]\nname = Test\nemail = test@example.com\n" });
  vi.stubEnv("XDG_STATE_HOME", `${home}/state`);
  vi.stubEnv("XDG_CACHE_HOME", `${home}/cache`);
  vi.stubEnv("XDG_CONFIG_HOME", `${home}/config`);
  vi.stubEnv("GIT_CONFIG_GLOBAL", `${home}/gitconfig`);
  vi.stubEnv("GITHUB_STEP_SUMMARY", "");
  onTestFinished(() => void vi.unstubAllEnvs());
}

/** Runs the command in this process. */
export async function cli(directory: string, ...args: string[]) {
  const output = { stdout: "", stderr: "" };
  const spies = ["stdout", "stderr"].map((name) =>
    vi.spyOn(process[name], "write").mockImplementation((text) => {
      output[name] += text;
      return true;
    }),
  );
  const before = process.cwd();
  process.chdir(directory);
  try {
    await main(args);
    return { code: process.exitCode ?? 0, ...output };
  } finally {
    process.exitCode = undefined;
    process.chdir(before);
    for (const stream of [process.stdout, process.stderr]) stream.removeAllListeners("error");
    for (const spy of spies) spy.mockRestore();
  }
}
