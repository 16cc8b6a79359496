import { accessSync, constants, statSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { clip, MINUTE } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import { quoteForShell, runShell } from "../../system/shell.ts";

export interface OpenCode {
  binary: string;
  version: string;
  major: 1 | 2;
}

const ON_WINDOWS = process.platform === "win32";

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

export function findProgram(name: string): string | undefined {
  const folders = /[\\/]/.test(name) ? ["."] : (process.env.PATH ?? "").split(delimiter).filter(Boolean);
  const endings = ON_WINDOWS ? [".exe", ".cmd", ""] : [""];
  return folders.flatMap((folder) => endings.map((ending) => resolve(folder, name + ending))).find(isProgram);
}

/** The OpenCode at `path`, or else the one on PATH. */
export async function findOpenCode(path?: string, signal?: AbortSignal): Promise<OpenCode> {
  const binary = findProgram(path ?? "opencode");
  if (!binary) {
    const problem = path ? `There is no program at ${path}.` : "There is no opencode on PATH.";
    throw new Refusal(
      `${problem} Install OpenCode (https://opencode.ai), give its path with --opencode PATH, or choose another agent with --host.`,
    );
  }
  const command = `exec ${quoteForShell(binary)} --version`;
  const { output, exitCode } = await runShell(command, { cwd: process.cwd(), signal, timeoutMs: MINUTE });
  signal?.throwIfAborted();
  const [, version, major] = output.match(/^(?:opencode )?v?(([12])\.\d+\.\d+\S*)\s*$/m) ?? [];
  if (exitCode !== 0 || !version) {
    throw new Refusal(
      `${binary} is not a working OpenCode 1 or 2: --version gave "${clip(output, 200)}". Give another with --opencode PATH.`,
    );
  }
  return { binary, version, major: major === "1" ? 1 : 2 };
}
