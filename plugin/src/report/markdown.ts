import { describeFinding, describeObjections, describeProgress } from "../loop/describe.ts";
import { passed } from "../loop/evidence.ts";
import { describeOutcome, describeProof, purposeOf } from "../loop/notices.ts";
import type { Loop } from "../loop/state.ts";
import { clip, formatDollars, formatDuration, formatTokens, plural } from "../syntax/quantities.ts";
import type { IterationSummary, Summary } from "./summary.ts";

const LONGEST_LINE = 400;

export function describeDiff({ files, added, removed }: NonNullable<Summary["diff"]>): string {
  return `${plural(files, "file")} changed${added + removed > 0 ? ` (+${added} −${removed})` : ""}`;
}

export function describeIteration({
  outcome,
  durationMs,
  usage,
  changes,
  objections,
  checks,
  items,
}: IterationSummary): string {
  const parts = [
    formatDuration(durationMs),
    `${formatTokens(usage.tokens)} tokens`,
    usage.cost > 0 && formatDollars(usage.cost),
    changes && describeDiff({ ...changes, files: changes.files.length }),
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
  const { steps, findings, explanation, schedule } = loop;
  const refused = summary.iterations.flatMap(({ iteration, objections = [] }) =>
    objections.length > 0 ? [`Iteration ${iteration}: ${describeObjections(objections)}`] : [],
  );
  const time = (at: number): string => new Date(at).toLocaleString("sv");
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
    ...section("Failed items", schedule.failed),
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
      summary.incidents.map(({ at, text }) => `${time(at)} ${text}`),
    ),
  ].join("\n\n");
}
