// Breaks the changed code, a little at a time, to see whether the tests that gave the proof notice.

import { SECOND } from "../../basics/quantities.ts";
import type { Copy, Mixing } from "../checks/mixing.ts";
import type { Ran } from "../checks/run.ts";
import { type Evidence, type Trial, unexcused } from "../tests/evidence.ts";
import { gainOf } from "../tests/gain.ts";
import { among, failedIn, passedIn, reproduces, type TestResult } from "../tests/runs.ts";
import { candidatesOf, changedCode, newTestLines } from "./change.ts";
import type { Candidate } from "./making.ts";
import { nearestFirst } from "./nearness.ts";

const BREAKS = { least: 3, usual: 12, triesForEach: 3 };
/** All the runs in the copy get a little longer than the check itself took. */
const TIME = { leastMs: 10 * SECOND, share: 1.3, whileUnproved: 6 };
const MOST_RANKED = 2000;
const HANG = { slackMs: 3 * SECOND, times: 3 };

/** How interpreters, compilers and linters say that code is not fit to run. */
const UNFIT = new RegExp(
  [
    String.raw`\b(Syntax|Indentation|Parse|Import|ModuleNotFound|Name|Reference|UnboundLocal)Error\b(:| \[|\))|\b(syntax|Parse) error\b`,
    String.raw`Cannot find module|Transform failed|undefined reference to|\berror( TS\d+| CS\d+|\[E\d+\])|COMPILATION ERROR`,
    String.raw`^\S+:\d+:\d+: (?!warning|note)|^\S+:\d+: error:|^ +\d+:\d+ +error |could not compile|\[build failed\]`,
  ].join("|"),
  "gm",
);

/** The tests that noticed a break, or else whether it went unnoticed or tells nothing. */
export function outcomeOf(broken: Ran, control: Ran): TestResult[] | "unnoticed" | "untold" {
  if (broken.outcome === "timed-out") return [];
  if (reproduces(broken, control)) return "unnoticed";
  const complaints = ({ output }: Ran): number => output.match(UNFIT)?.length ?? 0;
  const failing = among(failedIn(broken), passedIn(control));
  return complaints(broken) > complaints(control) || (control.tests && failing.length === 0) ? "untold" : failing;
}

/** `control` is the run in the copy with nothing broken. */
export async function tryBreaks(
  { job, sides, split, now, breaks }: Mixing,
  evidence: Evidence,
  copy: Copy,
  control: Ran,
): Promise<Trial> {
  const asked = breaks ? breaks.most : undefined;
  const most = asked ?? BREAKS.usual;
  const allowedMs = asked ? job.spec.timeoutMs : Math.max(TIME.leastMs, TIME.share * now.durationMs);
  const longestMs = Math.min(job.spec.timeoutMs, TIME.whileUnproved * Math.max(allowedMs, control.durationMs));
  const timeoutMs = Math.min(job.spec.timeoutMs, HANG.slackMs + HANG.times * control.durationMs);
  const trial: Trial = { noticed: [], unnoticed: [], isSample: false };
  const began = performance.now();

  const mayGradeRise = (): boolean => {
    const tried = { ...evidence, trial };
    return !gainOf(tried) || unexcused(tried).length > unexcused(evidence).length;
  };
  let tries = 0;
  const isSpent = (): boolean =>
    tries >= BREAKS.triesForEach * Math.max(most, BREAKS.least) || performance.now() - began > longestMs;
  const hasSample = (): boolean => {
    const told = trial.noticed.length + trial.unnoticed.length;
    const isLate = performance.now() - copy.began > allowedMs;
    return told >= most || (told >= BREAKS.least && isLate);
  };
  /** Gives the breaks that are left. */
  async function tryUntil(isDone: () => boolean, candidates: Candidate[], isCounted = true): Promise<Candidate[]> {
    for (const [index, { path, line, what, make }] of candidates.entries()) {
      if (isDone() || isSpent()) return candidates.slice(index);
      tries += 1;
      const broken = await copy.attempt(sides.now, split.trailNow, { texts: new Map([[path, make()]]), timeoutMs });
      const outcome = outcomeOf(broken, control);
      if (Array.isArray(outcome)) trial.noticed.push(outcome);
      else if (outcome === "unnoticed" && isCounted) trial.unnoticed.push({ file: sides.shown(path), line, what });
    }
    return [];
  }

  const { usual, spare } = await candidatesOf(sides, split);
  let left = await tryUntil(hasSample, usual);
  // In a large change, an even sample can miss the few lines that a new test is about.
  if (left.length > 0 && mayGradeRise())
    left = await tryUntil(
      () => !mayGradeRise(),
      nearestFirst(left.slice(0, MOST_RANKED), await newTestLines(sides, split)),
    );
  if (left.length === 0) await tryUntil(() => trial.noticed.length > 0, spare, false);
  return { ...trial, isSample: left.length > 0 };
}

/** Whether the check comes to the same when the changed code is gibberish. */
export async function isUnread({ job, sides, split, now }: Mixing, { attempt }: Copy): Promise<boolean> {
  const { code } = await changedCode(sides, split);
  const texts = new Map(code.map(({ path }) => [path, ")(\n"]));
  return (
    texts.size > 0 &&
    reproduces(await attempt(sides.now, split.trailNow, { texts, timeoutMs: job.spec.timeoutMs }), now)
  );
}
