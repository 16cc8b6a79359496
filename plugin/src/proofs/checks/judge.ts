import { uniqueBy } from "../../basics/collections.ts";
import { listOf, plural } from "../../basics/quantities.ts";
import type { Judgement } from "../proof.ts";
import { type CheckResult, describeCheck, describeFlake, type Problem, passed } from "../results.ts";
import { type Evidence, findingsOf, isMended } from "../tests/evidence.ts";
import { failedIn, failsAsBefore, failsBeyond, minus, type TestResult } from "../tests/runs.ts";
import { type Checks, describeUnusable, type Started, toleratesOldFailures } from "./spec.ts";

/** Whether the check's own result refuses the claim. */
export function isRefused(spec: Checks, { result, start, now }: Evidence): boolean {
  return (
    !now.passed && !(result.outcome === "failed" && toleratesOldFailures(spec, result) && failsAsBefore(start, now))
  );
}

const named = (tests: string[], { hidden }: CheckResult): string =>
  tests.length > 0 && !hidden ? ` (${listOf(tests, 3)})` : "";

/** What failed before the work and passes now, in words. */
function gainOf(evidence: Evidence): string | undefined {
  const { result, start, now, originals = now, onOldCode } = evidence;
  const names = (tests: TestResult[]): string =>
    named(
      tests.map(({ name }) => name),
      result,
    );
  if (isMended(evidence)) {
    const mended = minus(failedIn(start), failedIn(originals));
    return `${mended.length > 0 ? plural(mended.length, "test") : "it"} failed at the start${names(mended)}`;
  }
  if (onOldCode && failsBeyond(onOldCode, now))
    return `its tests fail on the old code${names(minus(failedIn(onOldCode), failedIn(now)))}`;
  return undefined;
}

function factsOf(evidence: Evidence, gain: string | undefined): string[] {
  const { result, start, blind, unrunnable = [], untouched } = evidence;
  const { command, tests, flaky } = result;
  const stands = passed(result)
    ? describeCheck(result)
    : `\`${command}\` ${tests ? `has only old failures${named(tests.failing, result)}` : "fails as it did at the start, and names no tests"}`;
  const before = start?.passed
    ? "so it did at the start"
    : start && untouched && passed(result) && "no file has changed since it failed";
  return [
    [stands, gain ?? before].filter(Boolean).join(", and "),
    flaky && describeFlake(result),
    blind && `the original tests were not run on the new code, as ${blind}`,
    unrunnable.length > 0 &&
      `the tests inside ${listOf(
        unrunnable.map(({ file }) => file),
        3,
      )} can't be run as they were`,
  ].flatMap((fact) => fact || []);
}

function questionsOf(evidence: Evidence[]): Problem[] {
  const old = evidence.filter(({ result }) => result.implied && !passed(result));
  const isIdle = evidence.length > 0 && evidence.every(({ untouched, start }) => untouched && start?.passed);
  return isIdle ? [{ type: "nothing-changed" }] : old.map(({ result }) => ({ type: "old-failures", check: result }));
}

export function judgeChecks(spec: Checks, base: Started[] | undefined, evidence: Evidence[]): Partial<Judgement> {
  const checks = evidence.map(({ result }) => result);
  const failures = evidence.filter((each) => isRefused(spec, each));
  if (failures.length > 0)
    return { checks, problems: failures.map(({ result }) => ({ type: "check-failed", check: result })) };

  const findings = uniqueBy(evidence.flatMap(findingsOf), ({ file, summary }) => `${file} ${summary}`);
  const isSound = findings.every(({ excusable }) => excusable);
  const gains = evidence.map((each) => (isSound ? gainOf(each) : undefined));
  const isProved = gains.some(Boolean);
  const isUnwatched = !spec.allowTestChanges && evidence.some(({ startIsGone }) => startIsGone);
  return {
    checks,
    problems: spec.requireProof && !isProved && (isSound || spec.allowTestChanges) ? [{ type: "no-proof" }] : [],
    questions: questionsOf(evidence),
    findings: spec.allowTestChanges ? [] : findings,
    doubts: isUnwatched ? ["the checkpoint of the start is gone, so the tests can't be compared with it"] : [],
    changedTests: [
      ...new Set(
        evidence.flatMap(({ changes = [], unrunnable = [] }) => [...changes, ...unrunnable].map(({ file }) => file)),
      ),
    ],
    facts: [
      ...new Set([...evidence.flatMap((each, index) => factsOf(each, gains[index])), ...describeUnusable(spec, base)]),
    ],
    grades: isProved ? ["proved"] : evidence.some(({ now }) => now.passed || now.tests) ? ["checked"] : [],
  };
}
