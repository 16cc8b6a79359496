import { load } from "../../basics/loading.ts";
import { Refusal } from "../../basics/refusal.ts";
import type { Definition } from "../../engine/definition.ts";
import type { Loop } from "../../engine/loop.ts";
import { TASK_LIMITS } from "../../engine/presets.ts";
import type { Terms } from "../../options/terms.ts";
import { openPlan, planPathFrom } from "../../proofs/plan/file.ts";
import { describeProblems } from "../../proofs/results.ts";
import { repositoryRoot } from "../../system/git.ts";
import { refuseBrokenSigning, refuseNoIdentity } from "../../workspace/committing.ts";
import { branchOf, leaveDefaultBranch, refuseChangedFiles } from "../../workspace/user-commits.ts";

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
  await refuseChangedFiles(root);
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

/** Between two tasks, a change is the user's own, and must not get into the next commit. */
export async function refuseUnfitRepository(directory: string, { definition: { work }, plan }: Loop): Promise<void> {
  const root = await repositoryRoot(directory);
  if (work.type !== "plan" || work.branch === undefined || !root) return;
  if ((await branchOf(root)) !== work.branch)
    throw new Refusal(`This loop commits on ${work.branch}. Switch to that branch first.`);
  if (!plan.current) await refuseChangedFiles(root, planPathFrom(root, directory, work.path));
}

export async function refuseUnmeasurable(directory: string, { proofs: { measure } }: Definition): Promise<void> {
  const result =
    measure && (await (await load(() => import("../../proofs/measure/observe.ts"))).measureOnce(measure, directory));
  if (typeof result === "object")
    throw new Refusal(
      `There is nothing to measure: ${describeProblems([{ type: "no-value", check: result }])}.\n${result.output}`.trim(),
    );
}
