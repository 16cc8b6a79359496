// Carries out what the engine has decided about a round. Each part is safe to do twice, as a kill may come anywhere.

import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { clip } from "../basics/quantities.ts";
import { messageOf } from "../basics/refusal.ts";
import type { PlanWork } from "../engine/definition.ts";
import type { EventOf, LoopEvent } from "../engine/events.ts";
import type { Settling } from "../engine/loop.ts";
import { taskCommitMessage } from "../messages/report/commits.ts";
import { excerpt } from "../proofs/checks/excerpt.ts";
import { openPlan, planPathFrom, tickInFile } from "../proofs/plan/file.ts";
import { writeWhole } from "../system/atomic.ts";
import { git, headOf } from "../system/git.ts";
import { restoreFiles } from "../workspace/restore.ts";
import { mixSnapshots } from "../workspace/scratch.ts";
import { applyChanges } from "../workspace/taking-back.ts";
import { branchOf, commitWork, findCommit } from "../workspace/user-commits.ts";
import { NO_CHECKPOINTS } from "./recorder.ts";
import type { Scope } from "./scope.ts";

type Settled = Omit<EventOf<"settled">, "type" | "snapshot">;

/** Turns the files into what `targetFrom` makes of the present ones, which a checkpoint keeps. */
async function replaceFiles(
  { recorder, services }: Scope,
  targetFrom: (present: string) => Promise<string>,
): Promise<void> {
  const [failure] = (await recorder.save({ type: "checkpoint" }, Promise.resolve())).filter((text) =>
    text.startsWith(NO_CHECKPOINTS),
  );
  const present = (await recorder.timeline()).checkpoints.at(-1)?.snapshot;
  if (failure || !present) throw new Error(failure);
  await restoreFiles(services.store.workspace, present, await targetFrom(present));
}

/** Ticks the task, and commits. Gives the failure of a hook, and then takes the tick back. */
async function tickAndCommit(scope: Scope, work: PlanWork, from: string, isDone: boolean): Promise<Settled> {
  const { loop, services, folder } = scope;
  const { workspace } = services.store;
  const { root } = await workspace.locate();
  const { path } = openPlan(workspace.directory, work.path);
  const unticked = join(folder, "plan.unticked");
  const { message, trailer } = taskCommitMessage(loop);
  const made = (): Promise<string | undefined> => findCommit(root, loop.round.start?.head ?? "", trailer);
  if (!existsSync(unticked)) writeWhole(unticked, readFileSync(path));
  if (isDone) tickInFile(workspace.directory, work.path, loop.plan.current?.key ?? "");
  let failure: unknown;
  if (work.branch !== undefined && !(await made())) {
    const differences = await workspace.differences(from, await workspace.snapshot());
    const created = differences.flatMap(({ path, action }) => (action === "create" ? path : []));
    failure = await commitWork(root, created, message).catch((error) => error);
  }
  const commit = work.branch === undefined ? undefined : await made();
  if (failure && !commit) writeWhole(path, readFileSync(unticked));
  rmSync(unticked);
  if (!failure || commit) return { commit };
  const output = excerpt(messageOf(failure).replace(/^Command failed.*\n/, ""));
  return { refusal: { command: "git commit", outcome: "failed", exitCode: 1, output, durationMs: 0 } };
}

async function settleTask(scope: Scope, work: PlanWork, { action }: Settling): Promise<Settled> {
  const { loop, services, recorder } = scope;
  const { workspace } = services.store;
  const { root } = await workspace.locate();
  const { snapshot: start = "", head } = loop.round.start ?? {};
  if (work.branch !== undefined && (await branchOf(root)) !== work.branch)
    throw new Error(`the repository is no longer on the branch ${work.branch}`);
  // The plan is the user's, who may have added to it meanwhile.
  const paths = [planPathFrom(root, workspace.directory, work.path)].filter((path) => !path.startsWith("../"));
  const withPlanOf = (other: string, base: string): Promise<string> =>
    mixSnapshots(workspace, base, { other, paths, texts: new Map() });
  const takeBackTo = (target: string): Promise<void> => replaceFiles(scope, (present) => withPlanOf(present, target));
  if (action === "look") return {};
  if (action === "keep") return tickAndCommit(scope, work, start, true);
  if (action === "take-back") {
    await takeBackTo(start);
    if (work.branch === undefined) return {};
    // The agent's own commits stay, so it takes another to undo them.
    if ((await headOf(root)) === head) return git(root, ["reset", "--quiet"]).then(() => ({}));
    const { commit, refusal } = await tickAndCommit(
      scope,
      work,
      (await recorder.leftBy(loop.budget.iteration)) ?? start,
      false,
    );
    if (refusal) throw new Error(`the commit that takes the task back failed: ${clip(refusal.output, 300)}`);
    return { commit };
  }
  const { from = "", iterations = [] } = loop.plan.tasks.find(({ key }) => key === loop.plan.current?.key)?.work ?? {};
  const to = await withPlanOf(from, (await recorder.leftBy(iterations[1] ?? 0)) ?? from);
  const before = await workspace.snapshot();
  try {
    await replaceFiles(scope, (present) => applyChanges(workspace, present, from, to, "its work"));
  } catch (error) {
    return {
      refusal: { command: "git apply", outcome: "failed", exitCode: 1, output: messageOf(error), durationMs: 0 },
    };
  }
  const settled = await tickAndCommit(scope, work, from, true);
  if (settled.refusal) await takeBackTo(before).then(() => git(root, ["reset", "--quiet"]));
  return settled;
}

export function settleRound(scope: Scope): Promise<LoopEvent> {
  const { loop, recorder, services } = scope;
  const { work } = loop.definition;
  const { settling = { action: "look" }, start } = loop.round;
  return recorder.changeFiles(async () => {
    const settled = work.type === "plan" ? await settleTask(scope, work, settling) : {};
    if (work.type !== "plan" && settling.action === "take-back" && start)
      await replaceFiles(scope, async () => start.snapshot);
    if (settling.action !== "look" && !settled.refusal)
      await recorder.save({ type: "checkpoint", iteration: loop.budget.iteration, settled: true }, Promise.resolve());
    const plan = work.type === "plan" ? openPlan(services.host.directory, work.path).plan : undefined;
    return { type: "settled", ...settled, plan, snapshot: await services.store.workspace.snapshot() };
  });
}
