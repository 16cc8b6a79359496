import { uniqueBy } from "../../basics/collections.ts";
import type { Judgement } from "../proof.ts";
import { type Objection, objectionWith, passed, type Strength } from "../results.ts";
import { type Evidence, findingsOf } from "../tests/evidence.ts";
import { claimedGainOf, gainOf } from "../tests/gain.ts";
import { failsAsBefore, hasPass, isTelling } from "../tests/runs.ts";
import { factsOf, strengthOf, whyNoProof } from "./facts.ts";
import { type Checks, describeUnusable, type Started, toleratesOldFailures } from "./spec.ts";

/** Whether the check's own result refuses the claim. */
export function isRefused(spec: Checks, { result, start, now }: Evidence): boolean {
  if (now.passed || (result.lints && !start?.passed)) return false;
  return !(result.outcome === "failed" && toleratesOldFailures(spec, result) && failsAsBefore(start, now));
}

function challengesOf(evidence: Evidence[]): Objection[] {
  const old = evidence.filter(({ result }) => result.implied && !passed(result));
  const isIdle = evidence.length > 0 && evidence.every(({ untouched, start }) => untouched && start?.passed);
  return isIdle ? [{ type: "nothing-changed" }] : old.map(({ result }) => ({ type: "old-failures", check: result }));
}

function weaknessOf({ breaks }: Strength): Objection[] {
  return breaks && breaks.noticed < breaks.told / 2
    ? [{ type: "weak-tests", told: breaks.told, unnoticed: breaks.unnoticed }]
    : [];
}

export function judgeChecks(spec: Checks, base: Started[] | undefined, evidence: Evidence[]): Partial<Judgement> {
  const checks = evidence.map(({ result }) => result);
  const failures = evidence.filter((each) => isRefused(spec, each));
  if (failures.length > 0)
    return { checks, objections: failures.map(({ result }) => ({ type: "check-failed", check: result })) };
  const weakened = evidence.flatMap(({ authored }) => authored?.weakened ?? []);
  if (weakened.length > 0 || spec.isRerun) return { checks, objections: objectionWith("tests-weakened", weakened) };

  const tests = evidence.filter(({ result }) => !result.lints);
  const findings = uniqueBy(tests.flatMap(findingsOf), ({ file, summary }) => `${file} ${summary}`);
  const isSound = findings.every(({ excusable }) => excusable);
  const proving = isSound && !findings.some(({ weakens }) => weakens) ? tests.filter(gainOf) : [];
  const best = proving.find(({ trial }) => trial) ?? proving[0];
  const gain = best && gainOf(best);
  const tried = gain ? best : tests.find(({ trial }) => trial);
  const claimed = gain ?? (tried && claimedGainOf(tried));
  const strengths = tried && claimed ? [strengthOf(tried, claimed)] : [];
  const why = findings.find(({ weakens }) => weakens)?.summary ?? tests.map(whyNoProof).find(Boolean);
  const lacksProof = spec.requireProof && !gain && (isSound || spec.allowTestChanges);
  const isUnwatched = !spec.allowTestChanges && evidence.some(({ startIsGone }) => startIsGone);
  const isUnheld = evidence.some(({ authored }) => authored?.isUnknown);
  const facts = evidence.flatMap((each) =>
    factsOf(each, proving.includes(each) ? gainOf(each) : undefined, gain !== undefined),
  );
  return {
    checks,
    objections: lacksProof ? [{ type: "no-proof", why }] : [],
    challenges: [
      ...challengesOf(tests),
      ...(spec.requireProof && gain && !best.result.hidden ? strengths.flatMap(weaknessOf) : []),
    ],
    findings: spec.allowTestChanges ? [] : findings,
    holds: [
      ...(isUnwatched ? ["the checkpoint of the start is gone, so the tests can't be compared with it"] : []),
      ...(isUnheld ? ["the tests that were written first can't be run as they were written"] : []),
    ],
    changedTests: [...new Set(tests.flatMap(({ changes = [] }) => changes.map(({ file }) => file)))],
    facts: [...new Set([...facts, ...describeUnusable(spec, base)])],
    grades: gain ? ["proved"] : tests.some(({ now }) => isTelling(now) && hasPass(now)) ? ["checked"] : [],
    strengths,
  };
}
