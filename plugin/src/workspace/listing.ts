import { existsSync, lstatSync, type Stats } from "node:fs";
import { join, posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import { FOREIGN_FOLDERS } from "../system/files.ts";
import { fromRecords, git } from "../system/git.ts";
import type { Repository } from "./repository.ts";

/** Dependencies and caches are nobody's work, even where no .gitignore says so. */
const SKIPPED = [...FOREIGN_FOLDERS, ".DS_Store", ".cache", ".gradle", ".next", ".turbo"];
const OTHERS = ["ls-files", "-z", "--others", "--exclude-standard", ...SKIPPED.map((name) => `--exclude=${name}`)];
const BETWEEN_BREATHS = 5000;

/** Paths from the root, with forward slashes. */
export interface Listing {
  tracked: string[];
  untracked: string[];
}

/** What the repository at `folder` tracks, and what it does not ignore. Any other folder is all untracked. */
export async function listFolder(repository: Repository, folder: string): Promise<Listing> {
  const asRepository = async (): Promise<Listing> => {
    const records = fromRecords(await git(folder, [...OTHERS, "--cached", "-t"]));
    const listing: Listing = { tracked: [], untracked: [] };
    for (const record of records) listing[record.startsWith("?") ? "untracked" : "tracked"].push(record.slice(2));
    return listing;
  };
  const asPlain = async (): Promise<Listing> => {
    const untracked = await repository.withIndex(folder, (empty) => empty.git(OTHERS));
    return { tracked: [], untracked: fromRecords(untracked) };
  };
  return existsSync(join(folder, ".git")) ? asRepository().catch(asPlain) : asPlain();
}

/** What is at each path. Leaves out those that are gone or behind a link. */
export async function lookAt(root: string, paths: Iterable<string>): Promise<Map<string, Stats>> {
  const entryOf = (path: string): Stats | undefined => {
    try {
      return lstatSync(`${root}/${path}`, { throwIfNoEntry: false });
    } catch {
      return undefined;
    }
  };
  const folders = new Map([[".", true]]);
  const isRealFolder = (path: string): boolean => {
    const real = folders.get(path) ?? (isRealFolder(posix.dirname(path)) && entryOf(path)?.isDirectory() === true);
    folders.set(path, real);
    return real;
  };
  const entries = new Map<string, Stats>();
  let count = 0;
  for (const path of paths) {
    // One call after another is several times quicker than promises, but must not hold the host up.
    if (++count % BETWEEN_BREATHS === 0) await setImmediate();
    const entry = isRealFolder(posix.dirname(path)) && entryOf(path);
    if (entry) entries.set(path, entry);
  }
  return entries;
}
