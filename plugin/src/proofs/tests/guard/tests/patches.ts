import type { Call, Calls } from "../code/calls.ts";
import type { Code, Range } from "../code/code.ts";
import type { Path } from "../code/imports.ts";
import { declaredName } from "../code/names.ts";
import { append } from "../lists.ts";
import type { Source } from "./source.ts";

const GIVES_BEHAVIOUR = /^(mock(Return|Resolved|Rejected|Implementation)|and$)/;
const CALLS_THROUGH = /,wraps=|\.callThrough\b/;
const RUNS_BY_ITSELF = /\b(autouse=True|def (async)?set_?up\w*)\b/i;

/** Gives a test of whether a call reaches something that the file has put in the place of the real function. */
export function readPatches(source: Source, calls: Calls): (call: Call) => boolean {
  const { code } = source;
  const patches = new Map<string, number[]>();
  for (const [at, opener] of code.find(source.language.patch)) {
    if (!callsThrough(source, opener)) append(patches, targetOf(code, calls, opener).join("."), at);
  }
  const reaches = new Map([...patches].map(([target, places]) => [target, reachOf(source, places)]));
  return ({ path, at }) => reaches.get(path.join("."))?.some(([from, to]) => from <= at && at < to) ?? false;
}

/** Either `("shop.cart.total")` or `(cart, "total")`. */
function targetOf(code: Code, calls: Calls, opener: number): Path {
  const [owner = opener, name = opener] = code.split(code.inside(opener)).map(([from]) => from);
  const unquoted = (index: number): string => code.at(index).slice(1, -1);
  return code.is(owner, "string") ? [unquoted(owner)] : [...calls.pathAt(owner), unquoted(name)];
}

/** Whether the real function still runs. A spy only watches until it is given a behaviour, perhaps through its variable. */
function callsThrough({ code, names, blockAt }: Source, opener: number): boolean {
  const closer = code.next(opener) - 1;
  if (CALLS_THROUGH.test(code.text([opener, closer + 5]))) return true;
  if (code.at(opener - 1) !== "spyOn") return false;
  const variable = declaredName(code, code.statement(opener)[0]);
  const mentions = variable === undefined ? [] : names.mentionsOf(code.at(variable));
  const uses = [closer, ...mentions.filter((at) => blockAt[at] === blockAt[opener])];
  return !uses.some((at) => GIVES_BEHAVIOUR.test(code.at(at + 2)));
}

/** Where patches hold: in the rest of their test, wherever their helper or fixture is used, or in their whole suite. */
function reachOf({ code, names, blockAt }: Source, patches: number[]): Range[] {
  const ranges: Range[] = [];
  const helpers = new Set<number>();
  // The uses of a helper join the places as they are read.
  const places = new Set(patches);
  for (const at of places) {
    const block = blockAt[at];
    const [start, end] = code.statement(at);
    const helper = block?.isTest ? undefined : helperAround(code, at);
    if (block?.isTest) ranges.push([at, code.at(start) === "with" ? end : block.range[1]]);
    else if (helper === undefined) ranges.push(block?.range ?? [0, code.tokens.length]);
    else if (!helpers.has(helper)) {
      helpers.add(helper);
      for (const user of names.mentionsOf(code.at(helper))) if (user !== helper) places.add(user);
    }
  }
  return ranges;
}

/** The name of the innermost function around a token that runs only where it is named. */
function helperAround(code: Code, index: number): number | undefined {
  for (const at of [index, ...code.around(index)]) {
    const [start] = code.statement(at);
    const head = code.top([start, at]);
    const keyword = head.find((token) => /^(def|function)$/.test(code.at(token)) && code.is(token + 1, "word"));
    if (keyword !== undefined) return RUNS_BY_ITSELF.test(code.text([start, keyword + 2])) ? undefined : keyword + 1;
    const name = head.some((token) => /^(=>|function)$/.test(code.at(token))) ? declaredName(code, start) : undefined;
    if (name !== undefined) return name;
  }
  return undefined;
}
