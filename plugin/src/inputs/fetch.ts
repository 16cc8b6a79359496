import { statSync } from "node:fs";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { formatDuration, SECOND } from "../basics/quantities.ts";
import type { Fetched } from "../engine/events.ts";
import type { Loop } from "../engine/loop.ts";
import { splitCommands } from "../options/commands/timebox.ts";
import { hashFile } from "../system/files.ts";
import { isWithin, type Layout, portablePath, resolveTyped, settingsFolders, userFolders } from "../system/paths.ts";
import { runShell } from "../system/shell.ts";
import { digest, readText } from "../system/text.ts";
import { firstBytes } from "../system/utf8.ts";
import { readContents } from "./contents.ts";
import { readWorklist } from "./lists.ts";

const BACKTICK_CHARACTERS = 2000;
const BACKTICK_TIMEOUT = 30 * SECOND;
const CUT = "\n[cut here]";

/** A command's output, with what went wrong if it failed. */
async function outputOf(
  command: string,
  cwd: string,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<{ output: string; error?: string }> {
  const run = await runShell(command, { cwd, timeoutMs, signal });
  const output = stripVTControlCharacters(run.output).trim();
  if (run.outcome !== "exited") return { output, error: `timed out after ${formatDuration(timeoutMs)}` };
  return run.exitCode === 0 ? { output } : { output, error: `exit code ${run.exitCode}` };
}

async function fillCommands(message: string, directory: string, signal: AbortSignal): Promise<string> {
  let filled = "";
  for (const part of splitCommands(message)) {
    if ("text" in part) filled += part.text;
    else {
      const { output, error } = await outputOf(part.command, directory, BACKTICK_TIMEOUT, signal);
      const shown = [...output.slice(0, BACKTICK_CHARACTERS * 2)].slice(0, BACKTICK_CHARACTERS).join("");
      filled += error ? `(error: ${error}${shown && `: ${shown}`})` : shown;
    }
  }
  return filled;
}

/** The project's loop.md, else the user's. */
export function readLoopFile(layout: Layout, maxBytes: number): string | undefined {
  for (const folder of [...settingsFolders(layout), ...userFolders(layout)]) {
    const text = readText(join(folder, "loop.md"), maxBytes)?.trim();
    if (text) return text;
  }
  return undefined;
}

async function fileContents(path: string, directory: string, maxBytes: number): Promise<Fetched["contents"]> {
  const contents = await readContents(path, maxBytes);
  const name = isWithin(directory, path) ? portablePath(directory, path) : path;
  if (contents.kind === "missing")
    return { type: "file", name, text: `(${name} does not exist)`, fingerprint: "missing" };
  const text = contents.kind === "binary" ? `(${name} is a binary file of ${contents.bytes} bytes)` : contents.text;
  return {
    type: "file",
    name,
    text: contents.kind === "text" && contents.truncated ? text + CUT : text,
    // The whole file is hashed, since a log grows beyond the part that is shown.
    fingerprint: await hashFile(path),
  };
}

/** Fetches what a loop's next prompt needs. An absent `text` leaves the definition's in force. */
export async function fetchInput({ definition, trigger }: Loop, layout: Layout, signal: AbortSignal): Promise<Fetched> {
  const { directory } = layout;
  const { work, text } = definition;
  if (work.type === "list") return { list: await readWorklist(directory, work.path) };
  const input = work.type === "task" && work.input;
  if (!input) return {};
  if (input.type === "inline-commands") return { text: await fillCommands(text, directory, signal) };
  if (input.type === "loop-file") return { text: readLoopFile(layout, input.maxBytes) };
  if (input.type === "command") {
    const { output, error } = await outputOf(input.command, directory, input.timeoutMs, signal);
    const shown = firstBytes(output, input.maxBytes);
    const text = `${shown}${shown === output ? "" : CUT}${error ? `\n(${error})` : ""}`.trim();
    return { contents: { type: "command", name: input.command, text, fingerprint: digest(`${error} ${output}`) } };
  }
  const path = trigger.changed ?? resolveTyped(directory, input.path);
  if (input.type === "changed-file" && statSync(path, { throwIfNoEntry: false })?.isDirectory()) return {};
  return { contents: await fileContents(path, directory, input.maxBytes) };
}
