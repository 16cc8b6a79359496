import { pick } from "../../basics/collections.ts";
import { clip, MB } from "../../basics/quantities.ts";
import { withoutMiddle } from "../../system/utf8.ts";
import { inCopyOf, type Site } from "../copy.ts";
import type { Place } from "../proof.ts";
import { type Check, type CheckResult, outcomeOf } from "../results.ts";
import { runProbed } from "../runners/index.ts";
import { among, failedIn, minus, passedIn, ranIn, type TestResult, type TestRun } from "../tests/runs.ts";
import type { Trail } from "../tests/trail.ts";
import { excerpt } from "./excerpt.ts";
import type { Checks } from "./spec.ts";

export interface Ran extends TestRun, Pick<CheckResult, "outcome" | "exitCode" | "durationMs" | "output" | "flaky"> {}

/** One check, ready to run on any mix of old and new files. */
export interface Job {
  command: string;
  /** The worklist's item that it is about. */
  item?: string;
  spec: Pick<Checks, "timeoutMs" | "junit" | "tasks">;
  place: Place;
}

const OUTPUT_BYTES = 4000;
const PASSED_OUTPUT_BYTES = 1000;
const NAMED_TESTS = 20;

export async function runAt(
  { directory: cwd, redirect, env: extra }: Site,
  job: Job,
  { commands }: Trail,
): Promise<Ran> {
  const { command, item, spec, place } = job;
  // CI=true turns most runners' watch modes and prompts off.
  const env = {
    CI: "true",
    NO_COLOR: "1",
    ...(item !== undefined && { AUTO_LOOP_ITEM: item, LOOP_ITEM: item }),
    ...extra,
  };
  place.show(`running \`${command}\`${redirect ? " in a scratch copy" : ""}`);
  const run = await runProbed(redirect?.(command) ?? command, {
    cwd,
    env,
    commands,
    signal: place.signal,
    ...pick(spec, ["timeoutMs", "junit"]),
  });
  place.signal.throwIfAborted();
  const outcome = outcomeOf(run);
  return {
    ...pick(run, ["exitCode", "durationMs", "output", "tests", "isCut"]),
    passed: outcome === "passed",
    outcome,
  };
}

export function runHere(job: Job, trail: Trail): Promise<Ran> {
  return runAt({ directory: job.place.directory }, job, trail);
}

export function runInCopy(job: Job, trail: Trail, snapshots: { snapshot: string; present: string }): Promise<Ran> {
  return inCopyOf(job.place, snapshots, (site) => runAt(site, job, trail));
}

/** Runs the check, and once more if new failures alone would refuse the claim, as they may be flaky. */
export async function rerunIfNewlyRed(
  run: () => Promise<Ran>,
  start: TestRun | undefined,
  tolerant: boolean,
): Promise<Ran> {
  const first = await run();
  const failing = failedIn(first);
  const fresh = minus(failing, failedIn(start)).length;
  const isNew = failing.length > 0 ? fresh > 0 && (tolerant || fresh === failing.length) : start?.passed;
  if (first.outcome !== "failed" || !start || !isNew) return first;
  const second = await run();
  const flaky = among(failing, passedIn(second));
  return second.passed || flaky.length > 0 ? { ...second, flaky: namesOfTests(flaky) } : second;
}

function namesOfTests(tests: TestResult[]): string[] {
  return tests.slice(0, NAMED_TESTS).map(({ name }) => clip(name, 120));
}

/** What is kept of each run. The failures share one allowance, since they all go into the next prompt. */
export function resultsOf(runs: { check: Check; run: Ran }[]): CheckResult[] {
  const share = Math.floor(OUTPUT_BYTES / Math.max(1, runs.filter(({ run }) => !run.passed).length));
  return runs.map(({ check, run }) => ({
    ...check,
    ...pick(run, ["outcome", "exitCode", "durationMs", "flaky"]),
    output: excerpt(withoutMiddle(run.output, MB, "\n"), run.passed ? Math.min(share, PASSED_OUTPUT_BYTES) : share),
    tests: run.tests && { ran: ranIn(run).length, failed: failedIn(run).length, failing: namesOfTests(failedIn(run)) },
  }));
}
