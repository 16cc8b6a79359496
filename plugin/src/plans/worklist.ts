import { stripVTControlCharacters } from "node:util";

/** One item a line. `# note` is a comment, and so is `#note`; `#123` is an issue's number. */
export function parseWorklist(text: string): string[] {
  // Lists are often saved from a command that colours its output.
  return stripVTControlCharacters(text)
    .split(/\r\n?|\n/)
    .map((line) => line.trim().normalize())
    .filter((line) => line !== "" && !/^#(?!\d)/.test(line));
}
