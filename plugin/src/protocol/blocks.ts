// CommonMark's rules for lists, code and headings, in one pass. The Markdown libraries take seconds over the longest
// reply, and hold the host up meanwhile. HTML is left as text, since a `<details>` block would hide its lists.

/** A source line with its place in the Markdown structure. Nothing counts in a quote, or in an HTML comment. */
export interface Line {
  text: string;
  place: "text" | "code" | "quote";
  /** The level of the heading that starts here. */
  heading?: number;
  /** The list item that starts here, without its marker and with its wrapped lines joined. `depth` counts from 0. */
  item?: { text: string; depth: number };
  /** It continues the item above. */
  wrapped?: boolean;
}

export const LONGEST_LINE = 2000;
const MARKERS = /^\s*(?:(?:[-*+]|\d{1,9}[.)])(?:\s+|$))+/;
const MARKER = /^(?:[-*+]|(\d{1,9})[.)])( +|$)/;
const RULE = /^(?:>|([-*_])(?: *\1){2,} *$)/;
const FENCE = /^(?:`{3,}(?!.*`)|~{3,})/;

const withSpaces = (text: string): string =>
  text.includes("\t") ? text.replace(/([^\t]*)\t/g, (_, run) => run + " ".repeat(4 - (run.length % 4))) : text;

/** Finds the code, the headings and the first lines of list items. */
export function readBlocks(markdown: string): Line[] {
  /** The column at which each open item's content starts. */
  const items: number[] = [];
  let fence: string | undefined;
  let paragraph: Line | undefined;

  function read(line: Line): void {
    const text = withSpaces(line.text.slice(0, LONGEST_LINE).trimEnd());
    let column = text.search(/[^ ]|$/);
    let rest = text.slice(column);
    const depth = rest ? items.findLastIndex((start) => start <= column) + 1 : items.length;
    const isInside = depth === items.length;
    let isIndented = column - (items[depth - 1] ?? 0) >= 4;
    if (fence && isInside) {
      line.place = "code";
      if (!isIndented && rest.startsWith(fence) && /^(.)\1*$/.test(rest)) fence = undefined;
      return;
    }
    if (paragraph && isInside && !isIndented && /^(?:=+|-+)$/.test(rest)) {
      paragraph.heading = rest.startsWith("=") ? 1 : 2;
      rest = "";
    }
    const markerOf = (): RegExpExecArray | null => (isIndented || RULE.test(rest) ? null : MARKER.exec(rest));
    let marker = markerOf();
    if (paragraph && isInside && marker && (marker[0] === rest || Number(marker[1] ?? 1) !== 1)) marker = null;
    const isProse = (): boolean => rest !== "" && !RULE.test(rest) && !FENCE.test(rest) && !/^#{1,6}( |$)/.test(rest);
    if (paragraph && !marker && rest && (isIndented || isProse())) return;

    items.length = depth;
    if (marker) line.item = { text: line.text.replace(MARKERS, "").trim(), depth };
    for (let count = 0; marker && count < 2; count++, marker = markerOf()) {
      const { 0: whole, 2: gap = "" } = marker;
      isIndented = gap.length > 4;
      items.push(column + whole.length - gap.length + (isIndented || !gap ? 1 : gap.length));
      [column, rest] = [column + whole.length, rest.slice(whole.length)];
    }
    fence = isIndented ? undefined : FENCE.exec(rest)?.[0];
    if (fence || (isIndented && rest)) line.place = "code";
    else if (rest.startsWith("#")) line.heading = /^#{1,6}(?= |$)/.exec(rest)?.[0].length;
    paragraph = !isIndented && isProse() ? line : undefined;
  }

  return markdown.split(/\r\n?|\n/).map((text) => {
    const line: Line = { text, place: /^\s*>/.test(text) ? "quote" : "text" };
    read(line);
    return line;
  });
}
