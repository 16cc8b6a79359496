import { join } from "node:path";
import { missingFromBaseline, type TakenBaseline } from "../loop/baseline.ts";
import { guardsTests } from "../loop/definition.ts";
import type { Evidence } from "../loop/evidence.ts";
import type { Loop } from "../loop/state.ts";
import { type CheckPlace, runChecks } from "./checks.ts";
import { findChanges, type GuardScope, recordBaseline } from "./guard/index.ts";
import { readPlan } from "./plan.ts";

export interface ProofPlace extends CheckPlace {
  /** The loop's private folder. */
  folder: string;
}

/** Tests and protected files have a baseline each, as the user may ask for either one later. */
function scopesOf(
  { definition: { proof } }: Loop,
  { directory, folder }: ProofPlace,
): Record<"tests" | "protect", GuardScope> {
  return {
    tests: { directory, store: join(folder, "tests"), checks: proof.verify, protect: [], tests: true },
    protect: { directory, store: join(folder, "protected"), checks: [], protect: proof.protect, tests: false },
  };
}

export async function takeBaseline(loop: Loop, place: ProofPlace): Promise<TakenBaseline> {
  const { proof } = loop.definition;
  const missing = missingFromBaseline(loop);
  const scopes = scopesOf(loop, place);
  const plan = readPlan(place.directory, proof.plan);
  const checks = missing.checks ? await runChecks(proof, place) : loop.checks;
  // After the checks, so that what they write themselves, such as a first snapshot, is not held against the agent.
  if (missing.tests) await recordBaseline(scopes.tests);
  if (missing.protect) await recordBaseline(scopes.protect);
  return { proof, checks, plan };
}

export async function gatherProof(
  loop: Loop,
  place: ProofPlace,
): Promise<Pick<Evidence, "checks" | "plan" | "findings">> {
  const { proof } = loop.definition;
  const scopes = scopesOf(loop, place);
  const plan = readPlan(place.directory, proof.plan);
  // Before the checks, which run the agent's code, and that could put the tests back.
  const findings = await Promise.all([
    guardsTests(proof) && loop.baseline?.guardsTests ? findChanges(scopes.tests) : [],
    proof.protect.length > 0 && loop.baseline?.protect.length ? findChanges(scopes.protect) : [],
  ]);
  return { plan, findings: findings.flat(), checks: await runChecks(proof, place, loop.schedule.items) };
}
