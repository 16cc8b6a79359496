import { mkdirSync, readFileSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { filesOfPlan, locatePlan } from "../proofs/plan/place.ts";
import { writeWhole } from "../system/atomic.ts";

interface Contents {
  path: string;
  files: Map<string, Buffer>;
}

/** Undoes the agent's edits to a plan. As with the state file, any edit made while it may write counts as its own. */
export class PlanGuard {
  readonly #locate: () => string;
  readonly #folder: string;
  #kept?: Contents;

  /** `folder` gets a copy of what is undone. */
  constructor(directory: string, typed: string, folder: string) {
    this.#locate = () => locatePlan(directory, typed);
    this.#folder = folder;
  }

  #read(): Contents {
    const path = this.#locate();
    return { path, files: new Map(filesOfPlan(path).map((file) => [file, readFileSync(join(path, file))])) };
  }

  /** Remembers the plan as it stands. Call before the agent may write. */
  note(): void {
    this.#kept = this.#read();
  }

  /** Puts the plan back as it was noted, and tells whether it had changed. */
  restore(): boolean {
    const [kept, now] = [this.#kept, this.#read()];
    if (!kept?.files.size) return false;
    // A plan may have been moved.
    const { path } = now.files.size > 0 ? now : kept;
    let hasChanged = false;
    for (const file of new Set([...kept.files.keys(), ...now.files.keys()])) {
      const [was, is] = [kept.files.get(file), now.files.get(file)];
      if (was && is?.equals(was)) continue;
      hasChanged = true;
      if (is) writeWhole(join(this.#folder, `plan-${Date.now()}${file && `-${file}`}`), is);
      mkdirSync(dirname(join(path, file)), { recursive: true });
      if (was) writeWhole(join(path, file), was);
      else rmSync(join(path, file));
    }
    return hasChanged;
  }
}
