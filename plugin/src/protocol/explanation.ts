import { type Line, LONGEST_LINE } from "./lines.ts";
import { readSignal } from "./signals.ts";

/** What a reply's lines with this label say. One with nothing after its colon goes on in the next. */
function readLabelled(all: Line[], label: string): string[] {
  const pattern = new RegExp(String.raw`^[\s>#*_\`-]*${label}[*_\`\s]*[:：](?:[*_\`]+(?=\s|$))?\s*(.*)`, "i");
  const lines = all.filter(({ place, text }) => place === "text" && text.trim());
  return lines.flatMap(({ text }, index) => {
    const said = pattern.exec(text.slice(0, LONGEST_LINE))?.[1]?.trim();
    const next = lines[index + 1];
    const below = said === "" && next && !next.heading && !readSignal(next.text) ? next.text.trim() : "";
    return said || below || [];
  });
}

export function readExplanations(lines: Line[]): string[] {
  return readLabelled(lines, "explanation");
}

/** The subject that the agent gives for its commit. */
export function readSubject(lines: Line[]): string | undefined {
  return readLabelled(lines, "subject")
    .at(-1)
    ?.replace(/^(["`])(.*)\1$/, "$2");
}

/** What the agent has to say to a remark on its pull request. */
export function readAnswer(lines: Line[]): string | undefined {
  return readLabelled(lines, "answer").at(-1);
}

/** The lines by which the author of tests and the worker speak of them. */
export interface AboutTests {
  /** The author's reason why nothing can be tested. */
  noTests?: string;
  /** The worker's reason why a test is wrong, and the author's answer to it. */
  dispute?: string;
  ruling?: string;
}

export function readAboutTests(lines: Line[]): AboutTests {
  const said = (label: string): string | undefined =>
    readLabelled(lines, label)
      .filter((text) => !/^(?:none|no|n\/a|-)\W*$/i.test(text))
      .join("\n") || undefined;
  return { noTests: said("no[ _-]tests"), dispute: said("dispute"), ruling: said("ruling") };
}
