import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { writeWhole } from "../../system/atomic.ts";

/** What `init` does to one file. It works out every change before it makes the first. */
export type Change =
  { action: "create" | "update"; path: string; text: string } | { action: "remove" | "keep"; path: string };

/** With its BOM, so that an edit can put it back. */
export function textAt(path: string): string | undefined {
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}

/** Git may check a file out with CRLF, and an editor may add a BOM. Neither is an edit. */
export function plain(text: string): string {
  return text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
}

/** No change if the file says this already. */
export function write(path: string, text: string): Change[] {
  const present = textAt(path);
  if (present === undefined) return [{ action: "create", path, text }];
  return plain(present) === plain(text) ? [] : [{ action: "update", path, text }];
}

function remove(path: string): void {
  rmSync(path);
  for (let folder = dirname(path); readdirSync(folder).length === 0; folder = dirname(folder)) rmdirSync(folder);
}

export function apply(change: Change): void {
  if (change.action === "remove") remove(change.path);
  if (!("text" in change)) return;
  mkdirSync(dirname(change.path), { recursive: true });
  writeWhole(change.path, change.text);
}
