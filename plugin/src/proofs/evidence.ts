import { join } from "node:path";
import { uniqueBy } from "../basics/collections.ts";
import { missingFromBaseline, type TakenBaseline } from "../engine/baseline.ts";
import { guardsTests, type Proof } from "../engine/definition.ts";
import type { Loop } from "../engine/loop.ts";
import { readPlan } from "../plans/plan.ts";
import { type CheckPlace, runChecks } from "./checks/run.ts";
import type { Inspection } from "./results.ts";
import { findChanges, type GuardScope, recordBaseline } from "./tests/guard/index.ts";

export interface ProofPlace extends CheckPlace {
  /** The loop's private folder. */
  folder: string;
}

function testScope({ verify }: Proof, { directory, folder }: ProofPlace): GuardScope {
  return { directory, store: join(folder, "tests"), checks: verify, protect: [], tests: true };
}

/** The user may protect more files later. Each time gets a recording of its own, so none forgives an earlier change. */
function protectedScope({ protect }: Proof, { directory, folder }: ProofPlace, recording: number): GuardScope {
  return { directory, store: join(folder, "protected", `${recording}`), checks: [], protect, tests: false };
}

export async function takeBaseline(loop: Loop, place: ProofPlace): Promise<TakenBaseline> {
  const { proof } = loop.definition;
  const missing = missingFromBaseline(loop);
  const plan = readPlan(place.directory, proof.plan);
  const checks = missing.checks ? await runChecks(proof, place) : loop.checks;
  // After the checks, so that what they write themselves, such as a first snapshot, is not held against the agent.
  if (missing.tests) await recordBaseline(testScope(proof, place));
  if (missing.protect) await recordBaseline(protectedScope(proof, place, loop.baseline?.protect.length ?? 0));
  return { proof, checks, plan };
}

export async function inspect(
  { definition: { proof }, baseline, schedule }: Loop,
  place: ProofPlace,
): Promise<Inspection> {
  const plan = readPlan(place.directory, proof.plan);
  const scopes = [
    ...(guardsTests(proof) && baseline?.guardsTests ? [testScope(proof, place)] : []),
    ...(baseline?.protect ?? []).map((_, recording) => protectedScope(proof, place, recording)),
  ];
  // Before the checks, which run the agent's code, and that could put the tests back.
  const found = (await Promise.all(scopes.map(findChanges))).flat();
  const findings = uniqueBy(found, (finding) => JSON.stringify(finding));
  return { plan, findings, checks: await runChecks(proof, place, schedule.items) };
}
