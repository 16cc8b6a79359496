import type { Nodes } from "mdast";
import { remark } from "remark";
import remarkGfm from "remark-gfm";
import type { Plugin } from "unified";

/** A source line with its place in the Markdown structure. */
export interface Line {
  text: string;
  place: "text" | "code" | "quote";
  /** The level of the heading that starts here. */
  heading?: number;
  /** The list item that starts here, without its marker and with its wrapped lines joined. */
  item?: { text: string; nested: boolean };
  /** It continues the item above. */
  wrapped?: boolean;
}

// Only blocks matter here. Inline parsing is where remark turns quadratic, and an HTML block would hide its lists.
const UNUSED = [
  ...["attention", "strikethrough", "codeText", "htmlText", "htmlFlow", "definition", "table"],
  ...["labelStartLink", "labelStartImage", "labelEnd", "gfmFootnoteCall", "gfmPotentialFootnoteCall"],
  ...["autolink", "emailAutolink", "protocolAutolink", "wwwAutolink"],
];

const blocksOnly: Plugin = function () {
  const data = this.data() as { micromarkExtensions?: unknown[] };
  data.micromarkExtensions?.push({ disable: { null: UNUSED } });
};

const parser = remark().use(remarkGfm).use(blocksOnly).freeze();

const MARKER = /^\s*(?:(?:[-*+]|\d{1,9}[.)])(?:\s+|$))+/;
const DEEPEST_INDENT = 24;
const LONGEST_LINE = 2000;

/** Parsing time grows steeply with nesting and line length, and neither changes what a line is. */
function tame(line: string): string {
  return line
    .slice(0, LONGEST_LINE)
    .replace(/^[ \t]+/, (indent) => indent.slice(0, DEEPEST_INDENT))
    .replace(
      /^([ \t]*(?:(?:>|[-*+][ \t]|\d{1,9}[.)][ \t])[ \t]*){4})(?:(?:>|[-*+][ \t]|\d{1,9}[.)][ \t])[ \t]*)+/,
      "$1",
    );
}

export function readLines(markdown: string): Line[] {
  const source = markdown.split(/\r\n?|\n/);
  const lines = source.map((text): Line => ({ text, place: /^\s*>/.test(text) ? "quote" : "text" }));
  const spanOf = (node: Nodes): Line[] => lines.slice((node.position?.start.line ?? 1) - 1, node.position?.end.line);

  const visit = (node: Nodes, depth: number): void => {
    const first = lines[(node.position?.start.line ?? 0) - 1];
    if (!first || node.type === "blockquote" || node.type === "paragraph") return;
    if (node.type === "code") for (const line of spanOf(node)) line.place = "code";
    if (node.type === "heading") first.heading = node.depth;
    if (node.type === "listItem" && !first.item) {
      const lead = node.children[0];
      const rest = lead?.type === "paragraph" ? spanOf(lead).filter((line) => line !== first) : [];
      // Markdown also folds an unindented line into the item, and that is where models put their status.
      const end = rest.findIndex(
        (line) => !/^\s/.test(line.text) || /^\W*(?:status\W*[:：]|promise>)/i.test(line.text),
      );
      const wrapped = end < 0 ? rest : rest.slice(0, end);
      for (const line of wrapped) line.wrapped = true;
      const parts = [first.text.replace(MARKER, ""), ...wrapped.map((line) => line.text)];
      first.item = { text: parts.map((part) => part.trim()).join(" "), nested: depth > 0 };
    }
    if ("children" in node) for (const child of node.children) visit(child, depth + Number(node.type === "listItem"));
  };
  visit(parser.parse(source.map(tame).join("\n")), 0);
  return lines;
}

export interface Box {
  mark: "open" | "ticked" | "dropped" | "none";
  text: string;
}

/** Splits a list item into its checkbox and its text. */
export function readBox(item: string): Box {
  const [box, inside] = item.match(/^\[([ xX✓✔~-]?)\](?![(:[])\s*/) ?? [];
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

/** The reply without reasoning that leaked into its text. */
export function withoutReasoning(reply: string): string {
  let visible = "";
  let from = 0;
  let inside = false;
  const tags = /^[ \t]*<(?:think|thinking|thought|reasoning)>|<\/(?:think|thinking|thought|reasoning)>(?!`)/gim;
  for (const tag of reply.matchAll(tags)) {
    const closes = tag[0].startsWith("</");
    if (!closes && !inside) visible += reply.slice(from, tag.index);
    // Some providers drop the opening tag, so all that came before a lone closing tag is reasoning.
    if (closes && !inside) visible = "";
    inside = !closes;
    from = tag.index + tag[0].length;
  }
  return inside ? visible : visible + reply.slice(from);
}
