import { readBox } from "./box.ts";
import { type Line, undecorated } from "./lines.ts";
import { readSignal } from "./signals.ts";
import type { Steps } from "./steps.ts";

export interface Lists {
  steps: Steps;
  /** Those of the open steps that have no box, where others have one. */
  unboxed: string[];
  notes?: string;
  /** What the agent has to say to the user. Empty where the section says that there is nothing. */
  advice?: string;
  /** What is left when lists, headings and signals are taken out. */
  prose: string;
}

type Topic = "completed" | "next" | "optional" | "notes" | "advice" | "other";

const TOPICS: [Topic, RegExp][] = [
  ["advice", /^(?:\w+ )?for the user$/i],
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
const LONGEST_SECTION = 4000;
const LONGEST_STEP = 2000;
const MOST_STEPS = 1000;

function isPlaceholder(text: string): boolean {
  const plain = undecorated(text);
  return plain === "" || (PLACEHOLDER.test(plain) && !EXCEPTION.test(plain));
}

/** A heading, or a line that stands in for one, such as `**Next steps:**`. */
function readTitle(line: Line): { topic: Topic; level: number } | undefined {
  if (line.item || !(line.heading || /[:：]|^\s*(?:\*\*|__)/.test(line.text))) return undefined;
  const plain = undecorated(line.text);
  const [, label = plain, rest] = plain.match(/^([^:：]{1,60})[:：](.*)$/) ?? [];
  const standsAlone =
    rest === undefined ? /^\s*(?:\*\*|__).{1,60}(?:\*\*|__)\s*$/.test(line.text) : isPlaceholder(rest);
  if (!line.heading && !standsAlone) return undefined;
  const topic = TOPICS.find(([, pattern]) => pattern.test(label.trim()))?.[0] ?? "other";
  return { topic, level: line.heading ?? LABEL_LEVEL };
}

interface Entry {
  group: "open" | "completed" | "dropped" | "none";
  text: string;
  depth: number;
  hasBox: boolean;
}

/** Checkboxes count under any heading, in any language. Plain bullets count straight under a heading that we know. */
function entryOf({ text: item, depth }: NonNullable<Line["item"]>, topics: Topic[]): Entry | undefined {
  const topic = topics.at(-1);
  const box = readBox(item);
  const hasBox = box.mark !== "none";
  if (!hasBox && (depth > 0 || (topic !== "completed" && topic !== "next"))) return undefined;
  const text = box.text.replace(/^[✅✓✔☑]\uFE0F?\s*/u, "");
  const isTicked = box.mark === "ticked" || (!hasBox && (topic === "completed" || text !== box.text));
  const group = box.mark === "dropped" ? "dropped" : isTicked ? "completed" : "open";
  const section = topics.findLast((each) => each !== "other");
  const isOptional =
    box.optional || section === "optional" || section === "advice" || MARKED_OPTIONAL.test(undecorated(text));
  return { group: isPlaceholder(text) || (group === "open" && isOptional) ? "none" : group, text, depth, hasBox };
}

/** What is indented under a step is a part of it, and an open box there keeps the step open. */
function addDetail(step: Entry, item: NonNullable<Line["item"]>, topics: Topic[]): void {
  if (step.text.length < LONGEST_STEP) step.text += `\n${"  ".repeat(item.depth - step.depth)}- ${item.text}`;
  if (step.group === "completed" && entryOf(item, topics)?.group === "open")
    Object.assign(step, { group: "open", hasBox: true });
}

export function readLists(lines: Line[]): Lists {
  const entries: Entry[] = [];
  const sections: Record<"notes" | "advice" | "prose", string[]> = { notes: [], advice: [], prose: [] };
  let titles: { topic: Topic; level: number }[] = [];
  let topics: Topic[] = [];
  let step: Entry | undefined;

  for (const line of lines) {
    const { text, place, item, wrapped } = line;
    const isSignal = place === "text" && readSignal(text);
    const title = place === "text" && !wrapped && !isSignal ? readTitle(line) : undefined;
    if (isSignal || title) {
      titles = title ? [...titles.filter(({ level }) => level < title.level), title] : [];
      topics = titles.map(({ topic }) => topic);
      if (title?.topic !== "other") continue;
    }
    for (const topic of topics) if (topic === "notes" || topic === "advice") sections[topic].push(text);
    if (place !== "text" || wrapped) continue;
    if (item && step && step.group !== "none" && item.depth > step.depth) {
      addDetail(step, item, topics);
      continue;
    }
    if (item) step = entryOf(item, topics);
    if (item && step) entries.push(step);
    else if (topics.at(-1) !== "next" || !isPlaceholder(text)) sections.prose.push(text);
  }
  const texts = (wanted: (entry: Entry) => boolean): string[] =>
    entries
      .filter(wanted)
      .slice(0, MOST_STEPS)
      .map(({ text }) => text);
  const [open = [], completed = [], dropped = []] = ["open", "completed", "dropped"].map((name) =>
    texts(({ group }) => group === name),
  );
  const joined = (section: string[]): string =>
    section
      .join("\n")
      .replace(/\n{3,}/g, "\n\n")
      .trim();
  const [notes, advice] = [sections.notes, sections.advice].map((section) => joined(section).slice(0, LONGEST_SECTION));
  return {
    steps: { open, completed, dropped, unaccounted: [] },
    unboxed: entries.some(({ hasBox }) => hasBox) ? texts(({ group, hasBox }) => group === "open" && !hasBox) : [],
    notes: notes || undefined,
    advice: advice ? (isPlaceholder(advice.replace(/^[-*] /, "")) ? "" : advice) : undefined,
    prose: joined(sections.prose),
  };
}
