import { undecorated } from "../protocol/lines.ts";
import { type PlanLine, readPlanLines } from "./markdown-lines.ts";
import * as syntax from "./markdown-syntax.ts";
import { type Block, readTree, withDescendants } from "./markdown-tree.ts";
import type { Entry, Mark, Outline } from "./outline.ts";
import { readTaskBlocks } from "./task-blocks.ts";

const VALIDATION = /^\W*(?:\d+\W+)?validation commands\b/i;
const FOLLOW_UP = /^\W*post-completion\b/i;
/** Where headings are the tasks, such a section beside them says when they are done. */
const CRITERIA = /\b(?:criteria|checklist|definition of done)\b/i;
/** A line that goes on with the title above it, and starts no sentence or label of its own. */
const RUNS_ON = /^\s+(?![\w ]+:)[\p{Ll}(]/u;
const UNFINISHED = /(?:[,:(/+]|\b(?:an?|the|and|or|of|to|in|into|on|at|as|by|for|from|with|via|using|under))$/i;
const NARROWEST_PAGE = 72;

/** Code may begin a sentence too. It goes on with a title that is unfinished, or whose line had no room for it. */
function runsOn({ text: above }: PlanLine, line: PlanLine | undefined): boolean {
  if (!line?.wrapped) return false;
  const code = /^\s+(`\S*)/.exec(line.text)?.[1];
  if (!code) return RUNS_ON.test(line.text);
  return UNFINISHED.test(above.trimEnd()) || (above.length + code.length >= NARROWEST_PAGE && !/[.!?]\s*$/.test(above));
}

const isNamed = (pattern: RegExp, { line, text, box }: Block): boolean => !!line.heading && !box && pattern.test(text);
const holdsBox = ({ box, children }: Block): boolean => !!box || children.some(holdsBox);
const isHeadingTask = (block: Block): boolean =>
  !!block.line.heading && (!!block.box || syntax.isTaskHeading(block.text, holdsBox(block)));
const holdsHeadingTask = (block: Block): boolean => isHeadingTask(block) || block.children.some(holdsHeadingTask);

/** The lines under a block's own first one, with those of `parts`. */
function linesOf({ body }: Block, parts: Block[]): PlanLine[] {
  return [...body, ...parts.flatMap((part) => [part.line, ...part.body])].sort((a, b) => a.offset - b.offset);
}

/** A task is done when its boxes are. With none, only a word in its heading can say so. */
function markOf({ box, text }: Block, boxes: syntax.WrittenBox[]): Mark {
  if (box?.mark === "dropped") return "dropped";
  if (boxes.length === 0) return /✅|(?<!NOT )\b(?:DONE|COMPLETED?)\W*$/.test(text) ? "ticked" : "open";
  const open = boxes.filter(({ mark }) => mark === "open");
  return open.length < boxes.length && open.every(({ optional }) => optional) ? "ticked" : "open";
}

/** `parts` are the blocks that are steps of this one, and not tasks of their own. */
function entryOf(block: Block, parts: Block[], parent: Entry | undefined): Entry {
  const { line, box, children } = block;
  const boxes = [block, ...parts].flatMap((each) => each.box ?? []);
  const isTask = box !== undefined || isHeadingTask(block);
  // What follows a section's first task says nothing of its tasks.
  const end = (isTask ? undefined : children[0]?.line.offset) ?? Number.POSITIVE_INFINITY;
  const lines = linesOf(block, parts).filter(({ offset }) => offset < end);
  let wrapped = 0;
  while (runsOn(lines[wrapped - 1] ?? line, lines[wrapped])) wrapped++;
  const needs = syntax.needsIn([line, ...lines].filter(({ place }) => place === "text"));
  const written = [line, ...lines.splice(0, wrapped)].map(syntax.contentOf).join(" ");
  const { id, title: whole, isParallel } = syntax.splitId(syntax.withoutBox(written));
  const reason = box?.mark === "dropped" ? syntax.reasonAt(whole) : -1;
  const title = reason > 0 ? whole.slice(0, reason) : whole;
  const said = [line, ...lines].filter(({ place }) => place === "text").map(syntax.contentOf);
  const validation = parts.filter((part) => isNamed(VALIDATION, part)).flatMap(({ body }) => body);
  return {
    id,
    // Not the id, since plans are renumbered when a task is put in, and not the emoji that mark progress.
    name: title.replace(/\p{Extended_Pictographic}|\uFE0F|\u200D/gu, "").trim(),
    title,
    details: lines.map(syntax.unmarked),
    mark: isTask ? markOf(block, boxes) : "open",
    optional: box?.optional,
    isParallel,
    needs,
    checks: [...said.slice(1).map(syntax.withoutBox).flatMap(syntax.checksIn), ...syntax.commandsIn(validation)],
    parent,
    isContainer: !isTask,
    ticks: boxes.filter(({ mark }) => mark === "open").map(({ tick }) => tick),
    unticks: boxes.filter(({ mark }) => mark === "ticked").map(({ tick }) => ({ ...tick, content: " " })),
  };
}

function hiddenBy(openFence: number | undefined, lines: PlanLine[]): string[] {
  const isHidden = (line: PlanLine): boolean => line.place === "code" && !!syntax.boxOf({ ...line, place: "text" });
  if (openFence === undefined || !lines.slice(openFence).some(isHidden)) return [];
  return [`The code block that opens on line ${openFence + 1} is not closed, and hides the boxes after it.`];
}

export function readMarkdown(markdown: string): Outline {
  const { lines, openFence } = readPlanLines(markdown);
  const { blocks, boxes } = readTree(lines);
  const ofBlocks = readTaskBlocks(markdown, lines);
  // Beside such tasks, the boxes say when the whole plan is done.
  if (ofBlocks) return boxes.length > 0 ? { ...ofBlocks, boxes } : ofBlocks;
  const titles = blocks.filter(({ line }) => line.heading === 1);
  const [entries, checks]: [Entry[], string[][]] = [[], []];
  const hasHeadingTasks = withDescendants(blocks).some((block) => block !== titles[0] && isHeadingTask(block));
  const asides = [VALIDATION, FOLLOW_UP, ...(hasHeadingTasks ? [CRITERIA] : [])];
  let firstTask: number | undefined;

  function visit(block: Block, parent?: Entry): void {
    const isTitle = titles.length === 1 && block === titles[0] && !block.box;
    const isAside = !isTitle && !isHeadingTask(block) && asides.some((name) => isNamed(name, block));
    const hasParts = isAside || (!isTitle && isHeadingTask(block));
    const parts = hasParts ? withDescendants(block.children.filter((child) => !holdsHeadingTask(child))) : [];
    if (isNamed(VALIDATION, block)) checks.push(syntax.commandsIn(linesOf(block, parts)));
    const entry = isTitle || isAside ? undefined : entryOf(block, parts, parent);
    if (entry) entries.push(entry);
    if (entry && !entry.isContainer) firstTask ??= block.line.offset;
    for (const child of hasParts ? block.children.filter(holdsHeadingTask) : block.children)
      visit(child, entry ?? parent);
  }

  for (const block of blocks) visit(block);
  const before = lines.filter(({ offset }) => offset < (firstTask ?? 0));
  // The headings right above the first task are its own.
  const end = before.findLastIndex(({ heading, text }) => text.trim() && (heading ?? 1) === 1) + 1;
  const introduction = before.slice(0, end).map(({ source }) => source);
  const title = before.find(({ heading }) => heading === 1)?.text;
  return {
    title: title && undecorated(title),
    introduction: introduction.join("\n").trim(),
    entries,
    boxes,
    checks: checks.flat(),
    problems: hiddenBy(openFence, lines),
  };
}
