import type { Code, Range } from "../code/code.ts";
import type { Language } from "../languages.ts";

/** A test or a suite. */
export interface Block {
  isTest: boolean;
  name: string;
  /** Annotations included. */
  range: Range;
  body: Range;
  parent?: Block;
}

const NOT_A_NAME = /^(func|fun|fn|def|class|mod|do|it|test|describe|context)$/;

/** The tests and suites of a file in source order, and for each token the innermost one that holds it. */
export function readBlocks(code: Code, language: Language): { blocks: Block[]; blockAt: (Block | undefined)[] } {
  const found = [
    ...code.find(language.suiteCall).map((at) => fromCall(code, at, false)),
    ...code.find(language.testCall).map((at) => fromCall(code, at, true)),
    ...code.findOncePerStatement(language.suiteDeclaration).map((at) => fromDeclaration(code, at, false)),
    ...code.findOncePerStatement(language.testDeclaration).map((at) => fromDeclaration(code, at, true)),
  ].filter((block) => block !== undefined);
  const blocks = [...new Map(found.map((block) => [block.range[0], block])).values()];
  blocks.sort((a, b) => a.range[0] - b.range[0]);
  const blockAt = new Array<Block | undefined>(code.tokens.length).fill(undefined);
  for (const block of blocks) {
    block.parent = blockAt[block.range[0]];
    blockAt.fill(block, ...block.range);
  }
  return { blocks, blockAt };
}

export function lineage(block: Block | undefined): Block[] {
  return block ? [...lineage(block.parent), block] : [];
}

function fromCall(code: Code, [from, to]: Range, isTest: boolean): Block | undefined {
  let call: number | undefined;
  let end = to;
  // Follows a chain such as `.skip.each(table)("name", body)` to its last call.
  for (; /^[.([]$/.test(code.at(end)) || code.at(end - 1) === "." || code.is(end, "string"); end = code.next(end)) {
    if (code.at(end) === "(") call = end;
  }
  if (call === undefined || code.at(from - 1) === "function") return undefined;
  const [title, ...rest] = code.split(code.inside(call));
  // `test.skip(condition, "reason")` is a mark inside a test, and `test(value)` some other function.
  const callback = rest.findLast(([start]) => !code.is(start, "literal") && !code.is(start, "string"));
  if (!title || (!callback && !code.is(title[0], "string"))) return undefined;
  return {
    isTest,
    name: unquote(code.text(title)),
    range: [from, end],
    body: callback ? bodyOf(code, callback) : [end, end],
  };
}

function fromDeclaration(code: Code, [from]: Range, isTest: boolean): Block {
  const range = code.statement(from);
  const name = code.top([from, range[1]]).find((index) => {
    if (code.is(index, "string")) return true;
    const isOwnWord = code.is(index, "word") && !/^[@.]$/.test(code.at(index - 1)) && !NOT_A_NAME.test(code.at(index));
    return isOwnWord && /^[(:{<]$/.test(code.at(index + 1));
  });
  const title = name ?? (code.is(from + 2, "string") ? from + 2 : from);
  return { isTest, name: unquote(code.at(title)), range, body: bodyOf(code, [title + 1, range[1]]) };
}

function bodyOf(code: Code, range: Range): Range {
  const last = code.top(range).at(-1) ?? range[0];
  return code.at(last) === "{" ? code.inside(last) : range;
}

function unquote(text: string): string {
  return text.replace(/^"|"$/g, "");
}
