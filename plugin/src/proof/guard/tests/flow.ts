import type { Code, Range } from "../code/code.ts";
import { declaredName, isLiteral, type Names } from "../code/names.ts";

/** Why code may not run, or may fail unnoticed. */
export type Hindrance =
  "a condition" | "a branch that never runs" | "a handler that catches its failure" | "a function that is never called";

const CONTROL = /^(if|elif|else|unless|for|while|do|try|catch|except|finally|with|switch|select|case|match)$/;

/** The condition of the `if` statement at `start`, without its parentheses or its set-up statement. */
export function conditionOf(code: Code, start: number): Range {
  const [, end] = code.statement(start);
  const from = code.at(start) === "else" ? start + 2 : start + 1;
  const afterGroup = code.next(from);
  if (code.at(from) === "(" && (code.at(afterGroup) === "{" || code.is(afterGroup, "word"))) {
    if (!/^(and|or|in|is|not)$/.test(code.at(afterGroup))) return code.inside(from);
  }
  const body = code.top([from, end]).findLast((index) => code.at(index) === "{") ?? end;
  return code.split([from, code.at(body - 1) === ":" ? body - 1 : body], ";").at(-1) ?? [from, from];
}

/** What stands between a token and its running, from the inside out. */
export function hindrances(code: Code, names: Names, index: number, isEntry: (start: number) => boolean): Hindrance[] {
  return [index, ...code.around(index)].flatMap((at): Hindrance[] => {
    const [start, end] = code.statement(at);
    if (start === index) return [];
    const head = code.at(start);
    if (/^(if|elif|unless|while)$/.test(head) || (head === "else" && code.at(start + 1) === "if")) {
      return [neverHolds(code, conditionOf(code, start)) ? "a branch that never runs" : "a condition"];
    }
    if (head === "else" || /^(&&|\|\||\?)$/.test(code.at(at - 1))) return ["a condition"];
    if (head === "try") return swallows(code, end) ? ["a handler that catches its failure"] : [];
    const expectsFailure = /^(expect|assert)/.test(head) && /\b(toThrow\w*|throws)\(/.test(code.text([start, end]));
    if (expectsFailure) return ["a handler that catches its failure"];
    if (head === "with" && /suppress|raises/i.test(code.text([start, at])))
      return ["a handler that catches its failure"];
    const name = code.at(at) === "{" && head !== "export" && !isEntry(start) ? declaredName(code, start) : undefined;
    return name !== undefined && names.mentionsOf(code.at(name)).length === 1
      ? ["a function that is never called"]
      : [];
  });
}

/** The code that the `return`, `break`, `continue` or exit at `index` can cut off. */
export function cutOffBy(code: Code, index: number): Range {
  const leavesLoop = /^(break|continue)$/.test(code.at(index));
  const block = code.around(index).find((opener) => {
    const head = code.at(code.statement(opener)[0]);
    return (
      code.at(opener) === "{" && (!CONTROL.test(head) || (leavesLoop && /^(for|while|do|switch|select)$/.test(head)))
    );
  });
  const inSwitch = block !== undefined && /^(switch|select)$/.test(code.at(code.statement(block)[0]));
  const from = code.statement(index)[1];
  return [from, inSwitch ? from : block === undefined ? code.tokens.length : code.next(block)];
}

function neverHolds(code: Code, condition: Range): boolean {
  if (isLiteral(code, condition)) return !/^(true|True|1)$/.test(code.text(condition));
  return /^(false|False|0)(&&| and )|(&&| and )(false|False|0)$/.test(code.text(condition));
}

/** Whether the `try` that ends at `end` has a handler that doesn't pass the failure on. */
function swallows(code: Code, end: number): boolean {
  const handler = code.at(end) === ";" ? end + 1 : end;
  if (!/^(catch|except)$/.test(code.at(handler))) return false;
  const body = code.top(code.statement(handler)).findLast((index) => code.at(index) === "{") ?? handler;
  return !/^(throw|raise)$/.test(code.at(code.statements(code.inside(body)).at(-1)?.[0] ?? -1));
}
