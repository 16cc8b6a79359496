import { messageOf, Refusal } from "../../basics/refusal.ts";
import type { Share } from "../../engine/family.ts";
import { divide, less } from "../../engine/shares.ts";
import { EXIT_CODES, USAGE_EXIT_CODE } from "../../engine/status.ts";
import type { RunContext } from "../run/context.ts";
import type { Server } from "../server/index.ts";
import type { Worker } from "./worker.ts";

/** Works through the queue, a few items at a time, until it is empty, the budget is spent or something stops it. */
export class Batch {
  /** The exit code of what has stopped the whole run. No item starts after it. */
  #halt?: number;
  readonly #run: RunContext;
  readonly #server: Server;
  readonly #queue: Worker[];
  /** The run's budget, less what the items have spent in the attempts that are over. */
  #left: Share;

  constructor(run: RunContext, server: Server, queue: Worker[], budget: Share) {
    this.#run = run;
    this.#server = server;
    this.#queue = [...queue];
    this.#left = budget;
  }

  get halt(): number | undefined {
    if (this.#run.signal.aborted) return EXIT_CODES.paused;
    return this.#halt ?? (this.#server.loss() ? EXIT_CODES.error : undefined);
  }

  async work(parallel: number): Promise<void> {
    const running = new Map<Promise<unknown>, Share>();
    do {
      const waiting = this.halt ? [] : this.#queue.slice(0, parallel - running.size);
      for (const [worker, share] of divide(waiting, this.#left, [...running.values()])) {
        this.#queue.shift();
        const job: Promise<unknown> = this.#attempt(worker, share).then(() => running.delete(job));
        running.set(job, share);
      }
    } while (running.size > 0 && (await Promise.race(running.keys())));
    // An item that is still queued may have spent one share and got no other, so it may have work to commit.
    for (const worker of this.#queue) await this.#setAside(worker);
  }

  async #attempt(worker: Worker, share: Share): Promise<void> {
    const before = worker.spent;
    try {
      if ((await worker.prepare()) && !this.halt) await worker.work(share);
    } catch (error) {
      if (this.#run.signal.aborted) return this.#setAside(worker);
      worker.fail(error);
      // What is refused for one new loop would be refused for all.
      if (error instanceof Refusal && !worker.worktree.progress.loopId) this.#halt ??= USAGE_EXIT_CODE;
    }
    const { outcome, reason, spent } = worker;
    this.#left = less(this.#left, { tokens: spent.tokens - before.tokens, cost: spent.cost - before.cost });
    if (outcome === "paused" || outcome === "cancelled") this.#halt ??= EXIT_CODES[outcome];
    worker.say(worker.wantsMore ? "Its share of the budget is spent." : `${outcome}${reason ? `: ${reason}` : ""}`);
    if (worker.wantsMore) this.#queue.unshift(worker);
    else await this.#setAside(worker);
  }

  /** Commits an item's unfinished work as soon as it stops, since the run may be killed before its end. */
  #setAside(worker: Worker): Promise<void> {
    return worker.commitUnfinished().catch((error) => worker.say(messageOf(error)));
  }
}
