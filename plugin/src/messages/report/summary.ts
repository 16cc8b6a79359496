import { pick } from "../../basics/collections.ts";
import type { DatedEntry, IterationFacts, JournalEntry, WorkspaceChanges } from "../../engine/journal.ts";
import type { Usage } from "../../engine/loop.ts";
import type { CheckResult, Finding, Objection } from "../../proofs/results.ts";
import type { Review } from "../../protocol/review.ts";

export interface IterationSummary extends IterationFacts {
  at: number;
  /** The id of its task, where tasks ran side by side. */
  task?: string;
  changes?: WorkspaceChanges;
  /** Unified, and cut where it is long. */
  diff?: string;
  /** Present if the agent claimed completion, and empty if the claim was accepted. */
  objections?: Objection[];
  checks: CheckResult[];
  /** What was amiss with the tests at this iteration's claim. */
  findings: Finding[];
  explanation?: string;
  review?: Review;
  items?: { items: string[]; outcome: "done" | "failed" };
  /** What became of the task or the idea that it ended. */
  settled?: Extract<JournalEntry, { type: "settled" }>;
}

/** A journal, gathered by iteration. */
export interface Summary {
  baseline: CheckResult[];
  iterations: IterationSummary[];
  /** Those of all a plan's tasks together, as they stood after that iteration. */
  planReviews?: (Review & { iteration: number })[];
  /** The size of the diff from the start to the last checkpoint. */
  diff?: { files: number; added: number; removed: number };
  /** The files that differ between those two. */
  files?: string[];
  /** The files have changed since the verdict. */
  outdated?: boolean;
  /** In a shell: where a worktree's work is, and what resumes the loop from there. */
  whereabouts?: string;
  howToResume?: string;
  /** How its pull request stands. */
  pull?: string[];
  /** Pauses, endings, resumes, outages and undone edits. */
  incidents: { at: number; text: string }[];
}

function describeIncident(entry: DatedEntry): string | undefined {
  if (entry.type === "stopped") return `${entry.status}${entry.reason ? `: ${entry.reason}` : ""}`;
  if (entry.type === "resumed") return entry.cause ? undefined : "resumed";
  if (entry.type === "notice") return entry.isIncident && entry.text;
  if (entry.type === "outage") return `provider error: ${entry.message}`;
  if (entry.type === "asking") return `waited for ${entry.what}`;
  if (entry.type === "undone") return `the agent ${entry.what.join(" and ")} the state file; undone`;
  return entry.type === "review" && entry.verdict === "unusable" ? "the reviewer gave no usable verdict" : undefined;
}

export function summarise(journal: DatedEntry[]): Summary {
  const summary: Summary = { baseline: [], iterations: [], incidents: [] };
  const byNumber = new Map<number, IterationSummary>();
  for (const entry of journal) {
    const text = describeIncident(entry);
    // A stop that only led to the next stage is no incident.
    if (entry.type === "resumed" && entry.cause === "stage") summary.incidents.pop();
    if (text) summary.incidents.push({ at: entry.at, text });
    if (entry.type === "baseline" && summary.iterations.length === 0) summary.baseline = entry.checks;
    if (entry.type === "checkpoint") summary.diff = entry.total;
    if (entry.type === "review" && entry.isOfPlan) summary.planReviews = [...(summary.planReviews ?? []), entry];
    if (entry.type === "iteration") {
      const { type: _, ...facts } = entry;
      const iteration = { ...facts, checks: [], findings: [] };
      summary.iterations.push(iteration);
      byNumber.set(entry.iteration, iteration);
    }
    const iteration = "iteration" in entry ? byNumber.get(entry.iteration) : undefined;
    if (!iteration) continue;
    if (entry.type === "checkpoint" && !entry.settled) iteration.changes = entry.changes;
    if (entry.type === "settled") iteration.settled ??= entry;
    if (entry.type === "verdict") Object.assign(iteration, pick(entry, ["objections", "findings", "explanation"]));
    if (entry.type === "review" && !entry.isOfPlan) iteration.review = entry;
    if (entry.type === "verdict" || entry.type === "final-checks") iteration.checks = entry.checks;
    if (entry.type === "items") iteration.items = { items: entry.items, outcome: entry.outcome };
  }
  return summary;
}

/** The checks that ran on an iteration's checkpoint, if any did. 0 is the start. */
export function checksAt({ baseline, iterations }: Summary, iteration: number): CheckResult[] {
  return iteration === 0 ? baseline : (iterations.findLast((summary) => summary.iteration === iteration)?.checks ?? []);
}

export function sharesOfModels(iterations: IterationFacts[]): { model: string; turns: number; usage: Usage }[] {
  return [...new Set(iterations.flatMap(({ model }) => model ?? []))].map((model) => {
    const own = iterations.filter((each) => each.model === model);
    const sum = (measure: keyof Usage): number => own.reduce((total, { usage }) => total + usage[measure], 0);
    return { model, turns: own.length, usage: { tokens: sum("tokens"), cost: sum("cost") } };
  });
}
