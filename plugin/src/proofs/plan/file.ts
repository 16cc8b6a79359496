import { existsSync, realpathSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { MB } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import type { Outline } from "../../plans/outline.ts";
import { planOf, readOutline } from "../../plans/plan.ts";
import type { Plan } from "../../plans/task.ts";
import { noSteps, type Steps } from "../../protocol/steps.ts";
import { writeWhole } from "../../system/atomic.ts";
import { isWithin, portablePath, resolveTyped } from "../../system/paths.ts";
import { readExactText, readText } from "../../system/text.ts";

interface PlanFile {
  /** Absolute. It differs from the typed one where the plan has been moved to a folder such as `done`. */
  path: string;
  plan: Plan;
}

const PLAN_BYTES = 4 * MB;
const FINISHED_FOLDERS = ["done", "completed", "archive"];

/** Agents file a finished plan away: in a folder beside it, beside its own folder, or under `plans`. */
function locate(directory: string, typed: string): string {
  const path = resolveTyped(directory, typed);
  const folder = dirname(path);
  const homes = [folder, ...[dirname(folder)].filter((above) => isWithin(directory, above)), join(directory, "plans")];
  const moved = homes.flatMap((home) => FINISHED_FOLDERS.map((name) => join(home, name, basename(path))));
  return [path, ...moved].find((each) => existsSync(each)) ?? path;
}

function outlineAt(path: string, typed: string): Outline | undefined {
  const text = readText(path, PLAN_BYTES, typed);
  return text === undefined ? undefined : readOutline(text, typed);
}

/** Refuses a plan that is missing, too large, no text or without tasks. */
export function openPlan(directory: string, typed: string): PlanFile {
  const path = locate(directory, typed);
  const outline = outlineAt(path, typed);
  if (!outline) throw new Refusal(`The plan ${typed} does not exist.`);
  const plan = planOf(outline);
  if (plan.tasks.length === 0)
    throw new Refusal(
      `The plan ${typed} has no checkboxes or tasks. Write each as "- [ ] …", or in JSON as an object with a "title" in a list of "tasks".`,
    );
  return { path, plan };
}

/** Where the plan is, as git names it. */
export function planPathFrom(root: string, directory: string, typed: string): string {
  return portablePath(root, realpathSync(openPlan(directory, typed).path));
}

/** Every box but the optional ones that are not ticked; nothing if the plan is gone. */
export function readBoxes(directory: string, typed: string): Steps | undefined {
  const outline = outlineAt(locate(directory, typed), typed);
  const steps = noSteps();
  for (const { text, mark, optional } of outline?.boxes ?? [])
    if (mark === "ticked" || !optional) steps[mark === "ticked" ? "completed" : mark].push(text);
  return outline && steps;
}

/** Rewrites the plan as it is this very moment. Does nothing where it is gone. */
export function changePlan(directory: string, typed: string, change: (text: string) => string): void {
  const path = locate(directory, typed);
  const text = readExactText(path, PLAN_BYTES, typed);
  const changed = text && change(text);
  if (changed && changed !== text) writeWhole(path, changed);
}
