import type { Code, Range } from "./code.ts";
import { type Path, readImports } from "./imports.ts";
import type { Names } from "./names.ts";

export interface Call {
  path: Path;
  at: number;
}

const PREFIXES = ["await", "new"];
/** How many variables are followed to their values. */
const DEPTH = 2;
/** A longer value is data. The limit keeps a table that many assertions use from being read for each. */
const MAX_VALUE_TOKENS = 200;
/** No mock names a longer path, and an endless chain would cost quadratic time. */
const MAX_CHAIN = 20;

/** Spells functions the same however they are reached: by an import, an alias or an instance of their class. */
export class Calls {
  private readonly code: Code;
  private readonly names: Names;
  private readonly imports: Map<string, Path>;

  constructor(code: Code, names: Names) {
    this.code = code;
    this.names = names;
    this.imports = readImports(code);
  }

  imported(name: string): Path | undefined {
    return this.imports.get(name);
  }

  /** What the chain that starts at a word, such as `new Cart().total`, refers to. */
  pathAt(start: number): Path {
    return this.readChain(start, DEPTH).path;
  }

  /** The calls that give a range its value. It looks into `len(…)` and the like, but not at the product's inputs. */
  behind([from, to]: Range, depth = DEPTH): Call[] {
    const { code } = this;
    const calls: Call[] = [];
    for (let index = from; index < to; index++) {
      const isName = code.is(index, "word") && !PREFIXES.includes(code.at(index));
      if (!isName || code.at(index - 1) === "." || code.at(index + 1) === ":") continue;
      const value = this.valueAt(index, depth);
      const chain = this.readChain(index, depth);
      calls.push(...(value ? this.behind(value, depth - 1) : []), ...chain.calls);
      const isBuiltIn = chain.path.length === 1 && !value && !this.imports.has(code.at(index));
      if (!isBuiltIn) index = chain.end - 1;
    }
    return calls;
  }

  private readChain(from: number, depth: number): { path: Path; calls: Call[]; end: number } {
    const { code } = this;
    let start = from;
    for (const prefix of PREFIXES) if (code.at(start) === prefix) start++;
    const value = this.valueAt(start, depth);
    let path = this.imported(code.at(start)) ?? (value ? this.readChain(value[0], depth - 1).path : [code.at(start)]);
    const calls: Call[] = [];
    let end = start + 1;
    for (; code.at(end) === "(" || code.at(end) === "." || code.at(end - 1) === "."; end = code.next(end)) {
      if (path.length > MAX_CHAIN) break;
      if (code.at(end) === "(") calls.push({ path, at: end });
      else if (code.is(end, "word") && code.at(end) !== "prototype") path = [...path, code.at(end)];
    }
    return { path, calls, end };
  }

  private valueAt(index: number, depth: number): Range | undefined {
    const value = depth > 0 ? this.names.assigned(index) : undefined;
    return value && value[1] - value[0] <= MAX_VALUE_TOKENS ? value : undefined;
  }
}
