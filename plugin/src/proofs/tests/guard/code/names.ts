import { append } from "../lists.ts";
import type { Code, Range } from "./code.ts";

const MODIFIER = /^(export|default|async|const|let|var|val|final|function|def|func|fun|fn)$/;
const CONSTANT = /^(true|false|null|undefined|nil|None|True|False|NaN|Infinity)$/;

/** The variable or function that the statement at `start` declares or assigns. */
export function declaredName(code: Code, start: number): number | undefined {
  let index = start;
  while (MODIFIER.test(code.at(index))) index++;
  return code.is(index, "word") && (index > start || /^:?=$/.test(code.at(index + 1))) ? index : undefined;
}

export function isLiteral(code: Code, [from, to]: Range): boolean {
  for (let index = from; index < to; index++) {
    if (code.is(index, "word") && !CONSTANT.test(code.at(index)) && code.at(index + 1) !== ":") return false;
  }
  return from < to;
}

function lastBefore(sorted: Range[], index: number): Range | undefined {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((sorted[middle] as Range)[1] <= index) low = middle + 1;
    else high = middle;
  }
  return sorted[low - 1];
}

/** Where a file's names are mentioned and assigned. */
export class Names {
  private readonly code: Code;
  private readonly modules: Set<string>;
  /** Imported names that may be modules or values. Only `resolved` drops them, so either reading can match. */
  private readonly maybeModules: Set<string>;
  private readonly mentions = new Map<string, number[]>();
  /** By the bracket that holds the assignment, and the name. */
  private readonly assignments = new Map<string, Range[]>();

  constructor(code: Code, modules: string[], imported: string[]) {
    this.code = code;
    this.modules = new Set(modules);
    this.maybeModules = new Set([...modules, ...imported]);
    code.tokens.forEach(({ type, text }, index) => {
      if (text === ":=") this.readShortDeclaration(index);
      if (type !== "word") return;
      append(this.mentions, text, index);
      const [start, end] = code.statement(index);
      if (index - start > 3 || declaredName(code, start) !== index) return;
      const equals = code.top([index, end]).find((token) => code.at(token) === "=");
      // What Python's `with` block assigns is there after it.
      const isWithBlock = (opener: number): boolean =>
        code.at(opener) === "{" && code.at(code.statement(opener)[0]) === "with";
      const scope = code.around(index).find((opener) => !isWithBlock(opener)) ?? -1;
      if (equals !== undefined && code.at(scope) !== "(")
        append(this.assignments, `${scope} ${text}`, [equals + 1, end]);
    });
  }

  mentionsOf(name: string): number[] {
    return this.mentions.get(name) ?? [];
  }

  /** What the variable at `index` was last given, in the nearest scope that gives it anything. */
  assigned(index: number): Range | undefined {
    const { code } = this;
    if (!code.is(index, "word") || code.at(index - 1) === "." || code.at(index + 1) === "(") return undefined;
    for (const scope of [...code.around(index), -1]) {
      const value = lastBefore(this.assignments.get(`${scope} ${code.at(index)}`) ?? [], index);
      if (value) return value;
    }
    return undefined;
  }

  /** A range as text, without the names of the modules that it reaches into. */
  text(range: Range): string {
    return this.code.text(range, (index) => this.dropModule(index, this.modules));
  }

  /** The same, with each variable replaced by its value, so that its name no longer matters. */
  resolved(range: Range, depth = 2): string {
    return this.code.text(range, (index) => {
      const value = depth > 0 && this.code.at(index + 1) !== ":" ? this.assigned(index) : undefined;
      if (!value || value[1] - value[0] > (range[1] - range[0] === 1 ? 2000 : 40))
        return this.dropModule(index, this.maybeModules);
      return this.resolved(value, depth - 1);
    });
  }

  isConstant(range: Range): boolean {
    return isLiteral(this.code, (range[1] - range[0] === 1 && this.assigned(range[0])) || range);
  }

  /** Go's `got, want := f(), 3`, alone or at the head of an `if`. */
  private readShortDeclaration(equals: number): void {
    const { code } = this;
    const [start, end] = code.statement(equals);
    if (equals - start > 12 || code.at(start) === "for") return;
    const targets = code.split([start, equals]);
    const values = code.split(code.split([equals + 1, end], ";")[0] ?? [end, end]);
    if (targets.length !== values.length) return;
    for (const [n, [, to]] of targets.entries())
      append(this.assignments, `${code.around(equals)[0] ?? -1} ${code.at(to - 1)}`, values[n] as Range);
  }

  private dropModule(index: number, modules: Set<string>): string | undefined {
    const name = this.code.at(index) === "." ? index - 1 : index;
    const isModule = modules.has(this.code.at(name)) && this.code.at(name + 1) === ".";
    return isModule && this.code.at(name - 1) !== "." ? "" : undefined;
  }
}
