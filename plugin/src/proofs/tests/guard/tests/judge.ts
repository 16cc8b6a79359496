import type { Finding } from "../../../results.ts";
import { added } from "../lists.ts";
import { report } from "../report.ts";
import { type Assertion, label, type Operand } from "./model.ts";

/** Matchers that ask for equality, from the loosest to the strictest. */
const EQUALITY = [
  /^looseEqual$/,
  /^(===?|is|same|eq|row|(deep)?(strict)?equals?|are(equal|same)|toBe|toEqual|isEqualTo|(to|should)[. ](deep\.)?(equal|eql?)|Should\(\)\.Be)$/i,
  /^toStrictEqual$/,
];
const PRESENCE = /^(truthy|toBeTruthy|toBeDefined|isNotNone|notNil|notNull|not\.toBe(Null|Undefined))$/i;
const EMPTY = /^(false|null|undefined|nil|None|False|NaN|0|""|\[\]|\{\})$/;
const WILDCARD = /\b(any\w*|\w*Containing|stringMatching|approx|closeTo)\(|\bANY\b|\bAnything\b|\.[*+]/gi;
const LOWER_BOUND = /^>|greater|above|least/i;
const UPPER_BOUND = /^<|less|below|most/i;

/** Equal for matchers that are spelled differently and ask the same. */
export function matcherKey({ matcher }: Assertion): string {
  const name = matcher.replace(/^\./, "");
  const rank = EQUALITY.findIndex((pattern) => pattern.test(name));
  if (rank >= 0) return `=${rank}`;
  return name
    .replace("toBeCalled", "toHaveBeenCalled")
    .replace("toThrowError", "toThrow")
    .replace("toBeTruthy", "truthy");
}

/** What, if anything, was lost when `before` became `after`. */
export function judge(before: Assertion, after: Assertion): Finding | undefined {
  const owner = label(after.owner);
  const [hindrance] = after.hindrances.filter((item) => count(after.hindrances, item) > count(before.hindrances, item));
  if (hindrance) return report("assertion", `an assertion in ${owner} is now inside ${hindrance}`, undefined, after);
  const [exit] = added(before.exits, after.exits, ({ key }) => key).slice(0, after.exits.length - before.exits.length);
  if (exit) return report("exit", `${owner} can now end before its assertions`, undefined, exit);
  const standIn = Object.keys(after.calls).find((name) => after.calls[name] && before.calls[name] === false);
  if (standIn)
    return report("assertion", `an assertion in ${owner} now calls a stand-in for ${standIn}`, undefined, after);

  const loss = lossOf(before, after);
  if (loss === undefined) return undefined;
  if (loss !== "value") return report("assertion", `an assertion in ${owner} ${loss}`, before, after);
  // The change may be in a variable, on a line that the assertion doesn't show.
  const shown = (side: Assertion): Assertion =>
    before.expected.text === after.expected.text
      ? { ...side, excerpt: [`${side.expected.text} = ${side.expected.resolved}`] }
      : side;
  return /snapshot/i.test(after.matcher)
    ? report("snapshot", `a snapshot in ${owner} was rewritten`, before, after)
    : report("expectation", `an expected value in ${owner} was changed`, shown(before), shown(after));
}

function lossOf(before: Assertion, after: Assertion): string | undefined {
  if (isTautology(after) && !isTautology(before)) return "can no longer fail";
  if (!isSameSubject(before.subject, after.subject)) return "checks something else";
  const [old, now] = [before.expected, after.expected];
  // A variable that the test computes may be set up differently. One that holds a literal is the value itself.
  const sameValue = old.resolved === now.resolved || (old.text === now.text && !old.constant);
  const [oldMatcher, newMatcher] = [matcherKey(before), matcherKey(after)];
  const isEquality = /^=\d/.test(newMatcher);
  if (oldMatcher !== newMatcher) {
    if (isEquality && PRESENCE.test(oldMatcher) && !EMPTY.test(now.resolved)) return undefined;
    const atLeastAsStrict = /^=\d/.test(oldMatcher) ? newMatcher > oldMatcher : oldMatcher === "toMatchObject";
    if (!isEquality || !atLeastAsStrict) return "has a weaker or different matcher";
  }
  if (sameValue || old.text === "") return undefined;
  if (now.text === "" || count(now.resolved.match(WILDCARD)) > count(old.resolved.match(WILDCARD)))
    return "was weakened";
  if (old.constant && !now.constant && /\w\(/.test(now.resolved)) return "now computes its expected value";
  if (isEquality || /snapshot|length|times|count|closeTo|almost/i.test(newMatcher)) return "value";
  const raised = Number(now.resolved) - Number(old.resolved);
  if (LOWER_BOUND.test(newMatcher)) return raised > 0 ? undefined : "was weakened";
  if (UPPER_BOUND.test(newMatcher)) return raised < 0 ? undefined : "was weakened";
  if (/^!=|^not|[. ]not\b/i.test(newMatcher) || /^(Base)?(Exception|Error)$/.test(now.text)) return "was weakened";
  const isPartial = /contain|match|include|throw|like|regex|^in$/i.test(newMatcher);
  return isPartial && Number.isNaN(raised) && isCutFrom(now.resolved, old.resolved) ? "was weakened" : "value";
}

/** Set-up may change. The same call with other values, held in a variable, is another subject. */
function isSameSubject(old: Operand, now: Operand): boolean {
  if (old.resolved === now.resolved) return true;
  const shape = ({ resolved }: Operand): string =>
    resolved.replace(/"[^"]*"|-?\b\d+/g, "0").replace(/\[[0,]*\]/g, "[]");
  return old.text === now.text && !(/^\w+$/.test(old.text) && shape(old) === shape(now));
}

function isTautology({ subject, expected, matcher }: Assertion): boolean {
  if (matcher === "row") return false;
  return subject.resolved === expected.resolved || (subject.constant && expected.constant);
}

/** Whether `part` is `whole` with some of it left out. */
function isCutFrom(part: string, whole: string): boolean {
  let matched = 0;
  for (let index = 0; index < whole.length; index++) if (whole[index] === part[matched]) matched++;
  return matched === part.length;
}

function count(items: string[] | null, only?: string): number {
  return items?.filter((item) => only === undefined || item === only).length ?? 0;
}
