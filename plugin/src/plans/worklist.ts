import { stripVTControlCharacters } from "node:util";
import { Refusal } from "../basics/refusal.ts";
import { inWorkOrder } from "./order.ts";
import { isJsonName, planOf, readOutline } from "./plan.ts";
import type { PlanSource, Task } from "./task.ts";

/** One item a line. `# note` is a comment, and so is `#note`; `#123` is an issue's number. */
function linesOf(text: string): string[] {
  // Lists are often saved from a command that colours its output.
  return stripVTControlCharacters(text)
    .split(/\r\n?|\n/)
    .map((line) => line.trim().normalize())
    .filter((line) => line !== "" && !/^#(?!\d)/.test(line));
}

/** None where the text is a plain list, whose lines may look like JSON and whose comments like headings. */
function tasksIn(source: PlanSource): Task[] {
  const {
    name,
    files: { "": text },
  } = source;
  const hasHeadings = /\.(?:md|markdown)$/i.test(name) && /^##+ /m.test(text ?? "");
  // A long list would take seconds to read as Markdown.
  if (text !== undefined && !hasHeadings && !/[[{]|<task|:\s/.test(text) && !isJsonName(name)) return [];
  try {
    const outline = readOutline(source);
    return outline.boxes.length > 0 || hasHeadings ? planOf(outline).tasks : [];
  } catch (error) {
    if (error instanceof Refusal && !isJsonName(name)) return [];
    throw error;
  }
}

/** The open tasks of a plan, or else the lines of a list. */
export function parseWorklist(source: PlanSource): string[] {
  const tasks = tasksIn(source);
  return tasks.length > 0 ? inWorkOrder(tasks).map((task) => task.text) : linesOf(source.files[""] ?? "");
}
