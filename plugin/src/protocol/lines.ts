import { type Line, LONGEST_LINE, readBlocks } from "./blocks.ts";

export type { Line };

/** Markdown also folds an unindented line into the item above, and that is where models put their status. */
function canWrap({ text, place, item, heading }: Line): boolean {
  return place === "text" && !item && !heading && /^\s+\S/.test(text) && !/^\W*(?:status\W*[:：]|promise>)/i.test(text);
}

export function readLines(markdown: string): Line[] {
  const lines = readBlocks(markdown);
  let above: Line["item"];
  for (const line of lines) {
    if (above && canWrap(line)) {
      line.wrapped = true;
      above.text += `${above.text && " "}${line.text.trim()}`;
    } else above = line.item;
  }
  return lines;
}

export interface Box {
  mark: "open" | "ticked" | "dropped" | "none";
  text: string;
}

/** Splits a list item into its checkbox and its text. */
export function readBox(item: string): Box {
  const [box, inside] = item.match(/^\[([\sxX✓✔~-]?)\](?![(:[])\s*/) ?? [];
  if (box === undefined) return { mark: "none", text: item };
  const text = item.slice(box.length);
  if (!inside?.trim()) return { mark: "open", text };
  return { mark: inside === "-" ? "dropped" : inside === "~" ? "open" : "ticked", text };
}

/** A line without the emphasis, emoji and heading marks that models decorate it with. Long lines are never signals. */
export function undecorated(line: string): string {
  return line
    .slice(0, LONGEST_LINE)
    .replace(/[*`]|\p{Extended_Pictographic}|[✓✗]|\uFE0F|\u200B|\uFEFF/gu, "")
    .replace(/(?<![\p{L}\p{N}_])_+|(?<!_)_+(?![\p{L}\p{N}_])/gu, "")
    .replace(/^\s*#+/, "")
    .trim();
}

const REASONING = "(?:think|thinking|thought|reasoning)";
const FENCE = "^[ \\t]*(?:(?:[-*+]|\\d+[.)]) +)?(`{3,}(?![^`\\n]*`)|~{3,})(?=(.*))";
const TAG_OR_FENCE = new RegExp(`${FENCE}|^[ \\t]*<${REASONING}>|</${REASONING}>(?!\`)`, "gim");

/** The reply without reasoning that leaked into its text. A tag in a code block is only an example. */
export function withoutReasoning(reply: string): string {
  let visible = "";
  let from = 0;
  let inside = false;
  let fence = "";
  for (const { 0: tag, 1: marks, 2: info, index } of reply.matchAll(TAG_OR_FENCE)) {
    if (marks && !inside) {
      if (!fence) fence = marks;
      else if (marks.startsWith(fence) && !info?.trim()) fence = "";
    }
    if (marks || fence) continue;
    const closes = tag.startsWith("</");
    // Some providers drop the opening tag, so all that came before a lone closing tag is reasoning.
    if (!inside) visible = closes ? "" : visible + reply.slice(from, index);
    inside = !closes;
    from = index + tag.length;
  }
  return inside ? visible : visible + reply.slice(from);
}
