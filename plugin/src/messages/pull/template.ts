// Puts the parts of a pull request's text under the headings of the repository's template.

import { shownOnPage } from "./public.ts";

/** What a template's heading may ask for. The first topic that fits a heading takes it. */
const TOPICS = {
  behaviour: /breaking|behaviou?r|compatib|migrat/i,
  issue: /issue|ticket|closes|fixes|related|link/i,
  proof: /test|verif|validat|proof|\bqa\b/i,
  reading: /review|focus|risk/i,
  left: /todo|follow.?up|remaining|limitation|out of scope/i,
  why: /summary|description|overview|motivation|context|purpose|problem|\bwhy\b|\bwhat\b/i,
  work: /changes|solution|implementation|\bhow\b/i,
};

export interface Section {
  /** Unique, and the same in every release, as it marks the part on the forge. */
  name: string;
  topic: keyof typeof TOPICS;
  /** It has this heading where the template has none for it. */
  title?: string;
  text: string;
}

const PART = /<!-- auto-loop: (\w+) -->[\s\S]*?<!-- end -->/g;
const MARK = /<!-- (auto-loop: \w+|end) -->/g;
/** As in "Fixes # (issue)". */
const ISSUE_BLANK = /^(?:- )?(?:fix|clos|resolv)\w*:? +#\s*(?:[(<[].*)?$/im;

/** A section between hidden marks, by which it is found again. An empty one has them too, to be filled later. */
function marked({ name, text }: Section, heading?: string): string {
  return `<!-- auto-loop: ${name} -->\n${text && `${heading ? `${heading}\n` : ""}${text}\n\n`}<!-- end -->`;
}

function topicOf(heading: string): string | undefined {
  const asksForText = /^(#+ |\*\*)/.test(heading) && !/checklist|\btype\b|\bkind\b/i.test(heading);
  return asksForText ? Object.entries(TOPICS).find(([, words]) => words.test(heading))?.[0] : undefined;
}

/** The template's own words and boxes stay, since ticking one is for a person. */
export function fillTemplate(template: string, parts: Section[]): string {
  const left = new Set(parts);
  const take = (topic: string | undefined): Section[] =>
    [...left].filter((part) => part.topic === topic && left.delete(part));
  const shown = shownOnPage(template);
  const [issue] = ISSUE_BLANK.test(shown) ? take("issue") : [];
  const sections = shown.split(/^(?=#{1,6} |\*\*[^*\n]+\*\*:?$)/m).map((section) => {
    const [heading = "", ...lines] = section.trim().split("\n");
    const own = take(topicOf(heading));
    const answers = own.map((part, index) => marked(part, index > 0 ? `**${part.title}**` : undefined));
    const text = own.length > 0 ? [heading, ...answers, lines.join("\n").trim()].join("\n\n") : section;
    return { text: text.trim(), hasWhy: own.some(({ topic }) => topic === "why") };
  });
  const others = [...left].map((part) => marked(part, part.title && `## ${part.title}`));
  // What the template does not ask for follows the description, and so comes before any checklist.
  const all = sections.map(({ text }) => text).toSpliced(sections.findIndex(({ hasWhy }) => hasWhy) + 1, 0, ...others);
  const text = all.filter(Boolean).join("\n\n");
  return issue ? text.replace(ISSUE_BLANK, () => marked(issue)) : text;
}

/** The text on the forge, with the loop's parts as `wanted` has them. All that people have written around those stays. */
export function withPartsOf(wanted: string, current: string): string {
  const parts = new Map([...wanted.matchAll(PART)].map(([part, name]) => [name, part]));
  return current.replaceAll("\r\n", "\n").replace(PART, (part, name) => parts.get(name) ?? part);
}

export const hasParts = (text: string): boolean => text.search(PART) >= 0;

export function withoutMarks(text: string): string {
  return text
    .replace(MARK, "")
    .replace(/\n{3,}/g, "\n\n")
    .trim();
}
