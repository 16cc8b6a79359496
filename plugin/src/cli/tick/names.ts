import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { Owners } from "../../store/owners.ts";
import { Records } from "../../store/records.ts";
import { gitRoot, namesIn, openCodeLayout } from "../../system/paths.ts";

/** Windows has no folder called `aux` or `con`. */
const PREFIX = "tick-";

/**
 * The names of a project's running ticks. A name is owned as a loop is, so a killed tick frees it, and a stop is an
 * order that its owner collects: no signal goes to a process id that may have been reused.
 */
export class TickNames {
  readonly #records: Records;
  readonly #owners: Owners;

  constructor(directory: string) {
    this.#records = new Records({ ...openCodeLayout(gitRoot(directory) ?? directory), projectFolder: "ticks" });
    this.#owners = new Owners(this.#records);
  }

  running(): string[] {
    return namesIn(dirname(this.#records.folderOf(PREFIX)))
      .filter((id) => this.#owners.isDriven(id))
      .map((id) => id.slice(PREFIX.length));
  }

  claim(name: string): boolean {
    mkdirSync(this.#records.folderOf(PREFIX + name), { recursive: true, mode: 0o700 });
    if (!this.#owners.claim(PREFIX + name, true)) return false;
    // A stop that an earlier tick of this name never collected is not meant for this one.
    this.#owners.takeOrders();
    return true;
  }

  /** The owner calls this every few seconds at least, which also keeps its claim. */
  check(name: string): "held" | "stopped" | "lost" {
    this.#owners.renew();
    if (!this.#owners.holds(PREFIX + name)) return "lost";
    return this.#owners.takeOrders().length > 0 ? "stopped" : "held";
  }

  release(): void {
    this.#owners.release();
  }

  askToStop(name: string): void {
    this.#owners.order(PREFIX + name, "cancel");
  }
}
