import { addToGroup, uniqueBy } from "../basics/collections.ts";
import { titleOf } from "./steps.ts";

const FILLER = new Set("a an the to of for in on and with its it all is are now up".split(" "));
const SYNONYMS: Record<string, string> = {
  ...Object.fromEntries(
    "implement creat writ wrot written build built mak mad set setup".split(" ").map((word) => [word, "add"]),
  ),
  ran: "run",
  delet: "remov",
  authentication: "auth",
  configuration: "config",
  documentation: "doc",
};

function stem(word: string): string {
  if (word.length < 4 || /^add(?:s|ed|ing)$/.test(word)) return word.slice(0, 3);
  return word
    .replace(/ie[sd]$/, "y")
    .replace(/(?<=...)(?:ing|ed|es|(?<!s)s|e)$/, "")
    .replace(/([a-z])\1$/, "$1");
}

/** A step's words, without the differences that rewording brings. Scripts with no spaces go by character. */
function wordsOf(step: string): string[] {
  const title = titleOf(step);
  const written =
    title.toLowerCase().match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}\p{N}]+[+#]*/gu) ?? [];
  // A closing "A" is a name, as in "Port module A".
  const words = written.filter((word, index) => !FILLER.has(word) || index === written.length - 1).map(stem);
  return words.length > 0 ? words.map((word) => (Object.hasOwn(SYNONYMS, word) ? `${SYNONYMS[word]}` : word)) : [title];
}

/** Every turn asks again for the key of every completed step. */
const keys = new Map<string, string>();
const MOST_KEYS = 5000;
const LONGEST_KEPT = 500;

/** Equal for two spellings of one step. */
export function keyOf(step: string): string {
  const known = keys.get(step);
  if (known !== undefined) return known;
  const key = wordsOf(step).join(" ");
  if (keys.size >= MOST_KEYS) keys.clear();
  // A copy, since a slice would keep the whole reply that it came from in memory.
  if (step.length <= LONGEST_KEPT) keys.set(structuredClone(step), key);
  return key;
}

/** Keeps the first spelling of each step. */
export function distinct(steps: string[]): string[] {
  return uniqueBy(steps, keyOf);
}

export function without(steps: string[], others: string[]): string[] {
  if (steps.length === 0 || others.length === 0) return steps;
  const keys = new Set(others.map(keyOf));
  return steps.filter((step) => !keys.has(keyOf(step)));
}

const wordSet = (step: string): Set<string> => new Set(keyOf(step).split(" "));

/** Whether two texts have a word in common that says something. */
export function overlap(one: string, other: string): boolean {
  const words = wordSet(other);
  return [...wordSet(one)].some((word) => word !== "add" && words.has(word));
}

/** Whether `text` has no word that `step` lacks, as when it is shortened or is one of its parts. */
export function isPartOf(text: string, step: string): boolean {
  const words = wordSet(step);
  return [...wordSet(text)].every((word) => words.has(word));
}

const OTHER_WORK = /^(?:test|doc|document)$/;

/** Leaving a word out can name other work: the API is not its tests, and phase 2 is not any phase. */
export function keepsTheGist(texts: string[], step: string): boolean {
  const said = new Set(texts.flatMap((text) => [...wordSet(text)]));
  const [isNumber, words] = [(word: string): boolean => /\d/.test(word), [...wordSet(step)]];
  const lost = words.filter((word) => !said.has(word));
  const isRenumbered =
    lost.some(isNumber) && (lost.length === 1 || [...said].some((word) => isNumber(word) && !words.includes(word)));
  // "Add slugify with tests" is still about slugify, but "Write tests for the API" is not about the API.
  return !isRenumbered && !lost.some((word) => OTHER_WORK.test(word) && (words.indexOf(word) < 3 || lost.length === 1));
}

/** From 0 to 1. Texts that differ in one word each are about two things, as the login and the logout page are. */
function likeness(text: Set<string>, step: Set<string>): number {
  const shared = [...text].filter((word) => step.has(word));
  const [extra, lost] = [text.size - shared.length, step.size - shared.length];
  const telling = shared.filter((word) => word !== "add").length;
  const isReworded = telling >= 2 && extra + lost > 2 && shared.length >= Math.min(text.size, step.size) / 2;
  const isAlike = extra === 0 ? telling > 0 : lost === 0 || isReworded;
  return isAlike ? shared.length / (shared.length + extra + lost) : 0;
}

/** A word that this many steps have tells none of them apart. */
const COMMON = 30;

/** Gives a function that finds the steps which a text may be a shorter, longer or other wording of, likeliest first. */
export function lookAlikesAmong(steps: string[]): (text: string) => string[] {
  const byWord = new Map<string, { step: string; words: Set<string> }[]>();
  for (const step of steps) {
    const entry = { step, words: wordSet(step) };
    for (const word of entry.words) addToGroup(byWord, word, entry);
  }
  return (text) => {
    const words = wordSet(text);
    const rarest = [...words].flatMap((word) => (byWord.has(word) ? [byWord.get(word) ?? []] : []));
    rarest.sort((one, other) => one.length - other.length);
    return [...new Set(rarest.slice(0, 4).flatMap((entries) => entries.slice(0, COMMON)))]
      .map((entry) => ({ step: entry.step, score: likeness(words, entry.words) }))
      .filter(({ score }) => score > 0)
      .sort((one, other) => other.score - one.score)
      .map(({ step }) => step);
  };
}
