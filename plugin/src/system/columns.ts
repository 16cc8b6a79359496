import stringWidth from "string-width";
import { clip } from "../basics/quantities.ts";

/** The cells that a text takes in a terminal, where a CJK character or an emoji takes two. */
export const columnsOf = (text: string): number => stringWidth(text);

/** One line of at most `width` columns. */
export function clipToColumns(text: string, width: number): string {
  const line = clip(text, width);
  if (columnsOf(line) <= width) return line;
  const kept = [...line];
  while (columnsOf(`${kept.join("")}…`) > width && kept.length > 0) kept.pop();
  return `${kept.join("")}…`;
}
