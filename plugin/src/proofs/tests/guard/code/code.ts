import { uniqueBy } from "../../../../basics/collections.ts";
import type { Syntax, Token } from "./syntax.ts";
import { tokenize } from "./tokens.ts";

/** Tokens from `from` up to, but without, `to`. */
export type Range = readonly [from: number, to: number];

const KEYWORD = /^(assert|return|await|async|not|and|or|in|is|of|if|else|yield|typeof|with)$/;
const CONTINUES_LINE = /^([.?:,{=+*/%|&<>]|&&|\|\||[=!<>]==?|=>)$/;
const ENDS_LINE = /^([)\]}>]|\+\+|--)$/;
/** Real code stays far below this. The limit keeps absurd nesting from costing quadratic time. */
const MAX_DEPTH = 64;
const MAX_EXCERPT_WIDTH = 1000;

/** A source file as tokens, with its brackets and statements worked out. */
export class Code {
  readonly tokens: Token[];
  private readonly lines: string[];
  private readonly partner: number[] = [];
  private readonly parent: number[] = [];
  private readonly starts: number[] = [];
  private readonly ends = new Map<number, number>();
  private readonly offsets: number[] = [];
  private readonly compact: string;

  constructor(text: string, syntax: Syntax) {
    this.tokens = tokenize(text, syntax);
    this.lines = text.split("\n").map((line) => line.slice(0, MAX_EXCERPT_WIDTH));
    this.link(syntax);
    let length = 0;
    const pieces = this.tokens.map((token, index) => {
      const gap = this.needsSpace(index - 1, index) ? " " : "";
      const piece = gap + (token.type === "string" ? '""' : token.text);
      this.offsets.push(length + gap.length);
      length += piece.length;
      return piece;
    });
    this.compact = pieces.join("");
  }

  at(index: number): string {
    return this.tokens[index]?.text ?? "";
  }

  is(index: number, type: Token["type"]): boolean {
    return this.tokens[index]?.type === type;
  }

  line(index: number): number {
    return this.tokens[index]?.line ?? 1;
  }

  /** Every match of a global pattern in the compact form. */
  find(pattern: RegExp | undefined): Range[] {
    if (!pattern) return [];
    let token = 0;
    const seek = (offset: number): number => {
      while ((this.offsets[token + 1] ?? Infinity) <= offset) token++;
      return token;
    };
    return Array.from(this.compact.matchAll(pattern), (m) => [seek(m.index), seek(m.index + m[0].length - 1) + 1]);
  }

  findOncePerStatement(pattern: RegExp | undefined): Range[] {
    return uniqueBy(this.find(pattern), ([from]) => this.starts[from]);
  }

  /** The next token on the same level: past the closing bracket, for an opening one. */
  next(index: number): number {
    return Math.max(index, this.partner[index] ?? index) + 1;
  }

  inside(opener: number): Range {
    return [opener + 1, Math.max(opener + 1, this.next(opener) - 1)];
  }

  /** The tokens of a range that are not inside its brackets. */
  top([from, to]: Range): number[] {
    const found: number[] = [];
    for (let index = from; index < to; index = this.next(index)) found.push(index);
    return found;
  }

  split(range: Range, separator = ","): Range[] {
    const cuts = [range[0] - 1, ...this.top(range).filter((index) => this.at(index) === separator)];
    return cuts.map((cut, n): Range => [cut + 1, cuts[n + 1] ?? range[1]]).filter(([from, to]) => from < to);
  }

  /** The opening brackets around a token, innermost first. */
  around(index: number): number[] {
    const found: number[] = [];
    for (let up = this.parent[index] ?? -1; up >= 0; up = this.parent[up] ?? -1) found.push(up);
    return found;
  }

  /** The statement, or the item of a list, that a token is in. Annotations belong to what they annotate. */
  statement(index: number): Range {
    const start = this.starts[index] ?? index;
    return [start, this.ends.get(start) ?? start + 1];
  }

  statements(range: Range = [0, this.tokens.length]): Range[] {
    const starts = this.top(range).filter((index) => this.starts[index] === index && this.at(index) !== ";");
    return starts.map((start) => this.statement(start));
  }

  /** A range as text that is the same however it was formatted. `replace` may put other text for a token. */
  text([from, to]: Range, replace?: (index: number) => string | undefined): string {
    let text = "";
    let previous = -1;
    for (let index = from; index < to; index++) {
      const piece = this.isLayout(index) ? "" : (replace?.(index) ?? this.spelling(index));
      if (piece === "") continue;
      text += this.needsSpace(previous, index) ? ` ${piece}` : piece;
      previous = index;
    }
    return text;
  }

  /** The first lines of a range, as they were written. */
  excerpt([from, to]: Range, limit = 12): string[] {
    const first = this.line(from) - 1;
    return this.lines.slice(first, Math.min(this.line(Math.max(from, to - 1)), first + limit));
  }

  private spelling(index: number): string {
    const text = this.at(index);
    const isKey = this.at(index + 1) === ":" && /^[{,]$/.test(this.at(index - 1));
    return isKey && /^"\w+"$/.test(text) ? text.slice(1, -1) : text;
  }

  private needsSpace(left: number, right: number): boolean {
    return [left, right].every((index) => this.is(index, "word") || this.is(index, "literal"));
  }

  /** Semicolons, trailing commas, type assertions and the parentheses that formatters put in. */
  private isLayout(index: number): boolean {
    const text = this.at(index);
    if (text === ";") return true;
    if (text === ",") return /^[)\]}]$/.test(this.at(index + 1));
    if (text === "!") return /^([.,)\]]|as)$/.test(this.at(index + 1));
    const as = text === "as" ? index : index - 1;
    if (this.at(as) === "as" && this.is(as + 1, "word") && /^([,)]|as)$/.test(this.at(as + 2))) return true;
    if (text !== "(" && text !== ")") return false;
    const opener = Math.min(index, this.partner[index] ?? index);
    const before = this.at(opener - 1);
    if (this.at(opener - 2) === "new" && this.at(opener + 1) === ")") return true;
    if (this.is(opener - 1, "word") ? !KEYWORD.test(before) : /^[)\]]$/.test(before)) return false;
    const items = this.top(this.inside(opener));
    return items.length > 0 && !items.some((item) => this.at(item) === ",");
  }

  private link(syntax: Syntax): void {
    const outer: { opener: number; start: number; annotated: boolean }[] = [];
    let level = { opener: -1, start: 0, annotated: false };
    let tooDeep = 0;
    this.tokens.forEach(({ text, indent }, index) => {
      if (")]}".includes(text) && tooDeep > 0) tooDeep--;
      else if (")]}".includes(text) && outer.length > 0) {
        this.partner[level.opener] = index;
        this.partner[index] = level.opener;
        level = outer.pop() as typeof level;
      } else {
        const held = level.annotated && this.at(index - 1) !== "}" && this.at(index - 1) !== ";";
        if (!held && this.startsStatement(index, level.opener, level.start, syntax)) level.start = index;
        if (indent !== undefined || level.start === index) level.annotated = text === (syntax.annotation ?? "@");
      }
      this.parent[index] = level.opener;
      this.starts[index] = level.start;
      if (text !== ";") this.ends.set(level.start, index + 1);
      if (!"([{".includes(text)) return;
      if (outer.length >= MAX_DEPTH) tooDeep++;
      else {
        outer.push(level);
        level = { opener: index, start: index + 1, annotated: false };
      }
    });
  }

  private startsStatement(index: number, opener: number, start: number, syntax: Syntax): boolean {
    const text = this.at(index);
    const before = this.at(index - 1);
    if (opener >= 0 && this.at(opener) !== "{") return before === ",";
    const onNewLine = this.tokens[index]?.indent !== undefined;
    if (before === ";") return onNewLine || !(syntax.bareConditions && /^(if|else|for|switch)$/.test(this.at(start)));
    if (before === "}" && this.is(index, "word") && !/^(from|as|of|in|satisfies|if|for)$/.test(text)) return true;
    if (!onNewLine || CONTINUES_LINE.test(text) || before === "else") return false;
    if (before === ")" && /^(if|for|while)$/.test(this.at((this.partner[index - 1] ?? 0) - 1))) return false;
    return before === "," || !this.is(index - 1, "mark") || ENDS_LINE.test(before);
  }
}
