import { chmod, mkdir, rm, rmdir } from "node:fs/promises";
import { join, posix } from "node:path";
import { entryAt } from "../system/files.ts";
import { fromRecords, git, toRecords } from "../system/git.ts";
import { isRepository } from "../system/paths.ts";
import { lookAt } from "./listing.ts";
import { usualMode } from "./manifest.ts";
import type { Index } from "./repository.ts";
import type { Workspace } from "./workspace.ts";

/** Paths from the workspace's root. */
export interface RestoredFiles {
  written: string[];
  deleted: string[];
  /** Left alone though they differ: ignored or too large in either state, blocked by such a file, or in a nested repository. */
  skipped: string[];
  /** They differ, and lie outside the project's folder. */
  outside: string[];
}

/**
 * Turns the files from the snapshot `present` into `target`, losing nothing that `present` lacks. It keeps to the
 * paths that begin with `within`, or else to the project's folder.
 */
export async function restoreFiles(
  workspace: Workspace,
  present: string,
  target: string,
  within?: string,
): Promise<RestoredFiles> {
  const { root, prefix: project } = await workspace.locate();
  const prefix = within ?? project;
  const [all, manifest, manifestNow] = await Promise.all([
    workspace.differences(present, target),
    workspace.manifest(target),
    workspace.manifest(present),
  ]);
  const isOurs = (path: string): boolean =>
    path.startsWith(prefix) && !parents(path).some((folder) => isRepository(join(root, folder)));
  const pathsTo = (action: string): string[] =>
    all.filter((change) => change.action === action && isOurs(change.path)).map(({ path }) => path);

  return workspace.repository.withIndex(root, async (index) => {
    await index.git(["read-tree", target]);
    // A file that the target ignores or left out may well have been there, unsaved.
    const unsaved = new Set([...(await ignoredBy(workspace, index, pathsTo("delete"))), ...(manifest?.leftOut ?? [])]);
    const deleted = pathsTo("delete").filter((path) => !unsaved.has(path));
    for (const path of deleted) await rm(join(root, path), { force: true });
    for (const folder of [...new Set(deleted.flatMap(parents))].sort().reverse()) {
      if (folder.startsWith(prefix) && !project.startsWith(`${folder}/`)) await removeIfEmpty(join(root, folder));
    }

    const written = new Set(pathsTo("overwrite"));
    for (const path of pathsTo("create")) if (await makeWay(root, path)) written.add(path);
    await index.git(["checkout-index", "--force", "-z", "--stdin"], toRecords([...written].sort()));

    const differing = new Set(all.map(({ path }) => path));
    // Format 1 kept no modes, so its files keep those that they have.
    const wanted = manifest ?? manifestNow;
    const others = Object.keys({ ...manifestNow?.modes, ...wanted?.modes });
    const unchanged = others.filter(
      (path) => isOurs(path) && !differing.has(path) && !manifestNow?.leftOut.includes(path),
    );
    for (const [path, entry] of await lookAt(root, [...written, ...unchanged])) {
      const mode = wanted && (Object.hasOwn(wanted.modes, path) ? wanted.modes[path] : usualMode(entry.mode));
      const hasMode = entry.isFile() && process.platform !== "win32";
      if (!hasMode || mode === undefined || mode === (entry.mode & 0o7777)) continue;
      await chmod(join(root, path), mode);
      written.add(path);
    }

    for (const path of [...written, ...deleted]) differing.delete(path);
    const skipped = [...differing].filter((path) => path.startsWith(prefix));
    return {
      written: [...written].sort(),
      deleted,
      skipped,
      outside: [...differing].filter((path) => !path.startsWith(prefix)),
    };
  });
}

/** Asks git in a stand-in work tree that holds nothing but the index's .gitignore files. */
export async function ignoredBy({ repository }: Workspace, index: Index, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const standIn = join(index.folder, "rules");
  await mkdir(standIn);
  const rules = await index.git(["ls-files", "-z", ":(glob)**/.gitignore"]);
  await index.git(["checkout-index", `--prefix=${standIn}/`, "-z", "--stdin"], rules);
  const ignored = await git(standIn, ["check-ignore", "--no-index", "-z", "--stdin"], {
    env: { GIT_DIR: repository.folder, GIT_WORK_TREE: standIn },
    // With "./", a name that starts with a colon is not read as pathspec magic.
    input: toRecords(paths.map((path) => `./${path}`)),
  }).catch((error) => (error.code === 1 ? "" : Promise.reject(error)));
  return fromRecords(ignored).map((path) => path.slice(2));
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
export function parents(path: string): string[] {
  const parent = posix.dirname(path);
  return parent === "." ? [] : [...parents(parent), parent];
}
