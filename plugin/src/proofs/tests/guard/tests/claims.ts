import type { Code, Range } from "../code/code.ts";
import { isLiteral } from "../code/names.ts";

/** What an assertion says, in the same terms for every library. */
export interface Claim {
  subject: Range;
  matcher: string;
  expected?: Range;
}

const COMPARISON = /^([=!]==?|[<>]=?|in|is)$/;
const OPPOSITE: Record<string, string> = {
  "!=": "==",
  "!==": "===",
  "==": "!=",
  "===": "!==",
  "<": ">=",
  ">": "<=",
  "<=": ">",
  ">=": "<",
};
const ONE_ARGUMENT =
  /^(|ok|notOk|true|false|truthy|falsy|(is|not|isNot)?(nil|null|none|empty|zero)|(no)?error|ifError)$/i;
const TWO_ARGUMENTS = /^(is|not|same|eq|ne|in|notIn|len|match|contains|(not)?(deep)?(strict)?equals?)$/i;

/** Reads the assertion whose name is at `callee`. */
export function readAssertion(code: Code, [from, to]: Range, assertIsKeyword: boolean): Claim {
  const [start, end] = code.statement(from);
  const name = code.text([from, to]);
  if (code.at(from) === "." || /^assert_(called|not_|any_|has_|awaited)/.test(name)) {
    return readChain(code, [start, code.at(from) === "." ? from : from - 1], [from, end]);
  }
  const afterCall = code.next(to);
  if (/^(expect(\.\w+)?|assertThat)$/.test(name)) return readChain(code, code.inside(to), [afterCall, end]);

  const isCall = code.at(to) === "(" && !(assertIsKeyword && name === "assert");
  const all = code.split(isCall ? code.inside(to) : [to, end]);
  // Go's libraries take the test first, and then the expected value.
  const takesTest = all.length > 1 && code.text(all[0] as Range) === "t";
  const args = takesTest ? all.slice(1) : all;
  const matcher = name.replace(/^(.*\.)?(assert_?)?|!$/g, "");
  const [first = [to, to] as Range, second] = args;
  if (/^(|ok|true)$/i.test(matcher)) return readCondition(code, first);
  if (/raises|warns/i.test(matcher)) return { subject: [to, to], matcher: "throws", expected: code.inside(to) };
  if (!second || ONE_ARGUMENT.test(matcher)) return { subject: first, matcher };
  const last = args.at(-1) as Range;
  if (TWO_ARGUMENTS.test(matcher)) {
    if (/^(not)?in$/i.test(matcher) || (takesTest && /equal/i.test(matcher)))
      return { subject: second, matcher, expected: first };
    return compare(
      code,
      first,
      name === "assert.equal" || name === "assert.deepEqual" ? "looseEqual" : matcher,
      second,
    );
  }
  // A tolerance is part of the matcher. Any other helper is taken to end with its expected value.
  if (/almost|delta|epsilon|close|approx/i.test(matcher)) {
    return compare(code, first, `${matcher}(${code.text([second[1] + 1, last[1]])})`, second);
  }
  return { subject: [first[0], last[0] - 1], matcher, expected: last };
}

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

/** Reads a condition that must hold or, if it `fails`, one that fails the test. */
export function readCondition(code: Code, range: Range, fails = false): Claim {
  const [from, to] = range;
  const isGroup = code.at(from) === "(" && code.next(from) === to && code.split(code.inside(from)).length === 1;
  if (isGroup) return readCondition(code, code.inside(from), fails);
  const top = code.top(range);
  const compound = top.some((index) => /^(&&|\|\||and|or|if|\?)$/.test(code.at(index)));
  const operator = compound ? undefined : top.find((index) => COMPARISON.test(code.at(index)));
  if (operator !== undefined) {
    const left = code.at(operator - 1) === "not" ? operator - 1 : operator;
    const right = code.at(operator + 1) === "not" ? operator + 2 : operator + 1;
    const written = code.text([left, right]);
    const matcher = fails ? (OPPOSITE[written] ?? `not ${written}`) : written;
    if (code.at(operator) === "in") return { subject: [right, to], matcher, expected: [from, left] };
    return compare(code, [from, left], matcher, [right, to]);
  }
  const call = top.at(-1) ?? from;
  if (fails && !compound && code.at(from) === "!" && /Equal$/.test(code.at(call - 1))) {
    const [actual, expected] = code.split(code.inside(call));
    if (actual && expected) return compare(code, actual, "equal", expected);
  }
  return { subject: range, matcher: fails ? "falsy" : "truthy" };
}

/** Libraries disagree on which side is expected. A literal, or a name such as `want`, settles it. */
function compare(code: Code, left: Range, matcher: string, right: Range): Claim {
  const looksExpected = (side: Range): boolean => isLiteral(code, side) || /^(want|expected)/.test(code.at(side[0]));
  if (!looksExpected(left) || looksExpected(right) || /[<>]|less|greater/i.test(matcher)) {
    return { subject: left, matcher, expected: right };
  }
  return { subject: right, matcher, expected: left };
}

/** `expect(subject).not.toBe(expected)` and its relatives. */
function readChain(code: Code, subjects: Range, chain: Range): Claim {
  const subject = code.split(subjects)[0] ?? subjects;
  const top = code.top(chain);
  const stop = top.findIndex((index) => !code.is(index, "word") && !/^[.(]$/.test(code.at(index)));
  const links = stop < 0 ? top : top.slice(0, stop);
  const last = links.at(-1) ?? chain[0];
  if (code.at(last) !== "(") {
    const rest = top[stop];
    const hasBareArgument = rest !== undefined && !code.is(rest, "mark");
    const end = links.length > 0 ? last + 1 : chain[0];
    return { subject, matcher: code.text([chain[0], end]), expected: hasBareArgument ? [rest, chain[1]] : undefined };
  }
  const [first, ...others] = code.split(code.inside(last));
  const matcher = code.text([chain[0], last]);
  if (first && /closeTo/i.test(matcher)) {
    return { subject, matcher: `${matcher}(${others.map((other) => code.text(other))})`, expected: first };
  }
  return { subject, matcher, expected: first && [first[0], (others.at(-1) ?? first)[1]] };
}
