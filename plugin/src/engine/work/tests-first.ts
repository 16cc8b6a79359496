// Work whose tests come first. An author writes them in a context of its own, and a worker then has to pass them.

import { clip, listOf } from "../../basics/quantities.ts";
import { checksOfTests, startOf } from "../../proofs/checks/spec.ts";
import type { Judgement } from "../../proofs/proof.ts";
import { type CheckResult, describeObjections, passed } from "../../proofs/results.ts";
import { isFollowUp, type Loop, type PartStates } from "../loop.ts";
import type { Said } from "../signals/reader.ts";
import type { Ending } from "../status.ts";
import { escalatesAfter } from "../switching.ts";
import { hasNewWords } from "../told.ts";
import { journal, type Transition, tell } from "../transition.ts";
import { blockedEnding } from "./memory.ts";
import { type Examination, type Move, TRACKED, type WorkPart } from "./part.ts";

type AuthorStage = PartStates["authoring"]["stage"];

/** Of each of the author's stages. */
export const AUTHOR_TRIES = 3;
const LONGEST_REMARKS = 3000;
const LONGEST_REASON = 600;

/** An author needs a check that would run the tests. A remark or a red check is mostly too small for one. */
function stageOf(loop: Loop): AuthorStage {
  const { definition, proof, authoring } = loop;
  const { options, proofs } = definition;
  const hasTests = proofs.checks && checksOfTests(proofs.checks, proof.baselines.checks).length > 0;
  return options.testsFirst && hasTests && !isFollowUp(loop) ? authoring.stage : "working";
}

function enter(loop: Loop, stage: AuthorStage): void {
  loop.authoring = { ...loop.authoring, stage, since: loop.budget.iteration, refusals: 0 };
  loop.setbacks.idleTurns = 0;
}

function hearAuthor(loop: Loop, { noTests, ruling, remarks = "" }: Said): void {
  const { authoring } = loop;
  const { dispute } = authoring;
  authoring.turns += 1;
  if (dispute) authoring.dispute = { ...dispute, ruling: clip(ruling ?? dispute.ruling ?? remarks, LONGEST_REASON) };
  else {
    authoring.noTests = noTests && clip(noTests, LONGEST_REASON);
    authoring.remarks = [authoring.remarks, remarks].filter(Boolean).join("\n\n").slice(0, LONGEST_REMARKS);
  }
}

function describeAuthored({ authoring, proof }: Loop, { authored: [tests], checks }: Judgement): string {
  const { dispute, noTests } = authoring;
  if (dispute) return `the author has ${dispute.isUpheld ? "changed" : "kept"} the tests: ${dispute.ruling}`;
  if (!tests) return `the work goes on without tests written first: ${noTests}`;
  const showsFailure = (check: CheckResult): boolean =>
    !passed(check) && Boolean(check.tests ?? startOf(check, proof.baselines.checks)?.passed);
  const how = checks.some(showsFailure)
    ? "fail as they should"
    : "are not known to fail, as the check was red before them and names no tests";
  return `the tests in ${listOf(tests.files)} are written, and ${how}`;
}

/** A claim that came with the dispute is judged at once if the tests have been mended. */
function onAuthored(next: Transition, judgement: Judgement): Move {
  const { authoring } = next.loop;
  const [tests] = judgement.authored;
  const isUpheld = tests?.snapshot !== authoring.tests?.snapshot;
  authoring.dispute &&= { ...authoring.dispute, isUpheld };
  tell(next, { about: "note", text: describeAuthored(next.loop, judgement) });
  Object.assign(authoring, { tests, noTests: tests ? undefined : authoring.noTests });
  enter(next.loop, "working");
  return isUpheld && authoring.dispute?.hasClaim ? "judge" : "go-on";
}

export function withTestsFirst(work: WorkPart): WorkPart {
  const giveUp = (next: Transition, ending: Ending): Move => work.givenUp?.(next, ending, []) ?? ending;

  function concludeAuthor(next: Transition, judgement: Judgement): Move {
    const { authoring, feedback, budget, proof } = next.loop;
    const { objections, checks } = judgement;
    if (checks.length > 0) proof.checks = checks;
    if (objections.length === 0) return onAuthored(next, judgement);
    journal(next, { type: "verdict", iteration: budget.iteration, objections, checks, findings: [] });
    authoring.refusals += 1;
    feedback.objections = objections;
    if (escalatesAfter(next, objections)) return "go-on";
    const reason = `the tests were refused ${authoring.refusals} times: ${describeObjections(objections)}`;
    if (authoring.refusals >= AUTHOR_TRIES) return giveUp(next, { status: "stalled", reason });
    tell(next, { about: "refusal", objections });
    return "go-on";
  }

  /** The author decides once. After that only the user can, and their word allows another ruling. */
  function onDispute(next: Transition, { dispute = "", claim }: Said): Move {
    const { authoring } = next.loop;
    const reason = clip(dispute, LONGEST_REASON);
    const earlier = authoring.dispute;
    authoring.dispute = earlier ? undefined : { reason, hasClaim: claim?.objections.length === 0 };
    if (earlier) {
      const both = `a test is disputed. The worker says: ${clip(reason, 160)} Its author says: ${earlier.ruling}`;
      return giveUp(next, { status: "needs-review", reason: both });
    }
    tell(next, { about: "note", text: `the worker disputes a test, and its author is asked: ${reason}` });
    enter(next.loop, "ruling");
    return "go-on";
  }

  return {
    ...work,
    rounds: {
      ...(work.rounds ?? TRACKED),
      surveyed(next, survey) {
        const { authoring } = next.loop;
        if (authoring.dispute) authoring.dispute = { snapshot: survey.snapshot, ...authoring.dispute };
        return work.rounds?.surveyed(next, survey);
      },
    },

    beginsAnew: (loop) => loop.budget.iteration === loop.authoring.since || work.beginsAnew?.(loop) === true,
    brief: (loop) => ({ ...work.brief?.(loop), authored: stageOf(loop) === "working" && loop.authoring }),

    errand: (loop) =>
      stageOf(loop) === "working" ? undefined : { template: "tests", values: { authoring: loop.authoring } },

    examination(loop): Examination | undefined {
      const { checks } = loop.definition.proofs;
      const { tests, dispute, noTests } = loop.authoring;
      const own = work.examination?.(loop);
      if (own || !checks) return own;
      if (stageOf(loop) === "working")
        return { proofs: { ...loop.definition.proofs, checks: { ...checks, authored: tests } } };
      const disputed = tests && dispute?.snapshot ? { tests, snapshot: dispute.snapshot } : undefined;
      const said = { saysNone: noTests !== undefined, hasExplained: loop.proof.explanation !== undefined };
      const authored = { checks, started: loop.proof.baselines.checks, disputed, ...said };
      return { proofs: { authored }, conclude: concludeAuthor };
    },

    afterTurn(next, said) {
      const { loop } = next;
      if (stageOf(loop) !== "working") {
        hearAuthor(loop, said);
        return said.need === undefined ? undefined : giveUp(next, blockedEnding(loop));
      }
      const isDisputed = said.dispute && loop.authoring.tests && !hasNewWords(loop);
      return isDisputed ? onDispute(next, said) : work.afterTurn?.(next, said);
    },

    afterLateTurn(next, said) {
      if (stageOf(next.loop) !== "working") hearAuthor(next.loop, said);
      work.afterLateTurn(next, said);
    },

    passed(next, lead) {
      const { proof, authoring } = next.loop;
      const { isUpheld, ruling } = authoring.dispute ?? {};
      if (isUpheld) proof.facts = [...proof.facts, `the author changed the tests after a dispute (${ruling})`];
      return work.passed(next, lead);
    },

    overdue: (loop) => (stageOf(loop) === "working" ? work.overdue?.(loop) : undefined),

    resumed(loop) {
      loop.authoring.refusals = 0;
      work.resumed?.(loop);
    },
  };
}
