import { clip, listOf } from "../../basics/quantities.ts";
import type { Loop } from "../../engine/loop.ts";
import { describeFinding, describeProblems, passed } from "../../proofs/results.ts";
import { describeOutcome, describeProgress, describeProof, describeSettled, OUTDATED, purposeOf } from "../describe.ts";
import { commandsFor, needsOf } from "../needs.ts";
import { READ_FIRST, toReadFirst } from "../strength.ts";
import { describeTasks } from "../tasks.ts";
import {
  adviceOf,
  describeDiff,
  describeEffort,
  describeResult,
  describeVerdict,
  formatTime,
  wordsOf,
} from "./phrases.ts";
import { describeReviews } from "./reviews.ts";
import type { IterationSummary, Summary } from "./summary.ts";
import { testChangesOf } from "./test-changes.ts";

const LONGEST_LINE = 400;
const MOST_FILES = 100;

/** One line in which nothing is HTML, a link or an image. Code spans stay, as their text is inert. */
export function inert(text: string, length = LONGEST_LINE): string {
  return clip(text, length).replace(/`[^`]+`|[\\`<[]/g, (found) => (found.length > 1 ? found : `\\${found}`));
}

/** One line each, so that nothing the agent wrote can start a section of its own. */
function section(title: string, items: string[], box = ""): string[] {
  const lines = items.map((item) => `- ${box}${inert(item).replace(/^[#>]/, "\\$&")}`);
  return items.length > 0 ? [`## ${title}\n${lines.join("\n")}`] : [];
}

function describeIteration(loop: Loop, iteration: IterationSummary): string {
  const { outcome, objections, checks, items, settled } = iteration;
  const parts = [
    iteration.task && `task ${iteration.task}`,
    describeEffort(iteration),
    outcome === "interrupted" && "interrupted",
    items && `${clip(items.items.join(", "), 80)}: ${items.outcome}`,
    settled ? describeSettled(settled) : objections && describeVerdict(loop, objections),
    checks.length > 0 && (checks.every(passed) ? "checks passed" : "checks failed"),
  ];
  return parts.filter(Boolean).join(" · ");
}

function outcomeOf(loop: Loop, { outdated }: Summary): string[] {
  return [describeOutcome(loop), describeProof(loop) ?? [], outdated ? OUTDATED : []].flat();
}

function effortOf(loop: Loop, { diff }: Summary, now: number): string[] {
  return [describeProgress(loop, now), ...(diff ? [describeDiff(diff)] : [])];
}

/** The outcome, what it rests on and what it cost. */
export function headline(loop: Loop, summary: Summary, now: number): string[] {
  return [...outcomeOf(loop, summary), ...effortOf(loop, summary, now)];
}

function needsYou(loop: Loop): string[] {
  const lines = needsOf(loop).flatMap((need) => [
    `- ${inert(`${need.title}: ${need.text}`, LONGEST_LINE * 2)}`,
    ...commandsFor(loop, need).map(({ label, command }) => `  - ${label}: ${inert(`\`${command}\``)}`),
  ]);
  return lines.length > 0 ? [["## Needs you", ...lines].join("\n")] : [];
}

/** What whoever reviews the work has to know: what changed, what to read first, and then the evidence. */
function theWork(loop: Loop, summary: Summary): string[] {
  const { list, proof } = loop;
  const { steps } = loop.work;
  const { files = [] } = summary;
  const { changedTests } = proof;
  const { standing, explanations } = testChangesOf(loop, summary);
  const names = files.slice(0, MOST_FILES).map((file) => `\`${file}\``);
  return [
    ...section(
      "Tasks",
      describeTasks(loop).map((line) => line.replace(/^(\S+)\. /, "$1: ")),
    ),
    ...section("Done", [...steps.completed, ...list.items.completed], "[x] "),
    ...section("Open", steps.open, "[ ] "),
    ...section("Dropped", steps.dropped),
    ...section("Unaccounted for", steps.unaccounted),
    ...section("Failed items", list.items.dropped),
    ...section(
      "Files changed",
      files.length > MOST_FILES ? [...names, `and ${files.length - MOST_FILES} more`] : names,
    ),
    ...section(READ_FIRST, toReadFirst(loop)),
    ...section("Test changes", [
      ...standing.map(describeFinding),
      ...(changedTests.length > 0 ? [`Test files changed: ${listOf(changedTests, 20)}`] : []),
      ...explanations.map((explanation) => `The agent says: ${explanation}`),
    ]),
    ...section("The reviewer", describeReviews(loop, summary)),
  ];
}

const bullets = (lines: string[]): string => lines.map((line) => `- ${inert(line, LONGEST_LINE * 2)}`).join("\n");

export function markdownReport(loop: Loop, summary: Summary, now: number): string {
  const refused = summary.iterations.flatMap(({ iteration, objections = [] }) =>
    objections.length > 0 && !loop.definition.proofs.measure
      ? [`Iteration ${iteration}: ${describeProblems(objections)}`]
      : [],
  );
  const iterations = summary.iterations.map(
    (iteration) => `${iteration.iteration}: ${describeIteration(loop, iteration)}`,
  );
  return [
    `# Loop ${loop.id}: ${inert(purposeOf(loop))}`,
    bullets([...outcomeOf(loop, summary), ...describeResult(loop, summary)]),
    ...needsYou(loop),
    ...wordsOf(loop).flatMap(({ title, items }) => section(title, items)),
    ...theWork(loop, summary),
    ...section("Refused claims", refused),
    ...section("Iterations", iterations),
    ...section(
      "Pauses and incidents",
      summary.incidents.map(({ at, text }) => `${formatTime(at)} ${text}`),
    ),
    ...section("Time and cost", effortOf(loop, summary, now)),
  ].join("\n\n");
}

/** A title, and under it a body. */
export function pullRequestText(loop: Loop, summary: Summary, now: number): string {
  const { text } = loop.definition;
  const title = clip(loop.plan.title || text.trim().split("\n")[0] || purposeOf(loop), 72);
  const task = title === text.trim() ? [] : [`> ${inert(text, LONGEST_LINE * 5)}`];
  // What the user has told the loop may be private.
  const advice = adviceOf(loop);
  const body = [
    bullets(headline(loop, summary, now)),
    ...theWork(loop, summary),
    ...section(advice.title, advice.items),
  ];
  return [`# ${inert(title)}`, ...task, ...body].join("\n\n");
}
