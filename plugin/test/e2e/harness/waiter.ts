import { EventEmitter, once } from "node:events";

/** Waits for a condition, looking again whenever the host or the model has done something. */
export class Waiter {
  readonly #changes = new EventEmitter().setMaxListeners(0);
  readonly #timeoutMs: number;
  readonly #hostLog: () => string;
  #failure: unknown;

  constructor(timeoutMs: number, hostLog: () => string) {
    this.#timeoutMs = timeoutMs;
    this.#hostLog = hostLog;
  }

  changed(): void {
    this.#changes.emit("change");
  }

  /** Ends the wait in progress, or else the next one, for a fault after which nothing more will come. */
  fail(cause: unknown): void {
    this.#failure = cause;
    this.changed();
  }

  /** Resolves to the first truthy result of `look`. */
  async until<T>(what: string, look: () => T | undefined | false, context: () => string = () => ""): Promise<T> {
    const signal = AbortSignal.timeout(this.#timeoutMs);
    for (;;) {
      const found = look();
      if (found) return found;
      if (signal.aborted || this.#failure) {
        const why = this.#failure ? `${this.#failure},` : `Timed out after ${this.#timeoutMs} ms`;
        this.#failure = undefined;
        const tail = this.#hostLog().trimEnd().split("\n").slice(-15);
        const log = tail.map((line) => `  ${line.slice(0, 400)}`).join("\n");
        throw new Error(`${why} waiting for ${what}.\n${context()}\nEnd of the host's log:\n${log}`);
      }
      await once(this.#changes, "change", { signal }).catch(() => {});
    }
  }
}
