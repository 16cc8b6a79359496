import { daysToMs } from "../basics/quantities.ts";
import { isIdleTriggered } from "../engine/definition.ts";
import { isActive } from "../engine/loop.ts";
import { endingNotice } from "../messages/notices.ts";
import { pruneCheckpoints } from "../workspace/checkpoints.ts";
import { pruneFormat1 } from "../workspace/format-1.ts";
import type { Project } from "./project.ts";
import type { Runner } from "./runner.ts";

/** Takes over the loops that have lost their process. Schedules sleep on until their conversation is used. */
export function recover(project: Project, sessionId?: string): Runner[] {
  const orphans = project.records().filter(({ loop }) => isActive(loop) && !project.store.owners.isDriven(loop.id));
  return orphans.flatMap(({ loop }) => {
    const { resumeOnStart = false } = project.settingsOrDefaults();
    const pauses = isIdleTriggered(loop.definition) && !resumeOnStart;
    const wakes = (resumeOnStart || loop.sessionId === sessionId) && project.host.reaches?.(loop.sessionId) !== false;
    return ((pauses || wakes) && project.open(loop.id)) || [];
  });
}

/** The user is here: tells once of each loop that stopped unseen, and gives the ids of the schedules that wake. */
export function catchUp(project: Project, sessionId: string): string[] {
  const woken = recover(project, sessionId).flatMap(({ loop }) => (isActive(loop) ? [loop.id] : []));
  for (const { loop } of project.records().filter(({ unannounced }) => unannounced)) {
    project.open(loop.id)?.files.note({ unannounced: undefined });
    project.notify(sessionId, { level: "warning", text: `${endingNotice(loop)} (id ${loop.id})`, weight: "lasting" });
  }
  return woken;
}

/** Before the host closes. Under `resumeOnStart` loops stay active, for the next start to take over. */
export function shelve(project: Project): void {
  if (!project.isRunning() || project.settingsOrDefaults().resumeOnStart) return;
  for (const runner of project.runners().filter(({ loop }) => isActive(loop) && isIdleTriggered(loop.definition))) {
    runner.files.note({ unannounced: true });
    runner.dispatch({ type: "stop", status: "paused", reason: "the host was closed", interrupt: false, byUser: true });
  }
}

/** Removes old journals and checkpoints. A loop that still holds a state file stays resumable. */
export async function prune(project: Project): Promise<void> {
  const olderThan = Date.now() - daysToMs(project.settingsOrDefaults().keepDays);
  const old = project.records().filter(({ loop, file }) => !isActive(loop) && !file && loop.updatedAt < olderThan);
  for (const { loop } of old) project.store.records.remove(loop.id);
  const { workspace } = project.store;
  const resumable = project.records().flatMap(({ loop }) => (loop.status === "completed" ? [] : [loop.id]));
  await Promise.all([pruneCheckpoints(workspace, olderThan, resumable), pruneFormat1(workspace, olderThan)]);
}
