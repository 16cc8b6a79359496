import { stripVTControlCharacters } from "node:util";
import { addIfNew } from "../../basics/collections.ts";
import { withoutMiddle } from "../../system/utf8.ts";

const GAP = "[…]";
const GAP_BYTES = Buffer.byteLength(`${GAP}\n`);
const LINES_BEFORE = 3;
const LINES_AFTER = 15;
const SUMMARY_LINES = 10;
const FAILURES_PER_KIND = 200;
const LEAST_GROUP = 3;

/** The kinds take turns, so that a flood of one (test names, logged errors) can't crowd out the others. */
const FAILURE_KINDS = [
  /assert|\bexpected\b|^E {2,}|\bpanic(ked)?\b|^Traceback/i,
  /\bFAIL(ED|URES?)?\b|^\s*(not ok\b|[✗✘✕✖×●]|\d+\) )/,
  /(error|exception)\b|\b(fatal|failed|failure|failing)\b|ERR!/i,
];

/** Passing tests, whatever their names say, and stack frames outside the project. */
const NOISE = [
  /^\s*([✓✔√]|(ok|PASS|PASSED)\s|--- PASS|=== (RUN|PAUSE|CONT)|# Subtest:)/,
  /\sPASSED(\s+\[ *\d+%\])?$|\.\.\. ok$/,
  /^\s*(at|❯) .*(node_modules|\bnode:)/,
];

// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal codes are the subject
const TO_FIRST_COLUMN = /\x1b\[[01]?G/g;
// biome-ignore lint/suspicious/noControlCharactersInRegex: terminal codes are the subject
const TITLE_OR_LINK = /\x1b\][^\x07\x1b\n]*(\x07|\x1b\\)/g;

/** The useful part of a failing check's output: its first failures and its closing summary, within `maxBytes`. */
export function excerpt(output: string, maxBytes = 4096): string {
  const text = grouped(asDisplayed(output));
  if (Buffer.byteLength(text) <= maxBytes) return text;

  const lines = text.split("\n").map((line) => withoutMiddle(line, Math.max(maxBytes / 8, 80), GAP));
  const kept = choose(lines, maxBytes);
  if (kept.size === 0) return withoutMiddle(text, maxBytes, GAP);
  return lines
    .flatMap((line, index) => {
      if (kept.has(index)) return [line];
      return index === 0 || kept.has(index - 1) ? [GAP] : [];
    })
    .join("\n");
}

/** One cause often fails many tests. Its line is shown once, with a count. */
function grouped(text: string): string {
  const lines = text.split("\n");
  const counts = new Map<string, number>();
  for (const line of lines) counts.set(line.trim(), (counts.get(line.trim()) ?? 0) + 1);
  const shown = new Set<string>();
  const once = (line: string): string[] => {
    const count = counts.get(line.trim()) ?? 0;
    if (count < LEAST_GROUP || !FAILURE_KINDS.some((kind) => kind.test(line))) return [line];
    return addIfNew(shown, line.trim()) ? [`${line} [${count} times]`] : [];
  };
  return lines.flatMap(once).join("\n");
}

/** What a terminal would show: no escape codes, and only the last state of a line that was redrawn. */
function asDisplayed(output: string): string {
  return stripVTControlCharacters(output.replace(TITLE_OR_LINK, "").replace(TO_FIRST_COLUMN, "\r"))
    .split("\n")
    .map((line) => line.split("\r").findLast((state) => state !== "") ?? "")
    .map((line) => line.replace(/(?!\t)\p{Cc}/gu, "").trimEnd())
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .replace(/^\n+|\n+$/g, "");
}

/** The indexes of the lines that fit, with a gap mark paid for wherever lines are left out. */
function choose(lines: string[], maxBytes: number): Set<number> {
  const kept = new Set<number>();
  let used = GAP_BYTES;
  const isLeftOut = (index: number): boolean => index >= 0 && index < lines.length && !kept.has(index);

  function keep(indexes: number[], limit: number): void {
    for (const index of indexes.filter(isLeftOut)) {
      const newGaps = Number(isLeftOut(index - 1)) + Number(isLeftOut(index + 1)) - 1;
      const cost = Buffer.byteLength(`${lines[index]}\n`) + newGaps * GAP_BYTES;
      if (used + cost > limit) return;
      used += cost;
      kept.add(index);
    }
  }

  const noisy = lines.map((line) => NOISE.some((pattern) => pattern.test(line)));
  const telling = (indexes: number[]): number[] => indexes.filter((index) => noisy[index] === false);
  const fromEnd = [...lines.keys()].reverse();

  keep(fromEnd.slice(0, 1), maxBytes);
  keep(telling(fromEnd.slice(0, SUMMARY_LINES)), maxBytes / 4);
  for (const failure of failures(lines, telling([...lines.keys()]))) {
    const after = Array.from({ length: LINES_AFTER }, (_, step) => failure + step + 1);
    const before = Array.from({ length: LINES_BEFORE }, (_, step) => failure - step - 1);
    // No failure takes more than its share, so the next ones are seen too.
    keep(telling([failure, ...before, ...after]), Math.min(maxBytes, used + maxBytes / 3));
  }
  keep(telling(fromEnd), maxBytes);
  return kept;
}

/** The failing lines among `indexes`: the first of each kind, then the second of each, and so on. */
function failures(lines: string[], indexes: number[]): number[] {
  return FAILURE_KINDS.flatMap((kind) =>
    indexes
      .filter((index) => kind.test(lines[index] ?? ""))
      .slice(0, FAILURES_PER_KIND)
      .map((index, turn) => ({ index, turn })),
  )
    .sort((a, b) => a.turn - b.turn)
    .map(({ index }) => index);
}
