import { stripVTControlCharacters } from "node:util";
import { type Edit, getNodeValue, type Node, type ParseError, parseTree } from "jsonc-parser";
import { clip, listOf } from "../basics/quantities.ts";
import { parseJson } from "../options/validate.ts";
import { commandOrNone } from "./commands.ts";
import { neededIn } from "./markdown-syntax.ts";
import { type Box, type Entry, labelOf, lineageOf, type Mark, type Outline } from "./outline.ts";
import { FIRST_TAG } from "./task.ts";

type Fields = Map<string, Node>;

/** How a format writes that a task is done. */
export interface Dialect {
  statuses: { done: string; open: string };
  /** For a task with no state: the text to put before its first key, which is at `offset`. */
  addition(offset: number): string;
}

const JSON_DIALECT: Dialect = { statuses: { done: '"done"', open: '"pending"' }, addition: () => '"passes": true, ' };

const LISTS = ["userStories", "user_stories", "stories", "features", "tasks", "subtasks", "issues", "items", "phases"];
const TITLES = ["title", "name", "description"];
const STATES = ["passes", "done", "completed", "status"];
const NEEDS = ["dependencies", "dependsOn", "depends_on", "depends-on", "deps", "needs", "blockedBy", "blocked_by"];
/** What is read into a field of its own, or changes while the work goes on, is left out of a task's text. */
const UNSAID = new Set([
  ...STATES,
  ...NEEDS,
  "id",
  "priority",
  "branchName",
  "parentId",
  "assignee",
  "ordinal",
  "parallel_group",
]);
const BOOKKEEPING = /(?:_at|At|_by|_date|_hash|_count)$/;
const DONE = /^(?:true|yes|done|closed|completed?|pass(?:ed|ing))$/;
const DROPPED = /^(?:cancell?ed|dropped|skipped|won'?t ?(?:do|fix)|tombstone)$/;
const PRIORITIES = ["critical", "high", "medium", "low"];

export function fieldsOf(node: Node | undefined): Fields {
  const properties = node?.type === "object" ? (node.children ?? []) : [];
  return new Map(properties.flatMap(({ children: [key, value] = [] }) => (value ? [[key?.value, value]] : [])));
}

/** A title ends up in a commit's subject and in the environment, and neither can hold a NUL. */
export const scalarOf = (node: Node | undefined): string =>
  stripVTControlCharacters(`${node?.value ?? ""}`)
    .replaceAll("\0", "")
    .trim();
const itemsOf = (node: Node | undefined): Node[] =>
  node?.type === "array" ? (node.children ?? []) : node ? [node] : [];
const stateKeysOf = (fields: Fields): string[] => STATES.filter((key) => fields.has(key));
const commandsOf = (node: Node | undefined): string[] => itemsOf(node).map(scalarOf).flatMap(commandOrNone);
const isList = (node: Node | undefined): boolean => node?.type === "array" && node.children?.[0]?.type === "object";
const listKeyOf = (fields: Fields): string | undefined => LISTS.find((key) => isList(fields.get(key)));

/** A task with none of the usual keys goes by its first text, and is not lost. */
function titleKeyOf(fields: Fields): string | undefined {
  const texts = [...fields.keys()].filter((key) => fields.get(key)?.type === "string" && !UNSAID.has(key));
  return [...TITLES, ...texts].find((key) => scalarOf(fields.get(key)));
}

function detailsOf(fields: Fields, skipped: (string | undefined)[]): string[] {
  return [...fields].flatMap(([key, node]) => {
    if (UNSAID.has(key) || BOOKKEEPING.test(key) || skipped.includes(key)) return [];
    const values = itemsOf(node).map((item) => (item.children ? JSON.stringify(getNodeValue(item)) : scalarOf(item)));
    if (!values.some(Boolean)) return [];
    return node.type === "array" ? [`${key}:`, ...values.map((value) => `- ${value}`)] : [`${key}: ${values[0]}`];
  });
}

function priorityOf(node: Node | undefined): number | undefined {
  const written = scalarOf(node).toLowerCase();
  if (/^p?-?\d+(?:\.\d+)?$/.test(written)) return Number(written.replace("p", ""));
  return PRIORITIES.includes(written) ? PRIORITIES.indexOf(written) : undefined;
}

/** The ids that a task is linked to in one way. A link with no type blocks. */
function linksOf(fields: Fields, type: "blocks" | "parent-child"): string[] {
  return NEEDS.flatMap((key) => itemsOf(fields.get(key))).flatMap((node) => {
    const link = fieldsOf(node);
    const id = scalarOf(link.get("depends_on_id") ?? link.get("id") ?? node.children?.[0]?.children?.[1] ?? node);
    return id && (scalarOf(link.get("type")) || "blocks") === type ? [id] : [];
  });
}

function statesOf(fields: Fields, { statuses }: Dialect, isDone: boolean): Edit[] {
  return stateKeysOf(fields).map((key) => {
    const { offset = 0, length = 0 } = fields.get(key) ?? {};
    const value = key === "status" ? statuses[isDone ? "done" : "open"] : `${isDone}`;
    // In YAML a key may end its line.
    return { offset, length, content: length > 0 ? value : ` ${value}` };
  });
}

function ticksOf(node: Node, dialect: Dialect): Edit[] {
  const edits = statesOf(fieldsOf(node), dialect, true);
  const offset = node.children?.[0]?.offset ?? 0;
  return edits.length > 0 ? edits : [{ offset, length: 0, content: dialect.addition(offset) }];
}

export function entriesOf(node: Node, dialect: Dialect, parent?: Entry): Entry[] {
  const fields = fieldsOf(node);
  const [titleKey, listKey] = [titleKeyOf(fields), listKeyOf(fields)];
  const own = scalarOf(fields.get("id")) || undefined;
  const [title = "", ...more] = scalarOf(fields.get(titleKey ?? "id")).split(/\r?\n/);
  const children = itemsOf(fields.get(listKey ?? ""));
  if (!title) return children.flatMap((child) => entriesOf(child, dialect, parent));
  const states = stateKeysOf(fields).map((key) => scalarOf(fields.get(key)).toLowerCase());
  const isDropped = states.some((state) => DROPPED.test(state));
  const mark: Mark = isDropped ? "dropped" : DONE.test(states[0] ?? "") ? "ticked" : "open";
  const onlyGroups = children.length > 0 && states.length === 0;
  const entry: Entry = {
    id: own && parent?.id && /^\d+$/.test(own) ? `${parent.id}.${own}` : own,
    name: own ?? title,
    title,
    details: [...more, ...detailsOf(fields, [titleKey, listKey])],
    // Task Master works on no subtask of a task that is closed.
    mark: mark === "open" ? (parent?.mark ?? mark) : mark,
    optional: parent?.optional || fields.get("optional")?.value === true || states.includes("deferred"),
    priority: priorityOf(fields.get("priority")),
    needs: [...linksOf(fields, "blocks"), ...scalarOf(fields.get("description")).split("\n").flatMap(neededIn)],
    checks: commandsOf(fields.get("check")),
    parent,
    isContainer: scalarOf(fields.get("issue_type")) === "epic" || onlyGroups,
    ticks: onlyGroups ? [] : ticksOf(node, dialect),
    unticks: statesOf(fields, dialect, false),
  };
  return [entry, ...children.flatMap((child) => entriesOf(child, dialect, entry))];
}

export function boxesOf(entries: Entry[]): Box[] {
  return entries
    .filter(({ isContainer }) => !isContainer)
    .map((entry) => {
      const { mark, optional } = entry;
      return { text: `${labelOf(entry)}${mark === "dropped" ? ": cancelled" : ""}`, mark, optional };
    });
}

function treeOf(text: string): { root?: Node; isValid: boolean } {
  const errors: ParseError[] = [];
  return { root: parseTree(text, errors, { allowTrailingComma: true }), isValid: errors.length === 0 };
}

/** One issue a line, as beads exports them. Its epics hold the issues that name them as a parent. */
function readIssues(lines: string[], name: string): Outline {
  const issues = lines.flatMap((line, index) => {
    const { root, isValid } = treeOf(line);
    // This refuses the line by its number, unless it is blank.
    if (!isValid && line.trim()) parseJson("\n".repeat(index) + line, name);
    return root ? [{ fields: fieldsOf(root), entries: entriesOf(root, JSON_DIALECT) }] : [];
  });
  // Records with no state are data, and no plan.
  const entries = issues.some(({ fields }) => stateKeysOf(fields).length)
    ? issues.flatMap((issue) => issue.entries)
    : [];
  const epics = new Map(entries.filter(({ isContainer }) => isContainer).map((epic) => [epic.id, epic]));
  for (const issue of issues) {
    const [[entry], epic] = [issue.entries, epics.get(linksOf(issue.fields, "parent-child")[0] ?? "")];
    if (entry && !lineageOf(epic).includes(entry)) entry.parent = epic;
  }
  return { introduction: "", entries, boxes: boxesOf(entries), checks: [], isReadOnly: true };
}

/** JSON, or JSON Lines. `name` is what a refusal calls the file. */
export function readJson(text: string, name: string, tag?: string): Outline {
  const lines = text.split("\n");
  const first = treeOf(lines.find((line) => line.trim()) ?? "");
  const isIssue = first.isValid && first.root?.type === "object" && fieldsOf(first.root).has("id");
  if (/\.jsonl$/i.test(name) || (isIssue && !listKeyOf(fieldsOf(first.root)))) return readIssues(lines, name);
  const { root, isValid } = treeOf(text);
  if (!isValid) parseJson(text, name);
  return outlineOf(root, JSON_DIALECT, tag);
}

/** Task Master has a list for each tag. The one that is `wanted` may still be empty. */
function chooseTag(top: Fields, wanted = FIRST_TAG): Pick<Outline, "tag" | "remarks"> {
  const tags = listKeyOf(top) ? [] : [...top.keys()].filter((key) => listKeyOf(fieldsOf(top.get(key))));
  const tag = tags.includes(wanted) || (wanted !== FIRST_TAG && tags.length > 0) ? wanted : tags[0];
  const others = tags.filter((each) => each !== tag);
  const remark = `The tasks are those of the tag "${tag}", and not of: ${listOf(others, 20)}`;
  return { tag, remarks: others.length > 0 ? [remark] : [] };
}

/** The tasks and subtasks that are written as a bare string, and so can't be ticked. */
function textsAmong(items: Node[]): Node[] {
  return items.flatMap((node) => {
    const fields = fieldsOf(node);
    return node.type === "string" ? node : textsAmong(itemsOf(fields.get(listKeyOf(fields) ?? "")));
  });
}

export function outlineOf(root: Node | undefined, dialect: Dialect, wantedTag?: string): Outline {
  const top = fieldsOf(root);
  const { tag, remarks } = chooseTag(top, wantedTag);
  const holder = tag === undefined ? top : fieldsOf(top.get(tag));
  const items = itemsOf(root?.type === "array" ? root : holder.get(listKeyOf(holder) ?? ""));
  const entries = items.flatMap((node) => entriesOf(node, dialect));
  const bare = textsAmong(items).map((node) => `"${clip(scalarOf(node), 80)}"`);
  return {
    ...{ entries, tag, remarks },
    title: ["title", "name", "project"].map((name) => scalarOf(top.get(name))).find(Boolean),
    introduction: detailsOf(holder, [listKeyOf(holder)]).join("\n"),
    boxes: boxesOf(entries),
    checks: commandsOf(holder.get("validationCommands")),
    branchName: scalarOf(top.get("branchName")) || undefined,
    problems: bare.length > 0 ? [`A task needs a "title", so that it can be ticked: ${listOf(bare)}`] : [],
  };
}
