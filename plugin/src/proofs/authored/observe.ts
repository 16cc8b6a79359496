import { uniqueBy } from "../../basics/collections.ts";
import { changedPaths } from "../../workspace/ledger.ts";
import { takeFiles } from "../../workspace/merge.ts";
import { keepRun, runAtStart } from "../checks/baseline.ts";
import { type Ran, resultsOf, runHere } from "../checks/run.ts";
import { type AuthoredTests, type Checks, checksOfTests, type Started, startOf } from "../checks/spec.ts";
import type { Place } from "../proof.ts";
import type { Check, CheckResult } from "../results.ts";
import { type Comparison, compareWithStart } from "../tests/comparison.ts";
import type { TestRun } from "../tests/runs.ts";
import { type Split, splitChanges } from "../tests/split.ts";

export interface Authoring {
  checks: Checks;
  started?: Started[];
  /** The author has said why nothing can be tested, or why it changed a test that was there. */
  saysNone: boolean;
  hasExplained: boolean;
  /** For a ruling on a dispute: the tests as they were written, and the files as the worker left them. */
  disputed?: { tests: AuthoredTests; snapshot: string };
}

export interface AuthorsRun {
  result: CheckResult;
  start?: TestRun;
  now: TestRun;
}

export interface AuthorsWork {
  tests: AuthoredTests;
  /** The files in which more than tests has changed. */
  code: string[];
  /** The test files that were there, and that the author has changed or removed. */
  edited: string[];
  removed: string[];
  trials: AuthorsRun[];
}

/** What every check takes for code. A file may hold both code and tests, as in Rust. */
async function codeIn({ workspace, now }: Comparison, splits: Split[]): Promise<string[]> {
  const [first = [], ...others] = await Promise.all(
    splits.map(async (split) => changedPaths(workspace, (await split.onOldCode()) ?? now, now)),
  );
  return first.filter((path) => others.every((paths) => paths.includes(path)));
}

/** Only the files of the ruling are taken anew, so that no edit of the worker's passes for the author's. */
async function mended(tests: AuthoredTests, paths: string[], sides: Comparison, base: string): Promise<AuthoredTests> {
  if (paths.length === 0) return tests;
  const snapshot = await takeFiles(sides.workspace, tests.snapshot, sides.now, paths);
  const differing = await changedPaths(sides.workspace, base, snapshot);
  const own = differing.filter((path) => [...tests.paths, ...paths].includes(path));
  return { snapshot, paths: own, files: own.map(sides.shown), runs: [] };
}

export async function observeAuthor(
  { checks: spec, started, disputed }: Authoring,
  place: Place,
): Promise<AuthorsWork> {
  const sides = await compareWithStart(place, disputed?.snapshot);
  if (!sides) throw new Error("there are no checkpoints to compare the tests with");
  const checks = checksOfTests(spec, started);
  const splits = await Promise.all(
    checks.map((check) => splitChanges(sides, check.command, spec, startOf(check, started))),
  );
  const changes = uniqueBy(
    splits.flatMap((split) => split.changes),
    ({ path }) => path,
  );
  const paths = changes.map(({ path }) => path);
  const having = (action: string): string[] => changes.flatMap((each) => (each.action === action ? each.file : []));
  const files = { edited: having("changed"), removed: having("removed") };
  const code = await codeIn(sides, splits);
  if (disputed) {
    const base = (await place.origin()) ?? sides.start;
    // What the user has changed since the dispute is in the base too.
    const work = await changedPaths(sides.workspace, base, sides.now);
    const own = code.filter((path) => work.includes(path)).map(sides.shown);
    return { ...files, code: own, tests: await mended(disputed.tests, paths, sides, base), trials: [] };
  }

  const runs: { check: Check; run: Ran }[] = [];
  for (const [index, { trailNow }] of (paths.length > 0 && code.length === 0 ? splits : []).entries()) {
    const check = checks[index] as Check;
    runs.push({ check, run: await runHere({ command: check.command, item: place.items[0], spec, place }, trailNow) });
  }
  const trials = resultsOf(runs).map((result, index) => ({
    result,
    start: runAtStart(startOf(result, started), place),
    now: runs[index]?.run as Ran,
  }));
  const kept = trials.map(({ result, now }) => keepRun(result, now, sides.now, place));
  const tests = { snapshot: sides.now, paths, files: paths.map(sides.shown), runs: kept };
  return { ...files, code: code.map(sides.shown), tests, trials };
}
