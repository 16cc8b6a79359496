// A round is a piece of work that is kept or taken back as a whole: a plan's task, or an idea.

import type { EventOf } from "./events.ts";
import type { Transition } from "./transition.ts";
import { afterIdea, noteIdea } from "./work/chase.ts";
import { onTaskSettled } from "./work/plan.ts";

/** The decision is stored before it is carried out, and is carried out again after a kill. This is its end. */
export function onSettled(next: Transition, event: EventOf<"settled">): void {
  const { loop } = next;
  const { settling, start } = loop.round;
  const isPlan = loop.definition.work.type === "plan";
  // A plan goes on with its next task, so one that has stopped meanwhile takes this up at its resume.
  if (!settling || (isPlan && loop.phase.name !== "settling")) return;
  loop.round.settling = undefined;
  loop.proof.workspace = event.snapshot;
  if (!isPlan) {
    loop.round.start = start && { ...start, snapshot: event.snapshot };
    noteIdea(next, settling);
  }
  if (loop.phase.name !== "settling") return;
  loop.phase = { name: "sleeping" };
  if (isPlan) onTaskSettled(next, settling, event);
  else afterIdea(next, settling);
}
