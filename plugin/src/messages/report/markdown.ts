import { clip } from "../../basics/quantities.ts";
import type { Loop } from "../../engine/loop.ts";
import { describeFinding, describeProblems, passed } from "../../proofs/results.ts";
import { describeOutcome, describeProgress, describeProof, purposeOf } from "../describe.ts";
import { describeDiff, describeEffort, formatTime } from "./phrases.ts";
import type { IterationSummary, Summary } from "./summary.ts";

const LONGEST_LINE = 400;

function describeIteration(iteration: IterationSummary): string {
  const { outcome, objections, checks, items } = iteration;
  const parts = [
    describeEffort(iteration),
    outcome === "interrupted" && "interrupted",
    items && `${clip(items.items.join(", "), 80)}: ${items.outcome}`,
    objections && (objections.length > 0 ? "claim refused" : "claim accepted"),
    checks.length > 0 && (checks.every(passed) ? "checks passed" : "checks failed"),
  ];
  return parts.filter(Boolean).join(" · ");
}

/** The outcome, what it rests on and what it cost. */
export function headline(loop: Loop, { diff }: Summary, now: number): string[] {
  const lines = [describeOutcome(loop), describeProof(loop), describeProgress(loop, now), diff && describeDiff(diff)];
  return lines.filter((line) => line !== undefined);
}

/** One line each, so that nothing the agent wrote can start a section of its own. */
function section(title: string, items: string[]): string[] {
  return items.length > 0 ? [`## ${title}\n${items.map((item) => `- ${clip(item, LONGEST_LINE)}`).join("\n")}`] : [];
}

export function markdownReport(loop: Loop, summary: Summary, now: number): string {
  const { steps } = loop.work;
  const { findings, explanation } = loop.proof;
  const refused = summary.iterations.flatMap(({ iteration, objections = [] }) =>
    objections.length > 0 ? [`Iteration ${iteration}: ${describeProblems(objections)}`] : [],
  );
  return [
    `# Loop ${loop.id}: ${purposeOf(loop)}`,
    headline(loop, summary, now)
      .map((line) => `- ${clip(line, LONGEST_LINE * 2)}`)
      .join("\n"),
    ...section(
      "Done",
      steps.completed.map((step) => `[x] ${step}`),
    ),
    ...section(
      "Open",
      steps.open.map((step) => `[ ] ${step}`),
    ),
    ...section("Dropped", steps.dropped),
    ...section("Unaccounted for", steps.unaccounted),
    ...section("Failed items", loop.list.items.dropped),
    ...section("Refused claims", refused),
    ...section("Test changes", [
      ...findings.map(describeFinding),
      ...(explanation ? [`The agent says: ${explanation}`] : []),
    ]),
    ...section(
      "Iterations",
      summary.iterations.map((iteration) => `${iteration.iteration}: ${describeIteration(iteration)}`),
    ),
    ...section(
      "Pauses and incidents",
      summary.incidents.map(({ at, text }) => `${formatTime(at)} ${text}`),
    ),
  ].join("\n\n");
}
