import { listOf } from "../basics/quantities.ts";
import type { LoopEvent } from "../engine/events.ts";
import type { JournalEntry } from "../engine/journal.ts";
import type { Loop } from "../engine/loop.ts";
import type { Activity } from "../messages/activity.ts";
import type { Notice } from "../messages/notices.ts";
import { noteActivity } from "../store/activity.ts";
import { appendJournal, readJournal } from "../store/journal.ts";
import type { Checkout } from "../workspace/checkout.ts";
import type { Attachment } from "./host.ts";
import type { Recorder } from "./recorder.ts";
import type { Services } from "./services.ts";

/** What an effect may use. */
export interface Scope {
  services: Services;
  /** The loop as the engine's step left it at `now`. */
  loop: Loop;
  now: number;
  /** The loop's private folder. */
  folder: string;
  /** Aborts when the loop stops. */
  signal: AbortSignal;
  recorder: Recorder;
  checkout: Checkout;
  attachments: Attachment[];
  /** Nobody is there to see a notice. */
  muted?: boolean;
  /** Does nothing once the loop has stopped. */
  dispatch(event: LoopEvent): void;
  /** For what has been done, which counts even if the loop has stopped meanwhile. */
  report(event: LoopEvent): void;
}

export function record({ services, folder }: Scope, entry: JournalEntry): void {
  services.background.attempt(() => appendJournal(folder, entry));
}

export function hasHadNotice({ folder }: Scope, text: string): boolean {
  return readJournal(folder).some((entry) => entry.type === "notice" && entry.text === text);
}

/** A warning about these files, if there are any. */
export function named(paths: string[] | undefined, title: string): string[] {
  return paths?.length ? [`${title}: ${listOf(paths, 10, 200)}`] : [];
}

export function warnOnce(scope: Scope, texts: string[]): void {
  for (const text of texts) if (!hasHadNotice(scope, text)) tellUser(scope, { level: "warning", text });
}

/** What a child does is shown as its parent's doing. */
export function showActivity({ definition }: Loop, folder: string, type: Activity["type"], text: string): void {
  const { parent } = definition.options;
  noteActivity(parent?.folder ?? folder, type, parent ? `task ${parent.task}: ${text}` : text);
}

/** A warning also goes into the journal, where a run in a shell finds it. An ending has an entry of its own. */
export function tellUser(scope: Scope, notice: Notice, hasEntry = false): void {
  if (notice.level !== "info" && notice.weight !== "lasting" && !hasEntry)
    record(scope, { type: "notice", text: notice.text });
  if (!scope.muted) scope.services.notify(scope.loop.sessionId, notice);
}
