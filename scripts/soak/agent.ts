import { CONTEXT_LIMIT, type ModelRequest, type Step } from "../../plugin/test/e2e/harness/index.ts";
import { done, working } from "../../plugin/test/support/replies.ts";
import type { Random } from "./random.ts";

export interface Tally {
  counts: Record<string, number>;
  violations: string[];
}

export function count(tally: Tally, what: string): void {
  tally.counts[what] = (tally.counts[what] ?? 0) + 1;
}

const OUTAGE = { status: 503, body: "Overloaded", headers: { "retry-after-ms": "1", "x-should-retry": "false" } };

/** The model's side of one loop. It misbehaves at random, and checks every prompt that it gets. */
export class Agent {
  readonly job: string;
  readonly #random: Random;
  readonly #tally: Tally;
  /** The loop was cancelled, and the conversation has come to rest since. */
  stopped = false;
  /** Something came between the last reply and the plugin, so that reply may rightly be missing. */
  disturbed = false;
  heardAt = Date.now();
  #iteration = 0;
  #failed = false;
  #failuresLeft = 0;
  #lastStep?: string;
  #calls = 0;

  constructor(job: string, random: Random, tally: Tally) {
    this.job = job;
    this.#random = random;
    this.#tally = tally;
  }

  /** A turn whose agent has died is no iteration, so its prompt comes again. */
  die(): void {
    this.#failed = true;
  }

  #violation(what: string): void {
    this.#tally.violations.push(`${this.job}: ${what}`);
  }

  #checkPrompt(prompt: string): void {
    if (this.stopped) this.#violation("a prompt after a stop");
    const [, iteration, max] = prompt.match(/Iteration (\d+) of (\d+)/)?.map(Number) ?? [];
    if (iteration === undefined) return;
    if (iteration > max) this.#violation(`a limit passed: iteration ${iteration} of ${max}`);
    if (iteration <= this.#iteration && !this.#failed) this.#violation(`a doubled prompt: iteration ${iteration}`);
    if (this.#lastStep && !this.disturbed && !prompt.includes(this.#lastStep))
      this.#violation(`a lost step: ${this.#lastStep}`);
    this.#iteration = iteration;
    this.#lastStep = undefined;
    this.disturbed = false;
  }

  answer({ messages, lastUser }: ModelRequest): Step {
    const random = this.#random;
    const afterTool = messages.at(-1)?.role === "tool";
    const afterCompaction = messages.filter(({ role }) => role === "assistant").length < 2 && this.#calls > 0;
    this.heardAt = Date.now();
    this.#calls += 1;
    // After a compaction in mid-turn, the turn's own prompt is shown again.
    if (!afterTool && !(afterCompaction && lastUser.includes(`Iteration ${this.#iteration} of`)))
      this.#checkPrompt(lastUser);

    // OpenCode 1 tries six times before it gives up.
    if (this.#failuresLeft === 0 && random.chance(0.02)) this.#failuresLeft = 1 + random.below(7);
    this.#failed = this.#failuresLeft > 0 || random.chance(0.01);
    if (this.#failed) {
      count(this.#tally, "provider errors");
      const error = this.#failuresLeft > 0 ? OUTAGE : { status: 401, body: "Bad key" };
      this.#failuresLeft = Math.max(0, this.#failuresLeft - 1);
      return { error };
    }
    if (!afterTool && random.chance(0.35)) {
      return {
        write: { path: random.chance(0.15) ? `${this.job}.done` : `${this.job}.txt`, content: `${this.#calls}` },
      };
    }
    count(this.#tally, "turns");
    this.#lastStep = `Finish part ${this.#calls}.`;
    const usage = random.chance(0.02) ? { input: CONTEXT_LIMIT - 100 } : undefined;
    const claim = `${done(this.#lastStep, "The rest")}\n\nLOOP: done\n\n[GOAL_COMPLETE]`;
    return { usage, text: random.chance(0.15) ? claim : working([this.#lastStep], ["The rest"]) };
  }
}
