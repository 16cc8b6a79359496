import { clip, DIFF_CUT, formatDollars, formatDuration, formatTokens } from "../../../basics/quantities.ts";
import { elapsedMs } from "../../../engine/limits.ts";
import { isActive, type Loop, type TaskState } from "../../../engine/loop.ts";
import { describeStanding } from "../../../proofs/measure/words.ts";
import { type CheckResult, describeCheck, describeObjections, type Finding, passed } from "../../../proofs/results.ts";
import { describeSchedule, describeSettled, labelOf, purposeOf } from "../../describe.ts";
import { commandsFor, needsOf } from "../../needs.ts";
import { toReadFirst } from "../../strength.ts";
import { detailsOfTask, stateOfTask, tallyOf } from "../../tasks.ts";
import { describeDiff, describeEffort, describeShare, describeVerdict, formatTime, wordsOf } from "../phrases.ts";
import { describeReviews, verdictsOn } from "../reviews.ts";
import { type IterationSummary, type Summary, sharesOfModels } from "../summary.ts";
import { testChangesOf } from "../test-changes.ts";
import { chartOf } from "./chart.ts";
import { diffStyle, drawDiff } from "./diffs.ts";
import { bannerOf, type Tone } from "./verdict.ts";

const MOST_FILES = 50;

function checkView(check: CheckResult): object {
  const { output, durationMs } = check;
  return { passed: passed(check), text: describeCheck(check), output, took: formatDuration(durationMs) };
}

function findingView({ file, line, summary, diff }: Finding): object {
  const lines = diff
    .split("\n")
    .filter(Boolean)
    .map((text) => ({ text, kind: text.startsWith("+") ? "added" : text.startsWith("-") ? "removed" : "same" }));
  return { place: `${file}:${line}`, summary, lines };
}

function guardView(loop: Loop, summary: Summary): object | undefined {
  const { standing, past, explanations } = testChangesOf(loop, summary);
  if (standing.length + past.length === 0) return undefined;
  return {
    standing: standing.map(findingView),
    past: past.map(findingView),
    // After a resume that allows them, they are no longer found.
    allowed: loop.definition.options.allowTestChanges,
    explanation: explanations.join("\n"),
  };
}

function taskView(loop: Loop, task: TaskState, summary: Summary): object {
  const { id, title, status, grade, commit } = task;
  const needsCare = status === "set-aside" || grade === "unchecked";
  return {
    ...{ id, title, state: stateOfTask(loop, task), details: detailsOfTask(task).join(" · ") },
    tone: needsCare ? "warning" : status === "done" && grade === "proved" ? "good" : "plain",
    commit: status === "done" && commit,
    verdicts: verdictsOn(task, summary),
  };
}

function badgesOf(loop: Loop, { outcome, objections, checks, findings, items, settled }: IterationSummary): object[] {
  const badges: (false | undefined | [string, Tone])[] = [
    outcome === "interrupted" && ["interrupted", "warning"],
    items && (items.outcome === "done" ? ["item done", "good"] : ["item failed", "bad"]),
    checks.length > 0 && (checks.every(passed) ? ["checks passed", "good"] : ["checks failed", "bad"]),
    findings.length > 0 && ["tests changed", "warning"],
    settled && (settled.kept ? ["kept", "good"] : ["taken back", "warning"]),
    !settled && objections && [describeVerdict(loop, objections), objections.length > 0 ? "bad" : "good"],
  ];
  return badges.flatMap((badge) => (badge ? { text: badge[0], tone: badge[1] } : []));
}

function iterationView(loop: Loop, summary: IterationSummary): object {
  const { iteration, at, reply, changes, objections = [], checks, items } = summary;
  const files = changes?.files ?? [];
  return {
    number: iteration,
    command: `auto-loop diff ${iteration} ${loop.id}`,
    title: summary.settled && clip(summary.settled.title, 50),
    effort: describeEffort(summary),
    badges: badgesOf(loop, summary),
    ended: formatTime(at),
    refusal: objections.length > 0 && {
      verdict: describeVerdict(loop, objections),
      why: describeObjections(objections),
    },
    items: summary.settled ? [describeSettled(summary.settled)] : items?.items,
    reply,
    files: files.slice(0, MOST_FILES),
    diff: summary.diff && drawDiff(summary.diff),
    isCut: files.length > 0 && (!summary.diff || summary.diff.endsWith(DIFF_CUT)),
    moreFiles: Math.max(0, files.length - MOST_FILES),
    checks: checks.map(checkView),
  };
}

function figuresOf(loop: Loop, { diff, iterations: turns }: Summary, now: number): object[] {
  const { iteration, usage } = loop.budget;
  const { iterations } = loop.definition.limits;
  const { measure } = loop.proof.baselines;
  const tally = tallyOf(loop);
  const figures = {
    Iterations: iterations ? `${iteration} of ${iterations}` : `${iteration}`,
    [loop.plan.tasks.length > 0 ? "Tasks done" : "Steps done"]: tally && `${tally.done} of ${tally.total}`,
    Value: measure && describeStanding(measure),
    Time: formatDuration(elapsedMs(loop, now)),
    Cost: usage.cost > 0 && formatDollars(usage.cost),
    Tokens: formatTokens(usage.tokens),
    ...Object.fromEntries(sharesOfModels(turns).map((share) => [share.model, describeShare(share)])),
    Changes: diff && describeDiff(diff).replace(" changed", ""),
  };
  return Object.entries(figures).flatMap(([name, value]) => (value ? { name, value } : []));
}

/** All that templates/report/page.liquid shows. */
export function pageOf(loop: Loop, summary: Summary, now: number): object {
  const { id, definition, startedAt } = loop;
  const { steps } = loop.work;
  const purpose = purposeOf(loop);
  const lists = [
    { title: "Done", mark: "done", items: steps.completed },
    { title: "Open", mark: "open", items: steps.open },
    { title: "Failed items", mark: "failed", items: loop.list.items.dropped },
    { title: "Left out without a word", mark: "open", items: steps.unaccounted },
    { title: "Dropped", mark: "dropped", items: steps.dropped },
    { title: "Files changed", mark: "files", items: summary.files ?? [] },
  ];
  return {
    id,
    label: labelOf(loop),
    purpose,
    task: purpose !== definition.text.trim() && definition.text.trim(),
    schedule: describeSchedule(definition),
    started: formatTime(startedAt),
    written: formatTime(now),
    verdict: bannerOf(loop, summary),
    words: wordsOf(loop).filter(({ items }) => items.length > 0),
    needs: needsOf(loop).map((need) => ({ ...need, commands: commandsFor(loop, need) })),
    tasks: loop.plan.tasks.map((task) => taskView(loop, task, summary)),
    readFirst: toReadFirst(loop),
    reviews: describeReviews(loop, summary),
    diffStyle: summary.iterations.some(({ diff }) => diff) && diffStyle(),
    checks: loop.proof.checks.map(checkView),
    figures: figuresOf(loop, summary, now),
    chart: chartOf(summary, loop.proof.baselines.measure),
    guard: guardView(loop, summary),
    lists: lists.filter(({ items }) => items.length > 0),
    baseline: summary.baseline.map(checkView),
    iterations: summary.iterations.map((iteration) => iterationView(loop, iteration)),
    // The last one of a stopped loop is its ending, which the verdict tells.
    incidents: (isActive(loop) || summary.incidents.length > 1 ? summary.incidents : []).map(({ at, text }) => ({
      time: formatTime(at),
      text,
    })),
  };
}
