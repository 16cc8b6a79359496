// A folder with a Markdown file for each task, as Backlog.md keeps it. A task's fields are in its front matter.

import { listOf } from "../basics/quantities.ts";
import { boxesOf, entriesOf, fieldsOf, scalarOf } from "./json.ts";
import { neededIn } from "./markdown-syntax.ts";
import { type Entry, lineageOf, type Outline } from "./outline.ts";
import { treeOfYaml, yamlDialect } from "./yaml.ts";

const FRONT_MATTER = /^(---\r?\n.*?\n)---[ \t]*(?:\r?\n|$)/s;
const STATUSES = { done: "Done", open: "To Do" };
const ID_IN_NAME = /^[a-z]+-[\d.]*\d/i;

/** Backlog.md takes an id with any prefix, as a project may have changed its own. */
const numberOf = (id: string): string => id.replace(/^[a-z]+-0*(?=\d)/i, "");

function taskIn(file: string, text: string): { entry: Entry; parentId: string } | { problem: string } | undefined {
  const [whole = "", yaml = ""] = FRONT_MATTER.exec(text) ?? [];
  const { root, problem } = treeOfYaml(yaml);
  if (problem && !/^status: *["']?done\b/im.test(yaml)) return { problem: `${file}: ${problem}.` };
  const fields = fieldsOf(root);
  const [entry] = fields.has("title") ? entriesOf(root, yamlDialect(text, "status: Done", STATUSES)) : [];
  if (!entry) return undefined;
  const body = text.slice(whole.length).split(/\r?\n/);
  entry.details.push("", ...body.filter((line) => !/^<!-- [\w:]+ -->$/.test(line)));
  entry.needs.push(...body.flatMap(neededIn));
  entry.file = file;
  return { entry, parentId: scalarOf(fields.get("parent_task_id")) };
}

/** `finished` are the names of the files that have been filed away. */
export function readFolder(files: Record<string, string>, finished: string[]): Outline {
  const names = Object.keys(files).sort(new Intl.Collator("en", { numeric: true }).compare);
  const read = names.map((name) => taskIn(name, files[name] ?? ""));
  const tasks = read.flatMap((task) => (task && "entry" in task ? task : []));
  const problems = read.flatMap((task) => (task && "problem" in task ? task.problem : []));
  const byNumber = new Map(tasks.map(({ entry }) => [numberOf(entry.id ?? entry.title), entry]));
  const filed = new Set(finished.map((name) => numberOf(ID_IN_NAME.exec(name)?.[0] ?? name)));
  for (const { entry, parentId } of tasks) {
    const parent = byNumber.get(numberOf(parentId));
    if (!lineageOf(parent).includes(entry)) entry.parent = parent;
    entry.needs = entry.needs.flatMap((id) => byNumber.get(numberOf(id))?.id ?? (filed.has(numberOf(id)) ? [] : id));
  }
  const entries = tasks.map(({ entry }) => entry);
  const others = names.filter((name, index) => !read[index] && !/^readme\./i.test(name));
  const remarks = others.length > 0 ? [`No task, with no "title" in its front matter: ${listOf(others)}`] : [];
  return { introduction: "", entries, boxes: boxesOf(entries), checks: [], problems, remarks };
}
