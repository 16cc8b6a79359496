import { type Line, readBox, undecorated } from "./lines.ts";
import { readSignal } from "./signals.ts";
import { noSteps, type Steps } from "./steps.ts";

export interface Lists {
  steps: Steps;
  /** Whether the reply has a list of open steps at all, be it empty. */
  listsOpen: boolean;
  notes?: string;
  /** What is left when lists, headings and signals are taken out. */
  prose: string;
}

type Topic = "completed" | "next" | "optional" | "notes" | "other";

const TOPICS: [Topic, RegExp][] = [
  ["optional", /\b(?:optional|future|nice[ -]to[ -]haves?|ideas|suggest\w*|possible|potential|out of scope)\b/i],
  ["completed", /^(?:completed|done|finished|accomplished)(?: (?:steps|tasks|work|so far|this \w+))?(?: \(.*\))?$/i],
  [
    "next",
    /^(?:next(?: steps?)?|(?:remaining|open|pending)(?: (?:steps|tasks|work))?|(?:still )?to[ -]?do)(?: \(.*\))?$/i,
  ],
  ["notes", /^notes$/i],
];

const PLACEHOLDER =
  /^\(?(?:none|n\/a|nothing(?: else| more)?|no (?:\w+ ){0,2}(?:steps?|work|tasks?|items?|actions?)|all (?:\w+ ){0,2}(?:done|completed?|finished)|无|なし|[-–—]+$)(?: (?:left|remains?|remaining|needed|required|outstanding|to do|for now|at this (?:time|point)))*(?:$|[.!,;:](?!\w)|。|\s*[()–—]|\s-)/i;
const EXCEPTION = /\b(?:except|but|other than|apart from|besides)\b/i;
const MARKED_OPTIONAL = /^(?:[([]optional[)\]]|optional(?:ly)?[:,])|[([]optional[)\]]\.?$/i;
/** Deeper than any heading, so that a bold label never ends a heading's section. */
const LABEL_LEVEL = 7;
const LONGEST_NOTES = 2000;

function isPlaceholder(text: string): boolean {
  const plain = undecorated(text);
  return plain === "" || (PLACEHOLDER.test(plain) && !EXCEPTION.test(plain));
}

/** A heading, or a line that stands in for one, such as `**Next steps:**`. */
function readTitle(line: Line): { topic: Topic; level: number } | undefined {
  if (line.item) return undefined;
  const plain = undecorated(line.text);
  const [, label = plain, rest] = plain.match(/^([^:：]{1,60})[:：](.*)$/) ?? [];
  const standsAlone =
    rest === undefined ? /^\s*(?:\*\*|__).{1,60}(?:\*\*|__)\s*$/.test(line.text) : isPlaceholder(rest);
  if (!line.heading && !standsAlone) return undefined;
  const topic = TOPICS.find(([, pattern]) => pattern.test(label.trim()))?.[0] ?? "other";
  return { topic, level: line.heading ?? LABEL_LEVEL };
}

/** Checkboxes count under any heading, in any language. Plain bullets count straight under a heading that we know. */
export function readLists(lines: Line[]): Lists {
  const steps = noSteps();
  const lists: Lists = { steps, listsOpen: false, prose: "" };
  const notes: string[] = [];
  const prose: string[] = [];
  let titles: { topic: Topic; level: number }[] = [];

  const takeItem = ({ text: item, nested }: NonNullable<Line["item"]>): boolean => {
    const topic = titles.at(-1)?.topic;
    const box = readBox(item);
    const text = box.text.replace(/^[✅✓✔☑]\uFE0F?\s*/u, "");
    if (box.mark === "none" && (nested || (topic !== "completed" && topic !== "next"))) return false;
    const ticked = box.mark === "ticked" || (box.mark === "none" && (topic === "completed" || text !== box.text));
    if (box.mark === "dropped") steps.dropped.push(text);
    else if (ticked) steps.completed.push(...(isPlaceholder(text) ? [] : [text]));
    else {
      lists.listsOpen = true;
      const section = titles.findLast((title) => title.topic !== "other");
      const optional = section?.topic === "optional" || MARKED_OPTIONAL.test(undecorated(text));
      if (!optional && !isPlaceholder(text)) steps.open.push(text);
    }
    return true;
  };

  for (const line of lines) {
    if (line.place === "text" && readSignal(line.text)) {
      titles = [];
      continue;
    }
    const title = line.place === "text" && !line.wrapped ? readTitle(line) : undefined;
    if (title) titles = [...titles.filter(({ level }) => level < title.level), title];
    if (title?.topic === "next") lists.listsOpen = true;
    if (title && title.topic !== "other") continue;
    if (titles.some(({ topic }) => topic === "notes")) notes.push(line.text);
    if (line.place !== "text" || line.wrapped || (line.item && takeItem(line.item))) continue;
    if (titles.at(-1)?.topic !== "next" || !isPlaceholder(line.text)) prose.push(line.text);
  }
  lists.prose = prose
    .join("\n")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
  if (notes.join("").trim()) lists.notes = notes.join("\n").trim().slice(0, LONGEST_NOTES);
  return lists;
}
