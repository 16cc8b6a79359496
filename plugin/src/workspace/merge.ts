// Three-way merges of trees, file by file, in the private repository and in the user's alike.

import { join } from "node:path";
import { defined } from "../basics/collections.ts";
import type { Patch } from "../basics/settlement.ts";
import { succeeds, toRecords } from "../system/git.ts";
import { MANIFEST, type Manifest, writeManifest } from "./manifest.ts";
import type { Index } from "./repository.ts";
import { parents } from "./restore.ts";
import type { Workspace } from "./workspace.ts";

/** By path, a file's `mode id`. An empty text stands for no file. */
export type Entries = Map<string, string>;

export interface Merged {
  /** The files in conflict are as they were. */
  tree: string;
  conflicts: string[];
}

export async function entriesIn({ git }: Pick<Index, "git">, tree: string): Promise<Entries> {
  const records = (await git(["ls-tree", "-r", "-z", tree])).matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g);
  return new Map([...records].map(([, mode, id, path = ""]) => [path, `${mode} ${id}`]));
}

/** The files that a patch changes, as it finds and as it leaves them. */
export async function sidesOf(
  { git }: Pick<Index, "git">,
  { from, to }: Patch,
): Promise<{ before: Entries; after: Entries }> {
  const [before, after]: [Entries, Entries] = [new Map(), new Map()];
  const raw = from === to ? "" : await git(["diff-tree", "-r", "-z", "--no-renames", from, to]);
  const entry = (mode?: string, id?: string): string => (Number(mode) ? `${mode} ${id}` : "");
  for (const [, oldMode, mode, oldId, id, path = ""] of raw.matchAll(/:(\d+) (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g)) {
    before.set(path, entry(oldMode, oldId));
    after.set(path, entry(mode, id));
  }
  return { before, after };
}

async function put(index: Index, entries: Entries): Promise<void> {
  const having = (isThere: boolean): [string, string][] => [...entries].filter(([, entry]) => !!entry === isThere);
  const [gone, there] = [having(false).map(([path]) => path), having(true).map(([path, entry]) => `${entry}\t${path}`)];
  if (gone.length > 0) await index.git(["update-index", "-z", "--force-remove", "--stdin"], toRecords(gone));
  if (there.length > 0) await index.git(["update-index", "-z", "--replace", "--index-info"], toRecords(there));
}

export async function withEntries(index: Index, tree: string, entries: Entries): Promise<string> {
  if (entries.size === 0) return tree;
  await index.git(["read-tree", tree]);
  await put(index, entries);
  return (await index.git(["write-tree", "--missing-ok"])).trim();
}

/** The entry of a file that both sides have changed, unless they changed the same lines. */
async function mergeLines(index: Index, path: string, entry: string, { from, to }: Patch): Promise<string | undefined> {
  const patch = join(index.folder, "patch");
  await index.git(["read-tree", "--empty"]);
  await put(index, new Map([[path, entry]]));
  const compare = ["diff-tree", "--patch", "--binary", "--full-index", `--output=${patch}`, from, to];
  await index.git([...compare, "--", `:(literal,top)${path}`]);
  if (!(await succeeds(index.git(["apply", "--cached", "--3way", "--whitespace=nowarn", patch])))) return undefined;
  return (await index.git(["ls-files", "--stage"])).match(/^\d+ \w+/)?.[0];
}

export async function merge(index: Index, onto: string, patch: Patch): Promise<Merged> {
  if (patch.from === patch.to || patch.to === onto) return { tree: onto, conflicts: [] };
  if (patch.from === onto) return { tree: patch.to, conflicts: [] };
  const [wanted, { after: found }] = await Promise.all([
    sidesOf(index, patch),
    sidesOf(index, { from: patch.from, to: onto }),
  ]);
  // One side may have put a file where the other needs a folder.
  const folders = new Set([...found].flatMap(([path, entry]) => (entry ? parents(path) : [])));
  const isInTheWay = (path: string): boolean => folders.has(path) || parents(path).some((up) => found.get(up));
  const [entries, conflicts]: [Entries, string[]] = [new Map(), []];
  for (const [path, entry] of wanted.after) {
    const other = found.get(path);
    if (other === entry) continue;
    const isFree = other === undefined && !(entry && isInTheWay(path));
    const hasLines = other && entry && wanted.before.get(path) && path !== MANIFEST;
    const merged = isFree ? entry : hasLines ? await mergeLines(index, path, other, patch) : undefined;
    if (merged === undefined) conflicts.push(path);
    else entries.set(path, merged);
  }
  return { tree: await withEntries(index, onto, entries), conflicts };
}

/** Lends `use` an index of the private repository, in which every snapshot so far can be read. */
async function withSnapshots<T>(workspace: Workspace, use: (index: Index) => Promise<T>): Promise<T> {
  await workspace.secure();
  return workspace.repository.withIndex((await workspace.locate()).root, use);
}

/** `merge` for snapshots, whose manifests are merged mode by mode. */
export function mergeSnapshots(workspace: Workspace, onto: string, patch: Patch): Promise<Merged> {
  return withSnapshots(workspace, async (index) => {
    const { tree, conflicts } = await merge(index, onto, patch);
    if (!conflicts.includes(MANIFEST)) return { tree, conflicts };
    const [before, after, now] = await Promise.all([patch.from, patch.to, onto].map((id) => workspace.manifest(id)));
    const changed = Object.keys({ ...before?.modes, ...after?.modes }).filter(
      (path) => before?.modes[path] !== after?.modes[path],
    );
    const modes = defined({ ...now?.modes, ...Object.fromEntries(changed.map((path) => [path, after?.modes[path]])) });
    await index.git(["read-tree", tree]);
    await writeManifest(index, { modes: modes as Manifest["modes"], leftOut: after?.leftOut ?? [] });
    return { tree: (await index.git(["write-tree"])).trim(), conflicts: conflicts.filter((path) => path !== MANIFEST) };
  });
}

/** The snapshot `base`, with these files as `other` has or lacks them. */
export async function takeFiles(workspace: Workspace, base: string, other: string, paths: string[]): Promise<string> {
  if (paths.length === 0) return base;
  return withSnapshots(workspace, async (index) => {
    const { after } = await sidesOf(index, { from: base, to: other });
    const taken = new Set(paths);
    return withEntries(index, base, new Map([...after].filter(([path]) => taken.has(path))));
  });
}
