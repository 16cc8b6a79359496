import { createHash } from "node:crypto";
import { createReadStream, type Dirent, type Stats } from "node:fs";
import { lstat, readdir } from "node:fs/promises";
import { join } from "node:path";
import { HOST_FOLDER } from "./paths.ts";

const OWN_FILE = new RegExp(
  String.raw`(^|[\\/])(${HOST_FOLDER}[\\/]auto-loop[^\\/]*\.local\.md[^\\/]*|\.pi[\\/]loop\.log)$`,
);
const BATCH_SIZE = 64;
/** The coarsest clock of a file system: a file younger than this can change again and keep its times. */
const CLOCK_TICK_MS = 2000;

/** Version control, dependencies and caches: never a project's own work. */
export const FOREIGN_FOLDERS: ReadonlySet<string> = new Set([
  ...[".git", ".hg", ".svn", "node_modules", ".venv", "venv", "site-packages", ".tox", ".nox"],
  ...["__pycache__", ".mypy_cache", ".pytest_cache", ".ruff_cache"],
]);

/** Whether the plugin writes this file by itself, so that a change to it is nobody's work. */
export const isOwnFile = (path: string): boolean => OWN_FILE.test(path);

/** What is at `path`, without following a link. */
export const entryAt = (path: string): Promise<Stats | undefined> => lstat(path).catch(() => undefined);

/** What differs whenever a file's bytes do, since `touch` can't set the change time back. None while it is too fresh. */
export function stampOf({ size, mtimeMs, ctimeMs, ino }: Stats): string | undefined {
  return Date.now() - ctimeMs < CLOCK_TICK_MS ? undefined : `${size} ${mtimeMs} ${ctimeMs} ${ino}`;
}

/** The SHA-256 of a file of any size. */
export async function hashFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest("hex");
}

/** Maps a few items at a time, which leaves file handles and the event loop for the host. */
export async function mapInBatches<T, R>(items: T[], map: (item: T) => Promise<R>): Promise<R[]> {
  const results: R[] = [];
  for (let start = 0; start < items.length; start += BATCH_SIZE) {
    results.push(...(await Promise.all(items.slice(start, start + BATCH_SIZE).map(map))));
  }
  return results;
}

/**
 * The files and links under `root`, shallowest first, as relative paths with forward slashes. It leaves out our own,
 * and the files and folders that `takes` turns down. Links are not entered, so there are no cycles. A folder that
 * can't be read counts as empty.
 */
export async function walk(
  root: string,
  takes: (path: string, entry: Dirent) => boolean,
  limit = Infinity,
): Promise<string[]> {
  const read = async (folder: string): Promise<[string, Dirent][]> => {
    const entries = await readdir(join(root, folder), { withFileTypes: true }).catch(() => []);
    return entries.sort((a, b) => (a.name < b.name ? -1 : 1)).map((entry) => [folder + entry.name, entry]);
  };
  const prefix = join(root, "/");
  const files: string[] = [];
  const folders = [""];
  let visited = 0;
  while (folders.length > 0) {
    const listings = await Promise.all(folders.splice(0, BATCH_SIZE).map(read));
    for (const [path, entry] of listings.flat()) {
      if (!takes(path, entry) || isOwnFile(prefix + path)) continue;
      if (++visited > limit) return files;
      if (entry.isDirectory()) folders.push(`${path}/`);
      else if (entry.isFile() || entry.isSymbolicLink()) files.push(path);
    }
  }
  return files;
}

/** A walk that passes over the `skipped` names, and gives whole paths. */
export async function listFiles(root: string, skipped: ReadonlySet<string>): Promise<string[]> {
  const paths = await walk(root, (_path, { name }) => !skipped.has(name));
  return paths.map((path) => join(root, path));
}
