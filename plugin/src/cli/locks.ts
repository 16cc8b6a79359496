import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { Owners } from "../store/owners.ts";
import { Records } from "../store/records.ts";
import { gitRoot, LAYOUTS, namesIn } from "../system/paths.ts";
import { waitUntil } from "./waiting.ts";

/**
 * Names that one process of a project holds at a time. A name is owned as a loop is, so a killed process frees it, and
 * a stop is an order that its owner collects: no signal goes to a process id that may have been reused.
 */
export class Locks {
  readonly #records: Records;
  readonly #owners: Owners;
  /** Windows has no folder called `aux` or `con`. */
  readonly #prefix: string;

  constructor(directory: string, kind: "tick" | "batch" | "item") {
    this.#records = new Records({ ...LAYOUTS.opencode(gitRoot(directory) ?? directory), projectFolder: `${kind}s` });
    this.#owners = new Owners(this.#records);
    this.#prefix = `${kind}-`;
  }

  /** The names that live processes hold. */
  held(): string[] {
    return namesIn(dirname(this.#records.folderOf(this.#prefix)))
      .filter((id) => this.#owners.isDriven(id))
      .map((id) => id.slice(this.#prefix.length));
  }

  acquire(name: string): boolean {
    mkdirSync(this.#records.folderOf(this.#prefix + name), { recursive: true, mode: 0o700 });
    if (!this.#owners.acquire(this.#prefix + name, true)) return false;
    // A stop that an earlier owner never collected is not meant for this one.
    this.#owners.takeOrders();
    return true;
  }

  /** The owner calls this or `check` every few seconds at least, to keep its locks. */
  renew(): void {
    this.#owners.renew();
  }

  check(name: string): "held" | "stopped" | "lost" {
    this.renew();
    if (!this.#owners.holds(this.#prefix + name)) return "lost";
    return this.#owners.takeOrders().length > 0 ? "stopped" : "held";
  }

  release(): void {
    this.#owners.release();
  }

  /** Asks the name's owner to stop, and tells whether it has gone in time. */
  stop(name: string, patienceMs?: number): Promise<boolean> {
    this.#owners.order(this.#prefix + name, "cancel");
    return waitUntil(() => !this.#owners.isDriven(this.#prefix + name), patienceMs);
  }
}
