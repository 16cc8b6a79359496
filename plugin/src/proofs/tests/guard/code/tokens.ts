import { addBraces, joinStrings } from "./indented.ts";
import type { Syntax, Token } from "./syntax.ts";

const WORD = /[\p{L}_$][\p{L}\p{N}_$]*/uy;
const NUMBER = /0[xob][\da-f_]+|(\d[\d_]*(\.\d[\d_]*|\.(?![\w.]))?|(?<![\w.)\]])\.\d+)(e[+-]?\d+)?j?/iy;
const ESCAPE = /\\(x[\da-fA-F]{2}|u[\da-fA-F]{4}|u\{[\da-fA-F]{1,5}\}|U000[\da-fA-F]{5}|[nrt"'`\\])/g;
const CONTROLS: Record<string, string> = { n: "\n", r: "\r", t: "\t" };
const REST_OF_LINE = /[^\n]+/y;
const OPERATOR = /[=!]==?|[<>:]=|=>|&&|\|\||\+\+|--|[\s\S]/y;
const CHARACTER = /'(\\.[^'\n]{0,8}|[^'\\\n]{1,2})'/y;
const REGEX = /\/(?![>*])(\\.|\[(\\.|[^\]\\\n]){0,80}\]|[^/\\[\n]){1,300}\/[a-z]*/y;
const BEFORE_REGEX = /^([(,=:[!?{;~]|=>|&&|\|\||return)$/;

/** Splits source into tokens in one pass. It accepts any text: broken code gives odd tokens, never an error. */
export function tokenize(text: string, syntax: Syntax): Token[] {
  const tokens: Token[] = [];
  // A quote that didn't close is not searched from again within the stretch already searched.
  const unclosedUntil = new Map<string, number>();
  let at = 0;
  let line = 1;
  let lineStart: number | undefined = 0;

  const match = (pattern: RegExp): string | undefined => {
    pattern.lastIndex = at;
    return pattern.test(text) ? text.slice(at, pattern.lastIndex) : undefined;
  };
  const skipTo = (end: number): void => {
    for (; at < end; at++) if (text[at] === "\n") line++;
  };
  const push = (type: Token["type"], value: string, length = value.length): true => {
    tokens.push({ type, text: value, line, indent: lineStart === undefined ? undefined : at - lineStart });
    lineStart = undefined;
    skipTo(at + length);
    return true;
  };
  const after = (closer: string, from: number): number => {
    const found = text.indexOf(closer, from);
    return found < 0 ? text.length : found + closer.length;
  };
  const pushString = (): boolean => {
    const quote = syntax.quotes.find((candidate) => text.startsWith(candidate, at));
    if (!quote || at < (unclosedUntil.get(quote) ?? 0)) return false;
    const end = stringEnd(text, at + quote.length, quote, syntax);
    if (!text.startsWith(quote, end)) {
      unclosedUntil.set(quote, end);
      return false;
    }
    // Formatters re-indent the lines of a long string, inline snapshots above all.
    const written = text.slice(at + quote.length, end).replace(/\r|(?<=\n)[ \t]+/g, "");
    const isRaw = quote === syntax.raw || /(^|\W)(r[bf]?|[bf]r)$/i.test(text.slice(Math.max(0, at - 3), at));
    return push("string", `"${isRaw ? written : written.replace(ESCAPE, unescaped)}"`, end + quote.length - at);
  };
  const pushMatch = (type: Token["type"], pattern: RegExp): boolean => {
    const found = match(pattern);
    if (found === undefined) return false;
    return push(type, type === "literal" ? plainNumber(found) : found, found.length);
  };

  while (at < text.length) {
    const char = text[at] as string;
    if (char === "\n") {
      skipTo(at + 1);
      lineStart = at;
    } else if (char <= " " || char === "\uFEFF" || char === "\u00A0") at++;
    else if (char === "\\" && /^\r?\n/.test(text.slice(at + 1, at + 3))) skipTo(after("\n", at));
    else if (text.startsWith(syntax.comment, at)) at += match(REST_OF_LINE)?.length ?? 1;
    else if (syntax.comment === "//" && text.startsWith("/*", at)) skipTo(after("*/", at + 2));
    else if (lineStart !== undefined && syntax.unread && match(syntax.unread)) skipTo(syntax.unread.lastIndex);
    else {
      const regexFits = char === "/" && syntax.regexes && BEFORE_REGEX.test(tokens.at(-1)?.text ?? ";");
      pushMatch("word", WORD) ||
        pushString() ||
        pushMatch("literal", NUMBER) ||
        (syntax.characters && pushMatch("string", CHARACTER)) ||
        (regexFits && pushMatch("string", REGEX)) ||
        pushMatch("mark", OPERATOR);
    }
  }
  return syntax.blocks ? joinStrings(addBraces(tokens, syntax.blocks)) : tokens;
}

/** `1_000`, `1e3` and `1000.0` are one number. */
function plainNumber(written: string): string {
  return String(Number(written.replaceAll("_", "")) || written).toLowerCase();
}

function unescaped(_escape: string, code: string): string {
  if (code.length === 1) return CONTROLS[code] ?? code;
  return String.fromCodePoint(Number.parseInt(code.replace(/^.\{?/, ""), 16));
}

/** Where the closing quote is, or where the search for it gave up. */
function stringEnd(text: string, from: number, quote: string, syntax: Syntax): number {
  const multiline = syntax.multiline || quote.length > 1 || quote === "`";
  const template = syntax.templates && quote === "`";
  let depth = 0;
  for (let at = from; at < text.length; at++) {
    const char = text[at];
    if (char === "\\" && quote !== syntax.raw) at++;
    else if (char === "\n" && !multiline) return at;
    else if (template && char === "{" && (depth > 0 || (text[at - 1] === "$" && text[at - 2] !== "\\"))) depth++;
    else if (depth > 0 && char === "}") depth--;
    else if (depth === 0 && text.startsWith(quote, at)) return at;
  }
  return text.length;
}
