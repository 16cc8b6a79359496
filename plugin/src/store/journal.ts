import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { DatedEntry, JournalEntry } from "../engine/journal.ts";
import { objectsIn } from "../system/json-lines.ts";

const FILE = "journal.jsonl";

/** Each entry starts with a line break, so a line torn by a crash can't spoil the one after it. */
export function appendJournal(folder: string, entry: JournalEntry): void {
  appendFileSync(join(folder, FILE), `\n${JSON.stringify({ at: Date.now(), ...entry })}`);
}

export function readJournal(folder: string): DatedEntry[] {
  const path = join(folder, FILE);
  return existsSync(path) ? objectsIn(readFileSync(path, "utf8").split("\n")) : [];
}
