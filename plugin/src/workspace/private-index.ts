import { mkdir, mkdtemp, readdir, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { entryAt } from "../system/files.ts";
import { git } from "../system/git.ts";

/** A git index that belongs to one operation, so that no lock is ever shared or inherited. */
export interface PrivateIndex {
  file: string;
  /** Holds the index, and is removed with it. */
  folder: string;
  git(args: string[], input?: string): Promise<string>;
}

const ABANDONED_AFTER_MS = 60 * 60_000;

/** Overrides for the settings that would hide a change, rewrite line endings or put index files in .git. */
const SETTINGS = [
  "core.autocrlf=false",
  "core.safecrlf=false",
  "core.ignoreStat=false",
  "core.sparseCheckout=false",
  "core.splitIndex=false",
].flatMap((setting) => ["-c", setting]);

/** Lends `use` an empty index for the repository at `root`. */
export async function withPrivateIndex<T>(
  root: string,
  store: string,
  use: (index: PrivateIndex) => Promise<T>,
): Promise<T> {
  const scratch = resolve(store, "scratch");
  await mkdir(scratch, { recursive: true, mode: 0o700 });
  await removeAbandoned(scratch);
  const folder = await mkdtemp(join(scratch, "git-"));
  const file = join(folder, "index");
  const env = { GIT_INDEX_FILE: file };
  try {
    return await use({ file, folder, git: (args, input) => git(root, [...SETTINGS, ...args], { env, input }) });
  } finally {
    await remove(folder);
  }
}

async function removeAbandoned(scratch: string): Promise<void> {
  for (const name of await readdir(scratch)) {
    const entry = await entryAt(join(scratch, name));
    if (entry && Date.now() - entry.mtimeMs > ABANDONED_AFTER_MS) await remove(join(scratch, name));
  }
}

/** What can't be removed now is tried again once it counts as abandoned. */
const remove = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true }).catch(() => {});
