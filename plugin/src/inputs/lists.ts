import { existsSync } from "node:fs";
import { Refusal } from "../basics/refusal.ts";
import { PlanFile } from "../proofs/plan/file.ts";
import { readFile } from "../reading/index.ts";
import { resolveTyped } from "../system/paths.ts";

export function refuseProblems(path: string, problems: string[]): void {
  if (problems.length === 0) return;
  const more = problems.length > 10 ? [`… and ${problems.length - 10} more.`] : [];
  const advice = `Mend that first. "auto-loop tasks ${path}" shows how it is read.`;
  throw new Refusal([`The plan ${path} can't be followed.`, ...problems.slice(0, 10), ...more, advice].join("\n"));
}

export async function refuseUselessPlan(directory: string, path: string | undefined): Promise<void> {
  if (path === undefined) return;
  const file = new PlanFile(directory, path);
  const boxes = await file.boxes();
  if (boxes && Object.values(boxes).some((texts) => texts.length > 0)) return;
  // This refuses a plan that is missing or empty. What gets past it has only tasks that need no tick or can't get one.
  await file.open();
  throw new Refusal(`The plan ${path} has no checkboxes that are required. Write each requirement as "- [ ] …".`);
}

export async function readWorklist(directory: string, path: string): Promise<string[]> {
  const source = existsSync(resolveTyped(directory, path)) && new PlanFile(directory, path).source();
  if (!source) throw new Refusal(`The list ${path} does not exist.`);
  return readFile(path, "parseWorklist", source);
}

/** Refuses a plan that `--each` can't follow: its items can't build on each other, and have no checks of their own. */
export async function refuseUnlessList(directory: string, path: string): Promise<void> {
  const source = new PlanFile(directory, path).source();
  const why = source && (await readFile(path, "whyNoList", source));
  if (why)
    throw new Refusal(
      `--each can't follow the plan ${path}, as ${why}. Use: auto-loop run --tasks ${path} --parallel <n>`,
    );
}
