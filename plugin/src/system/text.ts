import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import { KB, MB } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";

function formatBytes(bytes: number): string {
  return bytes >= MB ? `${Math.ceil((bytes / MB) * 10) / 10} MB` : `${Math.ceil(bytes / KB)} KB`;
}

/** A file that the user writes, without its BOM; nothing if it is not there. `name` is what a refusal calls it. */
export function readText(path: string, maxBytes: number, name = path): string | undefined {
  return readExactText(path, maxBytes, name)?.replace(/^\uFEFF/, "");
}

/** With its BOM, for a text that is written back. */
export function readExactText(path: string, maxBytes: number, name = path): string | undefined {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isFile()) throw new Refusal(`${name} is not a file.`);
  if (stats.size > maxBytes)
    throw new Refusal(`${name} is ${formatBytes(stats.size)}, and the limit is ${formatBytes(maxBytes)}.`);
  const bytes = readFileSync(path);
  if (bytes.includes(0)) throw new Refusal(`${name} has NUL bytes, as UTF-16 and binary files do. Save it as UTF-8.`);
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    throw new Refusal(`${name} is not UTF-8 text. Save it as UTF-8.`);
  }
}

export function sha256(data: string | Buffer): string {
  return createHash("sha256").update(data).digest("hex");
}

export function digest(text: string): string {
  return sha256(text).slice(0, 16);
}
