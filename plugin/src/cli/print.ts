import { plainText } from "../system/terminal.ts";

/** What JSON leaves unescaped and a terminal would still obey. */
const OBEYED = /[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

export function jsonLine(value: unknown): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return `${JSON.stringify(value).replace(OBEYED, escaped)}\n`;
}

export function print(text: string): void {
  process.stdout.write(`${plainText(text)}\n`);
}

export function printError(text: string): void {
  process.stderr.write(`${plainText(text)}\n`);
}
