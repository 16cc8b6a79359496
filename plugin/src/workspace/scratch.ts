import { constants } from "node:fs";
import { cp, mkdir, mkdtemp, readdir, readlink, realpath, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { MB } from "../basics/quantities.ts";
import { entryAt, isOwnFile } from "../system/files.ts";
import { fromRecords, toRecords } from "../system/git.ts";
import type { Workspace } from "./workspace.ts";

/** Too large to copy, and a check only reads them. */
const DEPENDENCIES = /^(node_modules|\.?venv|vendor|\.yarn|\.bundle)$/;
/** They hold what was made of other code, or of another path. */
const CACHES = /^(__pycache__|\.\w*_?cache|\.vite.*|\.[tn]ox|\.git)$/;
const MOST_COPIED = { bytes: 512 * MB, entries: 20_000 };

/** Entry by entry, so that a workspace's relative link leads into the copy, and `npm ci` there removes only links. */
async function linkEntries(from: string, to: string): Promise<void> {
  await mkdir(to, { recursive: true });
  for (const entry of await readdir(from, { withFileTypes: true })) {
    const [source, target] = [join(from, entry.name), join(to, entry.name)];
    if (CACHES.test(entry.name)) continue;
    if (entry.isSymbolicLink()) await symlink(await readlink(source), target, "junction");
    else if (!entry.isDirectory()) await cp(source, target);
    else if (entry.name.startsWith("@")) await linkEntries(source, target);
    else await symlink(source, target, "junction");
  }
}

/** What a check may need and no snapshot holds. Build output is copied, as a run would write through a link. */
async function bringIgnored(workspace: Workspace, present: string, copy: string): Promise<void> {
  const { root } = await workspace.locate();
  const listing = await workspace.repository.withIndex(root, async (index) => {
    await index.git(["read-tree", present]);
    return index.git(["ls-files", "-z", "--others", "--directory"]);
  });
  const room = { ...MOST_COPIED };
  const filter = async (source: string, target: string): Promise<boolean> => {
    const entry = await entryAt(source);
    if (!entry || CACHES.test(basename(source)) || isOwnFile(source)) return false;
    if (DEPENDENCIES.test(basename(source)) && entry.isDirectory())
      return linkEntries(source, target).then(() => false);
    if (entry.size > room.bytes || room.entries-- <= 0) return false;
    room.bytes -= entry.size;
    return true;
  };
  const options = { recursive: true, verbatimSymlinks: true, preserveTimestamps: true, filter };
  for (const path of fromRecords(listing).map((listed) => listed.replace(/\/$/, ""))) {
    await mkdir(dirname(join(copy, path)), { recursive: true });
    // What is missing shows in the run that has to reproduce the real result.
    await cp(join(root, path), join(copy, path), { ...options, mode: constants.COPYFILE_FICLONE }).catch(() => {});
  }
}

/** Lends `use` the project's folder in a temporary copy of `snapshot`. `present` is the snapshot of the real files. */
export async function inScratchCopy<T>(
  workspace: Workspace,
  { snapshot, present }: { snapshot: string; present: string },
  use: (directory: string) => Promise<T>,
): Promise<T> {
  const { root, prefix } = await workspace.locate();
  const folder = await realpath(await mkdtemp(join(tmpdir(), "auto-loop-scratch-")));
  const copy = join(folder, basename(root));
  try {
    await mkdir(join(copy, prefix), { recursive: true });
    // The sources come last, so that they are newer than anything built from them.
    await bringIgnored(workspace, present, copy);
    await workspace.copyOut(snapshot, copy);
    return await use(join(copy, prefix, "."));
  } finally {
    await rm(folder, { recursive: true, force: true }).catch(() => {});
  }
}

/** A snapshot like `base`, but with `paths` as `other` has or lacks them, and with the given `texts`. */
export function mixSnapshots(
  { repository, directory }: Workspace,
  base: string,
  { other, paths, texts }: { other: string; paths: string[]; texts: Map<string, string> },
): Promise<string> {
  return repository.withIndex(directory, async (index) => {
    await index.git(["read-tree", base]);
    const listing = fromRecords(await index.git(["ls-tree", "-rz", "--full-tree", other]));
    const theirs = new Map(listing.map((entry) => [entry.slice(entry.indexOf("\t") + 1), entry]));
    const entries = paths.map((path) => theirs.get(path) ?? `0 ${"0".repeat(40)}\t${path}`);
    for (const [path, text] of texts) {
      const blob = await index.git(["hash-object", "-w", "--stdin"], text);
      entries.push(`${theirs.get(path)?.slice(0, 6) ?? "100644"} ${blob.trim()}\t${path}`);
    }
    await index.git(["update-index", "-z", "--replace", "--index-info"], toRecords(entries));
    return (await index.git(["write-tree", "--missing-ok"])).trim();
  });
}
