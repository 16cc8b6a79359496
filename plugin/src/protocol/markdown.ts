// Gives each line of a text its place in remark's tree. Signals are then matched on the lines as they are written,
// since Markdown folds a status line into the list item, the quote or the table above it.

import type { Nodes } from "mdast";
import { remark } from "remark";
import remarkGfm from "remark-gfm";
import type { Processor } from "unified";
import { withPlainBox } from "./box.ts";
import type { Line } from "./lines.ts";

/** Nothing here needs emphasis or links, and a text can make them very slow. */
function withoutInlines(this: Processor): void {
  const disable = { null: ["attention", "strikethrough", "labelStartImage", "labelStartLink", "labelEnd"] };
  this.data("micromarkExtensions", [...(this.data("micromarkExtensions") ?? []), { disable }]);
}

const parser = remark().use(remarkGfm).use(withoutInlines).freeze();

/** A node that says something about its lines, which count from 0. `level` is a heading's, or an item's depth. */
interface Block {
  type: "code" | "heading" | "listItem" | "html";
  from: number;
  to: number;
  level: number;
  /** Of HTML: its source. */
  value?: string;
}

/** The blocks of some lines. Only those before the line `settled` can't be changed by what follows. */
interface Window {
  blocks: Block[];
  settled: number;
}

const lineOf = (point: { line: number } | undefined): number => (point?.line ?? 1) - 1;

function blocksIn(node: Nodes, depth: number): Block[] {
  const { type, position } = node;
  const span = { from: lineOf(position?.start), to: lineOf(position?.end), level: depth };
  if (type === "html") return [{ type, ...span, value: node.value }];
  if (type === "code") return [{ type, ...span }];
  if (type === "heading") return [{ type, ...span, level: node.depth }];
  if (type === "blockquote" || !("children" in node)) return [];
  const inside = node.children.flatMap((child) => blocksIn(child, depth + Number(type === "listItem")));
  return type === "listItem" ? [{ type, ...span }, ...inside] : inside;
}

function parse(text: string): Window {
  const tree = parser.parse(text);
  const last = tree.children.at(-1);
  const unfinished = last?.type === "list" ? last.children.at(-1) : last;
  return { blocks: blocksIn(tree, 0), settled: lineOf(unfinished?.position?.start) };
}

/** Parsed at once, a plan of 4 MB takes over a gigabyte. */
const WINDOW_LINES = 500;
/** The windows of the latest long text. A plan is read several times for each tick, and that changes only one. */
let known = new Map<string, Window>();

function blocksOf(lines: string[]): Block[] {
  const windows = new Map<string, Window>();
  const blocks: Block[] = [];
  for (let start = 0, size = WINDOW_LINES; start < lines.length; ) {
    const text = lines.slice(start, start + size).join("\n");
    const window = known.get(text) ?? parse(text);
    windows.set(text, window);
    const settled = start + size < lines.length ? window.settled : size;
    for (const block of window.blocks)
      if (block.from < settled) blocks.push({ ...block, from: start + block.from, to: start + block.to });
    [start, size] = [start + settled, settled > 0 ? WINDOW_LINES : size * 4];
  }
  if (windows.size > 1) known = windows;
  return blocks;
}

/** The HTML that matters, with what ends it and what the lines in it are. */
const ENCLOSURES = [
  { opening: /^<!--/, ending: "-->", place: "quote" },
  { opening: /^<pre(?:[\s>]|$)/i, ending: "</pre>", place: "code" },
  { opening: /^<code(?:[\s>]|$)/i, ending: "</code>", place: "code" },
] as const;

const MARKERS = /^\s*(?:(?:[-*+]|\d{1,9}[.)])(?:\s+|$))*/;

/** To Markdown any HTML hides the lists in it, as `<details>` would, and a comment that never ends hides all the rest. */
function withHtmlAsText(lines: string[]): string[] {
  const lastEndings = ENCLOSURES.map(({ ending }) => lines.findLastIndex((line) => line.includes(ending)));
  return lines.map((line, index) => {
    const content = line.replace(MARKERS, "");
    const encloses = ENCLOSURES.some(({ opening }, at) => opening.test(content) && (lastEndings[at] ?? 0) >= index);
    return content.startsWith("<") && !encloses ? line.replace("<", "x<") : line;
  });
}

function enclose(lines: Line[], { from, value = "" }: Block): void {
  const { opening, ending, place } = ENCLOSURES.find(({ opening }) => opening.test(value)) ?? {};
  const first = lines[from]?.text ?? "";
  if (!opening || !ending || first.includes(ending, first.lastIndexOf(value.split("\n", 1)[0] ?? ""))) return;
  const to = lines.findIndex(({ text }, index) => index > from && text.includes(ending));
  for (const line of lines.slice(from + Number(!opening.test(first.trim())), to + 1))
    Object.assign(line, { place, item: undefined, heading: undefined });
}

/** Markdown also folds an unindented line into the item above, and that is where models put their status. */
function canWrap({ text, place, item, heading }: Line): boolean {
  return place === "text" && !item && !heading && /^\s+\S/.test(text) && !/^\W*(?:status\W*[:：]|promise>)/i.test(text);
}

export function readLines(markdown: string): Line[] {
  const texts = markdown.split(/\r\n?|\n/).map(withPlainBox);
  const lines = texts.map((text): Line => ({ text, place: /^\s*>/.test(text) ? "quote" : "text" }));
  const blocks = blocksOf(withHtmlAsText(texts));
  for (const { type, from, to, level } of blocks) {
    const line = lines[from] as Line;
    if (type === "heading") line.heading = level;
    else if (type === "listItem") line.item ??= { text: line.text.replace(MARKERS, "").trim(), depth: level };
    else if (type === "code") for (const inside of lines.slice(from, to + 1)) inside.place = "code";
  }
  for (const block of blocks) if (block.type === "html") enclose(lines, block);
  let above: Line["item"];
  for (const line of lines) {
    if (above && canWrap(line)) {
      line.wrapped = true;
      above.text += `${above.text && " "}${line.text.trim()}`;
    } else above = line.item;
  }
  return lines;
}
