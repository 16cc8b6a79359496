// The branch that a plan's tasks are committed on.

import { basename, dirname, extname } from "node:path";
import { Refusal } from "../basics/refusal.ts";
import { git, gitOrEmpty } from "../system/git.ts";
import { refuseTakenBranch } from "./committing.ts";
import { branchOf } from "./head.ts";

const USUAL_DEFAULTS = ["main", "master", "trunk"];

/** A name such as `tasks.md` says little without its folder. */
function nameAfter(file: string): string {
  const stem = basename(file, extname(file));
  const name = /^(tasks|issues)$/i.test(stem) && dirname(file) !== "." ? `${basename(dirname(file))}-${stem}` : stem;
  return `auto-loop/${
    name
      .toLowerCase()
      .match(/[\p{L}\p{N}_]+/gu)
      ?.join("-") ?? "plan"
  }`;
}

/** Leaves the default branch for a new one, and gives the branch to work on. */
export async function leaveDefaultBranch(
  root: string,
  file: string,
  wanted = nameAfter(file),
): Promise<{ branch: string; isNew: boolean }> {
  const [current, remote, configured] = await Promise.all([
    branchOf(root),
    gitOrEmpty(root, ["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]),
    gitOrEmpty(root, ["config", "init.defaultBranch"]),
  ]);
  if (current && ![...USUAL_DEFAULTS, configured, remote.replace("origin/", "")].includes(current))
    return { branch: current, isNew: false };
  if (wanted.startsWith("-") || !(await gitOrEmpty(root, ["check-ref-format", "--normalize", `refs/heads/${wanted}`])))
    throw new Refusal(`The plan's branchName, "${wanted}", can't be the name of a branch.`);
  let branch = wanted;
  for (let count = 2; await gitOrEmpty(root, ["show-ref", "--verify", `refs/heads/${branch}`]); count++)
    branch = `${wanted}-${count}`;
  await refuseTakenBranch(root, branch);
  await git(root, ["switch", "--create", branch]);
  return { branch, isNew: true };
}
