import { formatDollars, formatDuration, formatTokens, plural } from "../../basics/quantities.ts";
import type { WorkspaceChanges } from "../../engine/journal.ts";
import type { Loop, Usage } from "../../engine/loop.ts";
import { describeStanding } from "../../proofs/measure/words.ts";
import type { Objection } from "../../proofs/results.ts";
import { describeTold } from "../told.ts";
import { type IterationSummary, type Summary, sharesOfModels } from "./summary.ts";

/** In local time, as `2025-03-01 14:05:09`. */
export function formatTime(at: number): string {
  return new Date(at).toLocaleString("sv");
}

export function describeDiff({ files, added, removed }: NonNullable<Summary["diff"]>): string {
  return `${plural(files, "file")} changed${added + removed > 0 ? ` (+${added} −${removed})` : ""}`;
}

/** As `claim refused`. */
export function describeVerdict({ definition }: Loop, objections: Objection[]): string {
  return `${definition.signal.type === "idea" ? "idea" : "claim"} ${objections.length > 0 ? "refused" : "accepted"}`;
}

export function describeChanges(changes: WorkspaceChanges): string {
  return describeDiff({ ...changes, files: changes.files.length });
}

/** What an iteration took and, once that is known, what it changed. */
export function describeEffort({
  durationMs,
  usage,
  changes,
}: Pick<IterationSummary, "durationMs" | "usage" | "changes">): string {
  const parts = [
    formatDuration(durationMs),
    `${formatTokens(usage.tokens)} tokens`,
    usage.cost > 0 && formatDollars(usage.cost),
    changes && describeChanges(changes),
  ];
  return parts.filter(Boolean).join(" · ");
}

function adviceOf({ work: { advice = "" } }: Loop): { title: string; items: string[] } {
  const lines = advice.split("\n").filter((line) => /[^\s*-]/.test(line));
  return { title: "For you, from the agent", items: lines.map((line) => line.replace(/^\s*[-*] +/, "")) };
}

/** What the agent and the user have said to each other. */
export function wordsOf(loop: Loop): { title: string; items: string[] }[] {
  return [adviceOf(loop), { title: "You said", items: loop.user.told.map((told) => describeTold(loop, told)) }];
}

/** What a metric loop has come to, and where the work is. */
export function describeResult({ definition, proof, status }: Loop, { whereabouts }: Summary): string[] {
  const [spec, standing, { branch }] = [definition.proofs.measure, proof.baselines.measure, definition.options];
  return [
    // For a loop that has completed, `describeProof` gives the measure already.
    ...(spec && standing && status !== "completed"
      ? [`Measured with \`${spec.command}\`: ${describeStanding(standing)}.`]
      : []),
    ...(whereabouts?.split("\n") ?? (branch ? [`Its commits are on the branch ${branch}.`] : [])),
  ];
}

function describeUsage({ tokens, cost }: Usage): string {
  return `${formatTokens(tokens)} tokens${cost > 0 ? `, ${formatDollars(cost)}` : ""}`;
}

export function describeShare({ turns, usage }: { turns: number; usage: Usage }): string {
  return `${plural(turns, "turn")}, ${describeUsage(usage)}`;
}

/** A line for each model that had a turn, in the order in which they came. */
export function describeModels({ budget }: Loop, { iterations }: Summary): string[] {
  const shares = sharesOfModels(iterations);
  const rest = (measure: keyof Usage): number =>
    Number(shares.reduce((left, { usage }) => left - usage[measure], budget.usage[measure]).toFixed(6));
  const outside = { tokens: rest("tokens"), cost: rest("cost") };
  return [
    ...shares.map((share) => `${share.model}: ${describeShare(share)}`),
    ...(shares.length > 0 && outside.tokens > 0 ? [`Reviews and failed turns: ${describeUsage(outside)}`] : []),
  ];
}
