import { MB } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import { parseWorklist } from "../plans/worklist.ts";
import { openPlan, readBoxes } from "../proofs/plan/file.ts";
import { resolveTyped } from "../system/paths.ts";
import { readText } from "../system/text.ts";

const WORKLIST_BYTES = 4 * MB;

export function refuseUselessPlan(directory: string, path: string | undefined): void {
  if (path === undefined) return;
  const boxes = readBoxes(directory, path);
  if (boxes && Object.values(boxes).some((texts) => texts.length > 0)) return;
  // This refuses a plan that is missing or empty. What gets past it has only tasks that need no tick or can't get one.
  openPlan(directory, path);
  throw new Refusal(`The plan ${path} has no checkboxes that are required. Write each requirement as "- [ ] …".`);
}

export function readWorklist(directory: string, path: string): string[] {
  const text = readText(resolveTyped(directory, path), WORKLIST_BYTES, path);
  if (text === undefined) throw new Refusal(`The list ${path} does not exist.`);
  return parseWorklist(text, path);
}
