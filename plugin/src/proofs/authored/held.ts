// Whether the tests that were written before the work pass as they were written.

import { runAtStart } from "../checks/baseline.ts";
import { type Job, runInCopy } from "../checks/run.ts";
import { type AuthoredTests, type Checks, startOf } from "../checks/spec.ts";
import { compareWithStart } from "../tests/comparison.ts";
import type { Evidence } from "../tests/evidence.ts";
import { among, failedIn, failsBeyond, lostBetween, minus, ranIn, reproduces, type TestRun } from "../tests/runs.ts";
import { splitChanges } from "../tests/split.ts";

/** `present` is the snapshot that the check has just had the run `now` on. */
export async function holdAuthored(
  job: Job & { spec: Checks },
  tests: AuthoredTests,
  present: string,
  now: TestRun,
): Promise<Evidence["authored"]> {
  const { command, spec, place } = job;
  const sides = await compareWithStart(place, tests.snapshot, Promise.resolve(present));
  if (!sides) return { weakened: [], failed: [], isUnknown: true };
  const then = runAtStart(startOf({ command }, tests.runs), place);
  const split = await splitChanges(sides, command, spec);
  // The work may need a change to what builds or runs the tests.
  const edited = split.changes.filter(
    ({ path, action, configures }) => tests.paths.includes(path) && action !== "added" && !configures,
  );
  const inCopy = (snapshot: string): Promise<TestRun> => runInCopy(job, split.trailNow, { snapshot, present });
  const unedited = edited.length > 0 && (await split.originals(edited.map(({ path }) => path)));
  const asWritten = unedited ? await inCopy(unedited) : now;
  const fails = failsBeyond(asWritten, now);
  if (fails && !reproduces(await inCopy(present), now)) return { weakened: [], failed: [], isUnknown: true };

  // A file that did not load then ran as one test, under a name that it no longer has.
  const unrun = ranIn(now).length < ranIn(then).length ? among(lostBetween(then, now), failedIn(then)) : [];
  const names = [...minus(failedIn(asWritten), failedIn(now)), ...lostBetween(asWritten, now), ...unrun].map(
    ({ name }) => name,
  );
  const files = edited.flatMap(({ file, action }) => (fails || action === "removed" ? file : []));
  return { weakened: [...new Set(names.length > 0 ? names : files)], failed: failedIn(then) };
}
