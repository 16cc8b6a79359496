import type { Stats } from "node:fs";
import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";

const OWN_FILE = /(^|[\\/])(\.(opencode|pi)[\\/]auto-loop[^\\/]*\.local\.md[^\\/]*|\.pi[\\/]loop\.log)$/;
const BATCH_SIZE = 64;

/** Whether the plugin writes this file by itself, so that a change to it is nobody's work. */
export const isOwnFile = (path: string): boolean => OWN_FILE.test(path);

/** What is at `path`, without following a link. */
export const entryAt = (path: string): Promise<Stats | undefined> => lstat(path).catch(() => undefined);

/** Maps a few items at a time, which leaves file handles and the event loop for the host. */
export async function mapInBatches<T, R>(items: T[], map: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let start = 0; start < items.length; start += BATCH_SIZE) {
    results.push(...(await Promise.all(items.slice(start, start + BATCH_SIZE).map(map))));
  }
  return results;
}

/**
 * The files and links under `root`, shallowest first, without our own and those under a `skipped` name.
 * Links are not entered, so there are no cycles. A folder that can't be read counts as empty.
 */
export async function listFiles(root: string, skipped: ReadonlySet<string>, limit = Infinity): Promise<string[]> {
  const files: string[] = [];
  const folders = [root];
  let visited = 0;
  for (const folder of folders) {
    const entries = await readdir(folder, { withFileTypes: true }).catch(() => []);
    for (const entry of entries.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = join(folder, entry.name);
      if (skipped.has(entry.name) || isOwnFile(path)) continue;
      if (++visited > limit) return files;
      if (entry.isDirectory()) folders.push(path);
      else if (entry.isFile() || entry.isSymbolicLink()) files.push(path);
    }
  }
  return files;
}
