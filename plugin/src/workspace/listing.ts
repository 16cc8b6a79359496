import { lstatSync, type Stats } from "node:fs";
import { posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import { FOREIGN_FOLDERS } from "../system/files.ts";
import { fromRecords, git } from "../system/git.ts";
import { isRepository } from "../system/paths.ts";
import type { Repository } from "./repository.ts";

/** Dependencies and caches are nobody's work, even where no .gitignore says so. */
const SKIPPED = [...FOREIGN_FOLDERS, ".DS_Store", ".cache", ".gradle", ".next", ".turbo"];
export const OTHERS = [
  "ls-files",
  "-z",
  "--others",
  "--exclude-standard",
  ...SKIPPED.map((name) => `--exclude=${name}`),
];
const BETWEEN_BREATHS = 1000;

/**
 * What the repository at `folder` tracks and what it does not ignore, each path after a tag and a space. The tag of an
 * untracked one is `?`. Any other folder is all untracked.
 */
export async function listFolder(repository: Repository, folder: string): Promise<string[]> {
  const asPlain = (): Promise<string> => repository.withIndex(folder, (empty) => empty.git([...OTHERS, "-t"]));
  return fromRecords(
    await (isRepository(folder) ? git(folder, [...OTHERS, "-t", "--cached"]).catch(asPlain) : asPlain()),
  );
}

/** What is at `path`, without following a link. One call after another is several times quicker than promises. */
export function entryNow(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Pauses now and then, so as not to hold the host up. */
export async function visitEach(
  root: string,
  paths: Iterable<string>,
  visit: (path: string, entry: Stats) => void,
): Promise<void> {
  let count = 0;
  for (const path of paths) {
    if (++count % BETWEEN_BREATHS === 0) await setImmediate();
    const entry = entryNow(`${root}/${path}`);
    if (entry) visit(path, entry);
  }
}

/** What is at each path. Leaves out those that are gone or behind a link. */
export async function lookAt(root: string, paths: Iterable<string>): Promise<Map<string, Stats>> {
  const folders = new Map([[".", true]]);
  const isRealFolder = (path: string): boolean => {
    const real =
      folders.get(path) ?? (isRealFolder(posix.dirname(path)) && entryNow(`${root}/${path}`)?.isDirectory() === true);
    folders.set(path, real);
    return real;
  };
  const entries = new Map<string, Stats>();
  await visitEach(root, paths, (path, entry) => isRealFolder(posix.dirname(path)) && entries.set(path, entry));
  return entries;
}
