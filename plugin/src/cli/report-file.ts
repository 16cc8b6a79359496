import { accessSync, constants, existsSync, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { Refusal } from "../basics/refusal.ts";
import { plainText } from "../system/terminal.ts";

/** Call before the work that the report tells of. `flag` is the one that named the file. */
export function refuseUnwritable(flag: string, typed: string): void {
  const path = resolve(typed);
  const exists = existsSync(path);
  if (exists && statSync(path).isDirectory()) throw new Refusal(`${flag} needs a file, and ${path} is a folder.`);
  if (!existsSync(dirname(path)) || !statSync(dirname(path)).isDirectory())
    throw new Refusal(`The folder for ${flag} ${typed} does not exist.`);
  try {
    accessSync(exists ? path : dirname(path), constants.W_OK);
  } catch {
    throw new Refusal(`You have no permission to write ${flag} ${typed}.`);
  }
}

export function writeReport(path: string, report: string): void {
  writeFileSync(path, `${plainText(report)}\n`);
}
