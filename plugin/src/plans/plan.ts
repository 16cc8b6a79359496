import { addToGroup } from "../basics/collections.ts";
import { noSteps, type Steps } from "../protocol/steps.ts";
import { readFolder } from "./folder.ts";
import { readJson } from "./json.ts";
import { readMarkdown } from "./markdown.ts";
import type { FileEdit, Outline } from "./outline.ts";
import type { Plan, PlanSource } from "./task.ts";
import { tasksOf, ticksFor, unticksFor } from "./tasks.ts";
import { readYaml } from "./yaml.ts";

const BOM = "\uFEFF";
const withoutBom = (text: string): string => (text.startsWith(BOM) ? text.slice(1) : text);

export function isJsonName(name: string): boolean {
  return /\.json[cl]?$/i.test(name);
}

export function readOutline({ name, files: written, tag, finished = [] }: PlanSource): Outline {
  const files = Object.fromEntries(Object.entries(written).map(([file, text]) => [file, withoutBom(text)]));
  const text = files[""];
  if (text === undefined) return readFolder(files, finished);
  if (isJsonName(name) || /^\s*(?:\[\s*)?\{\s*"/.test(text)) return readJson(text, name, tag);
  return /\.ya?ml$/i.test(name) ? readYaml(text, name) : readMarkdown(text);
}

export function planOf({ entries, boxes: _, checks, problems = [], remarks = [], ...rest }: Outline): Plan {
  const found = tasksOf(entries);
  return {
    ...rest,
    tasks: found.tasks,
    checks: [...new Set(checks)],
    problems: [...problems, ...found.problems],
    remarks: [...remarks, ...found.remarks],
  };
}

export function readPlan(source: PlanSource): Plan {
  return planOf(readOutline(source));
}

/** Every box but the optional ones that are not ticked. */
export function readBoxes(source: PlanSource): Steps {
  const steps = noSteps();
  for (const { text, mark, optional } of readOutline(source).boxes)
    if (mark === "ticked" || !optional) steps[mark === "ticked" ? "completed" : mark].push(text);
  return steps;
}

/** In one pass, as `applyEdits` copies the whole text for each edit. */
function withEdits(text: string, edits: FileEdit[]): string {
  if (text.startsWith(BOM)) return BOM + withEdits(text.slice(1), edits);
  let [edited, from] = ["", 0];
  for (const edit of edits.sort((one, other) => one.offset - other.offset)) {
    edited += text.slice(from, edit.offset) + edit.content;
    from = edit.offset + edit.length;
  }
  return edited + text.slice(from);
}

/** The files that change when a task is ticked, or else opened again. No other byte of them does. */
export function tick(source: PlanSource, key: string, isDone = true): PlanSource["files"] {
  const { entries, isReadOnly } = readOutline(source);
  const byFile = new Map<string, FileEdit[]>();
  for (const edit of isReadOnly ? [] : (isDone ? ticksFor : unticksFor)(entries, key))
    addToGroup(byFile, edit.file, edit);
  return Object.fromEntries([...byFile].map(([file, edits]) => [file, withEdits(source.files[file] ?? "", edits)]));
}
