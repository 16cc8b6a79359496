// What a loop is doing from moment to moment. Unlike the journal it is no record: only its end is ever wanted.

import { appendFileSync, existsSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { clip, KB } from "../basics/quantities.ts";
import type { Activity } from "../messages/activity.ts";
import { objectsIn } from "../system/json-lines.ts";

const FILE = "activity.jsonl";
const MOST_BYTES = 256 * KB;
const LONGEST_TEXT = 200;

export function noteActivity(folder: string, type: Activity["type"], text: string): void {
  const path = join(folder, FILE);
  if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MOST_BYTES) rmSync(path);
  appendFileSync(path, `\n${JSON.stringify({ at: Date.now(), type, text: clip(text, LONGEST_TEXT) })}`);
}

/** Oldest first. The list begins anew when it has grown long. */
export function readActivity(folder: string, count = Number.POSITIVE_INFINITY): Activity[] {
  const path = join(folder, FILE);
  return existsSync(path) ? objectsIn(readFileSync(path, "utf8").split("\n").slice(-count)) : [];
}
