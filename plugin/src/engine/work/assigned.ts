// A child's work: one task of its parent's plan. It stays in the files whatever comes of it, for the parent to fetch.

import { describeObjections } from "../../proofs/results.ts";
import type { Assignment } from "../family.ts";
import { initialStates, type Loop, promptIdFor } from "../loop.ts";
import { resetEscalation } from "../switching.ts";
import { addWords } from "../told.ts";
import { journal, type Transition, tell } from "../transition.ts";
import { blockedEnding, withLines } from "./memory.ts";
import { TRACKED, type WorkPart } from "./part.ts";
import { noteLines, overdueTask, TASK_LIMITS } from "./plan-tasks.ts";
import { task } from "./task.ts";

/** The checks start from the new base, and the task has its turns and tries anew. */
function startOver(loop: Loop, { carry, objections }: Assignment): void {
  const { budget, authoring } = loop;
  loop.round = { ...initialStates().round, since: budget.iteration, usageBefore: budget.usage, carry };
  loop.authoring = { ...authoring, refusals: 0, turns: 0 };
  loop.proof = { ...loop.proof, baselines: {}, claim: undefined };
  loop.feedback = { objections, isRebased: true };
  resetEscalation(loop);
}

export function takeAssignment({ loop, now }: Transition, assignment: Assignment | undefined): void {
  if (!assignment) return;
  const earlier = loop.parent.assignment;
  loop.parent.assignment = assignment;
  loop.work.notes = withLines(loop.work.notes, assignment.notes);
  // The user may say the same thing twice, as an answer to two questions.
  const known = loop.user.told.map(({ text }) => text);
  for (const text of assignment.told)
    if (known.includes(text)) known.splice(known.indexOf(text), 1);
    else addWords(loop, text, now);
  if (assignment.carry && assignment.attempt !== earlier?.attempt) startOver(loop, assignment);
  if (!assignment.review) return;
  loop.proof.claim = { objections: [] };
  // A reviewer's calls are counted under the loop's latest prompt.
  const usageBefore = loop.budget.usage;
  loop.turn = { promptId: promptIdFor(loop), sentAt: now, usageBefore, briefedBefore: false, role: "request" };
}

/** Its work is done or needs a person. One that only lacks a permission, time or budget can simply go on. */
export function hasFinished({ status, work }: Loop): boolean {
  return ["completed", "needs-review", "stalled"].includes(status) || (status === "blocked" && !!work.blocker);
}

export const assigned: WorkPart = {
  ...task,
  rounds: TRACKED,
  // Its notes are for the tasks that follow.
  beginsAnew: () => false,
  brief: ({ parent }) => ({ plan: parent.assignment?.plan }),
  overdue: overdueTask,
  atLimit: (_loop, ending) => ending,

  examination({ parent, definition: { proofs } }) {
    if (!parent.assignment?.review) return undefined;
    return {
      proofs: { review: proofs.review },
      conclude(next, { reviews }) {
        for (const review of reviews) journal(next, { type: "review", iteration: 0, ...review });
        return { status: "completed", reason: "" };
      },
    };
  },

  afterTurn({ loop }, said) {
    noteLines(loop, said);
    return said.need === undefined || loop.work.steps.open.length > 0 ? undefined : blockedEnding(loop);
  },

  afterLateTurn(next, said) {
    noteLines(next.loop, said);
    task.afterLateTurn(next, said);
  },

  refused(next, objections) {
    const { round } = next.loop;
    round.refusals += 1;
    const reason = `it was refused ${round.refusals} times: ${describeObjections(objections)}`;
    if (round.refusals >= TASK_LIMITS.tries) return { status: "needs-review", reason };
    tell(next, { about: "refusal", objections });
    return "go-on";
  },
};
