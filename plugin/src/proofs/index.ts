import { authoredProof } from "./authored/index.ts";
import { checksProof } from "./checks/index.ts";
import { draftProof } from "./draft/index.ts";
import { measureProof } from "./measure/index.ts";
import { planProof } from "./plan/index.ts";
import type { BaselineNews, Judgement, Place, Proof } from "./proof.ts";
import { protectProof } from "./protect/index.ts";
import { reviewProof } from "./review/index.ts";

/**
 * Baselines are taken from the top, so that what a check writes itself is not held against the agent. The work is
 * observed from the bottom, as a check runs the agent's code, and that could put the tests back.
 */
const PROOFS = {
  measure: measureProof,
  checks: checksProof,
  protect: protectProof,
  plan: planProof,
  draft: draftProof,
  authored: authoredProof,
  review: reviewProof,
};

type ProofName = keyof typeof PROOFS;
type ByProof<Index extends 0 | 1 | 2> = { [Name in ProofName]?: Parameters<(typeof PROOFS)[Name]["judge"]>[Index] };
export type Specs = ByProof<0>;
export type Baselines = ByProof<1>;
export type Observations = ByProof<2>;

interface Asked {
  name: ProofName;
  proof: Proof<unknown, unknown, unknown>;
  spec: unknown;
}

function asked(specs: Specs): Asked[] {
  return (Object.keys(PROOFS) as ProofName[]).flatMap((name) =>
    specs[name] ? [{ name, proof: PROOFS[name], spec: specs[name] }] : [],
  );
}

export function demandsOf(specs: Specs): string[] {
  return asked(specs).flatMap(({ proof, spec }) => proof.demand?.(spec) ?? []);
}

/** What the prompts may say of each proof. */
export function briefsOf(specs: Specs, baselines: Baselines): Record<string, unknown> {
  const briefs = asked(specs).map(({ name, proof, spec }) => [
    name,
    proof.brief ? proof.brief(spec, baselines[name]) : spec,
  ]);
  return Object.fromEntries(briefs);
}

export function withCost(specs: Specs, costly: boolean): Specs {
  const chosen = asked(specs).filter(({ proof }) => Boolean(proof.costly) === costly);
  return Object.fromEntries(chosen.map(({ name, spec }) => [name, spec]));
}

export function withoutBaseline(specs: Specs, baselines: Baselines): Asked[] {
  return asked(specs).filter(({ name, proof, spec }) => proof.needsBaseline?.(spec, baselines[name]));
}

export interface TakenBaselines extends BaselineNews {
  baselines: Baselines;
}

export async function takeBaselines(specs: Specs, earlier: Baselines, place: Place): Promise<TakenBaselines> {
  const taken: TakenBaselines = { baselines: earlier };
  for (const { name, proof, spec } of withoutBaseline(specs, earlier)) {
    const { base, checks, warnings = [] } = (await proof.baseline?.(spec, earlier[name], place)) ?? {};
    taken.baselines = { ...taken.baselines, [name]: base };
    taken.checks ??= checks;
    taken.warnings = [...(taken.warnings ?? []), ...warnings];
  }
  return taken;
}

export async function observe(specs: Specs, baselines: Baselines, place: Place): Promise<Observations> {
  const seen: Record<string, unknown> = {};
  for (const { name, proof, spec } of asked(specs).toReversed())
    if (!proof.last || judge(specs, baselines, seen).objections.length === 0)
      seen[name] = await proof.observe(spec, baselines[name], place);
  return seen;
}

/** Joins the judgements of the proofs that were observed. */
export function judge(specs: Specs, baselines: Baselines, seen: Observations): Judgement {
  const each = asked(specs).flatMap(({ name, proof, spec }) =>
    seen[name] === undefined ? [] : [proof.judge(spec, baselines[name], seen[name])],
  );
  const all = <Key extends keyof Judgement>(key: Key): Judgement[Key] =>
    each.flatMap((judgement): unknown[] => judgement[key] ?? []) as Judgement[Key];
  return {
    objections: all("objections"),
    challenges: all("challenges"),
    findings: all("findings"),
    grades: all("grades"),
    strengths: all("strengths"),
    changedTests: all("changedTests"),
    holds: all("holds"),
    facts: all("facts"),
    checks: all("checks"),
    reviews: all("reviews"),
    readings: all("readings"),
    authored: all("authored"),
    outline: all("outline"),
    warnings: all("warnings"),
  };
}
