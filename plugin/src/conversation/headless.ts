import { isIdleTriggered } from "../engine/definition.ts";
import { isActive, type Loop } from "../engine/loop.ts";
import { exitCodeOf, USAGE_EXIT_CODE } from "../engine/status.ts";

// The rules for a host that runs with no interface, and exits when its work is over.

/** The loops that keep a run going, whoever began them. A schedule does so only if the run's own command did. */
export function holdingOpen(loops: Loop[]): Loop[] {
  return loops.filter((loop) => isActive(loop) && isIdleTriggered(loop.definition));
}

/** The loops that were started or resumed between two looks, even if they have stopped again. */
export function launchedBetween(before: Loop[], after: Loop[]): Loop[] {
  return after.filter(({ id, updatedAt }) => {
    const was = before.find((loop) => loop.id === id);
    return !was || (!isActive(was) && was.updatedAt !== updatedAt);
  });
}

/** False during a time-box, as the agent could read its deadline from a log in the project. */
export function mayLogNotices(loops: Loop[]): boolean {
  return !loops.some((loop) => isActive(loop) && loop.definition.signal.type === "none");
}

/** The highest of a run's codes. Nothing for a run that had no loop and no refusal. */
export function exitCodeOfRun(loops: Loop[], refused: boolean): number | undefined {
  const codes = [...loops.map(exitCodeOf), ...(refused ? [USAGE_EXIT_CODE] : [])];
  return codes.length > 0 ? Math.max(...codes) : undefined;
}
