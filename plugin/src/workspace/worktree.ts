import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { writeWhole } from "../system/atomic.ts";
import { entryAt, FOREIGN_FOLDERS, hashFile, isOwnFile, listFiles, mapInBatches } from "../system/files.ts";
import { fromRecords, git, headOf, succeeds, toRecords } from "../system/git.ts";
import { HOST_FOLDER, isWithin, LAYOUTS, namesIn } from "../system/paths.ts";
import { commitTree, setInIndex } from "./commit.ts";
import { branchOf } from "./head.ts";
import { parents } from "./restore.ts";

/** How far a worktree has come, over all runs. */
export interface Progress {
  prepared?: boolean;
  /** What the set-up left changed, by path: a tracked file's hash then, and nothing for an untracked or ignored one. */
  setUp?: Record<string, string>;
  /** When the worktree was ready for its loop. */
  readyAt?: number;
  loopId?: string;
  /** For an item of `--each`: the loop completed and its work is committed. */
  finished?: boolean;
}

const IN_HOST_FOLDER = new RegExp(`(^|/)${HOST_FOLDER}/`);

/** What a check or the host makes anew wherever it runs. */
const isDisposable = (path: string): boolean =>
  path.split("/").some((name) => FOREIGN_FOLDERS.has(name) || (name.startsWith(".") && name.slice(1) in LAYOUTS));

let lastChange: Promise<unknown> = Promise.resolve();

/** For a command that reads every worktree, and so fails on one that another git is halfway through adding or removing. */
function gitInTurn(root: string, args: string[]): Promise<string> {
  const change = lastChange.then(() => git(root, args));
  lastChange = change.catch(() => {});
  return change;
}

/** One loop's worktree, branch and progress. */
export class Worktree {
  /** The user's checkout. */
  readonly root: string;
  readonly path: string;
  readonly branch: string;

  constructor(root: string, path: string, branch: string) {
    this.root = root;
    this.path = path;
    this.branch = branch;
  }

  get exists(): boolean {
    return existsSync(join(this.path, ".git"));
  }

  get #aside(): string {
    return `${this.path}.removed`;
  }

  get progress(): Progress {
    return existsSync(`${this.path}.json`) ? JSON.parse(readFileSync(`${this.path}.json`, "utf8")) : {};
  }

  note(progress: Progress): void {
    writeWhole(`${this.path}.json`, JSON.stringify({ ...this.progress, ...progress }));
  }

  async tip(): Promise<string> {
    return (await git(this.root, ["rev-parse", `refs/heads/${this.branch}`])).trim();
  }

  /** Takes the worktree of an earlier run, and otherwise checks the branch out, new from `base` if need be. */
  async open(base: string): Promise<void> {
    await (this.exists ? this.reconnect() : this.#add(base));
    if (!this.progress.loopId) await this.#catchUp(base);
  }

  /** A worktree names its repository by path, which a renamed project no longer has. */
  async reconnect(): Promise<void> {
    if (this.exists && !(await succeeds(git(this.path, ["rev-parse", "--git-dir"]))))
      await gitInTurn(this.root, ["worktree", "repair", this.path]);
  }

  /** Fast-forwards to `base`, where a new commit may mend what kept the loop from starting. No edit is overwritten. */
  async #catchUp(base: string): Promise<void> {
    const head = (): Promise<string> => git(this.path, ["rev-parse", "HEAD"]);
    const before = await head();
    await succeeds(git(this.path, ["merge", "--ff-only", base]));
    if ((await head()) !== before) this.note({ prepared: undefined });
  }

  async #add(base: string): Promise<void> {
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    this.note({ prepared: undefined, setUp: undefined, readyAt: undefined, loopId: undefined });
    // git still lists a worktree whose folder was deleted by hand.
    if (!existsSync(this.path)) await this.#unlist();
    const known = await succeeds(git(this.root, ["show-ref", "--verify", `refs/heads/${this.branch}`]));
    await gitInTurn(this.root, ["worktree", "add", this.path, ...(known ? [this.branch] : ["-b", this.branch, base])]);
  }

  /** The changed paths, each with its two letters of `git status`. An untracked or ignored folder is one path. */
  async #status(...flags: string[]): Promise<{ code: string; path: string }[]> {
    const args = [
      "status",
      "--porcelain",
      "-z",
      "--no-renames",
      "--ignore-submodules=none",
      "--untracked-files=normal",
    ];
    const records = fromRecords(await git(this.path, [...args, ...flags]));
    return records.map((record) => ({ code: record.slice(0, 2), path: record.slice(3) }));
  }

  #hash(path: string): Promise<string> {
    return hashFile(join(this.path, path)).catch(() => "gone");
  }

  /** What is there now is the set-up's doing, and no part of the loop's work. */
  async noteReady(): Promise<void> {
    const changed = this.progress.loopId ? [] : await this.#status("--ignored=matching");
    const made = await Promise.all(
      changed.map(async ({ code, path }) => [path, ["??", "!!"].includes(code) ? "" : await this.#hash(path)]),
    );
    this.note({ prepared: true, setUp: { ...this.progress.setUp, ...Object.fromEntries(made) }, readyAt: Date.now() });
  }

  /** The submodules with work in them. It would be lost with the worktree, and no commit of the loop's holds it. */
  async editedSubmodules(): Promise<string[]> {
    const staged = await git(this.path, ["ls-files", "-z", "--stage"]);
    const edited: string[] = [];
    for (const [, commit = "", path = ""] of staged.matchAll(/160000 (\w+) \d\t([^\0]+)/g)) {
      const folder = join(this.path, path);
      if (!existsSync(join(folder, ".git"))) {
        if (namesIn(folder).length > 0) edited.push(path);
        continue;
      }
      const unpushed = await git(folder, ["rev-list", "-1", "HEAD", commit, "--not", "--remotes", "--tags"]);
      if (unpushed || (await git(folder, ["status", "--porcelain", "--untracked-files=normal"]))) edited.push(path);
    }
    return edited;
  }

  /** Stages all that has changed since the set-up, and gives its tree. A file that was there already is never new. */
  async #stageWork(): Promise<string> {
    const { setUp = {} } = this.progress;
    const [work, spared]: [string[], string[]] = [[], []];
    for (const { code, path } of await this.#status("--untracked-files=all")) {
      const wasThere = [path, ...parents(path).map((folder) => `${folder}/`)].some((each) => setUp[each] === "");
      const isSpared = wasThere || (setUp[path] !== undefined && setUp[path] === (await this.#hash(path)));
      if (isSpared && code !== "??") spared.push(path);
      if (!isSpared && !code.endsWith(" ")) work.push(path.replace(/\/$/, ""));
    }
    await git(this.path, ["update-index", "-z", "--add", "--remove", "--replace", "--stdin"], {
      input: toRecords(work),
    });
    await setInIndex(this.path, "HEAD", spared);
    return (await git(this.path, ["write-tree"])).trim();
  }

  async commit(message: string, evenIfEmpty: boolean): Promise<void> {
    const { path, branch } = this;
    if ((await branchOf(path)) !== branch)
      throw new Error(`${path} is no longer on ${branch}, so nothing was committed.`);
    const request = { message, evenIfEmpty, hooks: false };
    const outcome = await commitTree(path, await headOf(path), await this.#stageWork(), request);
    if (outcome.type !== "done") throw new Error(`git commit failed: ${outcome.output.trim()}`);
  }

  #unlist(...flags: string[]): Promise<boolean> {
    return succeeds(gitInTurn(this.root, ["worktree", "remove", ...flags, this.path]));
  }

  /**
   * The folder is moved aside first, so that a kill leaves it whole or gone: a resume would commit half a deletion as
   * work. Gives whether git still listed the worktree.
   */
  async #delete(): Promise<boolean> {
    const clear = (): Promise<boolean> => succeeds(rm(this.#aside, { recursive: true, force: true }));
    await clear();
    if (existsSync(this.path) && !(await succeeds(rename(this.path, this.#aside)))) return false;
    // A second `--force` overrides the lock of a `git worktree add` that was cut short.
    const wasListed = await this.#unlist("--force", "--force");
    await clear();
    return wasListed;
  }

  /** Deletes what a kill has left of a removed worktree. */
  async finishRemoval(): Promise<void> {
    if (!this.exists && existsSync(this.#aside)) await this.#delete();
  }

  /** Removes the worktree and its branch, whatever they hold. An unmerged branch with no worktree has to be `isSpare`. */
  async discard(isSpare = false): Promise<void> {
    const wasListed = await this.#delete();
    await succeeds(gitInTurn(this.root, ["branch", wasListed || isSpare ? "-D" : "-d", this.branch]));
  }

  /**
   * Removes the worktree, unless the user has locked it, or the loop wrote files that no commit holds and that are not
   * `disposable`. Gives those, or else what went with it. `onDecided` is called once that is known, before any change.
   */
  async remove(disposable: string[] = [], onDecided?: () => void): Promise<{ unsaved: string[]; deleted: string[] }> {
    const { readyAt = 0 } = this.progress;
    const loose = (await this.#status("--ignored")).filter(
      ({ path }) => !IN_HOST_FOLDER.test(path) && !isOwnFile(path),
    );
    const unsaved: string[] = [];
    for (const { path } of loose.filter(({ path }) => !isDisposable(path))) {
      const inside = path.endsWith("/")
        ? await listFiles(join(this.path, path), FOREIGN_FOLDERS)
        : [join(this.path, path)];
      const wanted = inside.filter((file) => !disposable.some((other) => isWithin(join(this.path, other), file)));
      const entries = await mapInBatches(wanted, entryAt);
      if (entries.some((entry) => entry && entry.ctimeMs > readyAt)) unsaved.push(path);
    }
    const isLocked = existsSync(join((await git(this.path, ["rev-parse", "--absolute-git-dir"])).trimEnd(), "locked"));
    onDecided?.();
    if (unsaved.length === 0 && !isLocked) await this.#delete();
    return { unsaved, deleted: this.exists ? [] : loose.map(({ path }) => path) };
  }
}
