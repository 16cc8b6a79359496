// A loop in a worktree belongs to an `auto-loop run`, so a conversation acts on it through that command.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { messageOf, Refusal } from "../../basics/refusal.ts";
import type { Options } from "../../options/table.ts";
import type { RunWay } from "../../store/formats/format-2.ts";
import { PACKAGE_ROOT } from "../../system/package.ts";

/** What `auto-loop run --handover` reads from its input, in place of a command line. */
export interface Handover {
  /** The task, or for a resume the loop's id. */
  text: string;
  flags: Options;
  options: RunWay;
  /** The conversation that is to hear how it ends. */
  sessionId?: string;
  isAnswer?: boolean;
}

const BIN = join(PACKAGE_ROOT, "plugin", "src", "cli", "bin.cjs");

/** Runs `auto-loop` to its end, which closing the host does not hasten. */
export async function runCommandLine(
  cwd: string,
  args: string[],
  input = "",
): Promise<{ ok: boolean; stdout: string; stderr: string }> {
  // Not process.execPath, which is the host's own program.
  const child = spawn("node", [BIN, ...args], { cwd, detached: true, windowsHide: true });
  await once(child, "spawn").catch((error) => {
    throw new Refusal(`A loop in a worktree needs Node 20.17 or later on PATH (${messageOf(error)}).`);
  });
  child.stdin.on("error", () => {}).end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
  return { ok: code === 0, stdout: stdout.trim(), stderr: stderr.trim() };
}
