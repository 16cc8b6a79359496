import { existsSync, readFileSync, rmSync } from "node:fs";
import { isAbsolute, join, posix } from "node:path";
import { pick } from "../basics/collections.ts";
import type { Definition } from "../engine/definition.ts";
import { FIRST_TAG, type PlanSource } from "../plans/task.ts";
import { PlanFile, tick } from "../proofs/plan/file.ts";
import { writeWhole } from "../system/atomic.ts";
import type { Amendment } from "../workspace/staging.ts";
import type { Scope } from "./scope.ts";

type Files = PlanSource["files"];

/** A loop keeps to the tag that it began with. */
export function planFileOf(directory: string, { options }: Definition): PlanFile {
  return new PlanFile(directory, options.tasks ?? "", options.planTag ?? FIRST_TAG);
}

/** The tick of the task in hand. It goes in before the commit, where hooks expect it, and out again if that fails. */
export class Tick {
  readonly #plan: PlanFile;
  readonly #key: string;
  /** The path of a copy of the plan's files from before the tick, kept until that is confirmed or withdrawn. */
  readonly #note: string;

  constructor({ loop, folder, checkout }: Scope) {
    this.#plan = planFileOf(checkout.workspace.directory, loop.definition);
    this.#key = loop.plan.current?.key ?? "";
    this.#note = join(folder, "unticked.json");
  }

  #unticked(source: PlanSource, others: Files = {}): PlanSource {
    return { ...source, files: { ...source.files, ...JSON.parse(readFileSync(this.#note, "utf8")), ...others } };
  }

  make(): Promise<void> {
    return this.#plan.change(async (source) => {
      const ticked = await tick(source, this.#key);
      if (!existsSync(this.#note)) writeWhole(this.#note, JSON.stringify(pick(source.files, Object.keys(ticked))));
      return ticked;
    });
  }

  /** The same tick for the files as the branch has them, without the user's edits. Call after `make`. */
  amendments(path: string): Amendment[] {
    const source = this.#plan.source();
    const isInRepository = !path.startsWith("../") && !isAbsolute(path);
    if (!source || !isInRepository) return [];
    const files = "" in source.files ? [""] : Object.keys(JSON.parse(readFileSync(this.#note, "utf8")));
    return files.map((file) => ({
      path: posix.join(path, file),
      change: async (text) => (await tick(this.#unticked(source, { [file]: text }), this.#key))[file] ?? text,
    }));
  }

  confirm(): void {
    rmSync(this.#note, { force: true });
  }

  async withdraw(): Promise<void> {
    if (!existsSync(this.#note)) return;
    await this.#plan.change(async (source) => {
      const before = this.#unticked(source);
      const ticked = await tick(before, this.#key);
      const files = Object.keys(ticked);
      // The user may have edited the plan meanwhile.
      const isAsLeft = files.length > 0 && files.every((file) => source.files[file] === ticked[file]);
      return isAsLeft ? pick(before.files, files) : tick(source, this.#key, false);
    });
    this.confirm();
  }
}
