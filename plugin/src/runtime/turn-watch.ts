import { addIfNew } from "../basics/collections.ts";
import type { ToolCall } from "../conversation/events.ts";
import type { CallCounts } from "../engine/events.ts";
import { digest } from "../system/text.ts";
import { keyOfCall } from "./progress.ts";

/** Clock times, dates, lengths of time and timestamps. */
const TIMES =
  /\d{4}-\d\d-\d\d|\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?|\b\d{10,19}(?:\.\d+)?\b|(?:[\d.]{1,20} ?(?:[nµum]?s|secs?|seconds?|m|mins?|minutes?|h|hours?)(?![a-z]))+|(?:duration|elapsed|time)\w{0,8}\W{1,3}[\d.]+/gi;
const COMPARED_CHARACTERS = 100_000;

interface Streak extends Omit<CallCounts, "calls"> {
  /** What the tool calls since the last model call came to. */
  since?: "progress" | "none";
}

/** Counts the model calls of a loop's latest turn, and those in a row that got nowhere. */
export class TurnWatch {
  #promptId?: string;
  #calls = 0;
  readonly #seen = new Set<string>();
  readonly #shown = new Set<string>();
  /** By conversation, since subagents work side by side. */
  readonly #streaks = new Map<string, Streak>();

  #streakOf(sessionId: string): Streak {
    const streak = this.#streaks.get(sessionId) ?? { fruitless: 0, cutOff: 0 };
    this.#streaks.set(sessionId, streak);
    return streak;
  }

  /** A new call that works is progress. So is an old one with a new result, whether it works or not. */
  noteCall(sessionId: string, call: ToolCall): void {
    const streak = this.#streakOf(sessionId);
    const key = keyOfCall(call);
    const isNewCall = addIfNew(this.#seen, key);
    const result = (call.output ?? "").slice(-COMPARED_CHARACTERS).replace(TIMES, "");
    const isNewResult = addIfNew(this.#seen, digest(key + result));
    streak.cutOff = 0;
    if (isNewCall ? call.ok : isNewResult) streak.since = "progress";
    else streak.since ??= "none";
  }

  /** True once for each call. */
  isUnshown(callId: string): boolean {
    return addIfNew(this.#shown, callId);
  }

  noteCutOff(sessionId: string): void {
    const streak = this.#streakOf(sessionId);
    if (!streak.since) streak.cutOff += 1;
  }

  /** Before each model call. */
  count(promptId: string, sessionId: string): CallCounts {
    if (promptId !== this.#promptId) {
      [this.#promptId, this.#calls] = [promptId, 0];
      for (const collection of [this.#seen, this.#shown, this.#streaks]) collection.clear();
    }
    const streak = this.#streakOf(sessionId);
    if (streak.since) streak.fruitless = streak.since === "progress" ? 0 : streak.fruitless + 1;
    streak.since = undefined;
    return { calls: this.#calls++, fruitless: streak.fruitless, cutOff: streak.cutOff };
  }
}
