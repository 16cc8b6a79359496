// A task's verdict is the next one's baseline. It is forgotten when the loop stops, as anything may change meanwhile.

import { isOfPlan, planPathFrom } from "../plan/place.ts";
import type { Job, Ran } from "./run.ts";

const latest = new WeakMap<AbortSignal, Map<string, { snapshot: string; run: Ran }>>();

export function noteRun({ command, spec, place: { signal } }: Job, snapshot: string, run: Ran): void {
  if (spec.tasks) latest.set(signal, (latest.get(signal) ?? new Map()).set(command, { snapshot, run }));
}

/** The check's run at the last claim, if no file but the plan has changed since. */
export async function latestRun({ command, spec, place }: Job, snapshot: string): Promise<Ran | undefined> {
  const noted = latest.get(place.signal)?.get(command);
  if (!noted || !spec.tasks) return undefined;
  const { workspace, directory } = place;
  const plan = planPathFrom((await workspace.locate()).root, directory, spec.tasks);
  const differences = await workspace.differences(noted.snapshot, snapshot);
  return differences.every(({ path }) => isOfPlan(plan, path)) ? noted.run : undefined;
}
