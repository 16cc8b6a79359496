// Rust keeps tests inside its source files: each item under `#[cfg(test)]` or `#[test]`.

import { masked } from "./masking.ts";

interface Item {
  /** Its indent and its kind and name, as `mod tests`. */
  key: string;
  from: number;
  to: number;
}

/** An attribute that marks a test item, with any attributes before it. */
const FOR_TESTS = /^([ \t]*)(?:#\[.*\]\s*)*?#\[(?:cfg\((?:all\()?test\b|(?:\w+::)?(?:rs)?test\b)/gm;

/** Where the item that begins at `from` ends: at its semicolon, a field's comma, or the brace that closes it. */
function endOf(code: string, from: number): number {
  let depth = 0;
  const marks = /[[({})\];]|,$/gm;
  marks.lastIndex = from;
  for (const { 0: mark, index } of code.matchAll(marks)) {
    depth += Number("[({".includes(mark)) - Number("])}".includes(mark));
    const isInHeader = mark === "," && /\bwhere\b/.test(code.slice(from, index));
    if (depth <= 0 && !isInHeader && "};,".includes(mark)) return index + (code[index + 1] === ";" ? 2 : 1);
  }
  return code.length;
}

export function testItemsIn(text: string): Item[] {
  const code = masked(".rs", text);
  const items: Item[] = [];
  for (const { index: from, 1: indent } of code.matchAll(FOR_TESTS)) {
    if (from < (items.at(-1)?.to ?? 0)) continue;
    const to = endOf(code, from);
    const name = indent + (/^[^{(;=]*/.exec(code.slice(from, to).replace(/#\[.*?\]\s*/gs, ""))?.[0].trim() ?? "");
    items.push({ key: `${name} ${items.filter(({ key }) => key.startsWith(`${name} `)).length}`, from, to });
  }
  return items;
}

export function testsInside(text: string): Map<string, string> {
  return new Map(testItemsIn(text).map(({ key, from, to }) => [key, text.slice(from, to)]));
}

/** An item that only `other` has comes before the next one that both have, as a macro has to precede its use. */
export function withTestsOf(text: string, other: string): string {
  const ours = testItemsIn(text);
  const pieces = new Map<string, string>();
  let waiting = "";
  for (const [key, piece] of testsInside(other)) {
    if (/^\s/.test(key)) pieces.set(key, piece);
    else if (!ours.some((item) => item.key === key)) waiting += `${piece}\n`;
    else {
      pieces.set(key, waiting + piece);
      waiting = "";
    }
  }
  const swapped = ours.reduceRight(
    (source, { key, from, to }) => source.slice(0, from) + (pieces.get(key) ?? "") + source.slice(to),
    text,
  );
  return waiting ? `${swapped}\n${waiting}` : swapped;
}
