// What the loop remembers for an agent that may not.
import { KB } from "../../basics/quantities.ts";
import { without } from "../../protocol/step-matching.ts";
import type { Loop } from "../loop.ts";
import type { Ending } from "../status.ts";
import { reopen } from "./steps.ts";

const NOTES_BYTES = 8 * KB;
export const ADVICE_BYTES = 3 * KB;
const UNDOABLE_TURNS = 50;

/** Adds the lines that are new. Past the limit, the oldest go. */
export function withLines(
  kept: string | undefined,
  more: string | undefined,
  maxBytes = NOTES_BYTES,
): string | undefined {
  if (!more) return kept;
  const old = kept?.split("\n") ?? [];
  const isKnown = new Set(old.filter((line) => !/^\s*(?:```|~~~)/.test(line)));
  const lines = [...old, ...more.split("\n").filter((line) => !isKnown.has(line))];
  let bytes = 0;
  const lastTooMany = lines.findLastIndex((line) => {
    bytes += Buffer.byteLength(line) + 1;
    return bytes > maxBytes;
  });
  return lines.slice(Math.min(lastTooMany + 1, lines.length - 1)).join("\n");
}

/** New advice replaces the old. */
export function noteAdvice({ work }: Loop, advice: string | undefined): void {
  if (advice !== undefined) work.advice = withLines(undefined, advice, ADVICE_BYTES);
}

export function noteTicks({ work }: Loop, before: string[], at: number): void {
  const steps = without(work.steps.completed, before);
  if (steps.length > 0) work.ticks = [...work.ticks, { at, steps }].slice(-UNDOABLE_TURNS);
}

/** The host took back the conversation from `since` on, and the files with it. */
export function reopenTicksSince({ work, proof }: Loop, since: number): void {
  const undone = work.ticks.filter(({ at }) => at >= since).flatMap(({ steps }) => steps);
  if (undone.length === 0) return;
  work.ticks = work.ticks.filter(({ at }) => at < since);
  work.steps = reopen({ ...work.steps, open: [...undone, ...work.steps.open] }, undone);
  proof.claim = undefined;
}

/** The steps that were open when the agent said that it is blocked, and that it has not done since. */
export function blockedSteps({ work: { blocker, steps } }: Loop): string[] {
  return without(blocker?.steps ?? [], steps.completed);
}

export function blockedEnding({ work }: Loop): Ending {
  return { status: "blocked", reason: work.blocker?.need || "the agent needs a person, and did not say for what" };
}
