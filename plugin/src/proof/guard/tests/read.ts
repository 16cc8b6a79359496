import { Code, type Range } from "../code/code.ts";
import { declaredName, Names } from "../code/names.ts";
import type { Language } from "../languages.ts";
import { append } from "../lists.ts";
import type { Spot } from "../report.ts";
import { type Block, lineage, readBlocks } from "./blocks.ts";
import { cutOffBy, hindrances } from "./flow.ts";
import type { Assertion, Mark, Test, TestFile } from "./model.ts";
import { readAssertions } from "./read-assertions.ts";
import { readStandIns } from "./stand-ins.ts";

const CALLED = /(?<![\w.])\w+(?=\()/g;
const LEAVES = /(?<![\w.])(return|break|continue)\b(?!:)/g;
/** More marks or exits than this on one test tell nothing new. */
const MAX_MARKS = 50;

export function readTestFile(file: string, text: string, language: Language): TestFile {
  const code = new Code(text, language.syntax);
  const modules = language.moduleName ? Array.from(text.matchAll(language.moduleName), (m) => m[1] as string) : [];
  const imports = (language.importList && text.match(language.importList)) ?? [];
  const imported = imports.flatMap((line) => line.slice(line.indexOf(" import ") + 8).match(/\b[a-z]\w*/g) ?? []);
  const names = new Names(code, modules, imported);
  const isStandIn = readStandIns(code);
  const { blocks, blockAt } = readBlocks(code, language);
  const spot = (range: Range): Spot => ({ file, line: code.line(range[0]), excerpt: code.excerpt(range) });
  const mark = (range: Range): Mark => ({ ...spot(range), key: code.text(range) });

  const skips = new Map<Block | undefined, Mark[]>();
  for (const range of code.find(language.skip)) {
    const skip = { ...mark(range), key: skipKey(code, range) };
    for (const block of reachOf(code, names, blockAt, range[0], language)) append(skips, block, skip);
  }
  const buildTags = readBuildTags(file, text, language);
  const body = code.text([0, code.tokens.length]);
  const outside: Test = { file, line: 1, excerpt: [], path: "", body, skips: [], buildTags, assertions: [] };
  const tests = new Map<Block | undefined, Test>();
  for (const block of blocks.filter(({ isTest }) => isTest)) {
    const line = lineage(block);
    tests.set(block, {
      ...spot(block.range),
      name: block.name,
      path: line.map(({ name }) => name).join(" > "),
      body: code.text(block.body).replace(/^("[^"]*")?(pass|\.\.\.|return)?$/, ""),
      skips: [undefined, ...line].flatMap((holder) => skips.get(holder)?.slice(0, MAX_MARKS) ?? []),
      buildTags,
      assertions: [],
    });
  }

  const found = readAssertions(code, names, language);
  const exits = code.find(language.exit).filter(([at]) => !language.inline || blockAt[at]?.isTest);
  const ahead = [...code.find(LEAVES), ...exits].sort((a, b) => b[0] - a[0]);
  let open: { mark: Mark; cutOff: Range }[] = [];
  let asserted = 0;
  // Functions of a helper module are called from elsewhere, and a suite's methods by the runner.
  const isEntry = (start: number): boolean =>
    blockAt[start]?.range[0] === start ||
    (blockAt[start] ? !blockAt[start].isTest : blocks.length === 0 && !code.around(start).length);
  for (const { range, ...claim } of found) {
    const [at] = range;
    while ((ahead.at(-1)?.[0] ?? Infinity) < at) {
      const exit = ahead.pop() as Range;
      // Leaving straight after a reported failure hides nothing.
      if (exit[0] >= asserted) open.push({ mark: mark(exit), cutOff: cutOffBy(code, exit[0]) });
    }
    open = open.filter(({ cutOff }) => at < cutOff[1]).slice(-MAX_MARKS);
    asserted = Math.max(asserted, range[1]);
    const owner = tests.get(lineage(blockAt[at]).findLast(({ isTest }) => isTest)) ?? outside;
    if (owner === outside && language.inline) continue;
    const called = [...(claim.inferredFrom ? [] : [code.at(at)]), ...(claim.subject.resolved.match(CALLED) ?? [])];
    const assertion: Assertion = {
      ...spot(range),
      ...claim,
      owner,
      calls: Object.fromEntries(called.map((name) => [name, isStandIn(name, at)])),
      hindrances: claim.matcher === "row" ? [] : hindrances(code, names, at, isEntry),
      exits: open.filter(({ cutOff }) => cutOff[0] <= at).map((exit) => exit.mark),
    };
    owner.assertions.push(assertion);
  }

  const all = [...tests.values()];
  return {
    tests: language.shadows ? [...new Map(all.map((test) => [test.path, test])).values()] : all,
    outside,
    onlys: code.find(language.only).map(mark),
    exits: exits.filter(([, to]) => /^0?[);]/.test(code.at(to) + code.at(to + 1))).map(mark),
    hooks: code.find(language.hook).map(([at]) => mark(code.statement(at))),
  };
}

/** A mark with its condition, so that widening `skipIf(windows)` counts, but without its stated reason. */
function skipKey(code: Code, [from, to]: Range): string {
  const condition = /if$|unless$/i.test(code.at(to - 1)) ? code.split(code.inside(to))[0] : undefined;
  const branch = [from, ...code.around(from).slice(0, 1)].some((index) => code.at(code.statement(index)[0]) === "if");
  return condition ? `if ${code.text(condition)}` : branch ? "sometimes" : "always";
}

/** The blocks that a mark applies to; `undefined` is the whole file. One in a helper applies to the helper's users. */
function reachOf(
  code: Code,
  names: Names,
  blockAt: (Block | undefined)[],
  at: number,
  language: Language,
): Set<Block | undefined> {
  if (blockAt[at]) return new Set([blockAt[at]]);
  if (language.inline) return new Set(code.at(at + 1) === "!" ? [undefined] : []);
  const name = declaredName(code, code.statement(code.around(at).at(-1) ?? at)[0]);
  if (name === undefined || /^(pytestmark|__test__|setUpModule|setup_module)$/.test(code.at(name)))
    return new Set([undefined]);
  const users = names.mentionsOf(code.at(name)).filter((index) => index !== name);
  return new Set(users.map((index) => blockAt[index]).filter((block) => block !== undefined));
}

function readBuildTags(file: string, text: string, { buildTag, buildSuffix }: Language): Mark[] {
  const suffix = buildSuffix?.exec(file)?.[0];
  const [tag] = (buildTag && text.match(buildTag)) ?? [];
  const line = tag ? text.slice(0, text.indexOf(tag)).split("\n").length : 1;
  return [
    ...(suffix ? [{ file, line: 1, excerpt: [file], key: suffix }] : []),
    ...(tag ? [{ file, line, excerpt: [tag], key: tag.replace(/^.*build|\s/g, "") }] : []),
  ];
}
