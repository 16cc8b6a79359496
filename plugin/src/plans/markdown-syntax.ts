// What one line of a Markdown plan says.

import type { Edit } from "jsonc-parser";
import { MARK, readBox } from "../protocol/box.ts";
import { commandsOfScript, plainCommand } from "./commands.ts";
import type { PlanLine } from "./markdown-lines.ts";
import type { Box } from "./outline.ts";

export interface WrittenBox extends Box {
  tick: Edit;
}

const BULLET = /^\s*(?:(?:[-*+]|\d{1,9}[.)])\s+)+/;
const HASHES = /^\s*#{1,6}\s+/;
const NUMBER = String.raw`\d+[a-z]?(?:\.\d+[a-z]?)*`;
const SEPARATOR = String.raw`(?:[.):：\]]|\*\*| [-–—] )`;
const ID_FORMS = [
  `(?:[Tt]ask|TASK|Iteration) #?([A-Z]?${NUMBER}|[A-Z](?=:))`,
  String.raw`(T${NUMBER}|#\d+|[A-Z]+\d*-0\d+|\d+\.${NUMBER})`,
  // "SHA-256 sums" and "404 page" have no ids, so these need punctuation after them.
  `((?:[A-Z]+\\d*-)?${NUMBER})(?=${SEPARATOR})`,
];
const ID = new RegExp(String.raw`^(?:\*\*|\[)?(?:${ID_FORMS.join("|")})${SEPARATOR}*\*?(?:\s+|$|(?<=：)|(?<= ))`);
const TASK_HEADING = /^\W*(?:(?:task|iteration) |T\d|US-\d)/i;
const REFERENCE = `(?:[A-Z]+-?|task-|#)?${NUMBER}`;
const REFERENCES = `(?:[ ,]+(?:and )?(?:[Tt]asks? )?${REFERENCE}(?:[-–]${REFERENCE})?)+`;
const CLAUSE = "(?:^|[.;] | [-–—] )";
const LABELLED_NEEDS = new RegExp(String.raw`${CLAUSE}depends(?: on)?:\s*(.*)`, "i");
/** In passing, or under a label that may as well list libraries, only ids count. */
const NEEDS = new RegExp(
  String.raw`(?:${CLAUSE}|\()(?:(?:[Dd]epends(?: on)?|Dependencies|[Bb]locked by):?|(?:Requires|Needs|After):(?=${REFERENCES}\W*$))(${REFERENCES})`,
);

/** The text without its bullet or its heading's marks. */
export function contentOf({ text, heading }: PlanLine): string {
  return (heading && HASHES.test(text) ? text.replace(HASHES, "") : text.replace(BULLET, "")).trim();
}

export function splitId(text: string): { id?: string; title: string; isParallel: boolean } {
  const [prefix = "", ...forms] = ID.exec(text) ?? [];
  const id = forms.find(Boolean);
  const rest = text.slice(prefix.length);
  // The bold that opened before the id closes in the title.
  const title = prefix.split("**").length === 2 ? rest.replace("**", "") : rest.replace(/^\*\*([^*]+)\*\*$/, "$1");
  const [marks = ""] = /^(?:\[(?:P|US\d+)\] *)+/.exec(title) ?? [];
  return { id, title: title.slice(marks.length) || text, isParallel: marks.includes("[P]") };
}

/** A heading such as "FR-1: Speed" with no boxes is a requirement, and nothing to work on. */
export function isTaskHeading(text: string, hasBoxes: boolean): boolean {
  return ID.test(text) && (TASK_HEADING.test(text) || (hasBoxes && /^\W*[A-Z]+\d*-\d/.test(text)));
}

/** Where the reason for dropping starts, or -1. The colon of an id, a step's number or a code span gives none. */
export function reasonAt(title: string): number {
  const masked = title.replace(/`[^`]*`|^\W*step \d+:/gi, (span) => "x".repeat(span.length));
  return [...masked.matchAll(/(?::\s|：)(?=\s*\S)/g)].at(-1)?.index ?? -1;
}

export function withoutBox(content: string): string {
  return readBox(content).text.trim();
}

export function boxOf(line: PlanLine): WrittenBox | undefined {
  if (line.place !== "text" || !(line.heading || BULLET.test(line.text))) return undefined;
  const content = line.item?.text ?? contentOf(line);
  const { mark: written, text: rest, optional } = readBox(content);
  const [place, text] = [MARK.exec(line.source), rest.trim()];
  if (written === "none" || !place || !text) return undefined;
  const hasReason = (): boolean => reasonAt(splitId(withoutBox(contentOf(line))).title) >= 0;
  const mark = written === "dropped" && !hasReason() ? "open" : written;
  const tick = { offset: line.offset + place.index + 1, length: place[0].length - 2, content: "x" };
  return { text, mark, optional: optional ?? /^[\d.]+\* /.test(text), tick };
}

/** The line without its box, so that a tick does not change a task's text. */
export function unmarked(line: PlanLine): string {
  const box = boxOf(line);
  if (!box) return line.source;
  const note = box.mark === "dropped" ? "(dropped) " : box.optional ? "(optional) " : "";
  return `${line.text.slice(0, line.text.indexOf("["))}${note}${withoutBox(contentOf(line))}`;
}

/** Without the emphasis around a label, as in `**Check:**` or `_Depends on: 2_`. */
function plain(text: string): string {
  return text.replace(/^([*_]{1,2})([^*_:]+)(?::\1|\1:)/, "$2:").replace(/^([*_]{1,2})(.*)\1$/, "$2");
}

export function checksIn(content: string): string[] {
  const command = /^check: *(.+)/i.exec(plain(content))?.[1];
  return command ? plainCommand(command) : [];
}

/** What a line of prose says that its task depends on. */
export function neededIn(line: string): string[] {
  const content = plain(line.replace(BULLET, "").trim());
  const ids = NEEDS.exec(content)?.[1]?.match(/[\w#-]*\d[\w.–-]*/g);
  return ids ?? [LABELLED_NEEDS.exec(content)?.[1] || []].flat();
}

/** What these lines say that a task depends on. A label with nothing after it has its list below. */
export function needsIn(lines: PlanLine[]): string[] {
  let label: PlanLine | undefined;
  return lines.flatMap((line) => {
    const content = plain(withoutBox(contentOf(line)));
    if (label && line.item && line.item.depth > (label.item?.depth ?? -1) && !boxOf(line)) return content;
    const needs = LABELLED_NEEDS.exec(content)?.[1] ?? NEEDS.exec(content)?.[1]?.trim();
    if (content) label = needs === "" ? line : undefined;
    return needs || [];
  });
}

/** The commands of a `Validation Commands` section: in its lists, and in its blocks of shell code. */
export function commandsIn(lines: PlanLine[]): string[] {
  let script: string[] | undefined;
  let isShell = false;
  return lines.flatMap((line) => {
    if (line.place === "quote" || line.heading) return [];
    const language = line.place === "code" ? /^\s*(?:`{3,}|~{3,})\s*(\w*)/.exec(line.text)?.[1] : undefined;
    if (language !== undefined) {
      const commands = script && isShell ? commandsOfScript(script.join("\n")) : [];
      [script, isShell] = [script ? undefined : [], /^(?:|sh|bash|zsh|shell|console)$/.test(language)];
      return commands;
    }
    if (script?.push(line.text)) return [];
    const content = plain(withoutBox(contentOf(line)));
    return plainCommand(content.replace(/^([^`]*`[^`]+`)(?::| [-–—(#]).*/, "$1"));
  });
}
