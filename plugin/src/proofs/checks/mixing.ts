import type { Comparison } from "../tests/comparison.ts";
import type { Split } from "../tests/split.ts";
import type { Trail } from "../tests/trail.ts";
import type { Job, Ran } from "./run.ts";

/** One check at a claim, and the files that it can be run on. */
export interface Mixing {
  job: Job;
  sides: Comparison;
  split: Split;
  /** The real run. */
  now: Ran;
  breaks: false | { most?: number };
}

/** Runs the check in the copy: on a snapshot, with any texts laid over it. */
export type Attempt = (
  snapshot: string,
  trail: Trail,
  extra?: { texts: Map<string, string>; timeoutMs: number },
) => Promise<Ran>;

export interface Copy {
  attempt: Attempt;
  isNarrowed: boolean;
  brought: string[];
  /** When the work in copies began, on the clock of `performance`. */
  began: number;
}
