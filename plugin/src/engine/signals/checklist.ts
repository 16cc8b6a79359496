import { parsable, readReply } from "../../protocol/reply.ts";
import { without } from "../../protocol/step-matching.ts";
import { isLastTurn } from "../limits.ts";
import { mergeSteps, reopen } from "../work/steps.ts";
import type { Reader } from "./reader.ts";

const RECENT_STEPS = 5;

/** Lists of steps and a status line. */
export const checklist: Reader<"checklist"> = {
  prompt({ heedsStatus }, loop, now) {
    const { text, limits, options, outcomes } = loop.definition;
    const { steps, notes } = loop.work;
    const { idleTurns } = loop.setbacks;
    // For a conversation that has not had the protocol, or has lost it.
    const full = !loop.context.briefed;
    const { onStall } = outcomes;
    const values = {
      full,
      force: !heedsStatus,
      fresh: options.fresh ?? false,
      task: text,
      iteration: loop.budget.iteration,
      max: limits.iterations,
      open: steps.open,
      completed: steps.completed.slice(full ? -RECENT_STEPS * 10 : -RECENT_STEPS),
      notes: full && notes,
      undone: loop.context.undone,
      idleTurns: onStall.type === "pause" && idleTurns >= Math.max(1, Math.min(2, onStall.after - 1)) && idleTurns,
      last: isLastTurn(loop, now),
    };
    return { template: "goal", values };
  },

  /** Merges the lists of each reply in turn. The last reply that takes a stance decides. */
  read({ heedsStatus }, loop, turn) {
    const { work } = loop;
    const { replies, oversized } = parsable(turn.replies);
    const readings = replies.map(readReply);
    const deciding = heedsStatus ? readings.findLast(({ stance }) => stance.type !== "silent") : undefined;
    const stance = deciding?.stance;
    const claim = stance?.type === "claim" ? { flaws: stance.flaws } : undefined;
    for (const reading of readings) {
      work.steps = mergeSteps(work.steps, reading, reading === deciding && claim?.flaws.length === 0);
      if (loop.definition.options.fresh) work.notes = reading.notes ?? work.notes;
    }
    if (work.stepEdits) {
      const { added, removed } = work.stepEdits;
      // Under a claim, an added step stays unaccounted for, which refuses the claim.
      const steps = claim ? work.steps : reopen(work.steps, without(added, work.steps.completed));
      work.steps = { ...steps, open: without(steps.open, removed) };
    }
    loop.feedback = oversized ? { oversized } : {};
    return { claim, need: stance?.type === "blocked" ? stance.need : undefined };
  },
};
