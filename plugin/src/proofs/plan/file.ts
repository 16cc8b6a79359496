import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { MB } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import type { Plan, PlanSource } from "../../plans/task.ts";
import type { Steps } from "../../protocol/steps.ts";
import { readFile } from "../../reading/index.ts";
import { writeWhole } from "../../system/atomic.ts";
import { readExactText } from "../../system/text.ts";
import { currentTagOf, filesOfPlan, finishedBeside, locatePlan } from "./place.ts";

type Files = PlanSource["files"];

const PLAN_BYTES = 4 * MB;

/** A plan on disk, as it is at each moment. Without a `tag` it follows Task Master's current one. */
export class PlanFile {
  readonly #directory: string;
  readonly #typed: string;
  readonly tag?: string;

  constructor(directory: string, typed: string, tag?: string) {
    this.#directory = directory;
    this.#typed = typed;
    this.tag = tag ?? currentTagOf(this.path);
  }

  /** Absolute. It differs from the typed one where the plan has been moved to a folder such as `done`. */
  get path(): string {
    return locatePlan(this.#directory, this.#typed);
  }

  /** Nothing if the plan is gone. */
  source(): PlanSource | undefined {
    const [path, name] = [this.path, this.#typed];
    if (!existsSync(path)) return undefined;
    const names = filesOfPlan(path);
    if (names.length > 1 && names.reduce((sum, file) => sum + statSync(join(path, file)).size, 0) > PLAN_BYTES)
      throw new Refusal(`The files in ${name} are over the limit of ${PLAN_BYTES / MB} MB.`);
    const textOf = (file: string): string => readExactText(join(path, file), PLAN_BYTES, file ? file : name) ?? "";
    const files = Object.fromEntries(names.map((file) => [file, textOf(file)]));
    return { name, files, tag: this.tag, finished: finishedBeside(path) };
  }

  /** Refuses a plan that is missing, too large, no text or without tasks. */
  async open(): Promise<Plan> {
    const [source, typed] = [this.source(), this.#typed];
    if (!source) throw new Refusal(`The plan ${typed} does not exist.`);
    const plan = await readFile(typed, "readPlan", source);
    if (plan.tasks.length > 0) return plan;
    const advice =
      "" in source.files
        ? 'Write each as "- [ ] …", or in JSON or YAML as an object with a "title" in a list of "tasks".'
        : 'In a folder, each is a Markdown file with a "title" in its front matter.';
    const said = [...plan.problems, ...plan.remarks];
    throw new Refusal([`The plan ${typed} has no checkboxes or tasks. ${advice}`, ...said].join("\n"));
  }

  async boxes(): Promise<Steps | undefined> {
    const source = this.source();
    return source && readFile(source.name, "readBoxes", source);
  }

  /** Writes the files that `change` gives. If the user saves the plan meanwhile, it is asked again. */
  async change(change: (source: PlanSource) => Promise<Files>): Promise<void> {
    const source = this.source();
    const changed = Object.entries(source ? await change(source) : {});
    const now = this.source();
    if (now && changed.some(([file]) => now.files[file] !== source?.files[file])) return this.change(change);
    for (const [file, text] of now ? changed : []) writeWhole(join(this.path, file), text);
  }
}

/** The files that change when a task is ticked, or else opened again. */
export function tick(source: PlanSource, key: string, isDone = true): Promise<Files> {
  return readFile(source.name, "tick", source, key, isDone);
}
