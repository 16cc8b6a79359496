// What a new worktree lacks, because no commit holds it. It is copied and never linked: an install or a build would
// write through a link into the user's folder.

import { constants, existsSync } from "node:fs";
import { copyFile, cp, mkdir, readlink, realpath, rename, rm, stat, symlink, utimes } from "node:fs/promises";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { entryAt, isOwnFile, mapInBatches, walk } from "../system/files.ts";
import { fromRecords, git } from "../system/git.ts";
import { HOST_FOLDER, isWithin } from "../system/paths.ts";
import { uncommitted } from "./head.ts";

const INCLUDE_FILE = ".worktreeinclude";
const SETTINGS = new RegExp(
  String.raw`(^|/)((${HOST_FOLDER}|\.agents)(/|$)|(opencode\.jsonc?|\.mcp\.json|\.taskmaster/state\.json|(AGENTS|CLAUDE)(\.\w+)?\.md)$)`,
);
/** Claude Code keeps whole checkouts among its settings. */
const CLAUDE_WORKTREES = /(^|\/)\.claude\/worktrees$/;

/** A folder in which nothing is tracked is one path. */
async function listUntracked(root: string, ...flags: string[]): Promise<string[]> {
  const listing = await git(root, ["ls-files", "-z", "--others", "--directory", ...flags]);
  return fromRecords(listing).map((path) => path.replace(/\/$/, ""));
}

/** Those of `paths` that are among `others`, or inside one of them. */
function covered(paths: string[], others: string[]): string[] {
  const known = new Set(others);
  const isCovered = (path: string): boolean => path !== "." && (known.has(path) || isCovered(dirname(path)));
  return paths.filter(isCovered);
}

/** As for Claude Code and worktrunk, a file counts if it is both listed and ignored. */
async function listIncluded(root: string): Promise<string[]> {
  if (!existsSync(join(root, INCLUDE_FILE))) return [];
  const [listed, ignored] = await Promise.all([
    listUntracked(root, "--ignored", `--exclude-from=${INCLUDE_FILE}`),
    listUntracked(root, "--ignored", "--exclude-standard"),
  ]);
  return [...covered(listed, ignored), ...covered(ignored, listed)];
}

export async function listPackages(root: string): Promise<string[]> {
  return (await listUntracked(root)).filter((path) => basename(path) === "node_modules");
}

/** Each package's `node_modules`, and what `.worktreeinclude` lists. */
export async function listDependencies(root: string): Promise<string[]> {
  return (await Promise.all([listPackages(root), listIncluded(root)])).flat();
}

/** A clone where the file system has them. It keeps its time, or a build would take old output for new. */
async function cloneFile(source: string, target: string): Promise<void> {
  await copyFile(source, target, constants.COPYFILE_FICLONE);
  const { atime, mtime } = await stat(source);
  await utimes(target, atime, mtime);
}

/** One untracked file or folder, on its way from the user's folder into a worktree. */
class Copy {
  readonly #root: string;
  readonly #worktree: string;
  readonly #source: string;
  readonly #target: string;

  constructor(root: string, worktree: string, source: string, target: string) {
    this.#root = root;
    this.#worktree = worktree;
    this.#source = source;
    this.#target = target;
  }

  /** Where a link has to lead from its new place: to the same file of the worktree, or else out to the same file. */
  async #destinationOf(path: string): Promise<string> {
    const link = join(this.#source, path);
    const written = await readlink(link);
    const named = resolve(dirname(link), written);
    const staysInside = isWithin(this.#source, named) || (isWithin(this.#root, link) && isWithin(this.#root, named));
    if (staysInside && !isAbsolute(written)) return written;
    // As after `npm link`, it may come back by way of another link.
    const real = staysInside ? named : await realpath(link).catch(() => named);
    if (isWithin(this.#source, real)) return join(this.#target, relative(this.#source, real));
    return isWithin(this.#root, real) ? join(this.#worktree, relative(this.#root, real)) : named;
  }

  async #copyEntry(path: string, staging: string): Promise<void> {
    const [source, target] = [join(this.#source, path), join(staging, path)];
    if (!(await entryAt(source))?.isSymbolicLink()) return cloneFile(source, target);
    const isFolder = (await stat(source).catch(() => undefined))?.isDirectory();
    const destination = await this.#destinationOf(path);
    // On Windows a junction needs no privilege, and can only be absolute.
    const isJunction = isFolder && isAbsolute(destination);
    await symlink(destination, target, isJunction ? "junction" : isFolder ? "dir" : "file");
  }

  async #copyFolder(staging: string): Promise<void> {
    const folders = [""];
    const files = await walk(this.#source, (path, entry) => {
      if (CLAUDE_WORKTREES.test(`${basename(this.#source)}/${path}`)) return false;
      if (entry.isDirectory()) folders.push(path);
      return true;
    });
    await mapInBatches(folders, (folder) => mkdir(join(staging, folder), { recursive: true }));
    await mapInBatches(files, (path) =>
      this.#copyEntry(path, staging).catch((error) => {
        // The user goes on working, and a cache of theirs may lose a file meanwhile.
        if (error.code !== "ENOENT") throw error;
      }),
    );
  }

  /** It appears whole or not at all, so a copy that was cut short is made again. */
  async make(): Promise<void> {
    const staging = `${this.#worktree}.copying`;
    await rm(staging, { recursive: true, force: true });
    try {
      await ((await stat(this.#source)).isDirectory() ? this.#copyFolder(staging) : cloneFile(this.#source, staging));
      await mkdir(dirname(this.#target), { recursive: true });
      await rename(staging, this.#target);
    } finally {
      await rm(staging, { recursive: true, force: true });
    }
  }
}

/** Copies those of `paths` that the worktree lacks. Of one that is a link, it copies what the link leads to. */
export async function copyInto(worktree: string, root: string, paths: string[], signal?: AbortSignal): Promise<void> {
  const realRoot = await realpath(root);
  // A folder comes before what is in it.
  for (const path of paths.toSorted()) {
    signal?.throwIfAborted();
    const source = await realpath(join(root, path)).catch(() => undefined);
    const target = join(worktree, path);
    if (source && !(await entryAt(target))) await new Copy(realRoot, worktree, source, target).make();
  }
}

/**
 * Copies the hosts' settings and ours as the user has them now, since an edit may hold a limit, a permission or the
 * model. Instructions that are committed stay as committed: they are a likely thing for the agent to edit.
 * Gives the paths that the worktree now has as the user does.
 */
export async function copySettings(worktree: string, root: string, signal?: AbortSignal): Promise<string[]> {
  const paths = (await Promise.all([listUntracked(root), uncommitted(root, "no")])).flat();
  const settings = paths
    .filter((path) => SETTINGS.test(path) && !isOwnFile(path) && !CLAUDE_WORKTREES.test(path))
    .filter((path) => existsSync(join(root, path)) && !(path.endsWith(".md") && existsSync(join(worktree, path))));
  await mapInBatches(settings, async (path) => {
    // A folder here is a submodule's.
    if ((await entryAt(join(worktree, path)))?.isFile()) await rm(join(worktree, path));
  });
  await copyInto(worktree, root, settings, signal);
  return settings;
}

/** Lays the packages that another worktree has installed over this one's. */
export async function addPackages(worktree: string, other: string): Promise<void> {
  const filter = async (_: string, target: string): Promise<boolean> => !(await entryAt(target))?.isSymbolicLink();
  const how = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, filter };
  for (const path of await listPackages(other)) await cp(join(other, path), join(worktree, path), how);
}
