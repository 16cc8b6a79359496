import { clip, listOf } from "../../basics/quantities.ts";
import type { Loop } from "../../engine/loop.ts";
import { describeFinding, describeProblems, passed } from "../../proofs/results.ts";
import { describeOutcome, describeProgress, describeProof, describeSettled, OUTDATED, purposeOf } from "../describe.ts";
import { READ_FIRST, toReadFirst } from "../strength.ts";
import { describeTasks } from "../tasks.ts";
import { describeDiff, describeEffort, describeVerdict, formatTime } from "./phrases.ts";
import type { IterationSummary, Summary } from "./summary.ts";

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
    describeEffort(iteration),
    outcome === "interrupted" && "interrupted",
    items && `${clip(items.items.join(", "), 80)}: ${items.outcome}`,
    settled ? describeSettled(settled) : objections && describeVerdict(loop, objections),
    checks.length > 0 && (checks.every(passed) ? "checks passed" : "checks failed"),
  ];
  return parts.filter(Boolean).join(" · ");
}

/** The outcome, what it rests on and what it cost. */
export function headline(loop: Loop, { diff, outdated }: Summary, now: number): string[] {
  const verdict = [describeOutcome(loop), describeProof(loop), outdated ? OUTDATED : undefined];
  return [...verdict, describeProgress(loop, now), diff && describeDiff(diff)].filter((line) => line !== undefined);
}

/** What whoever reviews the work has to know. */
function theWork(loop: Loop, { files = [] }: Summary): string[] {
  const { steps, advice = "" } = loop.work;
  const {
    list,
    proof: { findings, changedTests, explanation },
  } = loop;
  const linesOfAdvice = advice
    .split("\n")
    .filter((line) => /[^\s*-]/.test(line))
    .map((line) => line.replace(/^\s*[-*] +/, ""));
  const names = files.slice(0, MOST_FILES).map((file) => `\`${file}\``);
  return [
    ...section(READ_FIRST, toReadFirst(loop)),
    ...section(
      "Tasks",
      describeTasks(loop).map((line) => line.replace(/^(\S+)\. /, "$1: ")),
    ),
    ...section("Done", [...steps.completed, ...list.items.completed], "[x] "),
    ...section("Open", steps.open, "[ ] "),
    ...section("Dropped", steps.dropped),
    ...section("Unaccounted for", steps.unaccounted),
    ...section("Failed items", list.items.dropped),
    ...section("For you, from the agent", linesOfAdvice),
    ...section("Test changes", [
      ...findings.map(describeFinding),
      ...(changedTests.length > 0 ? [`Test files changed: ${listOf(changedTests, 20)}`] : []),
      ...(explanation ? [`The agent says: ${explanation}`] : []),
    ]),
    ...section(
      "Files changed",
      files.length > MOST_FILES ? [...names, `and ${files.length - MOST_FILES} more`] : names,
    ),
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
    bullets(headline(loop, summary, now)),
    ...theWork(loop, summary),
    ...section("Refused claims", refused),
    ...section("Iterations", iterations),
    ...section(
      "Pauses and incidents",
      summary.incidents.map(({ at, text }) => `${formatTime(at)} ${text}`),
    ),
  ].join("\n\n");
}

/** A title, and under it a body. */
export function pullRequestText(loop: Loop, summary: Summary, now: number): string {
  const { text } = loop.definition;
  const title = clip(text.trim().split("\n")[0] || purposeOf(loop), 72);
  const task = title === text.trim() ? [] : [`> ${inert(text, LONGEST_LINE * 5)}`];
  return [`# ${inert(title)}`, ...task, bullets(headline(loop, summary, now)), ...theWork(loop, summary)].join("\n\n");
}
