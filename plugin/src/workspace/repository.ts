import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { copyFile, mkdir, mkdtemp, readdir, rm, stat, utimes } from "node:fs/promises";
import { dirname, join } from "node:path";
import { DAY } from "../basics/quantities.ts";
import { entryAt } from "../system/files.ts";
import { type GitOptions, git, gitSync } from "../system/git.ts";

/** An index that belongs to one operation, so that no lock is ever shared or inherited. */
export interface Index {
  file: string;
  /** Holds the index, and is removed with it. */
  folder: string;
  git(args: string[], input?: string): Promise<string>;
}

/** These outrank the project's .gitattributes, so that bytes go in and come out as they are. */
const VERBATIM = "* -text -eol -filter -ident -working-tree-encoding\n";

/** Overrides for the user's global settings that would hide a change. */
const CONFIG = `[core]
ignoreStat = false
trustCtime = true
checkStat = default
sparseCheckout = false
splitIndex = false
untrackedCache = false
quotePath = false
longpaths = true
[user]
name = Auto Loop
email = auto-loop@localhost
`;

/** The private git directory that holds a project's checkpoints. Only its owner can read it. */
export class Repository {
  readonly folder: string;

  constructor(folder: string) {
    this.folder = folder;
  }

  get exists(): boolean {
    return existsSync(join(this.folder, "HEAD"));
  }

  /** It is built aside and moved into place, so that no other process meets half of it. */
  create(): void {
    if (this.exists) return;
    mkdirSync(dirname(this.folder), { recursive: true, mode: 0o700 });
    const fresh = mkdtempSync(`${this.folder}-`);
    try {
      gitSync(fresh, ["init", "--quiet", "--bare", "--template=", "--object-format=sha1"]);
      mkdirSync(join(fresh, "info"));
      writeFileSync(join(fresh, "info", "attributes"), VERBATIM);
      writeFileSync(join(fresh, "config"), CONFIG, { flag: "a" });
      renameSync(fresh, this.folder);
    } catch (error) {
      rmSync(fresh, { recursive: true, force: true });
      if (!this.exists) throw error;
    }
  }

  git(args: string[], options: GitOptions = {}): Promise<string> {
    return git(this.folder, args, { ...options, env: { GIT_DIR: this.folder, ...options.env } });
  }

  /** Lends `use` an empty index for the files at `root`. */
  async withIndex<T>(root: string, use: (index: Index) => Promise<T>): Promise<T> {
    const scratch = join(this.folder, "scratch");
    await mkdir(scratch, { recursive: true });
    await removeAbandoned(scratch);
    const folder = await mkdtemp(join(scratch, "git-"));
    const file = join(folder, "index");
    const env = { GIT_DIR: this.folder, GIT_WORK_TREE: root, GIT_INDEX_FILE: file };
    try {
      return await use({ file, folder, git: (args, input) => git(root, args, { env, input }) });
    } finally {
      await remove(folder);
    }
  }
}

/** Git rereads the files that are as young as the index, so a copy must not look any younger. */
export async function copyIndex(from: string, to: string): Promise<void> {
  const seconds = Math.floor((await stat(from)).mtimeMs / 1000);
  await copyFile(from, to);
  await utimes(to, seconds, seconds);
}

async function removeAbandoned(scratch: string): Promise<void> {
  for (const name of await readdir(scratch)) {
    const entry = await entryAt(join(scratch, name));
    if (entry && Date.now() - entry.mtimeMs > DAY) await remove(join(scratch, name));
  }
}

/** What can't be removed now is tried again once it counts as abandoned. */
const remove = (folder: string): Promise<void> => rm(folder, { recursive: true, force: true }).catch(() => {});
