import { stripVTControlCharacters } from "node:util";
import { KB } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import type { PlanBox } from "../proofs/results.ts";
import { readBox, readLines } from "../protocol/lines.ts";
import { resolveTyped } from "../system/paths.ts";
import { readText } from "../system/text.ts";

const MAX_BYTES = 256 * KB;
/** Only one that starts a line hides boxes. Elsewhere, or unclosed, `<!--` is part of a requirement. */
const COMMENT = /^[ \t]*<!--(?:(?!<!--).)*?-->/gms;

/** A box that is marked as dropped is still open: the plan is the user's, and only a tick meets it. */
export function parsePlan(markdown: string): PlanBox[] {
  const visible = stripVTControlCharacters(markdown).replace(COMMENT, "").replaceAll("\u00A0", " ");
  return readLines(visible).flatMap(({ item }) => {
    const { mark, text } = readBox(item?.text ?? "");
    return mark === "none" || text === "" ? [] : [{ text, ticked: mark === "ticked" }];
  });
}

/** A plan that is gone has no boxes. */
export function readPlan(directory: string, path: string | undefined): PlanBox[] {
  return path === undefined ? [] : parsePlan(readText(resolveTyped(directory, path), MAX_BYTES, path) ?? "");
}

export function refuseUselessPlan(directory: string, path: string | undefined): void {
  if (path === undefined) return;
  const text = readText(resolveTyped(directory, path), MAX_BYTES, path);
  if (text === undefined) throw new Refusal(`The plan ${path} does not exist.`);
  if (parsePlan(text).length === 0)
    throw new Refusal(`The plan ${path} has no checkboxes. Write each requirement as "- [ ] …".`);
}
