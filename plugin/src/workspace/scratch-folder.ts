// Copying a project's dependencies takes seconds, so one scratch copy's folder serves the next run as well.

import { rmSync } from "node:fs";
import { mkdtemp, readdir, realpath, rename, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { isAlive } from "../system/liveness.ts";
import type { Stamps } from "./mirror.ts";

const PREFIX = "auto-loop-scratch-";
const OWNER = new RegExp(String.raw`^${PREFIX}(\d+)-`);

export interface ScratchFolder {
  /** Has the name of the project's folder, and lies alone in a temporary one. */
  copy: string;
  stamps: Stamps;
}

/** This process's temporary folders. */
const held = new Set<string>();
/** By project: the folder that waits for the next run, and how to stop it from being discarded. */
const spares = new Map<string, { folder: ScratchFolder; claim(): void }>();

function removeHeld(): void {
  for (const folder of held) {
    try {
      rmSync(folder, { recursive: true, force: true });
    } catch {
      // A later process removes the folder, in `removeAbandoned`.
    }
  }
}

const remove = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true }).catch(() => {});

/** A process that is killed leaves its folders behind. */
async function removeAbandoned(): Promise<void> {
  for (const name of await readdir(tmpdir()).catch(() => [])) {
    const owner = OWNER.exec(name)?.[1];
    if (owner && !isAlive(Number(owner))) await remove(join(tmpdir(), name));
  }
}

/** Never rejects. */
export async function discard({ copy }: ScratchFolder): Promise<void> {
  await remove(dirname(copy));
  held.delete(dirname(copy));
  if (held.size === 0) process.off("exit", removeHeld);
}

/** A place for a copy of `root`. It has no stamps, and nothing is at its path yet. */
export async function newFolder(root: string): Promise<ScratchFolder> {
  const folder = await realpath(await mkdtemp(join(tmpdir(), `${PREFIX}${process.pid}-`)));
  if (held.size === 0) process.on("exit", removeHeld);
  held.add(folder);
  return { copy: join(folder, basename(root)), stamps: new Map() };
}

/** The folder that the last run left, or else a new one. It has a new path, since tools keep caches by path. */
export async function takeFolder(root: string): Promise<ScratchFolder> {
  const spare = spares.get(root);
  spares.delete(root);
  spare?.claim();
  if (!spare) await removeAbandoned();
  const folder = await newFolder(root);
  if (!spare) return folder;
  // Windows refuses while a process has a file open there.
  await rename(spare.folder.copy, folder.copy).catch(() => {});
  await discard(spare.folder);
  return { ...folder, stamps: spare.folder.stamps };
}

/** Keeps a folder for the next run until `signal` aborts. One for each project is enough. */
export async function giveBack(root: string, folder: ScratchFolder, signal?: AbortSignal): Promise<void> {
  if (!signal || signal.aborted || spares.has(root)) return discard(folder);
  const drop = (): void => {
    spares.delete(root);
    void discard(folder);
  };
  signal.addEventListener("abort", drop, { once: true });
  spares.set(root, { folder, claim: () => signal.removeEventListener("abort", drop) });
}
