import type { Loop } from "../../engine/loop.ts";
import type { Finding } from "../../proofs/results.ts";
import type { IterationSummary, Summary } from "./summary.ts";

export interface TestChanges {
  /** The findings that are in the files, or in a commit of the loop's. */
  standing: Finding[];
  /** The findings of earlier claims that were since mended or taken back. */
  past: Finding[];
  explanations: string[];
}

/** Each task and each idea is judged by itself, so what was kept of one is in no later verdict. */
function keptVerdicts({ plan }: Loop, { iterations }: Summary): IterationSummary[] {
  if (plan.tasks.length === 0) return iterations.filter(({ settled }) => settled?.kept);
  return plan.tasks.flatMap(({ status, work }) => {
    const [first = 1, last = 0] = status === "done" ? (work?.iterations ?? []) : [];
    return (
      iterations.findLast(({ iteration, objections }) => objections && iteration >= first && iteration <= last) ?? []
    );
  });
}

export function testChangesOf(loop: Loop, summary: Summary): TestChanges {
  // The key has no line number, since an edit above a finding moves it.
  const byKey = (verdicts: { findings: Finding[] }[]): Map<string, Finding> =>
    new Map(verdicts.flatMap(({ findings }) => findings).map((found) => [`${found.file} ${found.summary}`, found]));
  const kept = [...keptVerdicts(loop, summary), loop.proof];
  const standing = byKey(kept);
  return {
    standing: [...standing.values()],
    past: [...byKey(summary.iterations)].flatMap(([key, finding]) => (standing.has(key) ? [] : finding)),
    explanations: [...new Set(kept.flatMap(({ explanation }) => explanation ?? []))],
  };
}
