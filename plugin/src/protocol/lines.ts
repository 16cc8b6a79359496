/** A source line with its place in the Markdown structure. Nothing counts in a quote, or in an HTML comment. */
export interface Line {
  text: string;
  place: "text" | "code" | "quote";
  /** The level of the heading that starts here. */
  heading?: number;
  /** The list item that starts here, without its marker and with its wrapped lines joined. `depth` counts from 0. */
  item?: { text: string; depth: number };
  /** It continues the item above. */
  wrapped?: boolean;
}

export const LONGEST_LINE = 2000;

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
