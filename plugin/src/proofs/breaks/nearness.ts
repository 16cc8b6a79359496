// Which breaks the new tests are most likely to notice, going by the words that they share.

/** `parseHeader` and `test_parse_header` both have "parse" and "header". */
const wordsOf = (text: string): Set<string> =>
  new Set(text.match(/[A-Z]?[a-z]{2,}/g)?.map((word) => word.toLowerCase()));

/** A line, with the first line of each block that it lies in. */
export function withHeadings(lines: string[], at: number): string {
  let indent = Number.POSITIVE_INFINITY;
  const isFurtherOut = (line: string): boolean => {
    const depth = line.search(/\w/);
    const isOut = depth >= 0 && depth < indent;
    if (isOut) indent = depth;
    return isOut;
  };
  return lines
    .slice(0, at + 1)
    .reverse()
    .filter(isFurtherOut)
    .join("\n");
}

/** A word counts for more, the fewer of the breaks have it. */
export function nearestFirst<T extends { context(): string }>(candidates: T[], tests: string): T[] {
  const used = wordsOf(tests);
  const shared = candidates.map(({ context }) => [...wordsOf(context())].filter((word) => used.has(word)));
  const counts = new Map<string, number>();
  for (const word of shared.flat()) counts.set(word, (counts.get(word) ?? 0) + 1);
  const nearness = shared.map((words) => words.reduce((sum, word) => sum + 1 / Math.sqrt(counts.get(word) ?? 1), 0));
  return candidates
    .map((candidate, index) => ({ candidate, near: nearness[index] ?? 0 }))
    .sort((one, other) => other.near - one.near)
    .map(({ candidate }) => candidate);
}
