import type { Stats } from "node:fs";
import { stat } from "node:fs/promises";
import { resolve } from "node:path";
import { listFiles, mapInBatches } from "../system/files.ts";

interface Stamp {
  modifiedAt: number;
  size: number;
  /** An atomic save changes this even where the time and size stay the same. */
  inode: number;
}

export interface Scan {
  kind: "missing" | "file" | "folder";
  /** By absolute path. */
  files: ReadonlyMap<string, Stamp>;
}

const SKIPPED = new Set([".git", "node_modules"]);

/** How the file, or the files in the folder, stand now. Links to folders inside it are not entered. Never rejects. */
export async function scan(path: string): Promise<Scan> {
  const root = resolve(path);
  const top = await follow(root);
  if (!top) return { kind: "missing", files: new Map() };
  if (!top.isDirectory()) return { kind: "file", files: new Map([[root, stamp(top)]]) };

  const files = new Map<string, Stamp>();
  await mapInBatches(await listFiles(root, SKIPPED), async (file) => {
    const stats = await follow(file);
    if (stats?.isFile()) files.set(file, stamp(stats));
  });
  return { kind: "folder", files };
}

/** The files that are new or changed, newest first, then the deleted ones. */
export function changedFiles(before: Scan, after: Scan): string[] {
  const changed = [...after.files]
    .filter(([path, now]) => !isSame(before.files.get(path), now))
    .sort(([pathA, a], [pathB, b]) => b.modifiedAt - a.modifiedAt || (pathA < pathB ? -1 : 1))
    .map(([path]) => path);
  const deleted = [...before.files.keys()].filter((path) => !after.files.has(path)).sort();
  return [...changed, ...deleted];
}

const follow = (path: string): Promise<Stats | undefined> => stat(path).catch(() => undefined);

const stamp = (stats: Stats): Stamp => ({ modifiedAt: stats.mtimeMs, size: stats.size, inode: stats.ino });

const isSame = (a: Stamp | undefined, b: Stamp): boolean =>
  a?.modifiedAt === b.modifiedAt && a.size === b.size && a.inode === b.inode;
