// Makes a loop's worktree ready, and clears away those in which nothing came about.

import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { daysToMs, listOf } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import type { Options } from "../../options/table.ts";
import { type WorktreeNote, worktreesOf } from "../../store/worktrees.ts";
import { listFiles } from "../../system/files.ts";
import { fromRecords, git, succeeds } from "../../system/git.ts";
import { isWithin } from "../../system/paths.ts";
import { copyInto, copySettings } from "../../workspace/copies.ts";
import { findWayBack } from "../../workspace/way-back.ts";
import type { Worktree } from "../../workspace/worktree.ts";
import type { RunContext } from "../run/context.ts";
import type { Blueprint } from "./blueprint.ts";
import { sayIn, workplaceOf, worktreeOf } from "./holding.ts";

/** Gives the worktree's plan the edits that the user has not committed. Gives remarks for the start notice. */
async function updatePlan(note: WorktreeNote, plan: string, { tasks, noCommit }: Options): Promise<string[]> {
  const worktree = worktreeOf(note);
  const { root, path } = worktree;
  cpSync(join(root, plan), join(path, plan), { recursive: true });
  if (!tasks || noCommit || (await succeeds(git(path, ["diff", "--quiet"])))) return [];
  // Left uncommitted, the user's edits would go into the first task's commit, along with its tick.
  await worktree.commit(`Update ${plan}`, false);
  note.update({ hasPlanEdits: true });
  return [`Your edits to ${plan} are the branch's first commit.`];
}

/** The user's uncommitted changes that the worktree does not have. */
async function leftBehind({ root, path }: Worktree, copied: string[]): Promise<string[]> {
  const args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"];
  return fromRecords(await git(root, args))
    .filter((record) => !(record.startsWith("??") && existsSync(join(path, record.slice(3)))))
    .map((record) => record.slice(3))
    .filter((changed) => !copied.some((each) => isWithin(each, changed)));
}

export async function refuseWayBack({ origin, path }: WorktreeNote, checks: string[]): Promise<void> {
  const wayBack = await findWayBack(origin.root, path, checks);
  if (wayBack)
    throw new Refusal(`Nothing was started, as the checks would test your folder and not the worktree: ${wayBack}`);
}

/** Makes the worktree ready, and gives remarks for the start notice. */
export async function prepare(
  run: RunContext,
  note: WorktreeNote,
  { base, checks, request }: Blueprint,
): Promise<string[]> {
  const { root, branch, plan, setup } = note.origin;
  const { signal } = run;
  const workplace = workplaceOf(note, sayIn(run));
  const { worktree } = workplace;
  const remarks = [`It works on the new branch ${branch}, in a worktree: ${note.path}`];
  const copied = plan ? [plan] : [];
  const furnish = async (): Promise<void> => {
    if (plan && existsSync(join(note.path, plan))) remarks.push(...(await updatePlan(note, plan, request.flags)));
    else if (plan && request.flags.tasks)
      remarks.push(`${plan} is not committed, so the branch gets neither it nor its ticks. Your copy stays as it is.`);
    await copyInto(note.path, root, copied, signal);
    copied.push(...(await copySettings(note.path, root, signal)));
  };
  run.output.progress(note.name, "preparing the worktree");
  await workplace.prepare({ base, setup, furnish, signal }).finally(() => run.output.progress(note.name));
  await refuseWayBack(note, checks);
  if (setup) remarks.push(`The worktree was set up with \`${setup}\`.`);
  const missing = await leftBehind(worktree, copied);
  if (missing.length > 0) remarks.push(`It starts from your last commit, without your changes to: ${listOf(missing)}`);
  return remarks;
}

/** Makes the worktree of a loop that has completed again, for more work on its branch. */
export async function restoreWorktree(run: RunContext, note: WorktreeNote): Promise<void> {
  const { root, plan, setup, branch } = note.origin;
  const { signal } = run;
  const workplace = workplaceOf(note, sayIn(run));
  const { worktree } = workplace;
  const furnish = async (): Promise<void> => {
    await copyInto(note.path, root, plan ? [plan] : [], signal);
    await copySettings(note.path, root, signal);
  };
  const other = !worktree.exists && (await git(root, ["branch", "--list", "--format=%(worktreepath)", branch])).trim();
  if (other && existsSync(join(other, ".git")))
    throw new Error(
      `There is more to do on ${branch}, which you have checked out. Switch to another branch in ${other}, and resume`,
    );
  note.update({ isDelivered: undefined, deliveredTip: undefined });
  // The empty folders that `status` needs would stand in git's way.
  if (!worktree.exists && (await listFiles(note.path, new Set())).length === 0)
    rmSync(note.path, { recursive: true, force: true });
  await workplace.prepare({ base: branch, setup, furnish, signal }).finally(() => workplace.directory());
  worktree.note({ loopId: note.find()?.loop.id });
}

/** Leaves no trace of a worktree in which no loop has started. */
export async function discard(note: WorktreeNote): Promise<void> {
  await worktreeOf(note).discard();
  note.forget();
}

/** Clears away what a killed run has left, and the records of worktrees that are long gone. */
export async function prune(root: string, keepDays: number): Promise<void> {
  for (const note of worktreesOf(root).filter(({ isHeld }) => !isHeld)) {
    await worktreeOf(note).finishRemoval();
    const loop = note.find()?.loop;
    if (loop && !note.whereabouts.path && loop.updatedAt < Date.now() - daysToMs(keepDays)) note.forget();
    else if (!loop && !worktreeOf(note).progress.loopId) await discard(note);
  }
}
