// The loop owns the list of steps. A reply can add to it, and tick, drop and reorder what is on it.
import { addToGroup } from "../../basics/collections.ts";
import type { Lists } from "../../protocol/lists.ts";
import {
  distinct,
  isPartOf,
  keepsTheGist,
  keyOf,
  lookAlikesAmong,
  overlap,
  without,
} from "../../protocol/step-matching.ts";
import { type Steps, titleOf } from "../../protocol/steps.ts";

const REASON = /\S(?:[:：]|\s[–—-]\s|—|\s\(|,?\sbecause\s)\s*\S/;
const NUMBERED = /^[*_`]*(#|step +#?)?(\d{1,4})(?:[*_`]*[.:)]?[*_`]*(?: +[–—-])?(?:\s+|$))/i;
const ONLY_NUMBERS = /^(?:steps? +)?#?\d{1,4}(?:(?: *(?:,|&|,? and|[–-]) *| +(?=#))#?\d{1,4})+\.?$/i;
/** How far back a tick may be old news in other words. */
const RECENT = 100;

function withoutReason(dropped: string): string {
  return dropped.slice(0, dropped.search(REASON) + 1) || dropped;
}

/** A line of a reply's lists. */
interface Mention {
  group: "open" | "completed" | "dropped";
  /** Without its number, if that is one of the loop's. */
  text: string;
  /** The step of the list that it is about. */
  step?: string;
  /** The step that its number stands for, and whether it is written as the loop does. */
  numbered?: { step: string; isOurs: boolean };
}

/** `#1, #3` and `1-3` are several lines in one. */
function spelledOut(text: string, count: number): string[] {
  if (count === 0 || !ONLY_NUMBERS.test(text)) return [text];
  return [...text.matchAll(/(\d+)(?: *[–-] *#?(\d+))?/g)].flatMap(([, from, to = from]) =>
    Array.from({ length: Math.min(Number(to), count) - Number(from) + 1 }, (_, index) => `#${Number(from) + index}`),
  );
}

function mentionsIn(lists: Steps, known: Map<string, string>, numbered: string[]): Mention[] {
  const all = (["open", "completed", "dropped"] as const).flatMap((group) =>
    lists[group].flatMap((line) => spelledOut(line, numbered.length)).map((text) => ({ group, text })),
  );
  return all.map(({ group, text }) => {
    if (known.has(keyOf(text))) return { group, text, step: known.get(keyOf(text)) };
    const [prefix = "", sign, digits] = NUMBERED.exec(text) ?? [];
    const step = known.get(keyOf(numbered[Number(digits) - 1] ?? ""));
    // The agent may carry our numbers on for its new steps. A far higher one is an issue's, or a year.
    const isNumber =
      numbered.length > 0 && Number(digits) <= numbered.length + all.length && (sign || /\D\s|^\d+\W*$/.test(prefix));
    const rest = isNumber ? text.slice(prefix.length) : text;
    const exact = known.get(keyOf(group === "dropped" ? withoutReason(rest) : rest));
    return { group, text: rest, step: exact, numbered: isNumber && step ? { step, isOurs: Boolean(sign) } : undefined };
  });
}

/** Finds the step that each mention is about: by its words, else by its number, else by its likeness. */
function identify(mentions: Mention[], { open, completed }: Pick<Steps, "open" | "completed">): void {
  const isOpen = new Set(open);
  for (const mention of mentions) {
    const { group, text, numbered } = mention;
    if (mention.step || !numbered) continue;
    // An agent that numbers its list anew must not hit another step.
    const closes = group !== "open" && isOpen.has(numbered.step) && (numbered.isOurs || group === "dropped");
    if (closes || !titleOf(text).trim() || overlap(text, numbered.step)) mention.step = numbered.step;
  }
  const unknown = mentions.filter(({ step }) => !step);
  if (unknown.length === 0) return;
  const taken = new Set(mentions.map(({ step }) => step));
  const lookAlikes = lookAlikesAmong([...open, ...completed.slice(-RECENT)].filter((step) => !taken.has(step)));
  const about = new Map<string, Mention[]>();
  for (const mention of unknown) {
    const text = mention.group === "dropped" ? withoutReason(mention.text) : mention.text;
    const fits = (step: string): boolean => {
      const others = about.get(step)?.map((other) => other.text) ?? [];
      if (others.length > 0) return [text, ...others].every((part) => isPartOf(part, step));
      if (mention.group !== "open") return isOpen.has(step) || keepsTheGist([step], text);
      // New work must not be lost in an old step.
      return isOpen.has(step) && (isPartOf(text, step) || (isPartOf(step, text) && keepsTheGist([step], text)));
    };
    const step = lookAlikes(text).find(fits);
    if (step) addToGroup(about, step, mention);
  }
  for (const [step, parts] of about) {
    const texts = parts.map(({ text }) => text);
    const isSafe = !isOpen.has(step) || parts.some(({ group }) => group === "open") || keepsTheGist(texts, step);
    for (const part of isSafe ? parts : []) part.step = step;
  }
}

/** An open step with what the reply says of it: new details, or the parts that it was split into. */
function restated(step: string, mentions: Mention[]): string {
  const [only] = mentions;
  const details =
    mentions.length > 1
      ? mentions.map(({ group, text }) => `\n  - [${group === "open" ? " " : "x"}] ${titleOf(text)}`).join("")
      : only?.text.slice(titleOf(only.text).length);
  return details ? titleOf(step) + details : step;
}

/**
 * Takes in one reply's lists. `numbered` has the steps by their numbers. An open step stays so until it is ticked or
 * dropped with a reason, and one that a claim passes over is unaccounted for.
 */
export function mergeSteps(steps: Steps, { steps: lists }: Lists, isClaim: boolean, numbered: string[] = []): Steps {
  const earlier = [...steps.open, ...steps.unaccounted];
  const known = new Map(
    [...steps.dropped.map(withoutReason), ...steps.completed, ...earlier].map((step) => [keyOf(step), step]),
  );
  const hasReason = (text: string): boolean => REASON.test(text) && !earlier.some((step) => titleOf(step) === text);
  const mentions = mentionsIn({ ...lists, dropped: lists.dropped.filter(hasReason) }, known, numbered);
  identify(mentions, { open: earlier, completed: steps.completed });

  const bySteps = new Map<string, Mention[]>();
  for (const mention of mentions) {
    const step = mention.step ?? mention.text;
    if (step) addToGroup(bySteps, step, mention);
  }
  const now: Record<Mention["group"], string[]> = { open: [], completed: [], dropped: [] };
  for (const [step, all] of bySteps) {
    const drop = all.find(({ group }) => group === "dropped");
    if (all.some(({ group }) => group === "open")) now.open.push(restated(step, all));
    else if (!drop) now.completed.push(titleOf(step));
    else if (!drop.step) now.dropped.push(titleOf(drop.text));
    else {
      const { text, numbered } = drop;
      const why =
        numbered && !overlap(withoutReason(text), step) ? `: ${text}` : text.slice(withoutReason(text).length);
      now.dropped.push(titleOf(titleOf(step) + (why || `: ${text}`)));
    }
  }
  const unmentioned = earlier.filter((step) => !bySteps.has(step));
  const settled = new Set([...bySteps.keys()].map(keyOf));
  return {
    open: distinct([...now.open, ...(isClaim ? [] : unmentioned)]),
    completed: without(distinct([...steps.completed, ...now.completed]), now.open),
    dropped: distinct([...steps.dropped.filter((step) => !settled.has(keyOf(withoutReason(step)))), ...now.dropped]),
    unaccounted: isClaim ? unmentioned : [],
  };
}

export function reopen(steps: Steps, again: string[]): Steps {
  const keys = new Set(again.map(keyOf));
  return {
    open: distinct([...steps.open, ...again]),
    completed: without(steps.completed, again),
    dropped: steps.dropped.filter((step) => !keys.has(keyOf(withoutReason(step)))),
    unaccounted: without(steps.unaccounted, again),
  };
}
