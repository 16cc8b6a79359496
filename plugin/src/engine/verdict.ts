import { clip } from "../basics/quantities.ts";
import { judge, withCost } from "../proofs/index.ts";
import type { Judgement } from "../proofs/proof.ts";
import { bestOf, describeObjections, type Objection, objectionWith, remindersOf } from "../proofs/results.ts";
import { distinct, keyOf, without } from "../protocol/step-matching.ts";
import type { EventOf } from "./events.ts";
import { beginProof, close, follow, giveUp, goOn, limitAhead, ranItsCourse, stop, stopBlocked } from "./flow.ts";
import { reachedLimit } from "./limits.ts";
import { type Claim, iterationOfRound, type Loop } from "./loop.ts";
import type { Ending } from "./status.ts";
import { escalatesAfter } from "./switching.ts";
import { journal, type Transition, warn } from "./transition.ts";
import { workOf } from "./work/index.ts";
import { blockedSteps } from "./work/memory.ts";
import { reopen } from "./work/steps.ts";

type Verdict =
  | { type: "accepted" | "refused"; objections: Objection[] }
  | { type: "needs-review"; objections: Objection[]; reason: string };

/** Gives the items that no claim has been refused for yet, and remembers them: each may refuse only one claim. */
function challenge<T>({ proof }: Loop, items: T[], identify: (item: T) => string): T[] {
  const fresh = items.filter((item) => !proof.challenged.includes(identify(item)));
  proof.challenged = [...proof.challenged, ...fresh.map(identify)];
  return fresh;
}

/** The one verdict: on a claim, or on a loop that has run its course. Nothing is asked of an agent that has no turn left. */
function verdictOn({ loop, now }: Transition, { objections, challenges, findings, holds }: Judgement): Verdict {
  const { options, proofs } = loop.definition;
  const hold =
    options.requireProof && !proofs.checks?.checks.some(({ lints }) => !lints)
      ? "--require-proof has no check to prove it with"
      : holds[0];
  const { explanation } = loop.proof;
  const mayAsk = loop.phase.name !== "closing" && !limitAhead(loop, now) && !workOf(loop).hasOneTry;
  const standing = findings.filter(({ excusable }) => !excusable || !explanation);
  const changes: Objection[] = standing.length > 0 ? [{ type: "tests-changed", findings: standing }] : [];
  // A remark may call for no change, and its answer then says why.
  const open = challenges.filter(({ type }) => type !== "nothing-changed" || !loop.plan.answer);
  const raised = challenge(loop, mayAsk ? open : [], ({ type }) => `question ${type}`);
  const unexplained = challenge(loop, mayAsk && !explanation ? standing : [], ({ kind, file }) => `${kind} ${file}`);
  if (objections.length + raised.length + unexplained.length > 0)
    return { type: "refused", objections: [...objections, ...raised, ...changes] };
  if (hold) return { type: "needs-review", objections: changes, reason: hold };
  if (standing.length === 0) return { type: "accepted", objections: [] };
  const reason = `tests or protected files are not as they were, and the agent ${explanation ? "stands by that" : "gave no explanation"}`;
  return { type: "needs-review", objections: changes, reason };
}

/** Steps and todos that the claim passes over. Each is challenged once, and is then open again. */
function challengeSteps(loop: Loop, todos: string[]): Objection[] {
  const { work } = loop;
  const reopened = (candidates: string[]): string[] => {
    const challenged = challenge(loop, distinct(candidates), keyOf);
    work.steps = reopen(work.steps, challenged);
    return challenged;
  };
  return [
    ...objectionWith("steps-left-out", reopened(work.steps.unaccounted)),
    ...objectionWith("todos-open", reopened(without(todos, work.steps.completed))),
  ];
}

function takeIn({ proof }: Loop, judgement: Judgement): void {
  const { checks, findings, facts, changedTests, grades, strengths, outline } = judgement;
  Object.assign(proof, { checks, findings, facts, changedTests, grade: bestOf(grades), strength: strengths[0] });
  proof.outline = outline.length > 0 ? outline : undefined;
}

/** What has been accepted only on the agent's explanation is the first thing that the user has to know. */
function leadOf({ proof: { findings, explanation = "" } }: Loop): string | undefined {
  if (findings.length === 0) return undefined;
  const isOfBehaviour = findings.some(({ kind }) => kind === "expectation");
  return `${isOfBehaviour ? "behaviour changed" : "fewer tests run"}: ${clip(explanation, 300)}`;
}

function refuse(next: Transition, objections: Objection[]): void {
  const { proof, feedback } = next.loop;
  const key = `${proof.workspace} ${describeObjections(objections)}`;
  proof.refusal = { key, times: proof.refusal?.key === key ? proof.refusal.times + 1 : 1 };
  feedback.objections = objections;
  const work = workOf(next.loop);
  // A hook's refusal of a commit says nothing of the model.
  const isOfClaim = !work.hasOneTry && !work.delegates && !objections.some((objection) => "output" in objection);
  follow(next, isOfClaim && escalatesAfter(next, objections) ? "go-on" : work.refused(next, objections));
}

function accept(next: Transition): void {
  const { proof, work } = next.loop;
  const waiting = blockedSteps(next.loop);
  proof.refusal = undefined;
  if (waiting.length > 0) {
    work.steps = reopen(work.steps, waiting);
    stopBlocked(next);
    return;
  }
  proof.accepted = true;
  follow(next, workOf(next.loop).passed(next, leadOf(next.loop)));
}

function conclude(
  next: Transition,
  verdict: Verdict,
  { checks, findings }: Pick<Judgement, "checks" | "findings">,
): void {
  const { loop } = next;
  const { explanation } = loop.proof;
  loop.proof.claim = undefined;
  const about = { iteration: iterationOfRound(loop), ...(workOf(loop).hasOneTry && { isIdea: true as const }) };
  journal(next, { type: "verdict", ...about, objections: verdict.objections, checks, findings, explanation });
  if (verdict.type === "needs-review")
    giveUp(next, { status: verdict.type, reason: verdict.reason }, verdict.objections);
  else if (verdict.type === "refused") refuse(next, verdict.objections);
  else accept(next);
}

/** For what turns up after a claim was accepted, as when a hook rejects its commit. */
export function refuseClaim(next: Transition, objections: Objection[]): void {
  next.loop.proof.unresolved = remindersOf(objections);
  conclude(next, { type: "refused", objections }, next.loop.proof);
}

function onProved(next: Transition, claim: Claim, judgement: Judgement, todos: string[]): void {
  const { loop, now } = next;
  const objections = [...challengeSteps(loop, todos), ...judgement.objections];
  const verdict = verdictOn(next, { ...judgement, objections });
  // What is about to be taken back says nothing of the files that stay.
  if (verdict.type === "accepted" || !workOf(loop).hasOneTry) takeIn(loop, judgement);
  const { samples, metric, others, drift } = judgement.readings[0] ?? {};
  Object.assign(loop.improving, { samples, metric, others, drift });
  for (const text of challenge(loop, judgement.warnings, (text) => text)) warn(next, text);
  loop.proof.unresolved = remindersOf(verdict.objections);
  const proofs = withCost(loop.definition.proofs, true);
  const overspent = reachedLimit(loop, now, ["cost", "tokens"]);
  if (verdict.type !== "accepted" || Object.keys(proofs).length === 0) conclude(next, verdict, judgement);
  else if (overspent) close(next, { ...overspent, reason: `${overspent.reason} before the review` });
  else {
    loop.phase = { name: "reviewing", claim };
    next.effects.push({ type: "observe", proofs, todos: false });
  }
}

function onReviewed(next: Transition, judgement: Judgement): void {
  const { loop } = next;
  for (const review of judgement.reviews) {
    journal(next, { type: "review", iteration: loop.budget.iteration, ...review });
    loop.work.steps = reopen(loop.work.steps, review.missing);
  }
  loop.proof.facts = [...loop.proof.facts, ...judgement.facts];
  const verdict = verdictOn(next, judgement);
  if (verdict.type !== "needs-review") conclude(next, verdict, loop.proof);
  else {
    // With no verdict in the journal, no report can take the claim for accepted.
    loop.proof.claim = undefined;
    giveUp(next, { status: verdict.type, reason: verdict.reason });
  }
}

/** Running its course completes a loop only if its proofs hold too. */
function onClosed(next: Transition, ending: Ending, judgement: Judgement): void {
  const { loop } = next;
  const verdict = verdictOn(next, judgement);
  takeIn(loop, judgement);
  journal(next, { type: "final-checks", iteration: loop.budget.iteration, checks: judgement.checks });
  if (verdict.type === "refused" || !ranItsCourse(loop, ending)) stop(next, ending);
  else if (verdict.type === "needs-review") stop(next, { status: verdict.type, reason: verdict.reason });
  else stop(next, { status: "completed", reason: leadOf(loop) ?? ending.reason });
}

export function onObserved(next: Transition, { seen, workspace, todos }: EventOf<"observed">): void {
  const { phase, proof, definition, round } = next.loop;
  if (phase.name !== "closing" && !("claim" in phase)) return;
  const examination = "claim" in phase ? workOf(next.loop).examination?.(next.loop) : undefined;
  const judgement = judge(examination?.proofs ?? definition.proofs, proof.baselines, seen);
  proof.workspace = workspace;
  if (phase.name === "closing") onClosed(next, phase.ending, judgement);
  // The user may have changed the task or the proofs while the claim was being judged.
  else if (!proof.claim) {
    round.isSurveyed = false;
    goOn(next);
  } else if (phase.outdated) beginProof(next, proof.claim);
  else if (examination?.conclude) {
    proof.claim = undefined;
    follow(next, examination.conclude(next, judgement));
  } else if (phase.name === "reviewing") onReviewed(next, judgement);
  else if (proof.claim.objections.length === 0) onProved(next, proof.claim, judgement, todos);
  else conclude(next, { type: "refused", objections: proof.claim.objections }, { checks: [], findings: [] });
}
