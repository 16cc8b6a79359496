import { readdir } from "node:fs/promises";
import { posix } from "node:path";
import { MB } from "../../../basics/quantities.ts";
import { FOREIGN_FOLDERS, walk } from "../../../system/files.ts";
import { fromRecords, git } from "../../../system/git.ts";
import { byPath } from "./paths.ts";

const USUALLY_BUILT = /^(dist|build|out|target|obj|coverage|vendor|\.next|\.gradle)$/;

export interface Listed {
  path: string;
  /** By git or, without git, by the name of its folder. */
  ignored: boolean;
}

/**
 * Lists the files on disk, so that nothing in git's index or history can hide one. Git only says which folders
 * to stay out of, and `mustEnter` overrules it. Rejects if the project's folder can't be read.
 */
export async function listProject(
  directory: string,
  mustEnter: (folder: string, foreign: boolean) => boolean,
): Promise<Listed[]> {
  // A walk would take it for empty, and so every test for removed.
  await readdir(directory);
  const byGit = await ignoredByGit(directory);
  const ignoredFolders = new Set<string>();
  const inIgnoredFolder = (path: string): boolean => ignoredFolders.has(posix.dirname(path));
  const paths = await walk(directory, (path, entry) => {
    if (!entry.isDirectory()) return true;
    const foreign = FOREIGN_FOLDERS.has(entry.name);
    const ignored = foreign || inIgnoredFolder(path) || (byGit?.has(`${path}/`) ?? USUALLY_BUILT.test(entry.name));
    if (ignored) ignoredFolders.add(path);
    return !ignored || mustEnter(path, foreign);
  });
  return paths.map((path) => ({ path, ignored: byGit?.has(path) || inIgnoredFolder(path) })).sort(byPath);
}

/** Gives nothing where git has no say: it isn't installed, there is no repository, or one ignores the whole project. */
async function ignoredByGit(directory: string): Promise<Set<string> | undefined> {
  const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  const output = await git(directory, args, { maxBytes: 64 * MB, timeoutMs: 30_000 }).catch(() => undefined);
  if (output === undefined) return undefined;
  const paths = new Set(fromRecords(output));
  return paths.has("./") ? undefined : paths;
}
