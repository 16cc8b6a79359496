import { distinct, keyOf, without } from "../../protocol/step-matching.ts";
import { titleOf } from "../../protocol/steps.ts";
import { isLastTurn } from "../limits.ts";
import { isFirstTurn, type Loop, taskOf } from "../loop.ts";
import { workOf } from "../work/index.ts";
import { blockedSteps, noteAdvice, noteTicks, withLines } from "../work/memory.ts";
import { mergeSteps, reopen } from "../work/steps.ts";
import type { Reader } from "./reader.ts";

const RECENT_STEPS = 5;
const NAMED_FILES = 50;

function keepsNotes(loop: Loop): boolean {
  const { fresh, firstModel } = loop.definition.options;
  return Boolean(fresh || firstModel || workOf(loop).beginsAnew);
}

/** The open steps, each under the number that it keeps for good. */
function numberedSteps({ work }: Loop): string[] {
  const numbers = new Map(work.numbered.map((step, index) => [keyOf(step), `#${index + 1} `]));
  return [...work.steps.open, ...work.steps.unaccounted].map((step) => `${numbers.get(keyOf(step)) ?? ""}${step}`);
}

/** A blocker stands until its steps are done or the user speaks. With no steps, it stands until the agent goes on. */
function noteBlocker(loop: Loop, need: string | undefined, openBefore: string[]): void {
  const { work } = loop;
  const waiting = blockedSteps(loop);
  if (need === undefined) work.blocker = waiting.length > 0 ? work.blocker : undefined;
  else {
    const steps = distinct([...waiting, ...work.steps.open, ...without(openBefore, work.steps.completed)]);
    work.blocker = { need: need || (work.blocker?.need ?? ""), steps: steps.map(titleOf) };
  }
}

/** Lists of steps and a status line. */
export const checklist: Reader<"checklist"> = {
  prompt({ readsStatus }, loop, now, { changed = [] }) {
    const { limits, outcomes } = loop.definition;
    const { steps, notes, advice, blocker } = loop.work;
    const { idleTurns } = loop.setbacks;
    // For a conversation that has not had the protocol, or has lost it.
    const full = !loop.context.briefed;
    const { onStall } = outcomes;
    const values = {
      full,
      force: !readsStatus,
      fresh: keepsNotes(loop),
      task: taskOf(loop),
      ...workOf(loop).brief?.(loop),
      isFirst: isFirstTurn(loop),
      iteration: loop.budget.iteration,
      max: limits.iterations,
      open: numberedSteps(loop),
      completed: steps.completed.slice(full ? -RECENT_STEPS * 10 : -RECENT_STEPS),
      dropped: steps.dropped,
      blocker,
      // A refusal and a first prompt each name the failing checks already.
      unresolved: loop.feedback.objections || (full && isFirstTurn(loop)) ? [] : loop.proof.unresolved,
      notes: full && notes,
      advice,
      changed: changed.slice(0, NAMED_FILES),
      moreChanged: changed.length - NAMED_FILES,
      undone: loop.context.undone,
      idleTurns: onStall.type === "pause" && idleTurns >= Math.max(1, Math.min(2, onStall.after - 1)) && idleTurns,
      last: isLastTurn(loop, now),
    };
    return { template: "goal", values };
  },

  /** Merges the lists of each reply in turn. The last reply that takes a stance decides. */
  read({ readsStatus }, loop, { reading: { readings, oversized, subject, answer, dispute } }, now) {
    const { work } = loop;
    const before = work.steps;
    const deciding = readsStatus ? readings.findLast(({ stance }) => stance.type !== "silent") : undefined;
    const stance = deciding?.stance;
    const claim = stance?.type === "claim" ? { objections: stance.objections } : undefined;
    for (const reading of readings) {
      const isClaim =
        claim?.objections.length === 0 && readings.indexOf(reading) >= readings.indexOf(deciding ?? reading);
      work.steps = mergeSteps(work.steps, reading, isClaim, work.numbered);
      if (keepsNotes(loop)) work.notes = withLines(work.notes, reading.notes);
      noteAdvice(loop, reading.advice);
    }
    // A claim is held to the steps that its prompt showed, and not to those that the turn only thought of on its way.
    const unshown = without(work.steps.unaccounted, [...before.open, ...before.unaccounted]);
    work.steps = { ...work.steps, unaccounted: without(work.steps.unaccounted, unshown) };
    if (work.stepEdits) {
      const { added, removed } = work.stepEdits;
      // Under a claim, an added step stays unaccounted for, which refuses the claim.
      const steps = claim ? work.steps : reopen(work.steps, without(added, work.steps.completed));
      work.steps = { ...steps, open: without(steps.open, removed) };
    }
    const need = stance?.type === "blocked" ? stance.need : undefined;
    noteTicks(loop, before.completed, now);
    noteBlocker(loop, need, before.open);
    const hasNoStatus = readsStatus && !claim && !readings.some(({ hasStatus }) => hasStatus);
    loop.feedback = oversized ? { oversized } : hasNoStatus ? { hasNoStatus } : {};
    return { claim, need, subject, answer, dispute };
  },
};
