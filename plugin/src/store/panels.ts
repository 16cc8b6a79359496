import { randomUUID } from "node:crypto";
import { mkdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { namesIn } from "../system/paths.ts";
import type { Records } from "./records.ts";

/** A terminal that was killed can't take its lease back, so the lease is short. */
const LEASE_MS = 10_000;

const folderOf = (records: Records): string => join(records.root, "panels");

function isFresh(path: string): boolean {
  return Math.abs(Date.now() - (statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0)) < LEASE_MS;
}

/** Whether a live panel shows this project's loops. */
export function hasPanel(records: Records): boolean {
  return namesIn(folderOf(records)).some((name) => isFresh(join(folderOf(records), name)));
}

/** How one terminal's panel tells the server, which may be another process, that it is on screen. */
export class PanelLease {
  readonly #folder: string;
  readonly #name = randomUUID();
  #renewedAt = 0;

  constructor(records: Records) {
    this.#folder = folderOf(records);
  }

  /** Call at least every few seconds while a loop is shown. */
  renew(): void {
    if (Math.abs(Date.now() - this.#renewedAt) < LEASE_MS / 3) return;
    mkdirSync(this.#folder, { recursive: true });
    writeFileSync(join(this.#folder, this.#name), `${Date.now()}`);
    this.#renewedAt = Date.now();
  }

  /** Also clears away the leases of terminals that were killed. */
  release(): void {
    this.#renewedAt = 0;
    for (const name of namesIn(this.#folder)) {
      const path = join(this.#folder, name);
      if (name === this.#name || !isFresh(path)) rmSync(path, { force: true });
    }
  }
}
