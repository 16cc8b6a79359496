// What a check's runs show, in words.

import { listOf, plural } from "../../basics/quantities.ts";
import {
  type CheckResult,
  describeCheck,
  describeFlake,
  describeNoticed,
  nameOfCheck,
  type Strength,
} from "../results.ts";
import { type Evidence, editedIn } from "../tests/evidence.ts";
import { claimedGainOf, type Gain, gainOf } from "../tests/gain.ts";
import { among, failedIn, hasPass, passedIn, type TestResult } from "../tests/runs.ts";

function named(tests: TestResult[], { hidden }: CheckResult): string {
  return tests.length > 0 && !hidden
    ? ` (${listOf(
        tests.map(({ name }) => name),
        3,
      )})`
    : "";
}

/** The tests that were written first count only where they are among those that give the gain. */
function whoseTests({ authored }: Evidence, { by, tests }: Gain): Strength["tests"] {
  return authored && (by === "agent" || tests.length === 0) ? "author" : by;
}

export function strengthOf(evidence: Evidence, gain: Gain): Strength {
  const { trial, prebuilt } = evidence;
  const { noticed = [], unnoticed = [], isSample = false } = trial ?? {};
  const told = prebuilt ? 0 : noticed.length + unnoticed.length;
  const inOrder = unnoticed.toSorted((one, other) => one.file.localeCompare(other.file, "en") || one.line - other.line);
  return {
    tests: whoseTests(evidence, gain),
    breaks: told > 0 ? { noticed: noticed.length, told, isSample, unnoticed: inOrder } : undefined,
  };
}

function describeGain(evidence: Evidence, gain: Gain): string {
  const { tests: whose, breaks } = strengthOf(evidence, gain);
  const tests = whose === "author" ? among(gain.tests, evidence.authored?.failed ?? []) : gain.tests;
  const facts = {
    existing: `${tests.length > 0 ? plural(tests.length, "existing test") : "it"} failed at the start`,
    author: "tests written apart from the work fail on the old code",
    agent: "the agent's own tests fail on the old code",
  };
  return `${facts[whose]}${named(tests, evidence.result)}${breaks ? `; ${describeNoticed(breaks)}` : ""}`;
}

const describePrebuilt = (folders: string[]): string =>
  `the check does not read the changed code, so if it runs on what was built in ${listOf(folders, 3)}, have it build first`;

/** Why a check that looks like proof is none. */
export function whyNoProof(evidence: Evidence): string | undefined {
  const { result, start, now, originals, onOldCode, trial, prebuilt } = evidence;
  const mended = now.passed ? [] : among(failedIn(start), passedIn(originals ?? now));
  if (prebuilt) return describePrebuilt(prebuilt);
  if (trial && claimedGainOf(evidence) && !gainOf(evidence)) {
    const told = trial.noticed.length + trial.unnoticed.length;
    const missed = told > 1 ? `notice none of ${told} breaks` : "miss the one break";
    const why = told > 0 ? `${missed} in the change` : "the change gave no break that builds and loads";
    return `the new tests fail on the old code, but ${why}, so they may only show that a name exists`;
  }
  if (mended.length > 0)
    return `${plural(mended.length, "test")} that failed at the start now pass${mended.length > 1 ? "" : "es"}${named(mended, result)}, but the check is still red`;
  return onOldCode && hasPass(now) && !claimedGainOf(evidence)
    ? "the changed tests pass on the old code too"
    : undefined;
}

function describeStanding({ result, now }: Evidence): string {
  const name = nameOfCheck(result);
  if (now.passed) return describeCheck(result);
  if (!now.tests) return `${name} fails as it did at the start, and names no tests`;
  if (!hasPass(now) && !now.isCut) return `${name} fails as it did at the start, and no test passes`;
  return `${name} ${now.isCut ? "stops at an old failure, and runs no more tests" : "has only old failures"}${named(failedIn(now), result)}`;
}

/** What a check that proves nothing does show. */
function describeHeld({ result, start, now, untouched, changes = [], blind }: Evidence): string | undefined {
  if (result.lints || !start || (!now.passed && !now.tests)) return undefined;
  if (!start.passed && now.passed) return untouched ? "no file has changed since it failed" : undefined;
  const held = among(passedIn(start), passedIn(now)).length;
  if (held === 0) return start.passed ? "so it did at the start" : undefined;
  const asWritten = !blind && editedIn(changes).length === 0 ? ", unedited" : "";
  return `${plural(held, "test")} that passed at the start still pass${held > 1 ? "" : "es"}${asWritten}`;
}

/** `gain` is what this check proves. `isProved` is whether any does, so that no other has to say why it does not. */
export function factsOf(evidence: Evidence, gain: Gain | undefined, isProved: boolean): string[] {
  const { result, blind, prebuilt } = evidence;
  return [
    [describeStanding(evidence), gain ? describeGain(evidence, gain) : describeHeld(evidence)]
      .filter(Boolean)
      .join(", and "),
    gain ? prebuilt && describePrebuilt(prebuilt) : !isProved && whyNoProof(evidence),
    result.flaky && describeFlake(result),
    blind && `the original tests were not run on the new code, as ${blind}`,
  ].flatMap((fact) => fact || []);
}
