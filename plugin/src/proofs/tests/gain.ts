// Whether something that failed before the work passes now, and whose tests say so.

import type { Strength } from "../results.ts";
import { type Evidence, failsOnOldCode, watchful } from "./evidence.ts";
import { among, failedIn, minus, passedIn, ranIn, type TestResult } from "./runs.ts";

export interface Gain {
  by: Strength["tests"];
  /** None, where only the exit code is known. */
  tests: TestResult[];
}

/** A check that is still red is not mended, though some of its tests are. */
export function isMended({ start, now, isNew, untouched }: Evidence): boolean {
  return start?.passed === false && now.passed && !isNew && untouched === false;
}

/** The tests that the work wrote and that don't pass on the old code. A file that does not load there takes its old ones along. */
function newTests({ start, now, onOldCode }: Evidence): TestResult[] {
  const all = minus(minus(passedIn(now), passedIn(onOldCode)), failedIn(start));
  const old = minus(among(all, ranIn(start)), failedIn(onOldCode));
  return old.length < all.length ? minus(all, old) : all;
}

/** The gain that the runs in `Evidence` show, before any break is tried. */
export function claimedGainOf(evidence: Evidence): Gain | undefined {
  const { start, now, originals = now } = evidence;
  if (isMended(evidence)) return { by: "existing", tests: minus(failedIn(start), failedIn(originals)) };
  const tests = newTests(evidence);
  return failsOnOldCode(evidence) && (tests.length > 0 || now.passed) ? { by: "agent", tests } : undefined;
}

/** A new test may fail on the old code only because a name is missing, so it has to notice a break as well. */
export function gainOf(evidence: Evidence): Gain | undefined {
  const gain = claimedGainOf(evidence);
  const { trial } = evidence;
  if (!trial || gain?.by !== "agent") return gain;
  const notices = gain.tests.length > 0 ? watchful(gain.tests, evidence).length : trial.noticed.length;
  return notices > 0 ? gain : undefined;
}
