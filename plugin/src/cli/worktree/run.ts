// `auto-loop run --worktree`, and the resume of such a loop.

import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { daysToMs, listOf } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import type { Loop } from "../../engine/loop.ts";
import type { GoalRequest } from "../../options/commands/goal.ts";
import type { Options } from "../../options/table.ts";
import { WorktreeNote, worktreesOf } from "../../store/worktrees.ts";
import { fromRecords, git, succeeds } from "../../system/git.ts";
import { isWithin } from "../../system/paths.ts";
import { copyInto, copySettings } from "../../workspace/copies.ts";
import { findWayBack } from "../../workspace/way-back.ts";
import type { Worktree } from "../../workspace/worktree.ts";
import { driveParent } from "../parallel/index.ts";
import type { Outcome, Run } from "../run/context.ts";
import { adviseResume, showResult, titleOf } from "../run/single.ts";
import { type Blueprint, checksOf } from "./blueprint.ts";
import { conclude, holding, workplaceOf, worktreeOf } from "./holding.ts";
import { LACKS_DEPENDENCIES, lacksDependencies } from "./workplace.ts";

const sayIn =
  ({ output }: Run) =>
  (text: string): void =>
    output.event({ type: "notice", text });

/** Holds the worktree for `work`, and shows the result. */
async function runIn(run: Run, note: WorktreeNote, work: () => Promise<Loop>): Promise<Outcome> {
  const loop = await holding(note, run.interrupt, () => {
    if (run.startedIn) note.update({ sessionId: run.startedIn, isAwaited: true });
    return work();
  });
  return showResult(run, { loop, layout: note.layout, isItem: false, worktree: note });
}

async function driveAndConclude(run: Run, note: WorktreeNote, request: GoalRequest, before?: Loop): Promise<Loop> {
  const say = sayIn(run);
  const workplace = workplaceOf(note, say);
  let launched: Loop | undefined;
  const onLaunch = (loop: Loop): void => {
    launched = loop;
  };
  const job = { request, title: titleOf(request), sessionId: before?.sessionId, onLaunch };
  const isParent = (before?.definition.options ?? request.flags).parallel !== undefined;
  const loop = await (isParent ? driveParent(run, note, workplace, job) : workplace.drive(run, job)).catch(
    async (error) => {
      // The worktree may be discarded next, and Windows deletes no folder that a program is in.
      if (error instanceof Refusal) await workplace.unload(run);
      throw adviseResume(error, launched);
    },
  );
  await workplace.unload(run);
  if (lacksDependencies(loop)) say(LACKS_DEPENDENCIES);
  await conclude(note, loop, say);
  return loop;
}

/** Gives the worktree's plan the edits that the user has not committed. Gives remarks for the start notice. */
async function updatePlan(note: WorktreeNote, plan: string, { tasks, noCommit }: Options): Promise<string[]> {
  const worktree = worktreeOf(note);
  const { root, path } = worktree;
  cpSync(join(root, plan), join(path, plan), { recursive: true });
  if (!tasks || noCommit || (await succeeds(git(path, ["diff", "--quiet"])))) return [];
  // They would otherwise pass for the first task's work, along with its tick.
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

async function refuseWayBack({ origin, path }: WorktreeNote, checks: string[]): Promise<void> {
  const wayBack = await findWayBack(origin.root, path, checks);
  if (wayBack)
    throw new Refusal(`Nothing was started, as the checks would test your folder and not the worktree: ${wayBack}`);
}

/** Makes the worktree ready, and gives remarks for the start notice. */
async function prepare(run: Run, note: WorktreeNote, { base, setup, checks, request }: Blueprint): Promise<string[]> {
  const { root, branch, plan } = note.origin;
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

/** Leaves no trace of a worktree in which no loop has started. */
async function discard(note: WorktreeNote): Promise<void> {
  await worktreeOf(note).discard();
  note.forget();
}

/** Clears away what a run that was killed early has left, and the records of worktrees that are long gone. */
async function prune(root: string, keepDays: number): Promise<void> {
  for (const note of worktreesOf(root).filter(({ isHeld }) => !isHeld)) {
    const loop = note.find()?.loop;
    if (loop && !note.whereabouts.path && loop.updatedAt < Date.now() - daysToMs(keepDays)) note.forget();
    else if (!loop && !worktreeOf(note).progress.loopId) await discard(note);
  }
}

export async function startInWorktree(run: Run, blueprint: Blueprint): Promise<Outcome> {
  const { name, origin, request, keepDays } = blueprint;
  await prune(origin.root, keepDays);
  const note = WorktreeNote.create(name, origin);
  return runIn(run, note, async () => {
    try {
      // The host starts while the files are copied. One that is missing should not cost a set-up.
      const starting = run.server();
      if (blueprint.setup) await starting;
      else starting.catch(() => {});
      const remarks = await prepare(run, note, blueprint);
      return await driveAndConclude(run, note, { ...request, remarks: [...request.remarks, ...remarks] });
    } catch (error) {
      if (!note.find()) await discard(note);
      throw error;
    }
  });
}

/** Of a loop that has completed, only the commit is left to do. */
export async function resumeInWorktree(run: Run, note: WorktreeNote, request: GoalRequest): Promise<Outcome> {
  const stopped = note.find()?.loop;
  // A resume may bring other checks, and comes from another shell.
  if (stopped && stopped.status !== "completed")
    await refuseWayBack(
      note,
      await checksOf(note.layout.directory, { ...stopped.definition.options, ...request.flags }),
    );
  return runIn(run, note, async () => {
    const latest = note.find()?.loop;
    if (latest?.status !== "completed") return driveAndConclude(run, note, request, latest);
    await conclude(note, latest, sayIn(run));
    return latest;
  });
}
