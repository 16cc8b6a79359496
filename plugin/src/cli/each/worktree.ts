import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { privateFolder } from "../../store/records.ts";
import { git } from "../../system/git.ts";
import { openCodeLayout } from "../../system/paths.ts";

/** How far an item has come, over all runs. */
export interface Progress {
  prepared?: boolean;
  loopId?: string;
  /** The loop completed and its work is committed. */
  finished?: boolean;
}

/** Outside the repository, where no tool of the user's comes across it. */
export function worktreesFolder(root: string): string {
  return join(privateFolder(openCodeLayout(root)), "each");
}

/** CI often names the committer in the environment, of which `git()` passes on no such variable by itself. */
export function gitIdentity(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => /^GIT_(AUTHOR|COMMITTER)_/.test(name)));
}

let lastChange: Promise<unknown> = Promise.resolve();

/** git fails on a worktree that another git is halfway through adding or removing. */
function changeWorktrees(root: string, args: string[]): Promise<string> {
  const change = lastChange.then(() => git(root, ["worktree", ...args]));
  lastChange = change.catch(() => {});
  return change;
}

const succeeds = (work: Promise<unknown>): Promise<boolean> => work.then(() => true).catch(() => false);

/** One item's worktree, branch and progress. */
export class Worktree {
  readonly path: string;
  readonly branch: string;
  readonly #root: string;

  constructor(root: string, name: string) {
    this.#root = root;
    this.path = join(worktreesFolder(root), name);
    this.branch = `auto-loop/${name}`;
  }

  get exists(): boolean {
    return existsSync(join(this.path, ".git"));
  }

  get progress(): Progress {
    return existsSync(`${this.path}.json`) ? JSON.parse(readFileSync(`${this.path}.json`, "utf8")) : {};
  }

  note(progress: Progress): void {
    writeFileAtomic.sync(`${this.path}.json`, JSON.stringify({ ...this.progress, ...progress }));
  }

  /** Takes the worktree of an earlier run, and otherwise checks the branch out, new from `base` if need be. */
  async open(base: string): Promise<void> {
    if (!this.exists) await this.#add(base);
    if (!this.progress.loopId) await this.#catchUp(base);
  }

  /** What kept the item's loop from starting may have been mended in a commit since. git leaves any work alone. */
  async #catchUp(base: string): Promise<void> {
    const head = (): Promise<string> => git(this.path, ["rev-parse", "HEAD"]);
    const before = await head();
    await succeeds(git(this.path, ["merge", "--ff-only", base]));
    if ((await head()) !== before) this.note({ prepared: undefined });
  }

  async #add(base: string): Promise<void> {
    mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
    this.note({ prepared: undefined, loopId: undefined });
    // git still lists a worktree whose folder was deleted by hand.
    if (!existsSync(this.path)) await succeeds(changeWorktrees(this.#root, ["remove", this.path]));
    const known = await succeeds(git(this.#root, ["show-ref", "--verify", `refs/heads/${this.branch}`]));
    await changeWorktrees(this.#root, ["add", this.path, ...(known ? [this.branch] : ["-b", this.branch, base])]);
  }

  async commit(message: string, evenIfEmpty: boolean): Promise<void> {
    const head = await git(this.path, ["symbolic-ref", "--quiet", "HEAD"]).catch(() => "");
    if (head.trim() !== `refs/heads/${this.branch}`)
      throw new Error(`${this.path} is no longer on ${this.branch}, so nothing was committed.`);
    await git(this.path, ["add", "--all"]);
    if (!evenIfEmpty && (await succeeds(git(this.path, ["diff", "--cached", "--quiet"])))) return;
    await git(this.path, ["commit", "--allow-empty", "--file", "-"], { input: message, env: gitIdentity() });
  }

  /** Leaves a worktree that has unsaved work. */
  async remove(): Promise<void> {
    // git's own check misses new files under status.showUntrackedFiles=no.
    if (await git(this.path, ["status", "--porcelain", "--untracked-files=all"])) return;
    await succeeds(changeWorktrees(this.#root, ["remove", this.path]));
  }
}
