import { accessSync, constants, existsSync, type Stats } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { sameJson } from "../basics/collections.ts";
import { MB } from "../basics/quantities.ts";
import { isOwnFile } from "../system/files.ts";
import { fromRecords, toRecords } from "../system/git.ts";
import { isRepository } from "../system/paths.ts";
import { type Borrowed, borrowIndex, readBorrowed } from "./borrowing.ts";
import { listFolder, lookAt, visitEach } from "./listing.ts";
import { MANIFEST, readManifest, usualMode, writeManifest } from "./manifest.ts";
import { copyIndex, type Index, type Repository } from "./repository.ts";

export const LARGEST_UNTRACKED = 20 * MB;
/** Past these, a folder holds data and not a project. */
const MOST_NEW = { files: 200_000, bytes: 2048 * MB };

interface SnapshotOptions {
  /** Looks at every file's mode. Otherwise a `chmod` in the same second as the last snapshot may go unseen. */
  thorough?: boolean;
  /** Called once the files have been read, and may change again. */
  onRead?(): void;
}

/** What the index holds already, and which of those files git says have been touched. */
interface Start extends Borrowed {
  touched: Promise<string[]>;
}

function isReadable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

/** Goes on from our last index, else from the user's, else from nothing. */
async function prepare(repository: Repository, index: Index, root: string, last: string): Promise<Start> {
  const empty = { trusted: new Set<string>(), doubted: [], sizes: new Map(), touched: Promise.resolve([]) };
  const isFirst = !existsSync(last);
  if (isFirst && !isRepository(root)) return empty;
  try {
    const objects = isFirst ? await borrowIndex(index, root) : await copyIndex(last, index.file);
    const touched = index.git(["diff-files", "-z", "--name-only", "--ignore-submodules"]).then(fromRecords);
    // An index that can't be read fails below as well.
    touched.catch(() => {});
    if (objects) return { ...(await readBorrowed(repository, index, root, objects)), touched };
    return { ...empty, trusted: new Set(fromRecords(await index.git(["ls-files", "-z"]))), touched };
  } catch {
    await rm(index.file, { force: true });
    return empty;
  }
}

interface Survey {
  /** The files that the index lacks or has wrong. */
  fresh: Map<string, { entry: Stats; isUntracked: boolean }>;
  /** The entries whose files are no longer the project's. */
  gone: Set<string>;
}

/** Goes through the project's files, those of nested repositories included. */
async function survey(
  repository: Repository,
  root: string,
  listed: string[],
  known: Set<string>,
  stale: Set<string>,
): Promise<Survey> {
  const fresh: Survey["fresh"] = new Map();
  const folders = [{ prefix: "", records: listed }];
  for (const { prefix, records } of folders) {
    const tags = new Map<string, string>();
    for (const record of records) {
      const path = prefix + record.slice(2);
      if (!stale.has(path) && known.delete(path)) continue;
      if (path !== MANIFEST && !isOwnFile(path)) tags.set(path.replace(/\/$/, ""), record.charAt(0));
    }
    for (const [path, entry] of await lookAt(root, tags.keys())) {
      if (entry.isSymbolicLink() || (entry.isFile() && isReadable(join(root, path))))
        fresh.set(path, { entry, isUntracked: tags.get(path) === "?" });
      else if (entry.isDirectory() && isRepository(join(root, path)))
        folders.push({ prefix: `${path}/`, records: await listFolder(repository, join(root, path)) });
    }
  }
  known.delete(MANIFEST);
  return { fresh, gone: known };
}

/** Stores the files at `root` as a tree, and gives its id. Work that was done for the last one is not done again. */
export function takeSnapshot(repository: Repository, root: string, options: SnapshotOptions): Promise<string> {
  const last = join(repository.folder, "index");
  return repository.withIndex(root, async (index) => {
    const looksAtAll = options.thorough || !existsSync(last);
    const listing = listFolder(repository, root);
    listing.catch(() => {});
    const { trusted, doubted, sizes, touched } = await prepare(repository, index, root, last);
    const modes = new Map<string, number>();
    const noteMode = (path: string, entry: Stats): void => {
      const mode = entry.mode & 0o7777;
      if (mode !== usualMode(mode) && entry.isFile() && process.platform !== "win32") modes.set(path, mode);
    };
    await visitEach(root, looksAtAll ? trusted : [], (path, entry) => {
      noteMode(path, entry);
      if (sizes.size > 0 && sizes.get(path) !== entry.size && trusted.delete(path)) doubted.push(path);
    });
    const { fresh, gone } = await survey(repository, root, await listing, trusted, new Set(await touched));

    const untracked = [...fresh].filter(([, { isUntracked }]) => isUntracked);
    const leftOut = untracked.flatMap(([path, { entry }]) =>
      entry.size > LARGEST_UNTRACKED && fresh.delete(path) ? [path] : [],
    );
    const bytes = untracked.reduce((sum, [path, { entry }]) => sum + (fresh.has(path) ? entry.size : 0), 0);
    if (bytes > MOST_NEW.bytes || untracked.length > MOST_NEW.files)
      throw new Error("the folder has over 200,000 untracked files, or over 2 GB of them; name them in a .gitignore");

    const update = async (flags: string[], paths: string[]): Promise<unknown> =>
      paths.length > 0 && index.git(["update-index", "-z", ...flags, "--stdin"], toRecords(paths));
    // A doubted entry has to go before git will read its file again.
    await update(["--force-remove"], [...doubted, ...[...gone].filter((path) => !fresh.has(path))]);
    // Git inserts into a sorted array, which is only fast in order.
    await update(["--add", "--remove", "--replace"], [...fresh.keys()].sort());
    options.onRead?.();

    const before = await readManifest(index.git);
    for (const [path, mode] of looksAtAll ? [] : Object.entries(before?.modes ?? {})) modes.set(path, mode);
    for (const path of [...gone, ...doubted, ...fresh.keys()]) modes.delete(path);
    for (const [path, { entry }] of fresh) noteMode(path, entry);
    const manifest = { modes: Object.fromEntries(modes), leftOut: leftOut.sort() };
    if (!sameJson(manifest, before)) await writeManifest(index, manifest);
    const tree = await index.git(["write-tree", "--missing-ok"]);
    // Only a cache, and Windows refuses while another process reads it.
    await rename(index.file, last).catch(() => {});
    return tree.trim();
  });
}
