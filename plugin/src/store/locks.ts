import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { gitRoot, LAYOUTS, namesIn } from "../system/paths.ts";
import { Owners } from "./owners.ts";
import { Records } from "./records.ts";

/**
 * Names that one process of a project holds at a time. A name is owned as a loop is, so a killed process frees it, and
 * a stop is an order that its owner collects: no signal goes to a process id that may have been reused.
 */
export class Locks {
  readonly #records: Records;
  readonly #owners: Owners;
  /** Goes before each name, since Windows allows no folder called `aux` or `con`. */
  readonly #prefix: string;

  constructor(directory: string, kind: "tick" | "batch" | "item" | "worktree") {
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

  isHeld(name: string): boolean {
    return this.#owners.isDriven(this.#prefix + name);
  }

  acquire(name: string): boolean {
    mkdirSync(this.#records.folderOf(this.#prefix + name), { recursive: true, mode: 0o700 });
    if (!this.#owners.acquire(this.#prefix + name, true)) return false;
    // A stop that an earlier owner never collected is not meant for this one.
    this.#owners.takeOrders(() => {});
    return true;
  }

  /** The owner calls this or `check` every few seconds at least, to keep its locks. */
  renew(): void {
    this.#owners.renew();
  }

  check(name: string): "held" | "stopped" | "lost" {
    this.renew();
    if (!this.#owners.holds(this.#prefix + name)) return "lost";
    let isStopped = false;
    this.#owners.takeOrders(() => {
      isStopped = true;
    });
    return isStopped ? "stopped" : "held";
  }

  release(): void {
    this.#owners.release();
  }

  askToStop(name: string): void {
    this.#owners.order(this.#prefix + name, "cancel");
  }

  /** For a name that will never be used again. */
  forget(name: string): void {
    this.#records.remove(this.#prefix + name);
  }
}
