import { describeObjections, labelOf } from "../messages/describe.ts";
import { type Claim, type Evidence, type Objection, passed } from "../proofs/results.ts";
import { readReview } from "../protocol/review.ts";
import { isWorklist, type Proof, sameProof } from "./definition.ts";
import type { Finding } from "./finding.ts";
import { beginProof, close, stop } from "./flow.ts";
import { reachedLimit } from "./limits.ts";
import type { Loop, Phase } from "./loop.ts";
import { planObjections } from "./plan.ts";
import { kindOf } from "./signals/index.ts";
import { change, type Draft, journal, notify } from "./transition.ts";
import { challenge, reopen, without } from "./work/steps.ts";

type PhaseOf<Name> = Extract<Phase, { name: Name }>;

const SAME_REFUSALS = 3;
const REVIEW_TRIES = 2;
const LONGEST_EXPLANATION = 1500;
/** The line that the agent is asked for, or words that a mere sign-off such as "works as expected" does not have. */
const EXPLAINS =
  /explanation\W*[:：]\s*\S|\b(?:because|on purpose|intentional|deliberate|expectation|expected (?:value|output|result))|\b(?:changed|updated|new|regenerated)\b[^.\n]{0,40}\b(?:expect|snapshot|assertion)/i;

/** Without its line, which moves as the file is edited. */
function identify({ kind, file, summary }: Finding): string {
  return `${kind} ${file} ${summary}`;
}

function ledgerObjections({ loop }: Draft, todos: string[]): Objection[] {
  const leftOut = challenge(loop.steps, loop.steps.unaccounted);
  const undone = challenge(leftOut.steps, without(todos, loop.steps.completed));
  loop.steps = undone.steps;
  return [
    { type: "steps-left-out", steps: leftOut.challenged },
    { type: "todos-open", steps: undone.challenged },
  ];
}

/** Behaviour does change on purpose, but a check that failed before must not be met halfway. */
function isExcused({ findings, baseline }: Loop, { prose }: Claim): boolean {
  const explained = EXPLAINS.test(prose) || findings.some(({ file }) => prose.includes(file));
  const newValuesOnly = findings.every(({ kind }) => kind === "expectation" || kind === "snapshot");
  return (
    explained &&
    newValuesOnly &&
    Boolean(baseline?.checks.length) &&
    Boolean(baseline?.checks.every((check) => check.passed))
  );
}

function recordVerdict(draft: Draft, objections: Objection[], ranChecks = true): void {
  const { iteration, checks, findings } = draft.loop;
  journal(draft, {
    type: "verdict",
    iteration,
    objections,
    checks: ranChecks ? checks : [],
    findings: ranChecks ? findings : [],
  });
}

function refuse(draft: Draft, objections: Objection[], workspace: string): void {
  const { loop } = draft;
  loop.pendingClaim = undefined;
  const why = describeObjections(objections);
  const key = `${workspace} ${why}`;
  const times = loop.refusal?.key === key ? loop.refusal.times + 1 : 1;
  loop.refusal = { key, times };
  loop.feedback = { ...loop.feedback, objections };
  if (times >= SAME_REFUSALS && !isWorklist(loop.definition)) {
    stop(draft, {
      status: "blocked",
      reason: `the same claim was refused ${times} times with nothing changed: ${why}`,
    });
    return;
  }
  notify(draft, "warning", `${labelOf(loop)} refused a claim of completion: ${why}.`);
  kindOf(loop).afterRefusal(draft);
}

function accept(draft: Draft): void {
  const { afterProof } = kindOf(draft.loop);
  recordVerdict(draft, []);
  change(draft.loop, { refusal: undefined, pendingClaim: undefined, claimed: true });
  if (afterProof) afterProof(draft);
  else stop(draft, { status: "completed", reason: "" });
}

function beginReview(draft: Draft, workspace: string, tries: number): void {
  const overspent = reachedLimit(draft.loop, draft.now, ["cost", "tokens"]);
  if (overspent) close(draft, { ...overspent, reason: `${overspent.reason} before the review` });
  else {
    draft.loop.phase = { name: "reviewing", proof: draft.loop.definition.proof, workspace, tries };
    draft.effects.push({ type: "review" });
  }
}

/** True if the user changed the task or the proof while the claim was being judged, so that the result is out of date. */
function isOvertaken(draft: Draft, proof: Proof): boolean {
  const { pendingClaim, definition } = draft.loop;
  if (pendingClaim && sameProof(proof, definition.proof)) return false;
  if (pendingClaim) beginProof(draft, pendingClaim);
  else kindOf(draft.loop).afterRefusal(draft);
  return true;
}

function askForReview(draft: Draft, reason: string): void {
  draft.loop.pendingClaim = undefined;
  stop(draft, { status: "needs-review", reason });
}

export function onEvidence(draft: Draft, { claim, proof }: PhaseOf<"proving">, evidence: Evidence): void {
  const { loop } = draft;
  if (isOvertaken(draft, proof)) return;
  if (claim.flaws.length > 0) {
    recordVerdict(draft, claim.flaws, false);
    refuse(draft, claim.flaws, evidence.workspace);
    return;
  }
  const { checks, findings } = evidence;
  const toldOf = new Set(loop.findings.map(identify));
  change(loop, { checks, findings });
  loop.explanation = findings.length > 0 ? claim.prose.slice(0, LONGEST_EXPLANATION) : undefined;
  const failures = checks
    .filter((check) => !passed(check))
    .map((check): Objection => ({ type: "check-failed", check }));
  const objections = [
    ...ledgerObjections(draft, evidence.todos),
    ...planObjections(loop, evidence.plan),
    ...failures,
  ].filter((objection) => !("steps" in objection) || objection.steps.length > 0);
  const changes: Objection = { type: "tests-changed", findings };
  if (findings.length > 0 && (objections.length > 0 || !findings.every((finding) => toldOf.has(identify(finding))))) {
    objections.push(changes);
  }

  if (objections.length > 0) {
    recordVerdict(draft, objections);
    refuse(draft, objections, evidence.workspace);
  } else if (findings.length > 0 && !isExcused(loop, claim)) {
    recordVerdict(draft, [changes]);
    askForReview(draft, "the agent changed tests or protected files, and stands by the change");
  } else if (loop.definition.proof.review) beginReview(draft, evidence.workspace, 1);
  else accept(draft);
}

export function onReview(draft: Draft, { proof, workspace, tries }: PhaseOf<"reviewing">, reply: string): void {
  const { loop } = draft;
  if (isOvertaken(draft, proof)) return;
  const { verdict, missing } = readReview(reply);
  journal(draft, { type: "review", iteration: loop.iteration, verdict, missing });
  if (verdict === "approved") accept(draft);
  else if (verdict === "incomplete") {
    const objections: Objection[] = [{ type: "review", steps: missing }];
    loop.steps = reopen(loop.steps, missing);
    recordVerdict(draft, objections);
    refuse(draft, objections, workspace);
  } else if (tries < REVIEW_TRIES) beginReview(draft, workspace, tries + 1);
  else askForReview(draft, "the reviewer gave no usable verdict, twice");
}
