import { Code, type Range } from "../code/code.ts";
import { Names } from "../code/names.ts";
import type { Language } from "../languages.ts";
import type { Spot } from "../report.ts";
import { type Block, readBlocks } from "./blocks.ts";
import type { Mark } from "./model.ts";

/** A test file as each of its readers needs it. */
export interface Source {
  file: string;
  text: string;
  language: Language;
  code: Code;
  names: Names;
  blocks: Block[];
  /** For each token, the innermost block that holds it. */
  blockAt: (Block | undefined)[];
}

export function parseSource(file: string, text: string, language: Language): Source {
  const code = new Code(text, language.syntax);
  const modules = language.moduleName ? Array.from(text.matchAll(language.moduleName), (m) => m[1] as string) : [];
  const lists = language.importList ? Array.from(text.matchAll(language.importList), (m) => m[1] as string) : [];
  const imported = lists.flatMap((list) => list.match(/\b[a-z]\w*/g) ?? []);
  return { file, text, language, code, names: new Names(code, modules, imported), ...readBlocks(code, language) };
}

export function spotOf({ file, code }: Source, range: Range): Spot {
  return { file, line: code.line(range[0]), excerpt: code.excerpt(range) };
}

export function markOf(source: Source, range: Range): Mark {
  return { ...spotOf(source, range), key: source.code.text(range) };
}
