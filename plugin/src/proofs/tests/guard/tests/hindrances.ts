import type { Code, Range } from "../code/code.ts";
import { declaredName, isLiteral } from "../code/names.ts";
import { conditionOf } from "./claims.ts";
import type { Hindrance } from "./model.ts";
import type { Source } from "./source.ts";

const HANDS_ON = /^(await|return|yield|=|=>)$/;
const SAYS_WHEN_DONE = /\bdone[(),]|\bt\.end\b/;

/** Gives what stands between the assertion at a token and its failing the test, from the inside out. */
export function readHindrances(source: Source): (index: number) => Hindrance[] {
  const { code } = source;
  const unawaited = readUnawaited(source);
  return (index) =>
    [index, ...code.around(index)].flatMap((at) => {
      const [start] = code.statement(at);
      if (unawaited.has(start)) return "a promise or timer that nothing waits for";
      return (start !== index && hindranceAt(source, at)) || [];
    });
}

/** The starts of the statements that finish later, and neither hand their promise on nor say when they are done. */
function readUnawaited({ code, language }: Source): Set<number> {
  const follows = (at: number, word: RegExp): boolean =>
    code.top([code.statement(at)[0], at]).some((index) => word.test(code.at(index)));
  const isUnawaited = (at: number): boolean => {
    const around = code.around(at);
    const isArgument = around[0] !== undefined && code.at(around[0]) !== "{";
    const isInNewPromise = around.some((opener) => follows(opener, /^new$/));
    return (
      !isArgument && !isInNewPromise && !follows(at, HANDS_ON) && !SAYS_WHEN_DONE.test(code.text(code.statement(at)))
    );
  };
  const deferred = code.findOncePerStatement(language.deferred).map(([at]) => at);
  return new Set(deferred.filter(isUnawaited).map((at) => code.statement(at)[0]));
}

/** What a statement does to the code at, or inside the bracket at, `at`. */
function hindranceAt(source: Source, at: number): Hindrance | undefined {
  const { code } = source;
  const [start] = code.statement(at);
  const head = code.at(start);
  if (/^(if|elif|unless|while)$/.test(head) || (head === "else" && code.at(start + 1) === "if"))
    return neverHolds(code, conditionOf(code, start)) ? "a branch that never runs" : "a condition";
  if (head === "else" || /^(&&|\|\||\?)$/.test(code.at(at - 1))) return "a condition";
  if (catchesFailure(code, at)) return "a handler that catches its failure";
  return code.at(at) === "{" && isNeverCalled(source, start) ? "a function that is never called" : undefined;
}

function catchesFailure(code: Code, at: number): boolean {
  const [start, end] = code.statement(at);
  const head = code.at(start);
  if (head === "try") return swallows(code, end);
  if (head === "with") return /suppress|raises/i.test(code.text([start, at]));
  return /^(expect|assert)/.test(head) && /\b(toThrow\w*|throws)\(/.test(code.text([start, end]));
}

function isNeverCalled({ code, names, blocks, blockAt }: Source, start: number): boolean {
  const block = blockAt[start];
  // The runner calls a test and a suite's methods, and other files call the functions of a helper module.
  const isEntry = block ? block.range[0] === start || !block.isTest : blocks.length === 0 && !code.around(start).length;
  const name = isEntry || code.at(start) === "export" ? undefined : declaredName(code, start);
  return name !== undefined && names.mentionsOf(code.at(name)).length === 1;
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
