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

export interface Part {
  topic?: keyof typeof TOPICS;
  /** It has this heading where the template has none for it. */
  title?: string;
  text: string;
}

const withTitle = ({ title, text }: Part): string => (title ? `## ${title}\n${text}` : text);

/** The template's own words and boxes stay, since ticking one is for a person. */
export function fillTemplate(template: string, parts: Part[]): string {
  const left = new Set(parts.filter(({ text }) => text));
  const take = (isMeant: (part: Part) => boolean): Part[] =>
    [...left].filter((part) => isMeant(part) && left.delete(part));
  const sections = shownOnPage(template).split(/^(?=#{1,6} |\*\*[^*\n]+\*\*:?$)/m);
  const filled = sections.map((section) => {
    const [heading = "", ...lines] = section.trim().split("\n");
    const asksForText = /^(#+ |\*\*)/.test(heading) && !/checklist|\btype\b|\bkind\b/i.test(heading);
    const [topic] = (asksForText && Object.entries(TOPICS).find(([, words]) => words.test(heading))) || [];
    const [first, ...more] = take((part) => topic !== undefined && part.topic === topic);
    const answers = [first?.text, ...more.map(({ title, text }) => (title ? `**${title}**\n${text}` : text))];
    return first ? [heading, ...answers, lines.join("\n").trim()].filter(Boolean).join("\n\n") : section.trim();
  });
  const opening = take(({ topic }) => topic === "why").map(withTitle);
  return [...opening, ...filled, ...[...left].map(withTitle)].filter(Boolean).join("\n\n");
}
