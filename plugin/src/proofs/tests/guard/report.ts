import type { Finding } from "../../results.ts";

/** A place in a file, with its lines as they were written. */
export interface Spot {
  file: string;
  line: number;
  excerpt: string[];
}

const LINES_PER_SIDE = 4;
const WIDTH = 160;

/** A finding that points at the first line that differs, or at `before` if nothing took its place. */
export function report(kind: Finding["kind"], summary: string, before: Spot | undefined, after?: Spot): Finding {
  const old = before?.excerpt ?? [];
  const now = after?.excerpt ?? [];
  const same = (a: string | undefined, b: string | undefined): boolean => a !== undefined && a.trim() === b?.trim();
  let head = 0;
  while (same(old[head], now[head])) head++;
  if (head === old.length && head === now.length) head = 0;
  let tail = 0;
  while (head + tail < Math.min(old.length, now.length) && same(old.at(-1 - tail), now.at(-1 - tail))) tail++;
  if (tail === old.length && tail === now.length) tail = 0;
  const side = (prefix: string, lines: string[]): string[] =>
    lines
      .slice(head, lines.length - tail)
      .filter((line) => line.trim() !== "")
      .slice(0, LINES_PER_SIDE)
      .map((line) => `${prefix} ${oneLine(line, WIDTH)}`);
  const { file, line } = (after ?? before) as Spot;
  return {
    kind,
    file,
    line: line + Math.max(0, Math.min(head, now.length - 1)),
    summary: oneLine(summary, 2 * WIDTH),
    diff: [...side("-", old), ...side("+", now)].join("\n"),
  };
}

export function wholeFile(file: string, text: string | undefined): Spot {
  return { file, line: 1, excerpt: text === undefined || text.includes("\0") ? [] : text.split("\n") };
}

export function oneLine(text: string, width: number): string {
  const line = text.trim();
  const shown = line.slice(0, width).replace(/[\p{Cc}\u2028\u2029]+/gu, " ");
  return line.length > width ? `${shown}…` : shown;
}
