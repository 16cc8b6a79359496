import type { Stats } from "node:fs";
import { readlink } from "node:fs/promises";
import { relative, sep } from "node:path";
import { MB } from "../basics/quantities.ts";
import { entryAt, FOREIGN_FOLDERS, hashFile, listFiles, mapInBatches, stampOf } from "../system/files.ts";
import { sha256 } from "../system/text.ts";

/** Snapshots of a folder that has no git. They keep hashes, not content, and only in memory. */
export interface PlainSnapshots {
  take(): Promise<string>;
  /** Empty if either snapshot was taken by another process. */
  changedFiles(from: string, to: string): string[];
}

/** Dependencies and caches, which a repository would ignore. */
const SKIPPED = new Set([...FOREIGN_FOLDERS, ".DS_Store", ".cache", ".gradle", ".next", ".turbo"]);

/** Entries past the first limit go unseen. Past the others, a file's size and time stand for its content. */
const LIMITS = { entries: 50_000, fileBytes: 2 * MB, totalBytes: 256 * MB };

export function plainSnapshots(directory: string, limits = LIMITS): PlainSnapshots {
  const cache = new Map<string, { stamp: string; hash: string }>();
  // Each file's hashes with the version in which they appeared, so memory grows with the changes alone.
  const history = new Map<string, { version: number; hash: string | undefined }[]>();
  const versions = new Map<string, number>();

  async function hashContent(path: string, entry: Stats): Promise<string> {
    const stamp = stampOf(entry);
    const cached = cache.get(path);
    if (cached && cached.stamp === stamp) return cached.hash;
    const hash = entry.isFile() ? await hashFile(path) : `link ${await readlink(path)}`;
    if (stamp) cache.set(path, { stamp, hash });
    return hash;
  }

  async function hashFiles(): Promise<Map<string, string>> {
    const paths = await listFiles(directory, SKIPPED, limits.entries);
    const found = await mapInBatches(paths, async (path) => ({ path, entry: await entryAt(path) }));
    let totalBytes = 0;
    const hashes = await mapInBatches(found, async ({ path, entry }): Promise<[string, string][]> => {
      if (!entry) return [];
      if (entry.size <= limits.fileBytes) totalBytes += entry.size;
      const outline = `${entry.size} ${entry.mtimeMs}`;
      const tooMuch = entry.size > limits.fileBytes || totalBytes > limits.totalBytes;
      const hash = tooMuch ? outline : await hashContent(path, entry).catch(() => outline);
      return [[relative(directory, path).replaceAll(sep, "/"), hash]];
    });
    return new Map(hashes.flat());
  }

  function remember(id: string, hashes: Map<string, string>): void {
    const version = versions.size;
    versions.set(id, version);
    for (const file of new Set([...history.keys(), ...hashes.keys()])) {
      const past = history.get(file) ?? [];
      const hash = hashes.get(file);
      if (past.at(-1)?.hash !== hash) history.set(file, [...past, { version, hash }]);
    }
  }

  const hashAt = (file: string, version: number): string | undefined =>
    history.get(file)?.findLast((state) => state.version <= version)?.hash;

  return {
    async take() {
      const hashes = await hashFiles();
      const id = `files-${sha256(JSON.stringify([...hashes]))}`;
      if (!versions.has(id)) remember(id, hashes);
      return id;
    },
    changedFiles(from, to) {
      const [before, after] = [versions.get(from), versions.get(to)];
      if (before === undefined || after === undefined) return [];
      return [...history.keys()].filter((file) => hashAt(file, before) !== hashAt(file, after)).sort();
    },
  };
}
