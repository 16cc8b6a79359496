// A loop that has completed can go on to a further stage, under the same id and budget: from writing a plan to working
// through it, or to the tasks that its pull request has brought.

import { pick } from "../basics/collections.ts";
import type { Terms } from "../options/terms.ts";
import type { Task } from "../plans/task.ts";
import { initialStates, type Loop, type TaskState } from "./loop.ts";
import { define } from "./presets.ts";

export interface Stage {
  /** They replace the loop's own, and always name a plan. */
  options: Terms["options"];
  /** Tasks that the plan's file does not have. */
  followUps: Task[];
  /** For work that was no plan: the task that stands for it from now on. */
  first?: Pick<TaskState, "key" | "id" | "title" | "commit">;
}

/** Only the budget, the conversations and what has been said outlast work of another kind. */
function beginPlan(loop: Loop, first: Stage["first"]): void {
  const { proof, budget } = loop;
  const work = { from: proof.workspace ?? "", iterations: [1, budget.iteration] as [number, number] };
  const done = first && { ...first, ...pick(proof, ["grade", "strength"]), usage: budget.usage, work };
  const fresh = initialStates();
  Object.assign(loop, pick(fresh, ["proof", "round", "authoring", "improving", "feedback"]));
  loop.work = { ...fresh.work, ...pick(loop.work, ["notes", "advice", "stepsRevision"]) };
  loop.plan = { tasks: done ? [{ ...done, status: "done" }] : [] };
}

export function enterStage(loop: Loop, { options, followUps, first }: Stage): void {
  if (loop.definition.work.type !== "plan") beginPlan(loop, first);
  loop.plan.followUps = [...(loop.plan.followUps ?? []), ...followUps];
  loop.definition = define({ ...loop.definition, options });
}

export function wantsPublishing({ definition, status }: Loop): boolean {
  return definition.options.pr === true && status !== "paused" && status !== "cancelled";
}

/** The run has more to do for this loop, so it is the run that tells the user when all is over. */
export function isRunStillAtWork(loop: Loop): boolean {
  return loop.models.moveTo !== undefined || wantsPublishing(loop);
}
