import { stripVTControlCharacters } from "node:util";
import { Refusal } from "../basics/refusal.ts";
import { inWorkOrder } from "./order.ts";
import { isJsonName, planOf, readOutline } from "./plan.ts";
import type { Plan, PlanSource } from "./task.ts";

/** One item a line. `# note` is a comment, and so is `#note`; `#123` is an issue's number. */
function linesOf(text: string): string[] {
  // Lists are often saved from a command that colours its output.
  return stripVTControlCharacters(text)
    .split(/\r\n?|\n/)
    .map((line) => line.trim().normalize())
    .filter((line) => line !== "" && !/^#(?!\d)/.test(line));
}

/** None where the text is a plain list, whose lines may look like JSON and whose comments like headings. */
function planIn(source: PlanSource): Plan | undefined {
  const {
    name,
    files: { "": text },
  } = source;
  const hasHeadings = /\.(?:md|markdown)$/i.test(name) && /^##+ /m.test(text ?? "");
  const isPlainList = text !== undefined && !hasHeadings && !/[[{]|<task|:\s/.test(text) && !isJsonName(name);
  // A long list would take seconds to read as Markdown.
  if (isPlainList) return undefined;
  try {
    const outline = readOutline(source);
    return outline.boxes.length > 0 || hasHeadings ? planOf(outline) : undefined;
  } catch (error) {
    if (error instanceof Refusal && !isJsonName(name)) return undefined;
    throw error;
  }
}

/** The open tasks of a plan, or else the lines of a list. */
export function parseWorklist(source: PlanSource): string[] {
  const { tasks = [] } = planIn(source) ?? {};
  return tasks.length > 0 ? inWorkOrder(tasks).map((task) => task.text) : linesOf(source.files[""] ?? "");
}

/** Why a plan's open tasks can't be taken for independent items, if they can't. */
export function whyNoList(source: PlanSource): string | undefined {
  const { tasks = [], checks = [] } = planIn(source) ?? {};
  const open = inWorkOrder(tasks);
  const keys = new Set(open.map(({ key }) => key));
  const waiting = open.find(({ dependsOn, isHeld }) => isHeld || dependsOn.some((key) => keys.has(key)));
  if (waiting) return `task ${waiting.id} depends on another`;
  return checks.length > 0 || open.some((task) => task.checks.length > 0) ? "it has checks" : undefined;
}
