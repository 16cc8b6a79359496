// The one grammar of checkboxes, for replies, plans and the state file.

export interface Box {
  mark: "open" | "ticked" | "dropped" | "none";
  text: string;
  /** Kiro's `[ ]*`. */
  optional?: true;
}

/** Besides the usual ones, the marks that people use for "begun", "urgent", "in doubt" and "put off". */
export const MARK = /\[( {0,2}(?:[xX✓✔✅~/!?>-]\uFE0F? ?)?|\s)\]/u;
const BOX = new RegExp(`^${MARK.source}(?![(:[])(\\\\?\\*(?=\\s))?\\s*`, "u");

/** Splits a list item into its checkbox and its text. */
export function readBox(item: string): Box {
  const [box, inside = "", star] = BOX.exec(item) ?? [];
  if (box === undefined) return { mark: "none", text: item };
  const mark = /[xX✓✔✅]/u.test(inside) ? "ticked" : inside.includes("-") ? "dropped" : "open";
  return { mark, text: item.slice(box.length), ...(star && { optional: true }) };
}

/** Mends the slips that would hide a box from a strict reader. */
export function withPlainBox(line: string): string {
  return line.replaceAll("\u00A0", " ").replace(/^(\s*(?:[-*+]|\d+[.)]))(?=\[.?\])/, "$1 ");
}
