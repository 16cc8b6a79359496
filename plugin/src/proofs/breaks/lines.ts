// The breaks of one line of code, by its text alone. Many won't build, and those tell nothing.

import { clip } from "../../basics/quantities.ts";
import { IN_STRING } from "../tests/masking.ts";

export interface Line {
  text: string;
  /** The same without comments, and with its strings masked. */
  code: string;
}

/** What stands in place of a line. */
export interface Alteration {
  text: string;
  what: string;
}

const SWAPS: Record<string, string> = {
  ...{ "===": "!==", "!==": "===", "==": "!=", "!=": "==", "<=": ">", ">=": "<", "<": ">=", ">": "<=" },
  ...{
    "&&": "||",
    "||": "&&",
    and: "or",
    or: "and",
    "+=": "-=",
    "-=": "+=",
    "+": "-",
    "-": "+",
    "*": "/",
    "/": "*",
    "%": "*",
  },
  ...{ true: "false", false: "true", True: "False", False: "True" },
};
const SWAPPED =
  /[=!]==?|[<>]=|(?<= )([<>*/%]|&&|\|\||and|or)(?= |$)|[+-]=|(?<=[\w)\]"] ?)[+-](?= ?[\w("])|\b([Tt]rue|[Ff]alse)\b/;
const NEGATION = /(?<=(^|[=>({,:]|\breturn) *)(-|!|not )(?=[\w(])/;
const NUMBER = /(?<![\w.$])\d{1,9}(?![\w])/;
const STRING = new RegExp(`"${IN_STRING}+(?=")`);
const CONDITION = /(?<=\b(?:el)?if )(?!let )[^;]+?(?= *[{:] *$)|(?<=\bif ?)\(.*\)(?= *$)/;
const RETURNED = /(?<=\breturn )(?!0\b)[^;{}]+(?=;)/;

function replacing(
  { text, code }: Line,
  pattern: RegExp,
  by: (found: string) => string,
  what?: string,
): Alteration | undefined {
  const { index = 0, 0: { length } = "" } = pattern.exec(code) ?? {};
  if (length === 0) return undefined;
  const found = text.slice(index, index + length);
  const made = by(found);
  return {
    text: text.slice(0, index) + made + text.slice(index + length),
    what: what ?? (made ? `\`${clip(found, 30)}\` made \`${clip(made, 30)}\`` : `\`${found.trim()}\` dropped`),
  };
}

const isBalanced = (code: string): boolean =>
  code.replace(/[^([{]/g, "").length === code.replace(/[^)\]}]/g, "").length;

/** For Go and Rust, where a function with its `return` deleted does not build, and one with an empty result does. */
function returningAtOnce(path: string, line: Line): Alteration | undefined {
  const results =
    path.endsWith(".go") && /^func (?:\(.*?\) )?\w+(?:\[.*?\])?\(.*?\) \(?([^{]*?)\)? ?\{/.exec(line.code)?.[1];
  const types = typeof results === "string" && results.split(", ").filter(Boolean);
  const statement = types
    ? `if true { return ${types.map((type) => `*new(${type.replace(/^\w+ /, "")})`).join(", ")} };`
    : path.endsWith(".rs") && /\bfn \w/.test(line.code) && "if true { return Default::default(); }";
  return statement ? replacing(line, /(?<= )\{/, () => `{ ${statement}`, "made to return at once") : undefined;
}

/** At most two: one that changes what the line computes, and one that takes that away. */
export function alterationsOf(path: string, line: Line, mayDelete: boolean): Alteration[] {
  const { code, text } = line;
  const isPython = path.endsWith(".py");
  const negated = (found: string): string =>
    isPython ? `not (${found})` : found.startsWith("(") ? `(!(${found}))` : `!(${found})`;
  // A string that stands alone or before a block is mostly a name.
  const holdsValue = !/\{\s*$|^\s*"\S*",?\s*$/.test(code);
  const changed =
    replacing(line, SWAPPED, (found) => SWAPS[found] ?? found) ??
    replacing(line, CONDITION, negated, "condition negated") ??
    replacing(line, NEGATION, () => "") ??
    replacing(line, NUMBER, (found) => `${Number(found) + 1}`) ??
    (holdsValue
      ? replacing(
          line,
          STRING,
          (found) => found.replace(/^["'`]+./, (start) => `${start.slice(0, -1)}~`),
          "string changed",
        )
      : undefined);
  const isStatement =
    isBalanced(code) && !/^\s*([.?:|&)\]}@]|(el(se|if)|case|end)\b)|[:{(=+|&\\]\s*$|^\s*(pass|break);?\s*$/.test(code);
  const needsResult = /\.(go|rs|c|cc|cpp|h|hpp|java|cs)$/.test(path) && /^\s*return\b/.test(code);
  const deleted = { text: isPython && !/,\s*$/.test(code) ? text.replace(/\S.*/, "pass") : "", what: "line deleted" };
  const removed =
    returningAtOnce(path, line) ??
    (mayDelete && isStatement && !needsResult ? deleted : undefined) ??
    (/\.(go|rs)$/.test(path) ? undefined : replacing(line, RETURNED, () => "0"));
  return [changed, removed].filter((each) => each !== undefined);
}
