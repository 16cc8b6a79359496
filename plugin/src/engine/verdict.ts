import { judge, withCost } from "../proofs/index.ts";
import type { Judgement } from "../proofs/proof.ts";
import { describeProblems, type Finding, type Problem, problemWith } from "../proofs/results.ts";
import { distinct, keyOf, without } from "../protocol/step-matching.ts";
import { isIdleTriggered } from "./definition.ts";
import type { EventOf } from "./events.ts";
import { beginProof, close, goOn, proceed, ranItsCourse, stop } from "./flow.ts";
import { reachedLimit } from "./limits.ts";
import type { Claim, Loop } from "./loop.ts";
import type { Ending } from "./status.ts";
import { journal, type Transition, tell } from "./transition.ts";
import { leaveItems } from "./work/list.ts";
import { reopen } from "./work/steps.ts";

const SAME_REFUSALS = 3;
const LONGEST_EXPLANATION = 1500;
/** The line that the agent is asked for, or words that a mere sign-off such as "works as expected" does not have. */
const EXPLAINS =
  /explanation\W*[:：]\s*\S|\b(?:because|on purpose|intentional|deliberate|expectation|expected (?:value|output|result))|\b(?:changed|updated|new|regenerated)\b[^.\n]{0,40}\b(?:expect|snapshot|assertion)/i;

type Verdict =
  { type: "accepted" | "refused"; problems: Problem[] } | { type: "needs-review"; problems: Problem[]; reason: string };

/** Without its line, which moves as the file is edited. */
function identify({ kind, file, summary }: Finding): string {
  return `${kind} ${file} ${summary}`;
}

/** Behaviour does change on purpose, but a check that failed before must not be met halfway. */
function isExcused({ proof }: Loop, findings: Finding[], { prose }: Claim): boolean {
  const before = proof.baselines.checks ?? [];
  const explained = EXPLAINS.test(prose) || findings.some(({ file }) => prose.includes(file));
  const newValuesOnly = findings.every(({ kind }) => kind === "expectation" || kind === "snapshot");
  return explained && newValuesOnly && before.length > 0 && before.every((check) => check.passed);
}

/** The one verdict: on a claim, or with none on a loop that has run its course. The agent hears of a finding once. */
function verdictOn(loop: Loop, { problems, findings, doubts: [doubt] }: Judgement, claim?: Claim): Verdict {
  const changes: Problem[] = findings.length > 0 ? [{ type: "tests-changed", findings }] : [];
  const toldOf = new Set(loop.proof.findings.map(identify));
  const hasNews = claim && findings.some((finding) => !toldOf.has(identify(finding)));
  if (problems.length > 0 || hasNews) return { type: "refused", problems: [...problems, ...changes] };
  if (doubt) return { type: "needs-review", problems: changes, reason: doubt };
  if (findings.length === 0 || (claim && isExcused(loop, findings, claim))) return { type: "accepted", problems: [] };
  const reason = `the agent changed tests or protected files${claim ? ", and stands by the change" : ""}`;
  return { type: "needs-review", problems: changes, reason };
}

/** Steps and todos that the claim passes over. Each is challenged once, and is then open again. */
function challengeSteps({ work, proof }: Loop, todos: string[]): Problem[] {
  const challenge = (candidates: string[]): string[] => {
    const challenged = distinct(candidates).filter((step) => !proof.challenged.includes(keyOf(step)));
    proof.challenged = [...proof.challenged, ...challenged.map(keyOf)];
    work.steps = reopen(work.steps, challenged);
    return challenged;
  };
  return [
    ...problemWith("steps-left-out", challenge(work.steps.unaccounted)),
    ...problemWith("todos-open", challenge(without(todos, work.steps.completed))),
  ];
}

function afterRefusal(next: Transition): void {
  const { list, definition } = next.loop;
  const { onFail } = definition.outcomes;
  if (onFail.type === "retry") goOn(next);
  else if (list.tries + 1 >= onFail.tries) leaveItems(next, "failed");
  else {
    list.tries += 1;
    proceed(next, next.now);
  }
}

function refuse(next: Transition, problems: Problem[]): void {
  const { proof, feedback, definition } = next.loop;
  const why = describeProblems(problems);
  const key = `${proof.workspace} ${why}`;
  const times = proof.refusal?.key === key ? proof.refusal.times + 1 : 1;
  proof.refusal = { key, times };
  feedback.problems = problems;
  if (times >= SAME_REFUSALS && definition.outcomes.onFail.type === "retry") {
    stop(next, { status: "blocked", reason: `the same claim was refused ${times} times with nothing changed: ${why}` });
    return;
  }
  tell(next, { about: "refusal", problems });
  afterRefusal(next);
}

function accept(next: Transition): void {
  const { proof, definition } = next.loop;
  proof.refusal = undefined;
  proof.accepted = true;
  if (definition.outcomes.onPass === "next") leaveItems(next, "done");
  else stop(next, { status: "completed", reason: isIdleTriggered(definition) ? "" : "the agent ended it" });
}

function conclude(
  next: Transition,
  verdict: Verdict,
  { checks, findings }: Pick<Judgement, "checks" | "findings">,
): void {
  const { loop } = next;
  loop.proof.claim = undefined;
  journal(next, { type: "verdict", iteration: loop.budget.iteration, objections: verdict.problems, checks, findings });
  if (verdict.type === "needs-review") stop(next, { status: verdict.type, reason: verdict.reason });
  else if (verdict.type === "refused") refuse(next, verdict.problems);
  else accept(next);
}

function onProved(next: Transition, claim: Claim, judgement: Judgement, todos: string[]): void {
  const { loop, now } = next;
  const { checks, findings, facts } = judgement;
  const problems = [...challengeSteps(loop, todos), ...judgement.problems];
  const verdict = verdictOn(loop, { ...judgement, problems }, claim);
  const explanation = findings.length > 0 ? claim.prose.slice(0, LONGEST_EXPLANATION) : undefined;
  loop.proof = { ...loop.proof, checks, findings, facts, explanation };
  const proofs = withCost(loop.definition.proofs, true);
  const overspent = reachedLimit(loop, now, ["cost", "tokens"]);
  if (verdict.type !== "accepted" || Object.keys(proofs).length === 0) conclude(next, verdict, judgement);
  else if (overspent) close(next, { ...overspent, reason: `${overspent.reason} before the review` });
  else {
    loop.phase = { name: "reviewing", claim };
    next.effects.push({ type: "observe", proofs, todos: false });
  }
}

function onReviewed(next: Transition, claim: Claim, judgement: Judgement): void {
  const { loop } = next;
  for (const review of judgement.reviews) {
    journal(next, { type: "review", iteration: loop.budget.iteration, ...review });
    loop.work.steps = reopen(loop.work.steps, review.missing);
  }
  loop.proof.facts = [...loop.proof.facts, ...judgement.facts];
  const verdict = verdictOn(loop, judgement, claim);
  if (verdict.type !== "needs-review") conclude(next, verdict, loop.proof);
  else {
    // With no verdict in the journal, no report can take the claim for accepted.
    loop.proof.claim = undefined;
    stop(next, { status: verdict.type, reason: verdict.reason });
  }
}

/** Running its course completes a loop only if its proofs hold too. */
function onClosed(next: Transition, ending: Ending, judgement: Judgement): void {
  const { loop } = next;
  const { checks, findings } = judgement;
  const verdict = verdictOn(loop, judgement);
  loop.proof = { ...loop.proof, checks, findings };
  journal(next, { type: "final-checks", iteration: loop.budget.iteration, checks });
  if (verdict.type === "refused" || !ranItsCourse(loop, ending)) stop(next, ending);
  else if (verdict.type === "needs-review") stop(next, { status: verdict.type, reason: verdict.reason });
  else stop(next, { ...ending, status: "completed" });
}

export function onObserved(next: Transition, { seen, workspace, todos }: EventOf<"observed">): void {
  const { phase, proof, definition } = next.loop;
  const judgement = judge(definition.proofs, proof.baselines, seen);
  if (phase.name !== "closing" && !("claim" in phase)) return;
  proof.workspace = workspace;
  if (phase.name === "closing") onClosed(next, phase.ending, judgement);
  // The user may have changed the task or the proofs while the claim was being judged.
  else if (!proof.claim) afterRefusal(next);
  else if (phase.outdated) beginProof(next, proof.claim);
  else if (phase.name === "reviewing") onReviewed(next, proof.claim, judgement);
  else if (proof.claim.flaws.length === 0) onProved(next, proof.claim, judgement, todos);
  else conclude(next, { type: "refused", problems: proof.claim.flaws }, { checks: [], findings: [] });
}
