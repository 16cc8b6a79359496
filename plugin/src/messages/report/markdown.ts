import { clip, listOf } from "../../basics/quantities.ts";
import type { Loop } from "../../engine/loop.ts";
import { describeFinding, describeObjections, passed } from "../../proofs/results.ts";
import { describeOutcome, describeProgress, describeProof, describeSettled, OUTDATED, purposeOf } from "../describe.ts";
import { commandsFor, needsOf } from "../needs.ts";
import { READ_FIRST, toReadFirst } from "../strength.ts";
import { describeTasks } from "../tasks.ts";
import {
  describeDiff,
  describeEffort,
  describeModels,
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
export function itemsOf(items: string[], box = "", length = LONGEST_LINE): string {
  return items.map((item) => `- ${box}${inert(item, length).replace(/^[#>]/, "\\$&")}`).join("\n");
}

function section(title: string, items: string[], box = ""): string[] {
  return items.length > 0 ? [`## ${title}\n${itemsOf(items, box)}`] : [];
}

export function filesOf({ files = [] }: Summary): string[] {
  return files.map((file) => `\`${file}\``);
}

function describeIteration(loop: Loop, iteration: IterationSummary): string {
  const { outcome, objections, checks, items, settled } = iteration;
  const parts = [
    iteration.task && `task ${iteration.task}`,
    iteration.model,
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

function effortOf(loop: Loop, summary: Summary, now: number): string[] {
  const { diff } = summary;
  return [describeProgress(loop, now), ...describeModels(loop, summary), ...(diff ? [describeDiff(diff)] : [])];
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
  const { changedTests } = proof;
  const { standing, explanations } = testChangesOf(loop, summary);
  const files = filesOf(summary);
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
      files.length > MOST_FILES ? [...files.slice(0, MOST_FILES), `and ${files.length - MOST_FILES} more`] : files,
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

export function markdownReport(loop: Loop, summary: Summary, now: number): string {
  const refused = summary.iterations.flatMap(({ iteration, objections = [] }) =>
    objections.length > 0 && !loop.definition.proofs.measure
      ? [`Iteration ${iteration}: ${describeObjections(objections)}`]
      : [],
  );
  const iterations = summary.iterations.map(
    (iteration) => `${iteration.iteration}: ${describeIteration(loop, iteration)}`,
  );
  return [
    `# Loop ${loop.id}: ${inert(purposeOf(loop))}`,
    itemsOf(
      [...(summary.pull ?? []), ...outcomeOf(loop, summary), ...describeResult(loop, summary)],
      "",
      LONGEST_LINE * 2,
    ),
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
