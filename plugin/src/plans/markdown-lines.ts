import { stripVTControlCharacters } from "node:util";
import { type Line, readLines } from "../protocol/lines.ts";

export interface PlanLine extends Line {
  /** The line as it is in the file, and where it starts. */
  source: string;
  offset: number;
}

const FENCE = /^\s*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}|~{3,})([^`]*)$/;

/** People nest fences of equal length. To CommonMark the last one opens a block, which hides the tasks after it. */
function maskNestedFences(lines: string[]): void {
  let outer = "";
  let inner: number[] = [];
  let depth = 0;
  for (const [index, line] of lines.entries()) {
    const [, marks, info = ""] = FENCE.exec(line) ?? [];
    if (!marks) continue;
    if (depth === 0) [outer, inner, depth] = [marks, [], 1];
    else if (marks.startsWith(outer)) {
      depth += info.trim() ? 1 : -1;
      if (depth > 0) inner.push(index);
      else for (const at of inner) lines[at] = lines[at]?.replace(/[`~]/, "\\$&") ?? "";
    }
  }
}

/** The lines of a plan, with the slips mended that would hide a task from a strict reader. */
export function readPlanLines(markdown: string): PlanLine[] {
  const sources = markdown.split(/\r\n?|\n/);
  const mended = sources.map((source) =>
    stripVTControlCharacters(source)
      .replaceAll("\u00A0", " ")
      .replace(/^(\s*(?:[-*+]|\d+[.)]))(?=\[.?\])/, "$1 "),
  );
  maskNestedFences(mended);
  const frontMatterEnd = mended[0] === "---" && /^[\w-]+:/.test(mended[1] ?? "") ? mended.indexOf("---", 1) : 0;
  let next = 0;
  return readLines(mended.join("\n")).map((line, index) => {
    const [source, offset] = [sources[index] ?? "", next];
    next += source.length + (markdown.startsWith("\r\n", offset + source.length) ? 2 : 1);
    if (index < frontMatterEnd) line.heading = undefined;
    return Object.assign(line, { source, offset });
  });
}
