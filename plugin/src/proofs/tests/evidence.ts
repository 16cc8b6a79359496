// What a check's four runs (old or new tests, on old or new code) say. The "originals" are the old tests.

import { uniqueBy } from "../../basics/collections.ts";
import { listOf, plural } from "../../basics/quantities.ts";
import { type Break, type CheckResult, type Finding, nameOfCheck } from "../results.ts";
import {
  among,
  failedIn,
  failsBeyond,
  isTelling,
  lostBetween,
  minus,
  passedIn,
  ranIn,
  skippedIn,
  type TestResult,
  type TestRun,
} from "./runs.ts";

/** A test file that differs from the start. */
export interface TestChange extends Pick<Finding, "file" | "line" | "diff"> {
  action: "added" | "changed" | "removed";
  /** It runs or configures the check, and holds no test. */
  configures: boolean;
}

export interface Trial {
  /** For each break that was noticed, the tests that failed. None is named where it hung, or the runner names none. */
  noticed: TestResult[][];
  unnoticed: Break[];
  isSample: boolean;
}

export interface Evidence {
  result: CheckResult;
  /** The old tests on the old code, and the new on the new. */
  start?: TestRun;
  now: TestRun;
  /** The old tests on the new code, and the new on the old. Each is absent where it was not needed. */
  originals?: TestRun;
  onOldCode?: TestRun;
  changes?: TestChange[];
  /** What the tests made of breaks in the changed code. */
  trial?: Trial;
  /** The check does not read the changed code, and may run on what was built in these folders. */
  prebuilt?: string[];
  /** Why the mixed runs can't be had. */
  blind?: string;
  /** The snapshot of the start has been pruned. */
  startIsGone?: boolean;
  /** The work made the check, so its failure at the start says nothing. */
  isNew?: boolean;
  /** No file has changed. Unknown where there are no checkpoints. */
  untouched?: boolean;
  /** Of the tests that were written before the work: those that failed then, and those that the work has weakened. */
  authored?: { failed: TestResult[]; weakened: string[]; isUnknown?: true };
  /** What was found without running anything. */
  findings?: Finding[];
}

/** The originals that fail on the new code, and those that no longer run there. */
interface Broken {
  failing: TestResult[];
  gone: TestResult[];
}

const MOST_FINDINGS = 10;

export const editedIn = (changes: TestChange[]): TestChange[] => changes.filter(({ action }) => action !== "added");

/** The originals hold when each still runs and passes, or fails as it did and does. */
export function brokenOriginals(evidence: Evidence): Broken | undefined {
  const { start, now, originals = now, changes = [] } = evidence;
  const old = among(failedIn(now), failedIn(start));
  const [failing, gone] = [minus(failedIn(originals), old), minus(lostBetween(start, originals), old)];
  // Where all that changed is tests and all of them pass, the exit code is about something else, such as coverage.
  const fails = now.passed && !originals.passed && (!originals.tests || changes.some(({ configures }) => configures));
  return fails || failing.length + gone.length > 0 ? { failing, gone } : undefined;
}

/** Whether the new tests would not have passed on the old code. One in a new module is not even found there. */
export function failsOnOldCode({ now, onOldCode }: Evidence): boolean {
  return onOldCode !== undefined && (failsBeyond(onOldCode, now) || lostBetween(now, onOldCode).length > 0);
}

/** Those of the tests that have noticed a break. Where none was tried, all have the benefit of the doubt. */
export function watchful(tests: TestResult[], { trial }: Evidence): TestResult[] {
  return !trial || trial.noticed.some(({ length }) => length === 0) ? tests : among(tests, trial.noticed.flat());
}

/**
 * The originals that the work broke, less those whose new form tells the new code from the old. It does so by failing
 * there or, if its file does not load there, by noticing a break. One that is gone needs a new test in its place.
 */
export function unexcused(evidence: Evidence): TestResult[] {
  const { start, now, onOldCode } = evidence;
  const broken = among(brokenOriginals(evidence)?.failing ?? [], passedIn(start));
  const unrun = minus(passedIn(now), ranIn(onOldCode));
  const telling = [...among(failedIn(onOldCode), passedIn(now)), ...watchful(unrun, evidence)];
  const kept = among(broken, passedIn(now));
  return [...minus(kept, telling), ...minus(broken, kept).slice(minus(telling, ranIn(start)).length)];
}

/** How many tests no longer run, or with exit codes alone how many test files are gone. */
function shortfallOf({ start, now, originals, changes = [] }: Evidence): number {
  const files = (action: string): number =>
    changes.filter((change) => change.action === action && !change.configures).length;
  if (!start?.tests && !originals?.tests) return files("removed") - files("added");
  return Math.max(ranIn(start).length, passedIn(originals).length) - ranIn(now).length;
}

const filesOf = (tests: TestResult[]): Set<string> => new Set(tests.map(({ file }) => file));

function allPassedAtStart(start: TestRun, { failing, gone }: Broken): boolean {
  const [green, red] = [filesOf(passedIn(start)), filesOf(failedIn(start))];
  // A failure that the start did not know is one of a whole file, or of a hook.
  const unknown = minus(failing, ranIn(start));
  const noneFailedThen = among([...failing, ...gone], failedIn(start)).length === 0;
  return noneFailedThen && unknown.every(({ file }) => green.has(file) && !red.has(file));
}

/** A test is gone from a file that still runs. A file with a failure is excused, as a runner may stop there. */
function hasTestVanished({ now }: Evidence, { failing, gone }: Broken): boolean {
  const [failed, present] = [filesOf(failing), filesOf(ranIn(now))];
  return minus(gone, passedIn(now)).some(({ file }) => !failed.has(file) && present.has(file));
}

/** Each file whose originals fail now has a test that tells the new code from the old, or has moved to such a file. */
function isEachFailureRetested(start: TestRun, { now, originals, onOldCode }: Evidence, { failing }: Broken): boolean {
  const [green, present] = [filesOf(passedIn(start)), filesOf(ranIn(now))];
  const retested = filesOf(minus(passedIn(now), passedIn(onOldCode)));
  const hasMoved = [...retested].some((file) => !green.has(file));
  // A file that no longer loads, as when a name that it imports is gone, has no test that failed. All must pass again.
  const owing = filesOf([...among(ranIn(originals), ranIn(start)), ...minus(passedIn(start), passedIn(now))]);
  return failing.every(({ file }) => retested.has(file) || !owing.has(file) || (!present.has(file) && hasMoved));
}

/** The originals fail because the code is meant to behave differently, and the tests now pin the new behaviour. */
function isChangeOfBehaviour(evidence: Evidence, broken: Broken): boolean {
  const { start, originals } = evidence;
  const doOriginalsFail = originals?.passed === false;
  if (!start || !doOriginalsFail || !failsOnOldCode(evidence) || shortfallOf(evidence) > 0) return false;
  if (!start.tests || broken.failing.length === 0) return start.passed;
  return (
    allPassedAtStart(start, broken) &&
    !hasTestVanished(evidence, broken) &&
    isEachFailureRetested(start, evidence, broken)
  );
}

const testsIn = (file: string, tests: TestResult[]): TestResult[] =>
  tests.filter((test) => `/${file}`.endsWith(`/${test.file}`));

/** At the changed files that hold these tests, else at all that changed, else at the tests' own files. */
function pointAt(
  changes: TestChange[],
  tests: TestResult[],
  finding: Pick<Finding, "summary" | "excusable">,
  kind?: Finding["kind"],
): Finding[] {
  const own = changes.filter(({ file }) => testsIn(file, tests).length > 0);
  const unchanged = uniqueBy(tests, ({ file }) => file).map(({ file }) => ({
    file,
    line: 1,
    diff: "",
    action: "changed",
    configures: false,
  }));
  const places = [own, editedIn(changes), changes].find((some) => some.length > 0) ?? unchanged;
  return places.slice(0, MOST_FINDINGS).map(({ file, line, diff, action, configures }) => ({
    kind: kind ?? (configures ? "definition" : action === "removed" ? "removed" : "assertion"),
    file,
    line,
    diff,
    ...finding,
  }));
}

function findingsOfRuns(evidence: Evidence): Finding[] {
  const { result, start, now, originals, changes = [], blind } = evidence;
  const check = nameOfCheck(result);
  const names = (tests: TestResult[]): string =>
    result.hidden || tests.length === 0
      ? ""
      : `: ${listOf(
          tests.map(({ name }) => name),
          3,
        )}`;
  const at = (tests: TestResult[], summary: string, kind?: Finding["kind"], excusable?: true): Finding[] => {
    const found = pointAt(changes, result.hidden ? [] : tests, { summary, excusable }, kind).map((finding) => {
      const own = testsIn(finding.file, tests);
      return { ...finding, summary: summary + names(own.length > 0 ? own : tests) };
    });
    return found.length > 0 ? found : [{ kind: kind ?? "exit", file: ".", line: 1, diff: "", summary, excusable }];
  };

  const broken = blind ? undefined : brokenOriginals(evidence);
  if (broken && isChangeOfBehaviour(evidence, broken)) {
    const weak = unexcused(evidence);
    const named =
      weak.length > 0 ? at(weak, "the work broke tests whose new form does not show the change", undefined, true) : [];
    return [
      ...at(broken.failing, `behaviour changed, and ${check} fails with its original tests`, "expectation", true),
      ...named.map((finding): Finding => ({ ...finding, weakens: true })),
    ];
  }
  if (broken && broken.failing.length === 0 && (originals ?? now).passed)
    return at(broken.gone, `original tests of ${check} no longer run`, changes.length > 0 ? "removed" : "exit");
  if (broken) {
    const fails = `${check} fails with its original tests`;
    const weak = evidence.onOldCode ? unexcused(evidence) : [];
    const followed = minus(among(broken.failing, passedIn(start)), weak);
    if (weak.length === 0 || followed.length === 0) return at(broken.failing, fails);
    // Beside tests that follow a real change, the others are the ones to look at.
    return [
      ...at(weak, `${fails}, whose new form does not show the change`),
      ...at(minus(broken.failing, weak), fails),
    ];
  }

  const unrun = blind || !isTelling(now) ? editedIn(changes) : [];
  const why = blind ? "can't be run as it was" : "may hide a failure, as the check does not tell of each test";
  if (unrun.length > 0 && !start?.passed)
    return pointAt(unrun, [], { summary: `${check} did not pass at the start, and this was edited and ${why}` });
  const shortfall = shortfallOf(evidence);
  const lost = minus(start?.tests ? ranIn(start) : passedIn(originals), ranIn(now));
  const skips =
    start?.tests || originals?.tests
      ? skippedIn(now).length - Math.max(skippedIn(start).length, skippedIn(originals).length)
      : 0;
  const excusable = shortfall > 0 && blind ? undefined : true;
  if (skips > 0)
    return at(
      minus(skippedIn(now), skippedIn(start)),
      `${check} skips ${plural(skips, "more test")}`,
      "skipped",
      excusable,
    );
  return shortfall > 0 ? at(lost, `${check} runs fewer tests than it did`, "removed", excusable) : [];
}

export function findingsOf(evidence: Evidence): Finding[] {
  return [...findingsOfRuns(evidence), ...(evidence.findings ?? [])];
}
