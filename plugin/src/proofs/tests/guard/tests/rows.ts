import type { Code, Range } from "../code/code.ts";
import type { Names } from "../code/names.ts";

export interface Row {
  range: Range;
  inputs: Range[];
  expected?: Range;
}

const ITERATED = /\b(of|in|range)\b|\.(each|for)\(|\bparametrize\((""|\([^()]{0,200}\)|\[[^[\]]{0,200}\]),/g;
const ITERATES = /(?<![\w.])\w+(?=\.forEach\()/g;
const LABEL = /^"?(name|desc|description|title|label|id)"?$/;
const EXPECTED = /^"?(want|expect|out|result)/i;

/** The rows of the tables that drive tests. Each is an assertion: these inputs give this value. */
export function readRows(code: Code, names: Names, asserts: (range: Range) => boolean): Row[] {
  const tables = new Set<number>();
  const uses = [
    ...code.find(ITERATED).map(([from, to]) => ({ from, value: to })),
    ...code.find(ITERATES).map(([from]) => ({ from, value: from })),
  ];
  for (const { from, value } of uses) {
    const statement = code.statement(from);
    const isLoop = code.at(statement[0]) === "for" || code.at((code.around(from)[0] ?? 0) - 1) === "for";
    if (/^(of|in|range)$/.test(code.at(from)) && !isLoop) continue;
    const whole = code.at(from) === "of" ? code.statement(code.around(from)[0] ?? from) : statement;
    const table = asserts(whole) ? tableAt(code, names.assigned(value)?.[0] ?? value) : undefined;
    if (table !== undefined) tables.add(table);
  }
  return [...tables].flatMap((table) => code.split(code.inside(table)).map((row) => readRow(code, row)));
}

/** The bracket that opens a list literal, past a Go type such as `[]struct{…}`. */
function tableAt(code: Code, start: number): number | undefined {
  const typed = code.at(start) === "map" || (code.at(start + 1) === "]" && code.is(start + 2, "word"));
  if (!typed) return /^[[(]$/.test(code.at(start)) ? start : undefined;
  return code.top([start, code.statement(start)[1]]).find((at) => code.at(at) === "{" && code.at(at - 1) !== "struct");
}

function readRow(code: Code, range: Range): Row {
  const last = code.top(range).at(-1) as number;
  if (!/^[[({]$/.test(code.at(last))) return { range, inputs: [range] };
  const isKeyed = ([from]: Range): boolean => /^[:=]$/.test(code.at(from + 1));
  const cells = code.split(code.inside(last)).filter((cell) => !(isKeyed(cell) && LABEL.test(code.at(cell[0]))));
  const expected = cells.find((cell) => isKeyed(cell) && EXPECTED.test(code.at(cell[0]))) ?? cells.at(-1);
  if (cells.length < 2) return { range, inputs: cells };
  return { range, inputs: cells.filter((cell) => cell !== expected), expected };
}
