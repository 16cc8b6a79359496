// What must hold before anything commits to the user's repository. It is refused up front, and not after a night's work.

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { MINUTE } from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import { git, gitSaid, succeeds } from "../system/git.ts";

/** The variables that name the author and the committer. CI often sets them, and `git()` would drop them. */
export function gitIdentity(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => /^GIT_(AUTHOR|COMMITTER)_/.test(name)));
}

/** `why` begins the message, and says what commits. */
export async function refuseNoIdentity(root: string, why: string): Promise<void> {
  for (const role of ["GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"]) {
    if (!(await succeeds(git(root, ["var", role], { env: gitIdentity() }))))
      throw new Refusal(`${why}, so git needs your name: set user.name and user.email.`);
  }
}

/** Signs a trial commit, outside the repository, if the user's commits are signed. */
export async function refuseBrokenSigning(root: string, why: string): Promise<void> {
  if ((await git(root, ["config", "--bool", "commit.gpgSign"]).catch(() => "")).trim() !== "true") return;
  const objects = await mkdtemp(join(tmpdir(), "auto-loop-"));
  const options = { env: { ...gitIdentity(), GIT_OBJECT_DIRECTORY: objects }, input: "", timeoutMs: MINUTE };
  try {
    await git(root, ["commit-tree", "-S", "-m", "Trial", (await git(root, ["mktree"], options)).trim()], options);
  } catch (error) {
    throw new Refusal(
      `${why}, and git can't sign one here (${gitSaid(error)}). Mend that, or set commit.gpgSign to false.`,
    );
  } finally {
    await rm(objects, { recursive: true, force: true });
  }
}

/** Git keeps branches as files, so `a` and `a/b` can't both exist. A `name` that ends in `/` stands for any below it. */
export async function refuseTakenBranch(root: string, name: string): Promise<void> {
  const branches = (await git(root, ["for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads"])).split("\n");
  const inTheWay = branches.find((other) => `${name}/`.startsWith(`${other}/`) || other.startsWith(`${name}/`));
  if (inTheWay === name) throw new Refusal(`There is a branch ${name} already. Give another name.`);
  if (inTheWay)
    throw new Refusal(
      `The branch ${inTheWay} is in the way of ${name.replace(/\/$/, "/…")}. Rename it with git branch -m.`,
    );
}
