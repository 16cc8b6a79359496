import { pick } from "../../basics/collections.ts";
import { holdAuthored } from "../authored/held.ts";
import type { Place } from "../proof.ts";
import type { Check } from "../results.ts";
import { type Comparison, compareWithStart, NO_FILES } from "../tests/comparison.ts";
import type { Evidence } from "../tests/evidence.ts";
import { gainOf } from "../tests/gain.ts";
import { editsByHash } from "../tests/hashes.ts";
import { isTelling, type TestRun } from "../tests/runs.ts";
import { type Split, splitChanges } from "../tests/split.ts";
import { newSuppressions } from "../tests/suppressions.ts";
import { trace } from "../tests/trail.ts";
import { startOfClaim } from "./baseline.ts";
import { isRefused } from "./judge.ts";
import { noteRun } from "./latest.ts";
import { runMixed } from "./mixed.ts";
import { type Job, type Ran, rerunIfNewlyRed, resultsOf, runHere } from "./run.ts";
import { type Checks, inUse, type Started, startOf, toleratesOldFailures } from "./spec.ts";

interface Pending {
  check: Check;
  job: Job;
  start?: TestRun;
  sides?: Comparison;
  split?: Split;
  startIsGone: boolean;
}

/** The files are read first, as a check runs the agent's code, and that could put the tests back. */
async function prepare(spec: Checks, base: Started[] | undefined, place: Place): Promise<Pending[]> {
  const pending: Pending[] = [];
  const comparisons = new Map<string | undefined, Comparison | undefined>();
  for (const check of inUse(spec, base)) {
    const { command } = check;
    const started = startOf(check, base);
    const job = { command, item: place.items[0], spec, place };
    const { snapshot, start } = await startOfClaim(job, started, (started ?? base?.[0])?.snapshot);
    if (!comparisons.has(snapshot)) comparisons.set(snapshot, await compareWithStart(place, snapshot));
    const sides = comparisons.get(snapshot);
    const split = sides && (await splitChanges(sides, command, spec, started));
    const startIsGone = !sides && snapshot !== undefined && !(await place.workspace.has(snapshot));
    for (const item of place.items.length > 0 ? place.items : [undefined])
      pending.push({ check, job: { ...job, item }, start, sides, split, startIsGone });
  }
  return pending;
}

/** One after another, as checks often share a build folder or a port. */
export async function observeChecks(spec: Checks, base: Started[] | undefined, place: Place): Promise<Evidence[]> {
  const pending = await prepare(spec, base, place);
  const edits = pending.some(({ sides }) => !sides) ? await editsByHash(place) : [];
  const suppressions = await Promise.all(
    pending.map(({ sides, start }) => (sides && start?.passed === false ? newSuppressions(sides) : [])),
  );
  const runs: { check: Check; run: Ran }[] = [];
  for (const { check, job, start, split } of pending) {
    const trail = split?.trailNow ?? (await trace(job.command, NO_FILES));
    runs.push({
      check,
      run: await rerunIfNewlyRed(() => runHere(job, trail), start, toleratesOldFailures(spec, check)),
    });
  }
  const shown = runs.filter(({ check, run }) => !run.passed && !check.hidden);
  const log = place.leaveLog(
    shown.map(({ check, run }) => `$ ${check.command}\n${run.output}\n`).join("\n") || undefined,
  );
  const evidence = resultsOf(runs).map((result, index): Evidence => {
    const { start, sides, split, startIsGone } = pending[index] as Pending;
    const now = runs[index]?.run as Ran;
    return {
      result: shown.some(({ run }) => run === now) ? { ...result, log } : result,
      start,
      now,
      ...(sides && split
        ? { ...pick(split, ["changes", "isNew"]), untouched: sides.differences.length === 0 }
        : { blind: "there are no checkpoints to compare the tests with", startIsGone, changes: edits }),
      findings: [...(sides?.findings ?? []), ...(now.passed ? (suppressions[index] ?? []) : [])],
    };
  });
  if (evidence.some((each) => isRefused(spec, each))) return evidence;
  for (const [index, each] of evidence.entries()) {
    const { check, job, sides, split } = pending[index] as Pending;
    const now = runs[index]?.run as Ran;
    if (!sides || !split) continue;
    noteRun(job, sides.now, now);
    if (spec.isRerun) continue;
    if (spec.authored && isTelling(now) && !check.lints && !check.hidden)
      each.authored = await holdAuthored({ ...job, spec }, spec.authored, sides.now, now);
    if (each.authored?.weakened.length) break;
    // No breaks once another check has proved the gain, nor in a metric loop, whose measure is its proof.
    const needsBreaks = spec.breaks !== 0 && !spec.onlyGuard && !evidence.some((other) => other.trial && gainOf(other));
    if (isTelling(now) && !check.lints)
      Object.assign(
        each,
        await runMixed({ job, sides, split, now, breaks: needsBreaks && { most: spec.breaks } }, each),
      );
  }
  return evidence;
}
