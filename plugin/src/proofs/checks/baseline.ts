import { mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { MINUTE } from "../../basics/quantities.ts";
import { writeWhole } from "../../system/atomic.ts";
import { digest } from "../../system/text.ts";
import type { BaselineNews, Place } from "../proof.ts";
import type { Check, CheckResult } from "../results.ts";
import { type Comparison, compareWithStart, NO_FILES } from "../tests/comparison.ts";
import { hashTests } from "../tests/hashes.ts";
import { reproduces, type TestRun } from "../tests/runs.ts";
import { type Files, trace } from "../tests/trail.ts";
import { latestRun } from "./latest.ts";
import { type Job, type Ran, resultsOf, runHere, runInCopy } from "./run.ts";
import { type Checks, type Started, startOf, whyUnusable } from "./spec.ts";

/** Nobody asked for an implied check, so it must not hold the loop up for long. */
const IMPLIED_TIMEOUT_MS = 2 * MINUTE;

const fileOf = ({ command, snapshot }: Started, { folder }: Place): string =>
  join(folder, "results", `${digest(`${snapshot} ${command}`)}.json`);

/** The check's stored run from before the work, if it had one. */
export function runAtStart(started: Started | undefined, place: Place): TestRun | undefined {
  if (started?.passed === undefined) return undefined;
  return { passed: started.passed, tests: started.tests && JSON.parse(readFileSync(fileOf(started, place), "utf8")) };
}

/**
 * What a claim is compared with. What others have changed in a round is neither the agent's merit nor its fault, so
 * the check is run again on their changes alone, in a scratch copy.
 */
export async function startOfClaim(
  job: Job & { spec: Checks },
  started: Started | undefined,
  snapshot: string | undefined,
): Promise<{ snapshot?: string; start?: TestRun }> {
  const { command, spec, place } = job;
  const start = runAtStart(started, place);
  // A metric loop's checks start from before all its kept ideas.
  const base = place.isInRound && !spec.onlyGuard && (await place.origin());
  if (!base || !snapshot || base === snapshot || !(await place.workspace.has(snapshot))) return { snapshot, start };
  const runOn = async (files: string): Promise<TestRun | undefined> => {
    const sides = await compareWithStart(place, files);
    return sides && runInCopy(job, await trace(command, sides.before), { snapshot: files, present: sides.now });
  };
  const isAsAtStart = (run: TestRun | undefined): boolean => !!run && !!start && reproduces(run, start);
  const moved = start && (await runOn(base));
  const isCopyTrue = moved && (isAsAtStart(moved) || isAsAtStart(await runOn(snapshot)));
  return { snapshot: base, start: isCopyTrue ? moved : start };
}

/** Stores a run on the files of `snapshot`, for `runAtStart`. */
export function keepRun(result: CheckResult, run: TestRun, snapshot: string | undefined, place: Place): Started {
  const entry = { command: result.command, snapshot, passed: run.passed, outcome: result.outcome, tests: result.tests };
  mkdirSync(dirname(fileOf(entry, place)), { recursive: true });
  if (run.tests) writeWhole(fileOf(entry, place), JSON.stringify(run.tests));
  return entry;
}

/** A check that comes late is run on the files that the work began on, or it would forgive what has broken since. */
async function runFirst(job: Job, sides: Comparison | undefined): Promise<{ run: Ran; isOfStart: boolean }> {
  const trail = await trace(job.command, sides?.after ?? NO_FILES);
  const run = (sides && (await latestRun(job, sides.now))) ?? (await runHere(job, trail));
  if (!sides || sides.differences.length === 0) return { run, isOfStart: true };
  const inCopy = async (snapshot: string, files: Files): Promise<Ran> =>
    runInCopy(job, await trace(job.command, files), { snapshot, present: sides.now });
  if (!reproduces(await inCopy(sides.now, sides.after), run)) return { run, isOfStart: false };
  return { run: await inCopy(sides.start, sides.before), isOfStart: true };
}

const WARNINGS: Partial<Record<CheckResult["outcome"], string>> = {
  "not-found": "was not found. It has to exist and pass before the loop can complete.",
  "timed-out": "timed out. If it watches or needs longer, change it or raise --verify-timeout.",
  passed: "passes already. Only a new test that fails without the change can show that this task is done.",
};

const OF_GUARDS: typeof WARNINGS = {
  "not-found": "was not found. It has to exist and pass before an idea can be kept.",
  "timed-out": WARNINGS["timed-out"],
};

function warningOf({ onlyGuard }: Checks, check: CheckResult): string[] {
  const why = whyUnusable(check, check);
  const warning = check.implied
    ? why && `${why}, so it is left out and the work is not held to it.${check.lints ? "" : " --verify sets a check."}`
    : (onlyGuard ? OF_GUARDS : WARNINGS)[check.outcome];
  return warning ? [`\`${check.command}\` ${warning}`] : [];
}

export async function takeBaseline(
  spec: Checks,
  earlier: Started[],
  place: Place,
): Promise<{ base: Started[] } & BaselineNews> {
  const checks = spec.checks.filter((check) => !startOf(check, earlier));
  // Shares the snapshot of the loop's first checkpoint, as a second one would keep the agent waiting.
  const sides = await compareWithStart(place, earlier[0]?.snapshot, place.workspace.currentSnapshot());
  const runs: { check: Check; run: Ran; isOfStart: boolean }[] = [];
  for (const check of spec.perItem ? [] : checks) {
    const timeoutMs = Math.min(spec.timeoutMs, check.implied ? IMPLIED_TIMEOUT_MS : Number.POSITIVE_INFINITY);
    const job = { command: check.command, item: place.items[0], spec: { ...spec, timeoutMs }, place };
    runs.push({ check, ...(await runFirst(job, sides)) });
  }
  // What the checks wrote is not the agent's doing.
  const present = await place.checkpoint();
  if (!present) await hashTests(place, spec.tests);
  const snapshot = sides?.isOfFormat1 ? undefined : sides?.differences.length ? sides.start : present;
  const results = resultsOf(runs);
  const started = checks.map(({ command }, index): Started => {
    const { run, isOfStart } = runs[index] ?? {};
    return run && isOfStart ? keepRun(results[index] as CheckResult, run, snapshot, place) : { command, snapshot };
  });
  const usable = results.filter((result) => !whyUnusable(result, result));
  return {
    base: [...earlier, ...started],
    checks: usable,
    warnings: results.flatMap((result) => warningOf(spec, result)),
  };
}
