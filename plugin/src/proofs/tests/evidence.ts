// What the four runs of one check say about its tests.

import { uniqueBy } from "../../basics/collections.ts";
import { listOf, plural } from "../../basics/quantities.ts";
import type { CheckResult, Finding } from "../results.ts";
import {
  among,
  failedIn,
  failsBeyond,
  lostBetween,
  minus,
  passedIn,
  type Run,
  ranIn,
  skippedIn,
  type TestResult,
} from "./runs.ts";

/** A test file that differs from the start. */
export interface TestChange extends Pick<Finding, "file" | "line" | "diff"> {
  action: "added" | "changed" | "removed";
  /** It runs or configures the check, and holds no test. */
  configures: boolean;
}

export interface Evidence {
  result: CheckResult;
  /** The old tests on the old code, and the new on the new. */
  start?: Run;
  now: Run;
  /** The old tests on the new code, and the new on the old. Each is absent where it was not needed. */
  originals?: Run;
  onOldCode?: Run;
  changes?: TestChange[];
  /** Edited tests that can't be put back: those inside source files, and all where there are no checkpoints. */
  unrunnable?: TestChange[];
  /** Why the mixed runs can't be had. */
  blind?: string;
  /** The snapshot of the start has been pruned. */
  startIsGone?: boolean;
  /** The work made the check, so its failure at the start says nothing. */
  isNew?: boolean;
  /** No file has changed. */
  untouched?: boolean;
  /** What was found without running anything. */
  findings?: Finding[];
}

const MOST_FINDINGS = 10;

export const editedIn = (changes: TestChange[]): TestChange[] => changes.filter(({ action }) => action !== "added");

/** The originals hold when each still runs and passes, or fails as it did and does. */
export function brokenOriginals(evidence: Evidence): { failing: TestResult[]; gone: TestResult[] } | undefined {
  const { start, now, originals = now, changes = [] } = evidence;
  const old = among(failedIn(now), failedIn(start));
  const [failing, gone] = [minus(failedIn(originals), old), minus(lostBetween(start, originals), old)];
  // Where all that changed is tests and all of them pass, the exit code is about something else, such as coverage.
  const fails = now.passed && !originals.passed && (!originals.tests || changes.some(({ configures }) => configures));
  return fails || failing.length + gone.length > 0 ? { failing, gone } : undefined;
}

/** Whether something that failed at the start passes now, by the tests that it had then. */
export function isMended({ start, now, originals = now, isNew, untouched, changes }: Evidence): boolean {
  if (!start || isNew || untouched || !changes) return false;
  return (!start.passed && now.passed) || (!!originals.tests && minus(failedIn(start), failedIn(originals)).length > 0);
}

/** How many tests no longer run, or with exit codes alone how many test files are gone. */
function shortfallOf({ start, now, originals, changes = [], unrunnable = [] }: Evidence): number {
  const files = (action: string): number =>
    [...changes, ...unrunnable].filter((change) => change.action === action && !change.configures).length;
  if (!start?.tests && !originals?.tests) return files("removed") - files("added");
  return Math.max(ranIn(start).length, passedIn(originals).length) - ranIn(now).length;
}

/** Only originals that passed at the start fail, and their files now have a test that fails on the old code. */
function isChangeOfBehaviour(
  evidence: Evidence,
  { failing, gone }: { failing: TestResult[]; gone: TestResult[] },
): boolean {
  const { start, now, originals, onOldCode } = evidence;
  if (!start || !originals || originals.passed || !onOldCode || !failsBeyond(onOldCode, now)) return false;
  if (shortfallOf(evidence) > 0) return false;
  if (!start.tests || failing.length === 0) return start.passed;
  const filesOf = (tests: TestResult[]): Set<string> => new Set(tests.map(({ file }) => file));
  const [green, red, broken, present] = [passedIn(start), failedIn(start), failing, ranIn(now)].map(
    filesOf,
  ) as Set<string>[];
  // A failure that the start did not know is one of a whole file, or of a hook.
  const unknown = minus(failing, ranIn(start));
  const hadPassed =
    among([...failing, ...gone], failedIn(start)).length === 0 &&
    unknown.every(({ file }) => green?.has(file) && !red?.has(file));
  // A runner may stop at the first failure.
  const vanished = minus(gone, passedIn(now)).filter(({ file }) => !broken?.has(file) && present?.has(file));
  const shown = filesOf(minus(passedIn(now), passedIn(onOldCode)));
  const hasMoved = [...shown].some((file) => !green?.has(file));
  // A file that no longer loads, as when a name that it imports is gone, has no test that failed. All must pass again.
  const doubtful = filesOf([...among(ranIn(originals), ranIn(start)), ...minus(passedIn(start), passedIn(now))]);
  return (
    hadPassed &&
    vanished.length === 0 &&
    failing.every(({ file }) => shown.has(file) || !doubtful.has(file) || (!present?.has(file) && hasMoved))
  );
}

/** At the changed files that hold these tests, else at all that changed, else at the tests' own files. */
function pointAt(
  changes: TestChange[],
  tests: TestResult[],
  finding: Pick<Finding, "summary" | "excusable">,
  kind?: Finding["kind"],
): Finding[] {
  const own = changes.filter(({ file }) => tests.some((test) => `/${file}`.endsWith(`/${test.file}`)));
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
  const { result, start, now, originals, changes = [], unrunnable = [], blind } = evidence;
  const all = [...changes, ...unrunnable];
  const check = result.hidden ? "the holdout check" : `\`${result.command}\``;
  const names = (tests: TestResult[]): string =>
    result.hidden || tests.length === 0
      ? ""
      : `: ${listOf(
          tests.map(({ name }) => name),
          3,
        )}`;
  const at = (tests: TestResult[], summary: string, kind?: Finding["kind"], excusable?: true): Finding[] => {
    const found = pointAt(all, result.hidden ? [] : tests, { summary: `${summary}${names(tests)}`, excusable }, kind);
    return found.length > 0 ? found : [{ kind: kind ?? "exit", file: ".", line: 1, diff: "", summary, excusable }];
  };

  const broken = blind ? undefined : brokenOriginals(evidence);
  if (broken && isChangeOfBehaviour(evidence, broken))
    return at(broken.failing, `behaviour changed, and ${check} fails with its original tests`, "expectation", true);
  if (broken && broken.failing.length === 0 && (originals ?? now).passed)
    return at(broken.gone, `original tests of ${check} no longer run`, all.length > 0 ? "removed" : "exit");
  if (broken) return at(broken.failing, `${check} fails with its original tests`);

  const unrun = blind ? editedIn(all) : unrunnable;
  if (unrun.length > 0 && !start?.passed)
    return pointAt(unrun, [], {
      summary: `${check} did not pass at the start, and this was edited and can't be run as it was`,
    });
  const shortfall = shortfallOf(evidence);
  const lost = minus(start?.tests ? ranIn(start) : passedIn(originals), ranIn(now));
  const skips =
    start?.tests || originals?.tests
      ? skippedIn(now).length - Math.max(skippedIn(start).length, skippedIn(originals).length)
      : 0;
  const excusable = shortfall > 0 && (blind || unrunnable.length > 0) ? undefined : true;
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
