import { LONGEST_LINE } from "./blocks.ts";
import { readLines, withoutReasoning } from "./lines.ts";
import { parsable } from "./reply.ts";
import { readSignal } from "./signals.ts";

/** What the lines with this label say in a turn's replies. One with nothing after its colon goes on in the next. */
function readLabelled(replies: string[], label: string): string[] {
  const pattern = new RegExp(String.raw`^[\s>#*_\`-]*${label}[*_\`\s]*[:：](?:[*_\`]+(?=\s|$))?\s*(.*)`, "i");
  const candidates = parsable(replies).replies.filter((reply) => reply.toLowerCase().includes(label));
  return candidates.flatMap((reply) => {
    const lines = readLines(withoutReasoning(reply)).filter(({ place, text }) => place === "text" && text.trim());
    return lines.flatMap(({ text }, index) => {
      const said = pattern.exec(text.slice(0, LONGEST_LINE))?.[1]?.trim();
      const next = lines[index + 1];
      const below = said === "" && next && !next.heading && !readSignal(next.text) ? next.text.trim() : "";
      return said || below || [];
    });
  });
}

export function readExplanations(replies: string[]): string[] {
  return readLabelled(replies, "explanation");
}

/** The subject that the agent gives for its commit. */
export function readSubject(replies: string[]): string | undefined {
  return readLabelled(replies, "subject")
    .at(-1)
    ?.replace(/^(["`])(.*)\1$/, "$2");
}
