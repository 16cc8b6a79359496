// The hashes of files as they were. A snapshot would not do: it lacks what git ignores, such as a .env.

import type { Dirent } from "node:fs";
import { mkdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { writeWhole } from "../system/atomic.ts";
import { FOREIGN_FOLDERS, hashFile, mapInBatches, stampOf, walk } from "../system/files.ts";
import { fromRecords, git } from "../system/git.ts";
import type { Globs } from "./globs.ts";

const FORMAT = 1;
const INDEX = "baseline.json";

interface Recorded {
  path: string;
  /** Empty if the file was too fresh to have one. */
  stamp: string;
  hash: string;
  /** Only in a loop of record format 1, whose recordings also held protected files. */
  isTest?: boolean;
}

interface Recording {
  files: Recorded[];
  /** What ran the tests. Only a loop of record format 1 has it. */
  definition?: { parts: { file: string; line: number }[] };
}

export const inRecording = (store: string, name = ""): string => join(store, "test-guard", name);

async function lookAtFile(directory: string, path: string, known?: Recorded): Promise<Recorded | undefined> {
  const entry = await stat(join(directory, path)).catch(() => undefined);
  if (!entry?.isFile()) return undefined;
  // The stamp comes first, so that a write in between shows as a change.
  const stamp = stampOf(entry) ?? "";
  const hash = stamp && stamp === known?.stamp ? known.hash : await hashFile(join(directory, path)).catch(() => "");
  return { path, stamp, hash };
}

/** Walks the disk and asks git only for the ignored folders, so that git's index can't hide a file. */
async function filesUnder(directory: string, { covers, reaches }: Globs, limit?: number): Promise<string[]> {
  const args = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
  const ignored = new Set(await git(directory, args).then(fromRecords, () => []));
  const takes = (path: string, entry: Dirent): boolean => {
    const foreign = FOREIGN_FOLDERS.has(entry.name);
    return !entry.isDirectory() || !(foreign || ignored.has(`${path}/`)) || reaches(path, foreign);
  };
  return (await walk(directory, takes, limit)).filter(covers).sort();
}

/** Gives the paths that it recorded. It looks at no more than `limit` files and folders, the shallowest first. */
export async function record(store: string, directory: string, globs: Globs, limit?: number): Promise<string[]> {
  const paths = await filesUnder(directory, globs, limit);
  const files = (await mapInBatches(paths, (path) => lookAtFile(directory, path))).flatMap((file) => file ?? []);
  await mkdir(inRecording(store), { recursive: true, mode: 0o700 });
  writeWhole(inRecording(store, INDEX), JSON.stringify({ version: FORMAT, files }));
  return paths;
}

export async function readRecording(store: string): Promise<Recording> {
  const { version, ...recording } = await readFile(inRecording(store, INDEX), "utf8")
    .then(JSON.parse)
    .catch((cause) => {
      throw new Error(`There is no readable baseline in ${inRecording(store)}`, { cause });
    });
  if (version !== FORMAT) throw new Error(`The baseline in ${store} is from another version`);
  return recording;
}

/** Those of the files that are now different or gone. */
export async function changedSince(files: Recorded[], directory: string): Promise<Recorded[]> {
  const now = await mapInBatches(files, (file) => lookAtFile(directory, file.path, file));
  return files.filter(({ hash }, index) => now[index]?.hash !== hash);
}
