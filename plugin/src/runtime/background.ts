import { messageOf } from "../basics/refusal.ts";

/** Work that nobody awaits. A fault in it is logged, and never takes the host down. */
export class Background {
  readonly #log: (message: string) => void;
  readonly #running = new Set<Promise<void>>();
  readonly #waiters = new Set<() => void>();
  #aftermath: Promise<unknown> = Promise.resolve();

  constructor(log: (message: string) => void) {
    this.#log = log;
  }

  attempt(action: () => unknown): void {
    try {
      action();
    } catch (error) {
      this.#log(messageOf(error));
    }
  }

  /** Never rejects. */
  run(work: Promise<unknown>): Promise<void> {
    const done: Promise<void> = work
      .catch((error) => this.#log(messageOf(error)))
      .then(() => void this.#running.delete(done));
    this.#running.add(done);
    return done;
  }

  /** Runs what follows a turn or an ending without holding it up: a checkpoint, or the user's `onStop`. */
  afterwards(work: Promise<void>): void {
    this.#aftermath = Promise.all([this.#aftermath, this.run(work)]).then(() => {});
  }

  async aftermath(): Promise<void> {
    await this.#aftermath;
  }

  async quiet(): Promise<void> {
    while (this.#running.size > 0) await Promise.all(this.#running);
  }

  /** The condition is tested now, and at each `recheck`. */
  until(condition: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      const waiter = (): void => {
        if (!condition()) return;
        this.#waiters.delete(waiter);
        resolve();
      };
      this.#waiters.add(waiter);
      waiter();
    });
  }

  recheck(): void {
    for (const waiter of [...this.#waiters]) waiter();
  }
}
