// The remote that a loop's branch is pushed to. No push is forced, and no commit of anyone else's is dropped.

import { listOf, plural } from "../basics/quantities.ts";
import { messageOf, Refusal } from "../basics/refusal.ts";
import { fromRecords, git, gitOrEmpty, gitSaid, succeeds } from "../system/git.ts";
import { gitIdentity } from "./committing.ts";
import { branchOf, isAncestor } from "./head.ts";

/** The user's own ways of reaching a remote, which other runs of git do without. */
const TRANSPORT = /^GIT_(SSH|ASKPASS|SSL_|PROXY_|HTTP_)/;

export class Remote {
  readonly root: string;
  readonly name: string;
  /** Signs in with a forge's token. No hook runs then, as it would see the token. */
  credentials?: NodeJS.ProcessEnv;

  constructor(root: string, name: string) {
    this.root = root;
    this.name = name;
  }

  /** The one that the checked-out branch follows, else `origin`, else the only one. */
  static async of(root: string): Promise<Remote> {
    const names = (await gitOrEmpty(root, ["remote"])).split("\n").filter(Boolean);
    const followed = await gitOrEmpty(root, ["config", `branch.${await branchOf(root)}.remote`]);
    const name = [followed, "origin"].find((each) => names.includes(each)) ?? (names.length === 1 && names[0]);
    if (name) return new Remote(root, name);
    throw new Refusal(
      names.length === 0
        ? 'This repository has no remote. Add one with "git remote add origin <url>".'
        : `This branch follows none of the remotes (${listOf(names)}). Choose one with "git branch --set-upstream-to".`,
    );
  }

  url(): Promise<string> {
    return gitOrEmpty(this.root, ["remote", "get-url", "--push", this.name]);
  }

  #git(args: string[], folder = this.root, hooks = false): Promise<string> {
    const own = Object.entries(process.env).filter(([name]) => TRANSPORT.test(name));
    const env = { ...Object.fromEntries(own), GIT_TERMINAL_PROMPT: "0", ...this.credentials };
    return git(folder, args, { env, hooks: hooks && !this.credentials });
  }

  /** Empty if it has no such branch. */
  async tipOf(branch: string): Promise<string> {
    return (await this.#git(["ls-remote", this.name, `refs/heads/${branch}`])).match(/^\w*/)?.[0] ?? "";
  }

  /** Gives the branch's tip, whose commits the repository then has. */
  async fetch(branch: string): Promise<string> {
    const tip = await this.tipOf(branch);
    if (tip && !(await succeeds(git(this.root, ["cat-file", "-e", tip]))))
      await this.#git(["fetch", "--quiet", "--no-tags", "--no-write-fetch-head", this.name, `refs/heads/${branch}`]);
    return tip;
  }

  /** Nothing if git can push to it. */
  whyNoPush(commit: string, branch: string): Promise<string | undefined> {
    const args = ["push", "--dry-run", "--no-follow-tags", this.name, `${commit}:refs/heads/${branch}`];
    return this.#git(args).then(() => undefined, gitSaid);
  }

  /** The branch that a pull request from `commit` goes to. Refuses if it would carry commits of the user's along. */
  async baseFor(commit: string): Promise<string> {
    const current = await branchOf(this.root);
    const followed = (await gitOrEmpty(this.root, ["config", `branch.${current}.merge`])).replace("refs/heads/", "");
    const usual = (await this.#git(["ls-remote", "--symref", this.name, "HEAD"])).match(/refs\/heads\/(\S+)/)?.[1];
    for (const branch of [current, followed, usual]) {
      const tip = branch && (await this.fetch(branch));
      if (!branch || !tip) continue;
      const ahead = Number(await git(this.root, ["rev-list", "--count", `${tip}..${commit}`]));
      if (ahead === 0) return branch;
      throw new Refusal(
        `You have ${plural(ahead, "commit")} that ${this.name}/${branch} lacks, and the pull request would publish that work. Push first, or start from a commit that is there.`,
      );
    }
    throw new Refusal(`${this.name} has no branch to open a pull request against. Push yours first.`);
  }

  /** From `folder`, where a hook finds the files that are pushed. */
  async push(branch: string, folder: string): Promise<void> {
    const args = ["push", "--quiet", "--no-follow-tags", this.name, `refs/heads/${branch}:refs/heads/${branch}`];
    await this.#git(args, folder, true).catch((error) => {
      const output = messageOf(error).replace(/^Command failed: .*\n/, "");
      throw new Error(`The push to ${this.name} failed:\n${output.slice(-2000).trim()}`);
    });
  }
}

/** The latest commit of `own` that the remote's branch had when it was at `seen`, if it has lost that at `now`. */
export async function droppedCommit(root: string, own: string, seen: string, now: string): Promise<string | undefined> {
  const shared = await gitOrEmpty(root, ["merge-base", own, seen]);
  return shared && !(await isAncestor(root, shared, now)) ? shared : undefined;
}

/** Brings what others have pushed into a worktree's branch. */
export async function mergeTheirs(worktree: string, tip: string): Promise<void> {
  const args = ["merge", "--quiet", "--ff", "--no-edit", "-m", "Merge the commits that others have pushed", tip];
  await git(worktree, args, { env: gitIdentity() }).catch(async (error) => {
    const clashing = fromRecords(await git(worktree, ["diff", "--name-only", "-z", "--diff-filter=U"]));
    await succeeds(git(worktree, ["merge", "--abort"]));
    const why = clashing.length > 0 ? `they conflict in ${listOf(clashing)}` : gitSaid(error);
    throw new Error(`Others have pushed to the branch, and ${why}. Merge ${tip.slice(0, 7)} by hand in ${worktree}.`);
  });
}
