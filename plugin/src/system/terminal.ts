import { stripVTControlCharacters } from "node:util";

/** Control characters but the tab and the line feed, and those that reorder the text around them. */
const UNPRINTABLE = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;

/** Text that a terminal shows and does not obey. A carriage return, which would overwrite a line, ends it instead. */
export function plainText(text: string): string {
  return stripVTControlCharacters(text).replace(/\r\n?/g, "\n").replace(UNPRINTABLE, "");
}
