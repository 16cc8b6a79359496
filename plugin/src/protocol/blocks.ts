import type { Nodes, Root } from "mdast";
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

/** What remark reads in place of a line. One with no `line` only holds a list open. */
interface Row {
  shape: string;
  line?: Line;
}

// Only blocks matter here. Inline parsing is where remark turns quadratic, and an HTML block would hide its lists.
const UNUSED = [
  ...["attention", "strikethrough", "codeText", "htmlText", "htmlFlow", "definition", "table", "blockQuote"],
  ...["labelStartLink", "labelStartImage", "labelEnd", "gfmFootnoteCall", "gfmPotentialFootnoteCall"],
  ...["autolink", "emailAutolink", "protocolAutolink", "wwwAutolink", "characterEscape", "characterReference"],
];

const blocksOnly: Plugin = function () {
  const data = this.data() as { micromarkExtensions?: unknown[] };
  data.micromarkExtensions?.push({ disable: { null: UNUSED } });
};

const parser = remark().use(remarkGfm).use(blocksOnly).freeze();

const MARKER = /^\s*(?:(?:[-*+]|\d{1,9}[.)])(?:\s+|$))+/;
const DEEPEST_INDENT = 24;
export const LONGEST_LINE = 2000;
/** Each list that ends costs remark a pass over all that came before, so it gets this many lines at a time. */
const WINDOW = 100;

/** Parsing time grows steeply with nesting and line length, and neither changes what a line is. */
function shapeOf(text: string): string {
  return (
    text
      .slice(0, LONGEST_LINE)
      .replace(/^[ \t]+/, (indent) => indent.slice(0, DEEPEST_INDENT))
      .replace(/^([ \t]*(?:(?:[-*+]|\d{1,9}[.)])[ \t]+){2})(?:(?:[-*+]|\d{1,9}[.)])[ \t]+)+(?=\S)/, "$1")
      .replace(/^([\s\d.)*+#-]*)[\p{L}[].*/u, "$1x")
      // Nothing inside a quote counts, and a rule ends the blocks above it just as a quote does.
      .replace(/^(\s*)>.*/, "$1___")
  );
}

function rowsOf({ position }: Nodes, rows: Row[]): Row[] {
  return rows.slice((position?.start.line ?? 1) - 1, position?.end.line);
}

function annotate(node: Nodes, rows: Row[], nested: boolean): void {
  const own = rowsOf(node, rows);
  const first = own[0]?.line;
  if (node.type === "code") for (const { line } of own) if (line) line.place = "code";
  if (first && node.type === "heading") first.heading = node.depth;
  if (first && node.type === "listItem") first.item ??= { text: first.text.replace(MARKER, "").trim(), nested };
  for (const child of blocksIn(node)) annotate(child, rows, nested || node.type === "listItem");
}

function blocksIn(node: Nodes): Nodes[] {
  return node.type === "root" || node.type === "list" || node.type === "listItem" ? node.children : [];
}

/** The few rows that put the next window inside the same list items and the same last block. */
function stillOpen(tree: Root, rows: Row[]): Row[] {
  const path: Nodes[] = [];
  for (let node = blocksIn(tree).at(-1); node; node = blocksIn(node).at(-1)) path.push(node);
  const block = rowsOf(path.at(-1) ?? tree, rows);
  const starts = path.filter(({ type }) => type === "listItem").map((item) => rowsOf(item, rows)[0]);
  const holders = [...new Set(starts)]
    .filter((row) => row !== block[0])
    .map((row) => {
      // Of the items that start on one line, as in `- - a`, the inner may have ended.
      const markers = `${row?.shape} `.match(/\s*\S+\s+/g)?.slice(0, starts.filter((start) => start === row).length);
      return { shape: `${markers?.join("")}#` };
    });
  return [...holders, ...new Set([...block.slice(0, 1), ...block.slice(-1), ...rows.slice(-1)])];
}

/** Finds the code, the headings and the first lines of list items. */
export function readBlocks(markdown: string): Line[] {
  const lines = markdown
    .split(/\r\n?|\n/)
    .map((text): Line => ({ text, place: /^\s*>/.test(text) ? "quote" : "text" }));
  const rows = lines
    .filter(({ text }, index) => text.trim() || lines[index - 1]?.text.trim())
    .map((line) => ({ line, shape: shapeOf(line.text) }));
  // Long texts are mostly lines of a few shapes, so their windows repeat.
  const trees = new Map<string, Root>();
  let open: Row[] = [];
  for (let start = 0; start < rows.length; start += WINDOW) {
    const window = [...open, ...rows.slice(start, start + WINDOW)];
    const source = window.map(({ shape }) => shape).join("\n");
    const tree = trees.get(source) ?? parser.parse(source);
    trees.set(source, tree);
    annotate(tree, window, false);
    open = stillOpen(tree, window);
  }
  return lines;
}
