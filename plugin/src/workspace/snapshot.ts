import { accessSync, constants, existsSync, type Stats } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { sameJson } from "../basics/collections.ts";
import { MB } from "../basics/quantities.ts";
import { isOwnFile } from "../system/files.ts";
import { fromRecords, toRecords } from "../system/git.ts";
import { borrowIndex } from "./borrowing.ts";
import { listFolder, lookAt } from "./listing.ts";
import { MANIFEST, readManifest, usualMode, writeManifest } from "./manifest.ts";
import { copyIndex, type Index, type Repository } from "./repository.ts";

export const LARGEST_UNTRACKED = 20 * MB;
/** Past these, a folder holds data and not a project. */
const MOST_NEW = { files: 200_000, bytes: 2048 * MB };

export interface SnapshotOptions {
  /** Looks at every file's mode. Otherwise a `chmod` in the same second as the last snapshot may go unseen. */
  thorough?: boolean;
  /** Called once the files have been read, and may change again. */
  onRead?(): void;
}

/** What the index holds already. `sizes` has the entries that can be trusted, if it is a borrowed one. */
interface Start {
  known: Set<string>;
  touched: string[];
  sizes?: Map<string, number>;
}

function isReadable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

async function startFrom(index: Index, preparing: Promise<Map<string, number> | undefined>): Promise<Start> {
  const sizes = await preparing;
  const [known, touched] = await Promise.all([
    index.git(["ls-files", "-z"]),
    index.git(["diff-files", "-z", "--name-only", "--ignore-submodules"]),
  ]);
  return { known: new Set(fromRecords(known)), touched: fromRecords(touched), sizes };
}

/** Goes on from our last index, else from the user's, else from nothing. */
async function prepare(repository: Repository, index: Index, root: string): Promise<Start> {
  const last = join(repository.folder, "index");
  const preparing = existsSync(last)
    ? copyIndex(last, index.file).then(() => undefined)
    : existsSync(join(root, ".git"))
      ? borrowIndex(repository, index, root)
      : Promise.resolve(undefined);
  return startFrom(index, preparing).catch(async () => {
    await rm(index.file, { force: true });
    return { known: new Set(), touched: [] };
  });
}

/** The project's files, nested repositories included, and what is at those of them that `needsLook`. */
async function survey(
  repository: Repository,
  root: string,
  needsLook: Promise<(path: string) => boolean>,
): Promise<{ listed: Map<string, "tracked" | "untracked">; entries: Map<string, Stats> }> {
  const listed = new Map<string, "tracked" | "untracked">();
  const entries = new Map<string, Stats>();
  const prefixes = [""];
  for (const prefix of prefixes) {
    const [listing, isWanted] = await Promise.all([listFolder(repository, join(root, prefix)), needsLook]);
    const wanted: string[] = [];
    for (const kind of ["tracked", "untracked"] as const) {
      for (const name of listing[kind]) {
        const path = prefix + (name.endsWith("/") ? name.slice(0, -1) : name);
        if (path === MANIFEST || isOwnFile(path)) continue;
        listed.set(path, kind);
        if (isWanted(path)) wanted.push(path);
      }
    }
    for (const [path, entry] of await lookAt(root, wanted)) {
      entries.set(path, entry);
      if (entry.isDirectory() && existsSync(join(root, path, ".git"))) prefixes.push(`${path}/`);
    }
  }
  return { listed, entries };
}

/** Stores the files at `root` as a tree, and gives its id. Work that was done for the last one is not done again. */
export function takeSnapshot(repository: Repository, root: string, options: SnapshotOptions): Promise<string> {
  const last = join(repository.folder, "index");
  return repository.withIndex(root, async (index) => {
    const looksAtAll = options.thorough || !existsSync(last);
    const starting = prepare(repository, index, root);
    const isNews = starting.then(({ known, touched }) => {
      const stale = new Set(touched);
      return (path: string): boolean => stale.has(path) || !known.has(path);
    });
    const surveying = survey(repository, root, looksAtAll ? Promise.resolve(() => true) : isNews);
    const [{ known, sizes }, hasNews, { listed, entries }] = await Promise.all([starting, isNews, surveying]);

    const [added, leftOut]: [string[], string[]] = [[], []];
    const isKept = (path: string): boolean =>
      listed.has(path) && !hasNews(path) && (!sizes || sizes.get(path) === (entries.get(path)?.size ?? -1));
    let bytes = 0;
    for (const [path, entry] of entries) {
      if (isKept(path) || !(entry.isSymbolicLink() || (entry.isFile() && isReadable(join(root, path))))) continue;
      const isUntracked = listed.get(path) === "untracked";
      if (isUntracked && entry.size > LARGEST_UNTRACKED) leftOut.push(path);
      else added.push(path);
      if (isUntracked && entry.size <= LARGEST_UNTRACKED) bytes += entry.size;
    }
    if (bytes > MOST_NEW.bytes || added.filter((path) => listed.get(path) === "untracked").length > MOST_NEW.files)
      throw new Error("the folder has over 200,000 untracked files, or over 2 GB of them; name them in a .gitignore");

    // A borrowed entry has to go before git will read its file again.
    const replaced = new Set(sizes ? [] : added);
    const removed = [...known].filter((path) => !isKept(path) && !replaced.has(path) && (sizes || path !== MANIFEST));
    const update = async (flags: string[], paths: string[]): Promise<unknown> =>
      paths.length > 0 && index.git(["update-index", "-z", ...flags, "--stdin"], toRecords(paths));
    await update(["--force-remove"], removed);
    // Git inserts into a sorted array, which is only fast in order.
    await update(["--add", "--remove", "--replace"], added.sort());
    options.onRead?.();

    const before = await readManifest(index.git);
    const usual = before?.usual ?? 0o666 & ~process.umask();
    const modes = new Map(Object.entries(before?.modes ?? {}).filter(([path]) => isKept(path) && !entries.has(path)));
    for (const [path, entry] of process.platform === "win32" ? [] : entries) {
      const mode = entry.mode & 0o7777;
      if (entry.isFile() && mode !== usualMode({ usual }, (mode & 0o100) > 0)) modes.set(path, mode);
    }
    const manifest = { usual, modes: Object.fromEntries(modes), leftOut: leftOut.sort() };
    if (!sameJson(manifest, before)) await writeManifest(index, manifest);
    const tree = await index.git(["write-tree", "--missing-ok"]);
    // Only a cache, and Windows refuses while another process reads it.
    await rename(index.file, last).catch(() => {});
    return tree.trim();
  });
}
