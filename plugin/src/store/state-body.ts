import type { Editable } from "../engine/events.ts";
import { readBox } from "../protocol/box.ts";
import { noSteps } from "../protocol/steps.ts";

type StateBody = Pick<Editable, "task" | "steps" | "notes" | "told">;

/** In their order in the file. The first two are always written, so a task's own `## Completed` is never the last. */
const SECTIONS = ["Completed", "Next Steps", "Dropped", "Unaccounted", "Notes", "From you"] as const;
type Section = (typeof SECTIONS)[number];

/** So that a heading in the text is not taken for one of ours. */
const quoted = (text: string): string =>
  text
    .split("\n")
    .map((line) => (line ? `> ${line}` : ">"))
    .join("\n");
const unquoted = (text: string): string => text.replace(/(?<=^|\n)> ?/g, "").trim();

export function formatBody({ task, steps, notes, told = [] }: StateBody): string {
  // A line that is no detail, as a step from the host's todo list may have, would be read back as part of the task.
  const boxes = (mark: string, items: string[]): string[] =>
    items.map((item) => `- [${mark}] ${item.replace(/\r|\n(?! +- )/g, " ")}`);
  const contents: Record<Section, string[]> = {
    Completed: boxes("x", steps.completed),
    "Next Steps": boxes(" ", steps.open),
    Dropped: boxes("-", steps.dropped),
    Unaccounted: boxes(" ", steps.unaccounted),
    Notes: notes ? [quoted(notes)] : [],
    "From you": told.length > 0 ? [told.map(quoted).join("\n\n")] : [],
  };
  const sections = SECTIONS.filter((section, index) => index < 2 || contents[section].length > 0);
  return `\n${[task, ...sections.map((section) => [`## ${section}`, ...contents[section]].join("\n"))].join("\n\n")}\n`;
}

function sectionOf(line: string): Section | undefined {
  const title = line
    .match(/^ {0,3}#{1,3}\s*(\w[\w\s]{0,30}?)[\s:#]*$/)?.[1]
    ?.replace(/\s+/g, " ")
    .toLowerCase();
  return SECTIONS.find((section) => section.toLowerCase() === title);
}

/** Our part starts at the last `## Completed` or `## Next Steps`, whichever of the two comes first. */
function findLists(sections: (Section | undefined)[]): number {
  const starts = [sections.lastIndexOf("Completed"), sections.lastIndexOf("Next Steps")].filter((index) => index >= 0);
  return starts.length > 0 ? Math.min(...starts) : sections.length;
}

export function parseBody(body: string): StateBody {
  const lines = body.split("\n");
  const sections = lines.map(sectionOf);
  const start = findLists(sections);
  const steps = noSteps();
  const texts = { Notes: [] as string[], "From you": [] as string[] };
  /** What the user wrote among the lists that is no step. It joins the task, so that the agent gets it. */
  const remarks: string[] = [];
  let section: Section | undefined;
  let last: string[] | undefined;
  let indent = 0;

  for (const [offset, line] of lines.slice(start).entries()) {
    const item = line.match(/^\s*(?:[-*+•–]|\d+[.)])(?:\s+|(?=\[))(.*)$/s)?.[1]?.trim();
    if (sections[start + offset] || /^#+\s/.test(line)) [section, last] = [sections[start + offset], undefined];
    if (sections[start + offset]) continue;
    if (section === "Notes" || section === "From you") texts[section].push(line);
    else if (item !== undefined && last === steps.open && line.search(/\S/) > indent + 1)
      last.push(`${last.pop()}\n${" ".repeat(line.search(/\S/) - indent)}- ${item}`);
    else if (section && item !== undefined) {
      indent = line.search(/\S/);
      const { mark, text } = readBox(item);
      const unticked = section === "Unaccounted" ? steps.unaccounted : steps.open;
      const unmarked = section === "Completed" ? steps.completed : section === "Dropped" ? steps.dropped : unticked;
      last = text
        ? { ticked: steps.completed, dropped: steps.dropped, open: unticked, none: unmarked }[mark]
        : undefined;
      last?.push(text);
    } else if (last && /^\s+\S/.test(line)) last.push(`${last.pop()} ${line.trim()}`);
    else remarks.push(line);
  }
  const task = [lines.slice(0, start), remarks]
    .map((part) => part.join("\n").trim())
    .filter(Boolean)
    .join("\n\n");
  const told = texts["From you"]
    .join("\n")
    .split(/\n\s*\n/)
    .map(unquoted)
    .filter(Boolean);
  return { task, steps, notes: unquoted(texts.Notes.join("\n")) || undefined, ...(told.length > 0 && { told }) };
}
