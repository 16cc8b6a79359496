import { Calls } from "../code/calls.ts";
import type { Code } from "../code/code.ts";
import type { Path } from "../code/imports.ts";
import { append } from "../lists.ts";
import { readPatches } from "./patches.ts";
import type { Found } from "./read-assertions.ts";
import type { Source } from "./source.ts";

const CALLED = /(?<![\w.])\w+(?=\()/g;
const DEFINED =
  /(?<=\b(function|def) )\w+|(?<![\w.])\w+(?==(async ?)?(\([^()]{0,200}\)=>|\w+=>|function\b|lambda\b|(vi|jest)\.fn\(|(Magic)?Mock\())/g;
const MOCKED = /\b(vi|jest)\.(mock|doMock)\(""/g;
const KEEPS_THE_REST = /Actual|Original|\bspy:/;

/** Gives the functions that an assertion calls, and whether the file itself defines, mocks or patches each. */
export function readStandIns(source: Source): (assertion: Found) => Record<string, boolean> {
  const { code, names } = source;
  const calls = new Calls(code, names);
  const isDefined = readDefinitions(code);
  const isMocked = readModuleMocks(code);
  const isPatched = readPatches(source, calls);
  return ({ range: [at], subject, subjectRange, inferredFrom }) => {
    const named = [...(inferredFrom ? [] : [code.at(at)]), ...(subject.resolved.match(CALLED) ?? [])];
    const found = new Map(named.map((name) => [name, isDefined(name, at) || isMocked(calls.imported(name) ?? [])]));
    for (const call of subjectRange ? calls.behind(subjectRange) : []) {
      const name = code.at(call.at - 1);
      const isLocal = call.path.length === 1 && isDefined(name, at);
      found.set(name, found.get(name) || isLocal || isMocked(call.path) || isPatched(call));
    }
    return Object.fromEntries(found);
  };
}

function readDefinitions(code: Code): (name: string, seenFrom: number) => boolean {
  const scopes = new Map<string, (number | undefined)[]>();
  for (const [at] of code.find(DEFINED)) append(scopes, code.at(at), code.around(at)[0]);
  return (name, seenFrom) =>
    scopes.get(name)?.some((scope) => scope === undefined || code.around(seenFrom).includes(scope)) ?? false;
}

function readModuleMocks(code: Code): (path: Path) => boolean {
  const mocks = new Map(code.find(MOCKED).map(([from, to]) => [code.at(to - 1), code.text(code.statement(from))]));
  return ([module = "", name = "default"]) => {
    const mock = mocks.get(module);
    return mock !== undefined && (!KEEPS_THE_REST.test(mock) || mock.includes(`${name}:`));
  };
}
