import { LONGEST_LINE } from "./blocks.ts";
import { readLines, withoutReasoning } from "./lines.ts";
import { parsable } from "./reply.ts";
import { readSignal } from "./signals.ts";

const EXPLANATION = /^[\s>#*_`-]*explanation[*_`\s]*[:：](?:[*_`]+(?=\s|$))?\s*(.*)/i;

/** What the `EXPLANATION:` lines of a turn's replies say. A line with nothing after its colon goes on in the next. */
export function readExplanations(replies: string[]): string[] {
  const candidates = parsable(replies).replies.filter((reply) => /explanation/i.test(reply));
  return candidates.flatMap((reply) => {
    const lines = readLines(withoutReasoning(reply)).filter(({ place, text }) => place === "text" && text.trim());
    return lines.flatMap(({ text }, index) => {
      const said = EXPLANATION.exec(text.slice(0, LONGEST_LINE))?.[1]?.trim();
      const next = lines[index + 1];
      const below = said === "" && next && !next.heading && !readSignal(next.text) ? next.text.trim() : "";
      return said || below || [];
    });
  });
}
