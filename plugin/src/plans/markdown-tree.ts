import type { PlanLine } from "./markdown-lines.ts";
import { boxOf, checksIn, contentOf, splitId, type WrittenBox } from "./markdown-syntax.ts";

/** A heading or a box, with what lies under it. */
export interface Block {
  line: PlanLine;
  text: string;
  box?: WrittenBox;
  /** The lines that belong to none of its children. */
  body: PlanLine[];
  children: Block[];
}

const columnOf = ({ text }: PlanLine): number => (/^\s*/.exec(text)?.[0] ?? "").replaceAll("\t", "    ").length;

/** A box in a box that is optional or dropped is so too. */
function inherit(box: WrittenBox | undefined, outer: WrittenBox | undefined): void {
  if (box && outer?.optional) box.optional = true;
  if (box?.mark === "open" && outer?.mark === "dropped")
    Object.assign(box, { mark: "dropped", text: `${box.text}: dropped with its parent` });
}

/** Gives the outermost blocks, and every box in the order of the file. */
export function readTree(lines: PlanLine[]): { blocks: Block[]; boxes: WrittenBox[] } {
  const [blocks, boxes]: [Block[], WrittenBox[]] = [[], []];
  let [headings, lists]: [Block[], Block[]] = [[], []];
  /** The section's boxes by id. Where subtasks are flush left, only their numbers show the parent. */
  const numbered = new Map<string, Block>();
  for (const [index, line] of lines.entries()) {
    const { heading, item, text, place } = line;
    const box = boxOf(line);
    // As in Markdown, an unindented line right below a box is still about it.
    const isApart = !lines[index - 1]?.text.trim() && place !== "code" && checksIn(text).length === 0;
    if (text.trim() && (box || item || isApart))
      lists.length = lists.findLastIndex((open) => columnOf(open.line) < columnOf(line)) + 1;
    if (!box && !heading) {
      (lists.at(-1) ?? headings.at(-1))?.body.push(line);
      continue;
    }
    if (heading) {
      [headings, lists] = [headings.filter((open) => (open.line.heading ?? 0) < heading), []];
      numbered.clear();
    }
    const block: Block = { line, text: box?.text ?? contentOf(line), box, body: [], children: [] };
    const { id = "" } = splitId(block.text);
    const parent = lists.at(-1) ?? numbered.get(/^(.+)\.\w+$/.exec(id)?.[1] ?? "") ?? headings.at(-1);
    if (id && !heading) numbered.set(id, block);
    inherit(box, parent?.box ?? headings.findLast((open) => open.box)?.box);
    if (box) boxes.push(box);
    (parent?.children ?? blocks).push(block);
    (heading ? headings : lists).push(block);
  }
  return { blocks, boxes };
}

export function withDescendants(blocks: Block[]): Block[] {
  return blocks.flatMap((block) => [block, ...withDescendants(block.children)]);
}
