import { execFile } from "node:child_process";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { CHECKOUT } from "../../e2e/harness/index.ts";

export const BIN = join(CHECKOUT, "plugin/src/cli/bin.js");

/** Runs the command to its end. */
export function autoLoop(args, { cwd, env, bin = BIN }): Promise<{ code: number; stdout: string; stderr: string }> {
  return new Promise((resolve) => {
    const child = execFile(process.execPath, [bin, ...args], { cwd, env }, (_, stdout, stderr) =>
      resolve({ code: child.exitCode, stdout, stderr }),
    );
    child.stdin.end();
  });
}

export function openCodeBinary(host) {
  const require = createRequire(import.meta.url);
  const manifest = require.resolve(`${host.name === "opencode1" ? "opencode-ai" : "@opencode/cli"}/package.json`);
  return join(dirname(manifest), require(manifest).bin.opencode);
}

/** Keeps an OpenCode that the command starts as offline as the harness's own. */
export function offlineEnv(host) {
  const features = ["AUTOUPDATE", "MODELS_FETCH", "FREE_MODELS", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "CLAUDE_CODE"];
  return { ...host.env, ...Object.fromEntries(features.map((feature) => [`OPENCODE_DISABLE_${feature}`, "1"])) };
}
