import { closest, distance } from "fastest-levenshtein";

const letters = (word: string): string => [...word].sort().join("");

/** The name that `word` is a slip for: a letter off, two in a long name, or its letters in another order. */
export function nearMiss(word: string, names: readonly string[]): string | undefined {
  const typed = word.toLowerCase();
  return names.find((name) => {
    const right = name.toLowerCase();
    return distance(typed, right) <= (right.length > 8 ? 2 : 1) || letters(typed) === letters(right);
  });
}

/** " Did you mean …?" for the nearest name, or nothing where none is near. */
export function didYouMean(word: string, names: readonly string[], prefix = ""): string {
  if (names.length === 0) return "";
  const near = nearMiss(word, names) ?? closest(word, names);
  return distance(word.toLowerCase(), near.toLowerCase()) <= Math.max(2, near.length / 2)
    ? ` Did you mean ${prefix}${near}?`
    : "";
}
