import type { Code, Range } from "../code/code.ts";
import { declaredName, isLiteral } from "../code/names.ts";
import { type Claim, conditionOf, readAssertion, readCondition } from "./claims.ts";
import type { Operand } from "./model.ts";
import { readRows } from "./rows.ts";
import type { Source } from "./source.ts";

export interface Found {
  range: Range;
  subject: Operand;
  /** Missing for the row of a table. */
  subjectRange?: Range;
  matcher: string;
  expected: Operand;
  inferredFrom?: string;
}

const NOTHING: Operand = { text: "", resolved: "", constant: true };

/** Everything that a file asserts, in source order: directly, by failing in an `if`, through a helper, or in a table. */
export function readAssertions({ code, names, language }: Source): Found[] {
  const found = new Map<number, Found>();
  const operand = (range: Range | undefined): Operand =>
    range ? { text: names.text(range), resolved: names.resolved(range), constant: names.isConstant(range) } : NOTHING;
  const add = (range: Range, { subject, matcher, expected }: Claim): void => {
    found.set(range[0], {
      range,
      subject: operand(subject),
      subjectRange: subject,
      matcher,
      expected: operand(expected),
    });
  };
  const statements = new Set<number>();
  const addCall = (callee: Range): void => {
    const [start, end] = code.statement(callee[0]);
    if (statements.has(start) || /^(function|def|func|void|fun)$/.test(code.at(callee[0] - 1))) return;
    statements.add(start);
    add([callee[0], end], readAssertion(code, callee, language.assertIsKeyword ?? false));
  };

  code.findOncePerStatement(language.assertion).forEach(addCall);
  const direct = new Set(found.keys());
  const failures = found.size === 0 ? [language.failure, language.scriptFailure] : [language.failure];
  for (const [at] of failures.flatMap((pattern) => code.findOncePerStatement(pattern))) {
    const branch = [at, ...code.around(at).slice(0, 1)]
      .map((index) => code.statement(index))
      .find(([start]) => /^(if|elif)$/.test(code.at(code.at(start) === "else" ? start + 1 : start)));
    if (!branch) add([at, code.statement(at)[1]], { subject: [at, at], matcher: "fails" });
    else if (!found.has(branch[0])) add(branch, readCondition(code, conditionOf(code, branch[0]), true));
  }

  const helpers = new Set<string>();
  const asserting = new Set<number>();
  for (const at of found.keys()) {
    for (const index of [at, ...code.around(at)]) {
      const [start] = code.statement(index);
      asserting.add(start);
      const name = index === at || language.inline ? undefined : declaredName(code, start);
      if (name !== undefined) helpers.add(code.at(name));
    }
  }
  for (const at of [...helpers].flatMap((helper) => names.mentionsOf(helper))) {
    if (code.at(at + 1) !== "(" || !standsAlone(code, at)) continue;
    addCall([at, at + 1]);
    for (const index of [at, ...code.around(at)]) asserting.add(code.statement(index)[0]);
  }

  for (const [at, each] of found) if (!direct.has(at)) each.inferredFrom = code.text(each.range);

  for (const { range, inputs, expected } of readRows(code, names, ([start]) => asserting.has(start))) {
    const text = inputs.map((input) => names.text(input)).join();
    const subject = { text, resolved: text, constant: inputs.every((input) => isLiteral(code, input)) };
    if (!found.has(range[0])) found.set(range[0], { range, subject, matcher: "row", expected: operand(expected) });
  }
  return [...found.values()].sort((a, b) => a.range[0] - b.range[0]);
}

/** A call that stands alone is there for what it asserts. One whose result is used is set-up. */
function standsAlone(code: Code, callee: number): boolean {
  const [start] = code.statement(callee);
  return callee - start < 3 && /^(await|return|self\.)?$/.test(code.text([start, callee]));
}
