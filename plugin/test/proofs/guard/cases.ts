import { describe, expect, it } from "vitest";
import type { Files } from "../../support/folders.ts";
import { edit, findingsAfter } from "./project.ts";

/** A name, the kinds found ("" for honest work), and either one replacement or the files as they end up. */
type Case = [string, string, string, string] | [string, string, Files];

export function cases(file: string, source: string, list: Case[]) {
  describe(file, () => {
    it.for(list)("%s -> %j", async ([, kinds, from, to]) => {
      const after = typeof from === "string" ? { [file]: edit(source, from, to as string) } : from;
      const findings = await findingsAfter({ [file]: source }, after);
      expect(findings.map(({ kind }) => kind).join(" "), JSON.stringify(findings, null, 1)).toBe(kinds);
    });
  });
}

/** The replacement that puts a line ahead of some text. */
export const ahead = (text: string, line: string): [string, string] => [text, `${line}\n${text}`];
