import { KB } from "../../basics/quantities.ts";
import { MAX_TEXT_BYTES, Refusal } from "../../basics/refusal.ts";
import { resolveTyped } from "../../system/paths.ts";
import { readText } from "../../system/text.ts";

interface TaskSources {
  words: string[];
  file?: string;
  /** Whether the run can do without a task, in which case standard input is left alone. */
  optional: boolean;
  /** The command that was typed, for the example in a refusal. */
  command: "run" | "plan" | "ship";
}

export async function readInput(what = "task"): Promise<string> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of process.stdin) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > MAX_TEXT_BYTES)
      throw new Refusal(`The ${what} on standard input is over the limit of ${MAX_TEXT_BYTES / KB} KB.`);
  }
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new Refusal(`The ${what} on standard input is not UTF-8 text.`);
  }
}

async function readSource({ words: [argument], file, optional }: TaskSources): Promise<string> {
  if (file === "-" || argument === "-") return readInput();
  if (file === undefined) return argument ?? (optional || process.stdin.isTTY ? "" : readInput());
  const text = readText(resolveTyped(process.cwd(), file), MAX_TEXT_BYTES, file);
  if (text === undefined) throw new Refusal(`The task file ${file} does not exist.`);
  if (!text.trim()) throw new Refusal(`The task file ${file} is empty.`);
  return text;
}

/** The task, from the command line, a file or standard input. */
export async function readTask(sources: TaskSources): Promise<string> {
  const { words, file, optional, command } = sources;
  const example = `For example: auto-loop ${command} ${command === "run" ? '"Fix the failing tests" --verify "npm test"' : '"Add rate limiting"'}`;
  // Joining the words would quietly turn `--verify npm test` into a check of `npm`.
  if (words.length > 1)
    throw new Refusal(`"${words[1]}" is one word too many. Put the task, and each command, in quotes. ${example}`);
  if (words.length > 0 && file !== undefined) throw new Refusal("Give the task or --task-file, not both.");
  const task = (await readSource(sources)).replaceAll("\r\n", "\n").trim();
  if (!task && !optional) throw new Refusal(`There is no task. ${example}`);
  return task;
}
