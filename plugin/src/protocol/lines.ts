import { type Line, LONGEST_LINE, readBlocks } from "./blocks.ts";

export type { Line };

/** Markdown also folds an unindented line into the item above, and that is where models put their status. */
function canWrap({ text, place, item, heading }: Line): boolean {
  return place === "text" && !item && !heading && /^\s+\S/.test(text) && !/^\W*(?:status\W*[:：]|promise>)/i.test(text);
}

/** One that starts in mid-line ends with its paragraph, and one that never ends is only a `<!--` in the text. */
function hideComments(lines: Line[]): void {
  let open: { from: number; isBlock: boolean } | undefined;
  for (const [index, { text, place, item }] of lines.entries()) {
    if (open && !open.isBlock && (item || !text.trim())) open = undefined;
    if (open && text.includes("-->")) {
      for (const line of lines.slice(open.from, index + 1)) Object.assign(line, HIDDEN);
      open = undefined;
    } else if (place === "text" && text.includes("<!--")) {
      const bare = text.slice(0, LONGEST_LINE).replace(/`[^`]*`/g, "");
      const isBlock = /^\s*<!--/.test(bare);
      if (bare.lastIndexOf("<!--") > bare.lastIndexOf("-->") && (isBlock || !open))
        open = { from: isBlock ? index : index + 1, isBlock };
    }
  }
}

const HIDDEN: Partial<Line> = { place: "quote", item: undefined, heading: undefined };

export function readLines(markdown: string): Line[] {
  const lines = readBlocks(markdown);
  if (markdown.includes("<!--")) hideComments(lines);
  let above: Line["item"];
  for (const line of lines) {
    if (above && canWrap(line)) {
      line.wrapped = true;
      above.text += `${above.text && " "}${line.text.trim()}`;
    } else above = line.item;
  }
  return lines;
}

interface Box {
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
  if (line.length <= LONGEST_LINE && !/[*`_#\u0080-\uFFFF]/.test(line)) return line.trim();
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
