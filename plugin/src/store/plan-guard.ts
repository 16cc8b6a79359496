import { copyFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { openPlan } from "../proofs/plan/file.ts";
import { writeWhole } from "../system/atomic.ts";

/** Keeps the agent's hands off a plan, as is done for the state file: by time, and not by author. */
export class PlanGuard {
  readonly #locate: () => string;
  readonly #folder: string;
  #kept?: { path: string; bytes: Buffer };

  /** `folder` gets a copy of what is undone. */
  constructor(directory: string, typed: string, folder: string) {
    this.#locate = () => openPlan(directory, typed).path;
    this.#folder = folder;
  }

  /** A plan may have been moved. */
  #path(): string | undefined {
    if (this.#kept && existsSync(this.#kept.path)) return this.#kept.path;
    try {
      return this.#locate();
    } catch {
      return undefined;
    }
  }

  /** Before the agent may write. */
  note(): void {
    const path = this.#path();
    this.#kept = path ? { path, bytes: readFileSync(path) } : undefined;
  }

  /** Puts the plan back as it was noted, and tells whether it had changed. */
  restore(): boolean {
    const [kept, path] = [this.#kept, this.#path()];
    if (!kept || (path && readFileSync(path).equals(kept.bytes))) return false;
    if (path) copyFileSync(path, join(this.#folder, `plan-${Date.now()}`));
    mkdirSync(dirname(path ?? kept.path), { recursive: true });
    writeWhole(path ?? kept.path, kept.bytes);
    return true;
  }
}
