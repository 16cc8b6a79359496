import { stripVTControlCharacters } from "node:util";
import { MB } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import { resolveTyped } from "../system/paths.ts";
import { readText } from "../system/text.ts";

/** One item a line. `# note` is a comment, and so is `#note`; `#123` is an issue's number. */
export function parseWorklist(text: string): string[] {
  // Lists are often saved from a command that colours its output.
  return stripVTControlCharacters(text)
    .split(/\r\n?|\n/)
    .map((line) => line.trim().normalize())
    .filter((line) => line !== "" && !/^#(?!\d)/.test(line));
}

export function readWorklist(directory: string, path: string): string[] {
  const text = readText(resolveTyped(directory, path), 4 * MB, path);
  if (text === undefined) throw new Refusal(`The list ${path} does not exist.`);
  return parseWorklist(text);
}
