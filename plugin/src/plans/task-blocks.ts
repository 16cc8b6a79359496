// The `<task>` blocks of a GSD plan. They only look like XML: code in them is not escaped.

import { listOf } from "../basics/quantities.ts";
import { commandsOfScript, plainCommand } from "./commands.ts";
import { boxesOf } from "./json.ts";
import type { PlanLine } from "./markdown-lines.ts";
import { neededIn, splitId } from "./markdown-syntax.ts";
import type { Entry, Outline } from "./outline.ts";

const OPENING = /^\s*<task(?:\s[^<>]*)?(?=>)/;
const CLOSING = "</task>";
const DONE = ' status="done"';
/** What is expected of a command is often written after it. */
const EXPECTATION =
  /\s(?:returns|shows|prints|outputs|succeeds|completes|runs|builds|compiles|reports|exits|contains|finds|matches)\b/;
const ENTITIES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"' };

function inside(tag: string, text: string): string | undefined {
  const content = new RegExp(`<${tag}>(.*?)</${tag}>`, "s").exec(text)?.[1];
  return content?.trim().replace(/&(?:amp|lt|gt|quot);/g, (entity) => ENTITIES[entity] ?? entity);
}

const verifyOf = (block: string): string => inside("automated", block) ?? inside("verify", block) ?? "";

/** All of a `<verify>` or none of it, as a sentence among its lines may say what the commands are to show. */
function checksOf(block: string): string[] {
  const lines = verifyOf(block).match(/\S.*/g) ?? [];
  const commands = lines.flatMap((line) => (EXPECTATION.test(line) ? [] : plainCommand(line.trim())));
  if (commands.length < lines.length) return [];
  return commands.length > 1 ? commandsOfScript(commands.join("\n")) : commands;
}

function entryOf({ source, offset }: PlanLine, block: string): Entry {
  const [tag = ""] = OPENING.exec(source) ?? [];
  const body = block.slice(tag.length + 1);
  const attribute = (name: string): RegExpExecArray | null => new RegExp(`\\s${name}=(["'])(.*?)\\1`).exec(tag);
  const [named = ""] = (
    inside("name", body) ??
    inside("title", body) ??
    attribute("name")?.[2] ??
    body.replace(/<[^<>]*>/g, "").trim()
  ).split(/\r?\n/, 1);
  const { id = attribute("id")?.[2], title } = splitId(named);
  const listed = inside("depends_on", body) ?? attribute("depends_on")?.[2];
  const needs = [listed?.replace(/[[\]]/g, "") ?? [], body.split(/<\/?\w+>|\r?\n/).flatMap(neededIn)].flat();
  const status = attribute("status");
  const edit = { offset: offset + (status?.index ?? tag.length), length: status?.[0].length ?? 0 };
  return {
    ...{ id, title, name: title, needs },
    details: body.split(/\r?\n/).filter((line) => !/^\s*<name>.*<\/name>\s*$/.test(line)),
    mark: /^(?:done|completed?)$/i.test(status?.[2] ?? "") ? "ticked" : "open",
    // A GSD checkpoint waits for a person, so the loop passes over it.
    optional: attribute("type")?.[2]?.startsWith("checkpoint"),
    checks: checksOf(body),
    ticks: [{ ...edit, content: DONE }],
    unticks: [{ ...edit, content: "" }],
  };
}

/** Nothing, unless the text has such blocks outside its code. */
export function readTaskBlocks(text: string, lines: PlanLine[]): Outline | undefined {
  const openings = lines.filter(({ source, place }) => place === "text" && OPENING.test(source));
  const entries: Entry[] = [];
  let [around, from] = ["", 0];
  for (const [index, line] of openings.entries()) {
    const rest = text.slice(line.offset, openings[index + 1]?.offset);
    const end = rest.lastIndexOf(CLOSING);
    // A `<task>` with no attributes and no parts is a placeholder in some other plan.
    if (!/^\s*<task(?:\s|>\s*<\w)/.test(rest)) continue;
    entries.push(entryOf(line, end < 0 ? rest : rest.slice(0, end)));
    around += text.slice(from, line.offset);
    from = line.offset + (end < 0 ? rest.length : end + CLOSING.length);
  }
  if (entries.length === 0) return undefined;
  const introduction = (around + text.slice(from)).replace(/<tasks>\s*<\/tasks>\s*/, "").trim();
  const remarks = entries.flatMap(({ optional, mark, title }) =>
    optional && mark === "open" ? `A checkpoint is left to you, and the loop does not wait for it: ${title}` : [],
  );
  const unrun = entries.filter(
    ({ mark, checks, details }) => mark === "open" && checks.length === 0 && verifyOf(details.join("\n")),
  );
  if (unrun.length > 0)
    remarks.push(
      `The <verify> of these tasks does not read as commands, so it is not run: ${listOf(unrun.map(({ title }) => title))}`,
    );
  return { introduction, entries, boxes: boxesOf(entries), checks: [], remarks };
}
