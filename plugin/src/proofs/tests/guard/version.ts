import { readFile, stat } from "node:fs/promises";
import { MB } from "../../../basics/quantities.ts";
import { hashFile, stampOf } from "../../../system/files.ts";
import { sha256 } from "../../../system/text.ts";

export const MAX_TEXT_BYTES = MB;

export interface Version {
  hash: string;
  /** Missing when the file is too large to compare. */
  text?: string;
}

/** A watched file whose bytes differ from the baseline. It is new without `before`, and gone without `after`. */
export interface Change {
  path: string;
  before?: Version;
  after?: Version;
}

/** Gives nothing if the path is not a readable, regular file. */
export async function readVersion(path: string): Promise<Version | undefined> {
  try {
    const stats = await stat(path);
    if (!stats.isFile()) return undefined;
    if (stats.size > MAX_TEXT_BYTES) return { hash: await hashFile(path) };
    const bytes = await readFile(path);
    return { hash: sha256(bytes), text: new TextDecoder().decode(bytes) };
  } catch {
    return undefined;
  }
}

/** Gives nothing for a file that is missing or too large. */
export async function readSource(path: string): Promise<string | undefined> {
  const stats = await stat(path).catch(() => undefined);
  return stats && stats.size <= MAX_TEXT_BYTES ? (await readVersion(path))?.text : undefined;
}

/** Spares reading a file that hasn't changed. It follows a link, as `readVersion` does. */
export function readStamp(path: string): Promise<string | undefined> {
  return stat(path).then(stampOf, () => undefined);
}
