import { access, constants, copyFile, rename, rm, stat, utimes } from "node:fs/promises";
import { dirname, join } from "node:path";
import { entryAt, isOwnFile, mapInBatches } from "../system/files.ts";
import { fromRecords, git, repositoryRoot, toRecords } from "../system/git.ts";
import { digest } from "../system/text.ts";
import { type PrivateIndex, withPrivateIndex } from "./private-index.ts";

/** The mode of a submodule or nested repository in a tree. */
export const NESTED_MODE = "160000";

export const isTreeId = (snapshot: string): boolean => /^[0-9a-f]{40,64}$/.test(snapshot);

/**
 * Stores the tracked and untracked files at `root` as a tree, and returns its id.
 * Each call works on its own copy of the last index, whose file times spare it from reading unchanged files.
 */
export function writeTree(root: string, store: string): Promise<string> {
  const lastIndex = join(store, `index-${digest(root)}`);
  return withPrivateIndex(root, store, async (index) => {
    let tree: string;
    try {
      await copyIndex(lastIndex, index.file);
      tree = await update(index, root, store);
    } catch {
      // There is no last index, it is damaged, or `git gc` has removed objects that it names.
      await rm(index.file, { force: true });
      tree = await update(index, root, store);
    }
    // Only a cache, and Windows refuses while another process reads it.
    await rename(index.file, lastIndex).catch(() => {});
    return tree;
  });
}

/** Git rereads the files that are as young as the index, so a copy must not look any younger. */
async function copyIndex(from: string, to: string): Promise<void> {
  const seconds = Math.floor((await stat(from)).mtimeMs / 1000);
  await copyFile(from, to);
  await utimes(to, seconds, seconds);
}

// `git add --all` won't do: it keeps what has since been ignored, misses tracked files
// that match an ignore rule, and fails on a nested repository with no commit.
async function update(index: PrivateIndex, root: string, store: string): Promise<string> {
  const [listed, staged, touched] = await Promise.all([
    git(root, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"]).then(fromRecords),
    index.git(["ls-files", "-z", "--stage"]).then(fromRecords),
    index.git(["diff-files", "-z", "--name-only", "--ignore-submodules"]).then(fromRecords),
  ]);
  const wanted = new Set(listed.filter((path) => !isOwnFile(path)).map((path) => path.replace(/\/$/, "")));
  const outdated = new Set(touched);
  for (const entry of staged) {
    const path = entry.slice(entry.indexOf("\t") + 1);
    if (entry.startsWith(NESTED_MODE) || !wanted.has(path)) outdated.add(path);
    if (!outdated.has(path)) wanted.delete(path);
  }
  const { files, folders } = await classify(root, [...wanted]);

  async function apply(flags: string[], records: string[]): Promise<void> {
    if (records.length > 0) await index.git(["update-index", "-z", ...flags], toRecords(records));
  }
  await apply(["--force-remove", "--stdin"], [...outdated]);
  await apply(["--add", "--remove", "--replace", "--stdin"], files);
  await apply(["--index-info"], await nestedEntries(root, folders, store));
  return (await index.git(["write-tree"])).trim();
}

/** Leaves out what git would fail on: paths that are gone, unreadable, special or behind a link. */
async function classify(root: string, paths: string[]): Promise<{ files: string[]; folders: string[] }> {
  const known = new Map([[".", Promise.resolve(true)]]);
  function isRealFolder(path: string): Promise<boolean> {
    const answer =
      known.get(path) ??
      isRealFolder(dirname(path)).then(async (real) => real && !!(await entryAt(join(root, path)))?.isDirectory());
    known.set(path, answer);
    return answer;
  }

  const files: string[] = [];
  const folders: string[] = [];
  await mapInBatches(paths, async (path) => {
    if (!(await isRealFolder(dirname(path)))) return;
    const entry = await entryAt(join(root, path));
    if (entry?.isDirectory()) folders.push(path);
    else if (entry?.isSymbolicLink() || (entry?.isFile() && (await isReadable(join(root, path))))) files.push(path);
  });
  // Git inserts into a sorted array, which is only fast in order.
  return { files: files.sort(), folders };
}

const isReadable = (path: string): Promise<boolean> =>
  access(path, constants.R_OK).then(
    () => true,
    () => false,
  );

/** A nested repository is entered under its own snapshot, not its commit, so that uncommitted work in it shows. */
async function nestedEntries(root: string, folders: string[], store: string): Promise<string[]> {
  const entries: string[] = [];
  for (const folder of folders) {
    const nested = await repositoryRoot(join(root, folder));
    if (!nested || nested.length <= root.length) continue;
    // Someone else's checkout, read-only perhaps, must not cost us the rest of the workspace.
    const tree = await writeTree(nested, store).catch(() => undefined);
    if (tree) entries.push(`${NESTED_MODE} ${tree}\t${folder}`);
  }
  return entries;
}
