import { SECOND } from "../../basics/quantities.ts";
import { Locks } from "../../store/locks.ts";
import { stopHolder } from "../waiting.ts";

const PULSE_MS = SECOND / 4;

/** Shows a batch to the project's other processes: `auto-loop stop` can end it, and no other batch takes its items. */
export class Presence {
  readonly #stopping = new AbortController();
  readonly #batches: Locks;
  readonly #items: Locks;
  readonly #pulse: NodeJS.Timeout;

  constructor(root: string) {
    this.#batches = new Locks(root, "batch");
    this.#items = new Locks(root, "item");
    let number = 1;
    while (!this.#batches.acquire(`${number}`)) number += 1;
    this.#pulse = setInterval(() => {
      this.#items.renew();
      if (this.#batches.check(`${number}`) === "stopped") this.#stopping.abort();
    }, PULSE_MS);
  }

  /** Aborts when the batch is told to stop. */
  get signal(): AbortSignal {
    return this.#stopping.signal;
  }

  /** False while another batch has the item. */
  acquire(itemName: string): boolean {
    return this.#items.acquire(itemName);
  }

  end(): void {
    clearInterval(this.#pulse);
    this.#items.release();
    this.#batches.release();
  }
}

/** Tells every batch of the project to stop. Gives, for each, whether it has ended by now. */
export function stopBatches(directory: string): Promise<boolean[]> {
  const batches = new Locks(directory, "batch");
  return Promise.all(batches.held().map((name) => stopHolder(batches, name)));
}
