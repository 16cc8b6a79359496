import { accessSync, constants, existsSync, type Stats } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { join } from "node:path";
import { sameJson } from "../basics/collections.ts";
import { MB } from "../basics/quantities.ts";
import { entryAt, isOwnFile } from "../system/files.ts";
import { fromRecords, succeeds, toRecords } from "../system/git.ts";
import { isRepository } from "../system/paths.ts";
import { type Borrowed, borrowIndex, readBorrowed } from "./borrowing.ts";
import { listFolder, lookAt, visitEach } from "./listing.ts";
import { MANIFEST, type Manifest, readManifest, storeManifest, usualMode } from "./manifest.ts";
import { copyIndex, type Index, type Repository } from "./repository.ts";

export const LARGEST_UNTRACKED = 20 * MB;
/** Past these, a folder holds data and not a project. */
const MOST_NEW = { files: 200_000, bytes: 2048 * MB };

/** A snapshot, and what it left in our index. The next one need not ask git for that, if the index is still the same. */
export interface Taken {
  tree: string;
  manifest: Manifest;
  /** The paths in the index, and the stamp of its file. Absent if they are not known for sure. */
  index?: { paths: ReadonlySet<string>; stamp: string };
}

interface SnapshotOptions {
  previous?: Taken;
  /** Looks at every file's mode. Otherwise a `chmod` in the same second as the last snapshot may go unseen. */
  thorough?: boolean;
  /** Called once the files have been read, and may change again. */
  onRead?(): void;
}

/** What the index holds already, and which of those files git says have been touched. */
interface Start extends Borrowed {
  touched: Promise<string[]>;
  manifest?: Manifest;
  /** The snapshot that the index stands for, where that is known. */
  taken?: Taken;
}

function isReadable(path: string): boolean {
  try {
    accessSync(path, constants.R_OK);
    return true;
  } catch {
    return false;
  }
}

/** Git never edits an index, but puts a new file in its place. */
async function stampOfIndex(file: string): Promise<string | undefined> {
  const entry = await entryAt(file);
  return entry && `${entry.ino} ${entry.size} ${entry.mtimeMs}`;
}

/** For work that is awaited later: until then, its failure must not count as unhandled. */
function inAdvance<T>(work: Promise<T>): Promise<T> {
  work.catch(() => {});
  return work;
}

function touchedIn(index: Index, settings: string[] = []): Promise<string[]> {
  return inAdvance(
    index.git([...settings, "diff-files", "-z", "--name-only", "--ignore-submodules"]).then(fromRecords),
  );
}

/** A tree is mostly hashes, which do not compress. */
function writeTree(index: Index): Promise<string> {
  return index.git(["-c", "core.looseCompression=0", "write-tree", "--missing-ok"]);
}

const fromNothing = (): Start => ({ trusted: new Set(), doubted: [], sizes: new Map(), touched: Promise.resolve([]) });

async function fromUsersIndex(repository: Repository, index: Index, root: string): Promise<Start> {
  if (!isRepository(root)) return fromNothing();
  const borrowed = await readBorrowed(repository, index, root, await borrowIndex(index, root));
  // Reading every file's mode comes next and takes longer, so git's threads would only take the processor from that.
  const touched = touchedIn(index, ["-c", "core.preloadIndex=false"]);
  // The trees are written in advance too, as most will not change and the final `writeTree` can reuse them.
  return { ...borrowed, touched: inAdvance(touched.finally(() => succeeds(writeTree(index)))) };
}

async function fromOurIndex(index: Index, last: string, previous?: Taken): Promise<Start> {
  await copyIndex(last, index.file);
  const start = { ...fromNothing(), touched: touchedIn(index) };
  // Another process may have taken a snapshot since.
  if (previous?.index && previous.index.stamp === (await stampOfIndex(last)))
    return { ...start, trusted: new Set(previous.index.paths), manifest: previous.manifest, taken: previous };
  const [paths, manifest] = await Promise.all([index.git(["ls-files", "-z"]), readManifest(index.git)]);
  return { ...start, trusted: new Set(fromRecords(paths)), manifest };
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
  known: ReadonlySet<string>,
  stale: Set<string>,
): Promise<Survey> {
  const fresh: Survey["fresh"] = new Map();
  const gone = new Set(known);
  const folders = [{ prefix: "", records: listed }];
  for (const { prefix, records } of folders) {
    const tags = new Map<string, string>();
    for (const record of records) {
      const path = prefix + record.slice(2);
      if (!stale.has(path) && gone.delete(path)) continue;
      if (path !== MANIFEST && !isOwnFile(path)) tags.set(path.replace(/\/$/, ""), record.charAt(0));
    }
    for (const [path, entry] of await lookAt(root, tags.keys())) {
      if (entry.isSymbolicLink() || (entry.isFile() && isReadable(join(root, path))))
        fresh.set(path, { entry, isUntracked: tags.get(path) === "?" });
      else if (entry.isDirectory() && isRepository(join(root, path)))
        folders.push({ prefix: `${path}/`, records: await listFolder(repository, join(root, path)) });
    }
  }
  gone.delete(MANIFEST);
  return { fresh, gone };
}

/** Takes the untracked files that are too large out of `fresh`, and gives their paths. */
function leaveOutLarge(fresh: Survey["fresh"]): string[] {
  const untracked = [...fresh].filter(([, { isUntracked }]) => isUntracked);
  const leftOut = untracked.flatMap(([path, { entry }]) =>
    entry.size > LARGEST_UNTRACKED && fresh.delete(path) ? [path] : [],
  );
  const bytes = untracked.reduce((sum, [path, { entry }]) => sum + (fresh.has(path) ? entry.size : 0), 0);
  if (bytes > MOST_NEW.bytes || untracked.length > MOST_NEW.files)
    throw new Error("the folder has over 200,000 untracked files, or over 2 GB of them; name them in a .gitignore");
  return leftOut.sort();
}

/** Gives false if a file of `added` went away before git had read it. */
async function updateIndex(index: Index, removed: string[], added: string[], manifest?: Manifest): Promise<boolean> {
  const update = (flags: string[], paths: string[]): Promise<string> =>
    index.git(["update-index", "-z", ...flags, "--stdin"], toRecords(paths));
  if (removed.length > 0) await update(["--force-remove"], removed);
  if (added.length === 0 && !manifest) return true;
  const flags = ["--add", "--replace", ...(manifest ? await storeManifest(index, manifest) : [])];
  // Git inserts into a sorted array, which is only fast in order.
  const sorted = added.toSorted();
  if (await succeeds(update(flags, sorted))) return true;
  await update(["--remove", ...flags], sorted);
  return false;
}

/**
 * Stores the files at `root` as a tree. It goes on from our last index, else from the user's, else from nothing, so
 * work that was done for the last one is not done again.
 */
export function takeSnapshot(repository: Repository, root: string, options: SnapshotOptions): Promise<Taken> {
  const last = join(repository.folder, "index");
  return repository.withIndex(root, async (index) => {
    const isFirst = !existsSync(last);
    const listing = inAdvance(listFolder(repository, root));
    const starting = isFirst ? fromUsersIndex(repository, index, root) : fromOurIndex(index, last, options.previous);
    const start = await starting.catch(() => rm(index.file, { force: true }).then(fromNothing));
    const { trusted, doubted, sizes } = start;

    const looksAtAll = options.thorough || isFirst;
    const modes = new Map(Object.entries((!looksAtAll && start.manifest?.modes) || {}));
    const noteMode = (path: string, entry: Stats): void => {
      const mode = entry.mode & 0o7777;
      if (mode !== usualMode(mode) && entry.isFile() && process.platform !== "win32") modes.set(path, mode);
    };
    await visitEach(root, looksAtAll ? trusted : [], (path, entry) => {
      noteMode(path, entry);
      if (sizes.size > 0 && sizes.get(path) !== entry.size && trusted.delete(path)) doubted.push(path);
    });
    const { fresh, gone } = await survey(repository, root, await listing, trusted, new Set(await start.touched));
    const leftOut = leaveOutLarge(fresh);
    for (const path of [...gone, ...doubted, ...fresh.keys()]) modes.delete(path);
    for (const [path, { entry }] of fresh) noteMode(path, entry);
    const manifest = { modes: Object.fromEntries(modes), leftOut };
    const newManifest = sameJson(manifest, start.manifest) ? undefined : manifest;
    if (start.taken && !newManifest && gone.size + fresh.size === 0) return start.taken;

    // A doubted entry has to go before git will read its file again.
    const removed = [...doubted, ...[...gone].filter((path) => !fresh.has(path))];
    const isComplete = await updateIndex(index, removed, [...fresh.keys()], newManifest);
    options.onRead?.();

    const tree = await writeTree(index);
    const stamp = await stampOfIndex(index.file);
    // The kept index is only a cache, so this may fail, as on Windows while another process reads it.
    await rename(index.file, last).catch(() => {});
    for (const path of removed) trusted.delete(path);
    for (const path of fresh.keys()) trusted.add(path);
    return { tree: tree.trim(), manifest, index: isComplete && stamp ? { paths: trusted, stamp } : undefined };
  });
}
