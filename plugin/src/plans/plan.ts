import { readJson } from "./json.ts";
import { readMarkdown } from "./markdown.ts";
import type { Outline } from "./outline.ts";
import type { Plan } from "./task.ts";
import { tasksOf, ticksFor, unticksFor } from "./tasks.ts";

export function isJsonName(name: string): boolean {
  return /\.json[cl]?$/i.test(name);
}

/** `name` is the file's, and is what a refusal calls it. The text has no BOM. */
export function readOutline(text: string, name: string): Outline {
  return isJsonName(name) || /^\s*(?:\[\s*)?\{\s*"/.test(text) ? readJson(text, name) : readMarkdown(text);
}

export function planOf({ entries, boxes: _, checks, ...rest }: Outline): Plan {
  return { ...rest, tasks: tasksOf(entries), checks: [...new Set(checks)] };
}

/** The text with a task ticked, or else opened again, and nothing else changed. */
export function tick(text: string, name: string, key: string, isDone = true): string {
  if (text.startsWith("\uFEFF")) return `\uFEFF${tick(text.slice(1), name, key, isDone)}`;
  const { entries, isReadOnly } = readOutline(text, name);
  const edits = isReadOnly ? [] : (isDone ? ticksFor : unticksFor)(entries, key);
  // In one pass, as `applyEdits` copies the whole text for each edit.
  let [ticked, from] = ["", 0];
  for (const edit of edits.sort((one, other) => one.offset - other.offset)) {
    ticked += text.slice(from, edit.offset) + edit.content;
    from = edit.offset + edit.length;
  }
  return ticked + text.slice(from);
}
