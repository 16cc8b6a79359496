// One task, which is over when a claim about it holds.

import { describeObjections } from "../../proofs/results.ts";
import { isIdleTriggered, type Task } from "../definition.ts";
import type { Loop } from "../loop.ts";
import { tell } from "../transition.ts";
import type { WorkPart } from "./part.ts";

const SAME_REFUSALS = 3;

const termsOf = ({ definition }: Loop): Task => definition.work as Task;

export const task: WorkPart = {
  request: (loop) => (loop.work.requested ? undefined : termsOf(loop).request),
  owesWrapUp: (loop) => Boolean(termsOf(loop).wrapsUp && !loop.work.wrappedUp),

  afterLateTurn({ loop }, { claim }) {
    loop.proof.claim = claim;
  },

  passed: ({ loop }, lead) => ({
    status: "completed",
    reason: lead ?? (isIdleTriggered(loop.definition) ? "" : "the agent ended it"),
  }),

  refused(next, objections) {
    const { times = 0 } = next.loop.proof.refusal ?? {};
    const reason = `the same claim was refused ${times} times with nothing changed: ${describeObjections(objections)}`;
    if (times >= SAME_REFUSALS) return { status: "blocked", reason };
    tell(next, { about: "refusal", objections });
    return "go-on";
  },

  /** The user's word completes the loop, and proves nothing. */
  accepted({ loop }) {
    const { proof } = loop;
    Object.assign(proof, { accepted: true, grade: proof.grade === "proved" ? "checked" : proof.grade });
    loop.feedback = {};
    return { status: "completed", reason: "you accepted it" };
  },
};
