import { existsSync } from "node:fs";
import { KB, MB } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import { parsePlan } from "../plans/plan.ts";
import { parseWorklist } from "../plans/worklist.ts";
import type { Steps } from "../protocol/steps.ts";
import { resolveTyped } from "../system/paths.ts";
import { readText } from "../system/text.ts";

const PLAN_BYTES = 256 * KB;
const WORKLIST_BYTES = 4 * MB;

/** A plan that is gone has no boxes. */
export function readPlan(directory: string, path: string): Steps {
  return parsePlan(readText(resolveTyped(directory, path), PLAN_BYTES, path) ?? "");
}

export function refuseUselessPlan(directory: string, path: string | undefined): void {
  if (path === undefined) return;
  const { open, completed } = readPlan(directory, path);
  if (!existsSync(resolveTyped(directory, path))) throw new Refusal(`The plan ${path} does not exist.`);
  if (open.length + completed.length === 0)
    throw new Refusal(`The plan ${path} has no checkboxes. Write each requirement as "- [ ] …".`);
}

export function readWorklist(directory: string, path: string): string[] {
  const text = readText(resolveTyped(directory, path), WORKLIST_BYTES, path);
  if (text === undefined) throw new Refusal(`The list ${path} does not exist.`);
  return parseWorklist(text);
}
