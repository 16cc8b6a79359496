import { addIfNew } from "../basics/collections.ts";
import type { ToolCall } from "../conversation/events.ts";
import type { CallCounts } from "../engine/events.ts";
import { SeenCalls } from "./seen-calls.ts";

interface Streak extends Omit<CallCounts, "calls"> {
  /** What the tool calls since the last model call came to. */
  since?: "progress" | "none";
}

/** Counts the model calls of a loop's latest turn, and those in a row that got nowhere. */
export class TurnWatch {
  #promptId?: string;
  #calls = 0;
  #seen = new SeenCalls();
  readonly #shown = new Set<string>();
  /** By conversation, since subagents work side by side. */
  readonly #streaks = new Map<string, Streak>();

  #streakOf(sessionId: string): Streak {
    const streak = this.#streaks.get(sessionId) ?? { fruitless: 0, cutOff: 0 };
    this.#streaks.set(sessionId, streak);
    return streak;
  }

  noteCall(sessionId: string, call: ToolCall): void {
    const streak = this.#streakOf(sessionId);
    streak.cutOff = 0;
    if (this.#seen.add(call)) streak.since = "progress";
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
      [this.#promptId, this.#calls, this.#seen] = [promptId, 0, new SeenCalls()];
      for (const collection of [this.#shown, this.#streaks]) collection.clear();
    }
    const streak = this.#streakOf(sessionId);
    if (streak.since) streak.fruitless = streak.since === "progress" ? 0 : streak.fruitless + 1;
    streak.since = undefined;
    return { calls: this.#calls++, fruitless: streak.fruitless, cutOff: streak.cutOff };
  }
}
