// Where a loop's work is to go: the remote, and the forge if it is one.

import { Refusal } from "../../basics/refusal.ts";
import type { Forge } from "../../forges/forge.ts";
import { findForge } from "../../forges/index.ts";
import { takeTokens } from "../../forges/tokens.ts";
import type { Target } from "../../store/worktrees.ts";
import { Remote } from "../../workspace/remote.ts";

export interface Destination {
  remote: Remote;
  forge?: Forge;
}

/** Git's own way of signing in comes first. A token is for where it has none, as on a CI runner. */
async function refuseUnlessPushable({ remote, forge }: Destination, commit: string, branch: string): Promise<void> {
  let why = await remote.whyNoPush(commit, branch);
  if (why && forge) {
    remote.credentials = await forge.gitCredentials();
    why = await remote.whyNoPush(commit, branch);
  }
  if (why) throw new Refusal(`--pr can't push to ${remote.name}: ${why}.`);
}

async function refuseUnlessWritable(forge: Forge): Promise<void> {
  const { user = "The token", mayWrite, takesPulls } = await forge.access();
  if (!mayWrite) throw new Refusal(`${user} may not write to ${forge.url}, so --pr can't open a pull request there.`);
  if (!takesPulls) throw new Refusal(`${forge.url} takes no pull requests.`);
}

/** Refuses unless a branch from `commit` can be pushed, and get a pull request. It changes nothing on the remote. */
export async function reach(remote: Remote, commit: string, known?: Target): Promise<Destination> {
  const forge = await findForge(await remote.url(), takeTokens());
  // The agent shares the repository's settings, so it could have pointed the remote elsewhere.
  if (known && known.forge !== forge?.url)
    throw new Refusal(`The remote ${remote.name} no longer leads to ${known.forge ?? "where it did at the start"}.`);
  if (forge) await refuseUnlessWritable(forge);
  await refuseUnlessPushable({ remote, forge }, commit, `auto-loop/trial-${process.pid}`);
  return { remote, forge };
}

/** Finds where a new loop's work is to go. Gives the target to store, and a remark for the start notice. */
export async function aim(
  root: string,
  commit: string,
  branch: string,
): Promise<{ destination: Destination; target: Target; remark: string }> {
  const { remote, forge } = await reach(await Remote.of(root), commit);
  const base = await remote.baseFor(commit);
  if (await remote.tipOf(branch))
    throw new Refusal(`${remote.name} has a branch ${branch} already, and --pr pushes only a branch of its own.`);
  const then = forge
    ? `opens a pull request against ${base} on ${forge.url}, and follows it`
    : "writes the text for a pull request to a file, as that is not GitHub, Gitea or Forgejo";
  return {
    destination: { remote, forge },
    target: { remote: remote.name, base, baseCommit: commit, forge: forge?.url },
    remark: `At the end it pushes the branch to ${remote.name}, and ${then}.`,
  };
}

/** Checks, at a resume, that the stored target can still be pushed to. */
export function reachAgain(root: string, target: Target): Promise<Destination> {
  return reach(new Remote(root, target.remote), target.baseCommit, target);
}
