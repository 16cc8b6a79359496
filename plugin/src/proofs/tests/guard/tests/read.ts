import type { Range } from "../code/code.ts";
import type { Language } from "../languages.ts";
import { type Block, lineage } from "./blocks.ts";
import { exitsBefore, readCleanExits } from "./exits.ts";
import { readHindrances } from "./hindrances.ts";
import { MAX_MARKS, type Mark, type Test, type TestFile } from "./model.ts";
import { readAssertions } from "./read-assertions.ts";
import { readBuildTags, readSkips } from "./skips.ts";
import { markOf, parseSource, type Source, spotOf } from "./source.ts";
import { readStandIns } from "./stand-ins.ts";

/** Perhaps a docstring, then a statement that does nothing. */
const IDLE_BODY = /^("[^"]*")?(pass|\.\.\.|return)?$/;

export function readTestFile(file: string, text: string, language: Language): TestFile {
  const source = parseSource(file, text, language);
  const { code, blockAt } = source;
  const buildTags = readBuildTags(source);
  const tests = readTests(source, buildTags);
  const body = code.text([0, code.tokens.length]);
  const outside: Test = { file, line: 1, excerpt: [], path: "", body, skips: [], buildTags, assertions: [] };
  addAssertions(source, (at) => {
    const test = tests.get(lineage(blockAt[at]).findLast(({ isTest }) => isTest));
    return test ?? (language.inline ? undefined : outside);
  });
  const all = [...tests.values()];
  const mark = (range: Range): Mark => markOf(source, range);
  return {
    tests: language.shadows ? [...new Map(all.map((test) => [test.path, test])).values()] : all,
    outside,
    onlys: code.find(language.only).map(mark),
    exits: readCleanExits(source),
    hooks: code.find(language.hook).map(([at]) => mark(code.statement(at))),
  };
}

function readTests(source: Source, buildTags: Mark[]): Map<Block | undefined, Test> {
  const skips = readSkips(source);
  const readTest = (block: Block): Test => {
    const holders = lineage(block);
    return {
      ...spotOf(source, block.range),
      name: block.name,
      path: holders.map(({ name }) => name).join(" > "),
      body: source.code.text(block.body).replace(IDLE_BODY, ""),
      skips: [undefined, ...holders].flatMap((holder) => skips.get(holder)?.slice(0, MAX_MARKS) ?? []),
      buildTags,
      assertions: [],
    };
  };
  return new Map(source.blocks.filter(({ isTest }) => isTest).map((block) => [block, readTest(block)]));
}

/** Gives each assertion to its owner, with all that could keep it from failing. */
function addAssertions(source: Source, ownerAt: (index: number) => Test | undefined): void {
  const found = readAssertions(source);
  const ranges = found.map(({ range }) => range);
  const exits = exitsBefore(source, ranges);
  const hindrancesAt = readHindrances(source);
  const callsOf = readStandIns(source);
  for (const [n, assertion] of found.entries()) {
    const { range, subject, matcher, expected, inferredFrom } = assertion;
    const owner = ownerAt(range[0]);
    owner?.assertions.push({
      ...spotOf(source, range),
      subject,
      matcher,
      expected,
      inferredFrom,
      owner,
      calls: callsOf(assertion),
      hindrances: matcher === "row" ? [] : hindrancesAt(range[0]),
      exits: exits[n] ?? [],
    });
  }
}
