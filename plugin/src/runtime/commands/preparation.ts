import { load } from "../../basics/loading.ts";
import { listOf } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import type { Definition } from "../../engine/definition.ts";
import type { Loop } from "../../engine/loop.ts";
import { branchOfWork } from "../../engine/loop.ts";
import { describeObstacle } from "../../engine/obstacles.ts";
import { workOf } from "../../engine/work/index.ts";
import { TASK_LIMITS } from "../../engine/work/plan.ts";
import type { Terms } from "../../options/terms.ts";
import { openPlan, planPathFrom } from "../../proofs/plan/file.ts";
import { describeProblems } from "../../proofs/results.ts";
import { describeRival } from "../../store/leases.ts";
import { worktreeAround } from "../../store/worktrees.ts";
import { repositoryRoot } from "../../system/git.ts";
import type { Layout } from "../../system/paths.ts";
import { refuseBrokenSigning, refuseNoIdentity } from "../../workspace/committing.ts";
import { obstacleIn, uncommitted } from "../../workspace/head.ts";
import { leaveDefaultBranch } from "../../workspace/plan-branch.ts";

const COMMITS = "--tasks makes a commit of each task";

/** `finish` changes the repository, so it comes once nothing else can refuse the loop. */
interface Preparation {
  options: Partial<Terms["options"]>;
  finish?(): Promise<{ options: Partial<Terms["options"]>; remarks: string[] }>;
}

/** Commands come from the plan only here, where the notice lists them. */
export function readPlanTerms(
  directory: string,
  typed: string,
): { open: number; branchName?: string; planChecks: Terms["options"]["planChecks"] } {
  const { tasks, checks, branchName } = openPlan(directory, typed).plan;
  const open = tasks.filter(({ done, optional }) => !done && !optional);
  const byTask = Object.fromEntries(open.flatMap(({ key, checks }) => (checks.length > 0 ? [[key, checks]] : [])));
  return { open: open.length, branchName, planChecks: { all: checks, byTask } };
}

export async function preparePlan(
  directory: string,
  { tasks = "", noCommit, maxIterations }: Terms["options"],
): Promise<Preparation> {
  const { open, branchName, planChecks } = readPlanTerms(directory, tasks);
  if (open === 0)
    throw new Refusal(`The plan ${tasks} has no open task. "auto-loop tasks ${tasks}" shows how it is read.`);
  const options = { planChecks, maxIterations: maxIterations ?? TASK_LIMITS.turns * open };
  if (noCommit) return { options };
  const root = await repositoryRoot(directory);
  if (!root) throw new Refusal(`${COMMITS}, so it needs a git repository. --no-commit does without.`);
  const plan = planPathFrom(root, directory, tasks);
  const changed = (await uncommitted(root, "no")).filter((path) => path !== plan);
  // In a worktree that was just made for this loop they are the set-up's, such as a lock file that an install rewrote.
  if (changed.length > 0 && !worktreeAround(root)?.isPreparing)
    throw new Refusal(
      `These files have changes that the checks would see and no task's commit would hold: ${listOf(changed)}. Commit or stash them first, or add --worktree.`,
    );
  await refuseNoIdentity(root, COMMITS);
  await refuseBrokenSigning(root, COMMITS);
  const finish: Preparation["finish"] = async () => {
    const { branch, isNew } = await leaveDefaultBranch(root, tasks, branchName);
    return {
      options: { branch },
      remarks: [`Each task is committed on ${isNew ? "a new branch, " : ""}${branch}. Nothing is pushed.`],
    };
  };
  return { options, finish };
}

/** Refuses a loop that can't have the folder, or could not commit or take back there. A new one has no id yet. */
export async function refuseUnfitCheckout(
  layout: Layout,
  loop: Pick<Loop, "definition"> & Partial<Pick<Loop, "id" | "round">>,
): Promise<void> {
  const rival = describeRival(layout, loop.definition, loop.id);
  const root = workOf(loop).rounds && (await repositoryRoot(layout.directory));
  const obstacle = root && (await obstacleIn(root, branchOfWork(loop)));
  const why = rival ?? (obstacle && describeObstacle(obstacle));
  if (why) throw new Refusal(`The loop can't ${loop.id ? "go on" : "start"}: ${why}.`);
}

/** One run shows that there is a value, and fixes its metric in time for the start notice. */
export async function prepareChase(
  directory: string,
  { proofs: { measure } }: Definition,
): Promise<{ options?: Partial<Terms["options"]>; remarks: string[] }> {
  if (!measure) return { remarks: [] };
  const run = await (await load(() => import("../../proofs/measure/run.ts"))).measureOnce(measure, { directory });
  if ("problem" in run)
    throw new Refusal(
      `There is nothing to measure: ${describeProblems([run.problem])}.\n${run.problem.check.output}`.trim(),
    );
  const others = Object.keys(run.others).join(", ");
  const remark = `Only ${run.metric} counts. Shown beside it, and free to get worse: ${others}. --metric chooses.`;
  return { options: { metric: run.metric }, remarks: others ? [remark] : [] };
}
