import { stripVTControlCharacters } from "node:util";
import type { Line } from "../protocol/lines.ts";
import { readLines } from "../protocol/markdown.ts";

export interface PlanLine extends Line {
  /** The line as it is in the file, and where it starts. */
  source: string;
  offset: number;
}

const FENCE = /^\s*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}|~{3,})([^`]*)$/;

/**
 * People nest fences of equal length. To CommonMark the last one opens a block, which hides the tasks after it.
 * Gives the line of a fence that nothing closes.
 */
function maskNestedFences(lines: string[]): number | undefined {
  const lastCommentEnd = lines.findLastIndex((line) => line.includes("-->"));
  let isInComment = false;
  let [outer, opened] = ["", 0];
  let inner: number[] = [];
  let depth = 0;
  for (const [index, line] of lines.entries()) {
    const [, marks, info = ""] = FENCE.exec(line) ?? [];
    isInComment ||= depth === 0 && index < lastCommentEnd && /^\s*<!--/.test(line);
    isInComment &&= !line.includes("-->");
    if (!marks || isInComment) continue;
    if (depth === 0) [outer, opened, inner, depth] = [marks, index, [], 1];
    else if (marks.startsWith(outer)) {
      depth += info.trim() ? 1 : -1;
      if (depth > 0) inner.push(index);
      else for (const at of inner) lines[at] = lines[at]?.replace(/[`~]/, "\\$&") ?? "";
    }
  }
  return depth > 0 ? opened : undefined;
}

/** The lines of a plan, with the slips mended that would hide a task from a strict reader. */
export function readPlanLines(markdown: string): { lines: PlanLine[]; openFence?: number } {
  const sources = markdown.split(/\r\n?|\n/);
  const mended = sources.map(stripVTControlCharacters);
  const openFence = maskNestedFences(mended);
  const frontMatterEnd = mended[0] === "---" && /^[\w-]+:/.test(mended[1] ?? "") ? mended.indexOf("---", 1) : 0;
  let next = 0;
  const lines = readLines(mended.join("\n")).map((line, index) => {
    const [source, offset] = [sources[index] ?? "", next];
    next += source.length + (markdown.startsWith("\r\n", offset + source.length) ? 2 : 1);
    if (index < frontMatterEnd) line.heading = undefined;
    return Object.assign(line, { source, offset });
  });
  return { lines, openFence };
}
