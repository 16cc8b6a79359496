import type { Loop } from "../engine/loop.ts";

export function isHeldInPlanMode({ definition, context }: Loop): boolean {
  const { inPlanMode } = definition.outcomes;
  return inPlanMode === "hold" || (inPlanMode !== "run" && !context.startedInPlanMode);
}

/** The loops of one conversation that want its next turn, the longest waiter first. */
export function waitingToSpeak(loops: Loop[]): Loop[] {
  // Another turn would change the workspace under a check.
  const engaged = ["sent", "working", "baseline", "proving", "reviewing", "closing", "settling"];
  if (loops.some(({ phase }) => engaged.includes(phase.name))) return [];
  return loops
    .flatMap((loop) =>
      loop.phase.name === "ready" ? [{ loop, since: loop.phase.since, spoke: loop.turn?.sentAt ?? 0 }] : [],
    )
    .sort((one, other) => one.since - other.since || one.spoke - other.spoke)
    .map(({ loop }) => loop);
}
