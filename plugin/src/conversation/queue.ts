import type { Loop } from "../engine/loop.ts";

/** Whether plan mode holds this loop back. A goal loop follows the user into it, and a time-box never runs in it. */
export function isHeldInPlanMode({ definition, startedInPlanMode }: Loop): boolean {
  return definition.kind === "timebox" || (definition.kind !== "goal" && !startedInPlanMode);
}

/** The loops of one conversation that want its next turn, the longest waiter first. */
export function waitingToSpeak(loops: Loop[]): Loop[] {
  // Another turn would change the workspace under a check.
  const engaged = ["sent", "working", "baseline", "proving", "reviewing", "closing"];
  if (loops.some(({ phase }) => engaged.includes(phase.name))) return [];
  return loops
    .flatMap((loop) =>
      loop.phase.name === "ready" ? [{ loop, since: loop.phase.since, spoke: loop.turn?.sentAt ?? 0 }] : [],
    )
    .sort((one, other) => one.since - other.since || one.spoke - other.spoke)
    .map(({ loop }) => loop);
}
