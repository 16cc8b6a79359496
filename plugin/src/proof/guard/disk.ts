// All of the guard's file access: the project, git's ignore rules, and the store.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, readdir, readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import writeFileAtomic from "write-file-atomic";
import type { Version } from "./change.ts";

export const MAX_TEXT_BYTES = 1024 * 1024;

const NEVER_OURS = /^(\.git|\.hg|node_modules|__pycache__|site-packages|\.?venv|\.[tn]ox|\.(pytest|mypy|ruff)_cache)$/;
const USUALLY_BUILT = /^(dist|build|out|target|obj|coverage|vendor|\.next|\.gradle)$/;
/** The coarsest file times in common use. A file changed this recently could change again and keep its stamp. */
const CLOCK_TICK_MS = 2000;
const PARALLEL = 32;

export interface Listed {
  path: string;
  /** By git or, without git, by the name of its folder. */
  ignored: boolean;
}

/**
 * Lists the files on disk, so that nothing in git's index or history can hide one. Git only says which folders
 * to stay out of, and `mustEnter` overrules it.
 */
export async function listFiles(
  directory: string,
  mustEnter: (folder: string, foreign: boolean) => boolean,
): Promise<Listed[]> {
  const ignoredByGit = await listIgnored(directory);
  const files: Listed[] = [];
  let folders: Listed[] = [{ path: "", ignored: false }];
  while (folders.length > 0) {
    const deeper: Listed[] = [];
    await inParallel(folders, async (folder) => {
      const reading = readdir(join(directory, folder.path), { withFileTypes: true });
      for (const entry of await (folder.path === "" ? reading : reading.catch(() => []))) {
        const path = folder.path + entry.name;
        if (!entry.isDirectory()) {
          files.push({ path, ignored: folder.ignored || (ignoredByGit?.has(path) ?? false) });
          continue;
        }
        const foreign = NEVER_OURS.test(entry.name);
        const ignored = folder.ignored || foreign || (ignoredByGit?.has(`${path}/`) ?? USUALLY_BUILT.test(entry.name));
        if (!ignored || mustEnter(path, foreign)) deeper.push({ path: `${path}/`, ignored });
      }
    });
    folders = deeper;
  }
  return files.sort((a, b) => (a.path < b.path ? -1 : 1));
}

/** Gives nothing where git has no say: it isn't installed, there is no repository, or one ignores the whole project. */
async function listIgnored(directory: string): Promise<Set<string> | undefined> {
  const args = [
    "-c",
    "core.fsmonitor=false",
    "ls-files",
    "-z",
    "--others",
    "--ignored",
    "--exclude-standard",
    "--directory",
  ];
  const options = { cwd: directory, maxBuffer: 64 * 1024 * 1024, timeout: 30_000, windowsHide: true };
  const result = await promisify(execFile)("git", args, options).catch(() => undefined);
  const paths = result && new Set(result.stdout.split("\0"));
  return paths?.has("./") ? undefined : paths;
}

/**
 * What differs whenever a file's bytes do; `touch` can't set the change time back. It is empty while the file is
 * too fresh to tell, and missing if the path is not a regular file.
 */
export async function stampOf(path: string): Promise<string | undefined> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats?.isFile()) return undefined;
  return Date.now() - stats.ctimeMs < CLOCK_TICK_MS
    ? ""
    : `${stats.size} ${stats.mtimeMs} ${stats.ctimeMs} ${stats.ino}`;
}

/** Gives nothing if the path is not a readable, regular file. A large one is hashed as a stream. */
export async function readVersion(path: string): Promise<Version | undefined> {
  try {
    const stats = await stat(path);
    if (!stats.isFile()) return undefined;
    const hash = createHash("sha256");
    if (stats.size > MAX_TEXT_BYTES) {
      for await (const chunk of createReadStream(path)) hash.update(chunk);
      return { hash: hash.digest("hex") };
    }
    const bytes = await readFile(path);
    return { hash: hash.update(bytes).digest("hex"), text: new TextDecoder().decode(bytes) };
  } catch {
    return undefined;
  }
}

export async function readText(path: string): Promise<string | undefined> {
  const stats = await stat(path).catch(() => undefined);
  return stats && stats.size <= MAX_TEXT_BYTES ? (await readVersion(path))?.text : undefined;
}

/** The guard's corner of a loop's private folder: an index, and a copy of each watched file under its hash. */
export class Store<Index> {
  private readonly folder: string;

  constructor(store: string) {
    this.folder = join(store, "test-guard");
  }

  async create(): Promise<void> {
    await mkdir(this.folder, { recursive: true, mode: 0o700 });
  }

  async saveCopy({ hash, text }: Version): Promise<void> {
    if (text !== undefined) await writeFile(join(this.folder, hash), text);
  }

  loadCopy(hash: string): Promise<string> {
    return readFile(join(this.folder, hash), "utf8");
  }

  saveIndex(index: Index): Promise<void> {
    return writeFileAtomic(join(this.folder, "baseline.json"), JSON.stringify(index));
  }

  async loadIndex(): Promise<Index> {
    try {
      return JSON.parse(await readFile(join(this.folder, "baseline.json"), "utf8"));
    } catch (cause) {
      throw new Error(`The test guard has no readable baseline in ${this.folder}.`, { cause });
    }
  }
}

/** Runs a few at a time, to stay clear of the limit on open files. */
export async function inParallel<T>(items: T[], work: (item: T) => Promise<void>): Promise<void> {
  const queue = items.values();
  const worker = async (): Promise<void> => {
    for (const item of queue) await work(item);
  };
  await Promise.all(Array.from({ length: PARALLEL }, worker));
}
