import { type Baseline, type CheckResult, type PlanBox, passed } from "../proofs/results.ts";
import { guardsTests, isWorklist, type Proof } from "./definition.ts";
import type { Loop } from "./loop.ts";

export interface TakenBaseline {
  /** The proof that it was taken for, which an edit may have overtaken. */
  proof: Proof;
  checks: CheckResult[];
  plan: PlanBox[];
}

/** What the proof needs and the baseline lacks. What it has is never taken again: that would forgive earlier changes. */
export function missingFromBaseline({
  baseline,
  definition,
}: Loop): Record<"checks" | "plan" | "tests" | "protect", boolean> {
  const { proof } = definition;
  return {
    // A worklist's checks are about an item, and there is none yet.
    checks:
      !isWorklist(definition) &&
      proof.verify.some((command) => !baseline?.checks.some((check) => check.command === command)),
    plan: proof.plan !== undefined && proof.plan !== baseline?.plan?.path,
    tests: guardsTests(proof) && !baseline?.guardsTests,
    protect: proof.protect.some((glob) => !baseline?.protect.flat().includes(glob)),
  };
}

export function needsBaseline(loop: Loop): boolean {
  return Object.values(missingFromBaseline(loop)).includes(true);
}

export function extendBaseline(loop: Loop, { proof, checks, plan }: TakenBaseline): Baseline {
  const { baseline } = loop;
  const missing = missingFromBaseline({ ...loop, definition: { ...loop.definition, proof } });
  const known = baseline?.checks ?? [];
  const added = checks.filter(({ command }) => !known.some((check) => check.command === command));
  return {
    checks: [...known, ...added.map((check) => ({ command: check.command, passed: passed(check) }))],
    plan: missing.plan && proof.plan ? { path: proof.plan, boxes: plan.map(({ text }) => text) } : baseline?.plan,
    guardsTests: missing.tests || Boolean(baseline?.guardsTests),
    protect: [...(baseline?.protect ?? []), ...(missing.protect ? [proof.protect] : [])],
  };
}
