import { uniqueBy } from "../basics/collections.ts";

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
export function wordsOf(step: string): string[] {
  const written =
    step.toLowerCase().match(/[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{M}\p{N}]+[+#]*/gu) ?? [];
  // A closing "A" is a name, as in "Port module A".
  const words = written.filter((word, index) => !FILLER.has(word) || index === written.length - 1).map(stem);
  return words.length > 0 ? words.map((word) => (Object.hasOwn(SYNONYMS, word) ? `${SYNONYMS[word]}` : word)) : [step];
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

const MOST_OF = 0.75;
/** Leaving one of these out names other work: the API is not its tests, and phase 2 is not any phase. */
const ESSENTIAL = /^(?:test|doc|document)$|\d/;

/**
 * A test for whether one of `reports` is about a step: it has all the step's words, or only words of the step and
 * most of them. This errs towards no, which costs a turn, since a wrong yes would let a step vanish.
 */
export function coveredBy(reports: string[]): (step: string) => boolean {
  const byWord = new Map<string, Set<string>[]>();
  for (const report of reports.map((text) => new Set(wordsOf(text)))) {
    for (const word of report) {
      if (!byWord.has(word)) byWord.set(word, []);
      byWord.get(word)?.push(report);
    }
  }
  return (step) => {
    const words = [...new Set(wordsOf(step))];
    // A report that has most of the words has one of the rarest few.
    const rarest = words.map((word) => byWord.get(word) ?? []).sort((one, other) => one.length - other.length);
    return rarest.slice(0, Math.floor(words.length * (1 - MOST_OF)) + 1).some((candidates) =>
      candidates.some((report) => {
        const shared = words.filter((word) => report.has(word)).length;
        if (shared === words.length) return true;
        const isShorter = shared === report.size && shared >= words.length * MOST_OF;
        return isShorter && words.every((word) => report.has(word) || !ESSENTIAL.test(word));
      }),
    );
  };
}
