import { mkdir, rm, rmdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import { entryAt } from "../system/files.ts";
import { fromRecords, git, toRecords } from "../system/git.ts";
import { NESTED_MODE } from "./git-snapshot.ts";
import { type PrivateIndex, withPrivateIndex } from "./private-index.ts";
import type { Workspace } from "./workspace.ts";

/** Paths from the top of the repository. */
export interface RestoredFiles {
  written: string[];
  deleted: string[];
  /** Left alone though they differ: ignored in either state, blocked by such a file, or in a nested repository. */
  skipped: string[];
}

interface Difference {
  path: string;
  action: "create" | "overwrite" | "delete";
  nested: boolean;
}

/** Turns the files at `root` from the tree `present` into the tree `target`, losing nothing that `present` lacks. */
export function restoreTree(
  workspace: Workspace,
  root: string,
  present: string,
  target: string,
): Promise<RestoredFiles> {
  return withPrivateIndex(root, workspace.store, async (index) => {
    await index.git(["read-tree", target]);
    const all = await differences(root, present, target);
    const nested = new Set(all.filter((change) => change.nested).map((change) => change.path));
    const ours = all.filter(({ path }) => ![path, ...parents(path)].some((part) => nested.has(part)));
    const pathsTo = (action: Difference["action"]): string[] =>
      ours.filter((change) => change.action === action).map((change) => change.path);

    // A file that the target ignores may well have been there, unsaved.
    const ignored = await ignoredByIndex(index, root, pathsTo("delete"));
    const deleted = pathsTo("delete").filter((path) => !ignored.has(path));
    const inUse = (await git(workspace.directory, ["rev-parse", "--show-prefix"])).trimEnd();
    for (const path of deleted) await rm(join(root, path), { force: true });
    for (const folder of [...new Set(deleted.flatMap(parents))].sort().reverse()) {
      if (!inUse.startsWith(`${folder}/`)) await removeIfEmpty(join(root, folder));
    }

    const written = pathsTo("overwrite");
    for (const path of pathsTo("create")) if (await makeWay(root, path)) written.push(path);
    await index.git(["checkout-index", "--force", "-z", "--stdin"], toRecords(written.sort()));

    const done = new Set([...written, ...deleted]);
    return { written, deleted, skipped: all.map(({ path }) => path).filter((path) => !done.has(path)) };
  });
}

async function differences(root: string, from: string, to: string): Promise<Difference[]> {
  const raw = await git(root, ["diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", from, to, "--"]);
  return [...raw.matchAll(/:(\d+) (\d+) \w+ \w+ (\w)\0([^\0]+)\0/g)].map(([, before, after, status, path = ""]) => ({
    path,
    action: status === "A" ? "create" : status === "D" ? "delete" : "overwrite",
    nested: before === NESTED_MODE || after === NESTED_MODE,
  }));
}

/** Asks git in a stand-in work tree that holds nothing but the index's .gitignore files. */
async function ignoredByIndex(index: PrivateIndex, root: string, paths: string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  const standIn = join(index.folder, "rules");
  await mkdir(standIn);
  const rules = await index.git(["ls-files", "-z", ":(glob)**/.gitignore"]);
  await index.git(["checkout-index", `--prefix=${standIn}/`, "-z", "--stdin"], rules);

  const gitDirectory = (await git(root, ["rev-parse", "--absolute-git-dir"])).trimEnd();
  const ignored = await git(standIn, ["check-ignore", "--no-index", "-z", "--stdin"], {
    env: { GIT_DIR: gitDirectory, GIT_WORK_TREE: standIn },
    // With "./", a name that starts with a colon is not read as pathspec magic.
    input: toRecords(paths.map((path) => `./${path}`)),
  }).catch((error) => (error.code === 1 ? "" : Promise.reject(error)));
  return new Set(fromRecords(ignored).map((path) => path.slice(2)));
}

/** Whether a file can be created at `path` without replacing anything but an empty folder. */
async function makeWay(root: string, path: string): Promise<boolean> {
  for (const folder of parents(path)) {
    const entry = await entryAt(join(root, folder));
    if (!entry) return true;
    if (!entry.isDirectory()) return false;
  }
  if ((await entryAt(join(root, path)))?.isDirectory()) await removeIfEmpty(join(root, path));
  return !(await entryAt(join(root, path)));
}

const removeIfEmpty = (folder: string): Promise<void> => rmdir(folder).catch(() => {});

/** Outermost first. */
function parents(path: string): string[] {
  const parent = dirname(path);
  return parent === "." ? [] : [...parents(parent), parent];
}
