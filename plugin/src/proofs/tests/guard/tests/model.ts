import type { Spot } from "../report.ts";

/** More marks or exits than this on one test tell nothing new. */
export const MAX_MARKS = 50;

/** Why code may not run, or may fail unnoticed. */
export type Hindrance =
  | "a condition"
  | "a branch that never runs"
  | "a handler that catches its failure"
  | "a function that is never called"
  | "a promise or timer that nothing waits for";

/** A skip mark, an exit, a hook or a build tag. `key` is the same however it was formatted. */
export interface Mark extends Spot {
  key: string;
}

export interface Operand {
  text: string;
  /** With variables replaced by their values. */
  resolved: string;
  constant: boolean;
}

export interface Assertion extends Spot {
  subject: Operand;
  matcher: string;
  expected: Operand;
  /** Its text, if it counts as an assertion only because of other code, such as the helper that it calls. */
  inferredFrom?: string;
  /** The functions that it calls, and whether the file itself defines, mocks or patches each. */
  calls: Record<string, boolean>;
  hindrances: Hindrance[];
  /** Returns and exits that can keep it from being reached. */
  exits: Mark[];
  owner: Test;
}

export interface Test extends Spot {
  /** Missing for the nameless test that owns what a file asserts outside its tests. */
  name?: string;
  /** The names of the suites around it, and its own. */
  path: string;
  /** Empty if it does nothing. */
  body: string;
  /** Its own marks, and those of its suites and its file. */
  skips: Mark[];
  buildTags: Mark[];
  assertions: Assertion[];
}

export interface TestFile {
  tests: Test[];
  outside: Test;
  onlys: Mark[];
  /** Exits that end the run as a success. */
  exits: Mark[];
  hooks: Mark[];
}

export function label(test: Test): string {
  return test.name === undefined ? "the file" : `test "${test.name}"`;
}
