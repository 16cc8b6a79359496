import { isActive } from "../engine/loop.ts";
import { awaitsAnswer } from "../engine/told.ts";
import type { LoopRecord } from "../store/formats/format-2.ts";
import type { Store } from "../store/index.ts";

/** Whether a loop's host has to stay alert for an answer. `auto-loop run` ends, and an answer starts it anew. */
export const listensFor = ({ loop, run }: LoopRecord): boolean => !run && awaitsAnswer(loop);

/** The stopped loops that a host is to resume when another process answers them. */
export class Listening {
  readonly #store: Store;
  readonly #ids = new Set<string>();

  constructor(store: Store) {
    this.#store = store;
  }

  has(id: string): boolean {
    return this.#ids.has(id);
  }

  note(record: LoopRecord): void {
    if (listensFor(record)) this.#ids.add(record.loop.id);
  }

  /**
   * Tells whether any loop still waits for an answer. Takes back those that a command such as `accept` has borrowed,
   * since an answer reaches only a loop's owner.
   */
  renew(): boolean {
    const { records, owners } = this.#store;
    for (const id of this.#ids) {
      const record = records.load(id);
      if (!record || record.run || !(isActive(record.loop) || listensFor(record))) this.#ids.delete(id);
      else if (!isActive(record.loop)) owners.reclaim(id);
    }
    return this.#ids.size > 0;
  }
}
