// Carries out what the engine has decided about a round. Each part is safe to do twice, as a kill may come anywhere.

import type { Done, Patch, Settlement } from "../basics/settlement.ts";
import type { LoopEvent } from "../engine/events.ts";
import { iterationOfRound, type Settling } from "../engine/loop.ts";
import { gradeOfTask, taskInHand } from "../engine/work/plan-tasks.ts";
import { publicMessage } from "../messages/pull/public.ts";
import { taskCommitMessage, trailerOf } from "../messages/report/commits.ts";
import { excerpt } from "../proofs/checks/excerpt.ts";
import { isOfPlan, planPathFrom } from "../proofs/plan/place.ts";
import { fromRecords, git } from "../system/git.ts";
import type { Keeping } from "../workspace/checkout.ts";
import { findCommit, treeOf, uncommitted } from "../workspace/head.ts";
import { changedPaths } from "../workspace/ledger.ts";
import { takeFiles } from "../workspace/merge.ts";
import { patchOf } from "./released-rounds.ts";
import { named, type Scope, warnOnce } from "./scope.ts";
import { Tick } from "./ticking.ts";

/** What others have changed in this round and not committed. The checks saw it, and the commit will not have it. */
async function othersChanges(
  { loop, checkout: { workspace } }: Scope,
  { work }: Done,
  plan: string,
): Promise<string[]> {
  const changed = await changedPaths(workspace, loop.round.start?.snapshot ?? work.from, work.from);
  const paths = changed.filter((path) => !isOfPlan(plan, path));
  const dirty = new Set(paths.length > 0 ? await uncommitted((await workspace.locate()).root, "all") : []);
  return paths.filter((path) => dirty.has(path));
}

/** The task's commit, if a stop or a kill came just after it. What has changed in other files since is not its work. */
async function committedAlready({ loop, checkout }: Scope): Promise<Done | undefined> {
  if (loop.definition.options.branch === undefined) return undefined;
  const { workspace } = checkout;
  const { root } = await workspace.locate();
  const { snapshot: start, head = "" } = loop.round.start ?? {};
  const commit = await findCommit(root, head, trailerOf(loop));
  if (!commit) return undefined;
  const { snapshot: to } = await checkout.begin();
  const files = fromRecords(
    await git(root, ["diff-tree", "-r", "-z", "--name-only", await treeOf(root, head), commit]),
  );
  return { type: "done", commit, files, work: { from: await takeFiles(workspace, to, start ?? to, files), to } };
}

async function keepTask(scope: Scope, path: string, { isOutdated }: Settling): Promise<Settlement> {
  const { loop, checkout, signal } = scope;
  const { workspace } = checkout;
  const { root } = await workspace.locate();
  const { branch } = loop.definition.options;
  const box = new Tick(scope);
  let others: string[] = [];
  const keeping = async (done: Done): Promise<Keeping> => {
    const plan = planPathFrom(root, workspace.directory, path);
    others = await othersChanges(scope, done, plan);
    await box.make();
    const message = publicMessage(loop, root, taskCommitMessage(loop, gradeOfTask(loop, done), others.length));
    return { message, hooks: true, signal, amendments: box.amendments(plan) };
  };
  const tried =
    (await committedAlready(scope)) ??
    (isOutdated ? { type: "outdated" } : await checkout.keep(branch === undefined ? undefined : keeping));
  // A stop may have ended a hook that runs after the commit.
  const outcome = (tried.type === "git-failed" && (await committedAlready(scope))) || tried;
  if (outcome.type !== "done") {
    await box.withdraw();
    return "output" in outcome ? { ...outcome, output: excerpt(outcome.output, 2000) } : outcome;
  }
  await box.make();
  box.confirm();
  warnOnce(scope, [
    ...named(outcome.leftOut, "Left uncommitted, as they were there untracked before the agent changed them"),
    ...named(others, "Left uncommitted are the changes that the agent's tool calls did not make, in"),
  ]);
  return outcome;
}

function takeBack({ loop, checkout, recorder }: Scope): Promise<Settlement> {
  const save = async ({ from, to }: Patch): Promise<void> => {
    await recorder.note("base", from);
    await recorder.note("taken-back", to);
  };
  const commits = loop.definition.options.branch !== undefined;
  const message = publicMessage(loop, checkout.workspace.directory, taskCommitMessage(loop, loop.proof.grade));
  return checkout.takeBack(save, commits ? message : undefined);
}

/** Brings a task's work back and keeps it, or else leaves the files as they were. */
async function acceptTask(scope: Scope, path: string, settling: Settling): Promise<Settlement> {
  const { loop, checkout } = scope;
  const task = taskInHand(loop);
  const conflict = task && (await checkout.bringBack(await patchOf(scope.services.store, loop, task)));
  const outcome = conflict ?? (await keepTask(scope, path, settling));
  // Nothing needs saving first, as the task's record still holds that work.
  if (!conflict && outcome.type !== "done") await checkout.takeBack(async () => {});
  return outcome;
}

function carryOut(scope: Scope, settling: Settling): Promise<Settlement> {
  const { tasks } = scope.loop.definition.options;
  if (settling.action === "take-back") return takeBack(scope);
  if (tasks) return (settling.action === "accept" ? acceptTask : keepTask)(scope, tasks, settling);
  return settling.isOutdated ? Promise.resolve({ type: "outdated" }) : scope.checkout.keep();
}

export async function settleRound(scope: Scope): Promise<LoopEvent> {
  const { loop, recorder } = scope;
  const { settling = { action: "take-back" } } = loop.round;
  const event = { type: "settled", action: settling.action, iteration: iterationOfRound(loop) } as const;
  const outcome = await carryOut(scope, settling);
  if (outcome.type !== "done") return { ...event, outcome };
  const notDone = settling.action === "take-back" ? "Not taken back" : "Not committed by the loop";
  warnOnce(scope, named(outcome.swept, `${notDone}, as a commit of yours has the agent's changes to`));
  if (settling.action !== "take-back" || outcome.files.length === 0) await recorder.note("base", outcome.work.from);
  await recorder.save({ type: "checkpoint", iteration: event.iteration, settled: true }, Promise.resolve());
  return { ...event, outcome };
}
