// The breaks of a change, in the order in which to try them. The same change always gives the same.

import type { Hunk } from "../../workspace/hunks.ts";
import { masked } from "../tests/masking.ts";
import { testItemsIn } from "../tests/rust.ts";
import { alterationsOf, type Line } from "./lines.ts";
import { withHeadings } from "./nearness.ts";

export interface ChangedFile {
  path: string;
  text: string;
  hunks: Hunk[];
}

export interface Candidate {
  path: string;
  /** From 1. */
  line: number;
  what: string;
  /** The whole file, broken. */
  make(): string;
  /** The code that says what the line is about. */
  context(): string;
}

/** Lines of imports and exports. Breaking one only takes a name away, which says nothing about the tests. */
const IMPORTS =
  /^\s*(import|from|use|pub use|using|package|#include|#!?\[|export (\*|\{|type|interface)|__all__|(pub )?mod )|\brequire\(/;
const DECLARES =
  /\b(def|class|function|func|fn|interface|struct|enum|trait|impl|export|exports)\b|^\s*(type|module|const|let|var)\b|:=/;
const NAMES_FIRST =
  /^\s*(?:(?:async|static|get|set|pub|public) )*["']?(?:[\w$]+\.)*([\w$]+)["']?\??\s*(?:[=:,]|\(.*\{|(?<=^\s.*)$)/;
const LONGEST_LINE = 400;

/** The first of each list, then the second of each, and so on. */
function interleaved<T>(lists: T[][]): T[] {
  const placed = lists.flatMap((list) => list.map((item, place) => ({ item, place })));
  return placed.sort((one, other) => one.place - other.place).map(({ item }) => item);
}

/** Reordered so that any first few lie far apart. */
function spread<T>(items: T[]): T[] {
  const placed = items.map((item, index) => ({ item, place: (index * 0.618034) % 1 }));
  return placed.sort((one, other) => one.place - other.place).map(({ item }) => item);
}

/** Rust's inline tests are blanked like comments. */
function linesOf(path: string, text: string): Line[] {
  const code = (path.endsWith(".rs") ? testItemsIn(text) : [])
    .reduce(
      (left, { from, to }) => left.slice(0, from) + left.slice(from, to).replace(/./g, " ") + left.slice(to),
      masked(path, text),
    )
    .split("\n");
  return text.split("\n").map((each, index) => ({ text: each, code: code[index] ?? "" }));
}

function breaksOfFile({ path, text, hunks }: ChangedFile, isNewName: (word: string) => boolean): Candidate[] {
  const lines = linesOf(path, text);
  const texts = text.split("\n");
  const candidate = (at: number, count: number, put: string[], what: string): Candidate => ({
    ...{ path, line: Math.min(at + 1, lines.length), what },
    make: () => [...texts.slice(0, at), ...put, ...texts.slice(at + count)].join("\n"),
    context: () => withHeadings(texts, at),
  });
  const isCode = ({ code }: Line): boolean => /\w/.test(code) && code.length < LONGEST_LINE && !IMPORTS.test(code);
  // A definition is never deleted: even a test that only checks for the name would notice that.
  const defines = ({ text, code }: Line): boolean =>
    DECLARES.test(code) || isNewName(NAMES_FIRST.exec(text)?.[1] ?? "");
  const bare = (some: Line[]): string =>
    some
      .map(({ text, code }) => (/\S/.test(code) ? text.slice(0, code.trimEnd().length) : ""))
      .join("")
      .replace(/\s/g, "");

  return interleaved(
    spread(hunks).map(({ at, added, removed }) => {
      const [now, old] = [lines.slice(at, at + added), linesOf(path, removed.join("\n"))];
      const isInTests =
        path.endsWith(".rs") && !lines.slice(Math.max(0, at - 1), at + added + 1).some(({ code }) => /\S/.test(code));
      const bringsName = (line: Line): boolean =>
        IMPORTS.test(line.code) || (defines(line) && (line.text.match(/[\w$]+/g) ?? []).some(isNewName));
      const changesCode = bare(now) !== bare(old);
      const addsBlockToOldFile = now.filter(isCode).length > 1 && added < lines.length - 1;
      const mayUndo = !isInTests && !now.some(bringsName) && changesCode && (old.some(isCode) || addsBlockToOldFile);
      const undoing = mayUndo ? [candidate(at, added, removed, "change undone")] : [];
      const ofLines = now.map((line, index) =>
        (isCode(line) ? alterationsOf(path, line, !defines(line)) : []).map(({ text, what }) =>
          candidate(at + index, 1, [text], what),
        ),
      );
      return [...undoing, ...interleaved(spread(ofLines))];
    }),
  );
}

/** `isNewName` knows the words that the work brought in, and that its tests use. */
export function breaksOf(files: ChangedFile[], isNewName: (word: string) => boolean): Candidate[] {
  return interleaved(files.map((file) => breaksOfFile(file, isNewName)));
}
