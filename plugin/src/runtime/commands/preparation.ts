import { existsSync } from "node:fs";
import { load } from "../../basics/loading.ts";
import { listOf } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import type { Definition } from "../../engine/definition.ts";
import { branchOfWork, type Loop } from "../../engine/loop.ts";
import { describeObstacle } from "../../engine/obstacles.ts";
import { workOf } from "../../engine/work/index.ts";
import { TASK_LIMITS } from "../../engine/work/plan-tasks.ts";
import { AUTHOR_TRIES } from "../../engine/work/tests-first.ts";
import { refuseProblems } from "../../inputs/lists.ts";
import type { Options } from "../../options/table.ts";
import type { Terms } from "../../options/terms.ts";
import { inWorkOrder } from "../../plans/order.ts";
import type { Plan, Task } from "../../plans/task.ts";
import { groupsOf } from "../../plans/together.ts";
import { PlanFile } from "../../proofs/plan/file.ts";
import { isOfPlan, planPathFrom } from "../../proofs/plan/place.ts";
import { describeObjections } from "../../proofs/results.ts";
import { describeRival } from "../../store/leases.ts";
import { worktreeAround } from "../../store/worktrees.ts";
import { repositoryRoot } from "../../system/git.ts";
import { isWithin, type Layout, resolveTyped } from "../../system/paths.ts";
import { refuseBrokenSigning, refuseNoIdentity } from "../../workspace/committing.ts";
import { obstacleIn, uncommitted } from "../../workspace/head.ts";
import { leaveDefaultBranch } from "../../workspace/plan-branch.ts";

const COMMITS = "--tasks makes a commit of each task";

/** `finish` changes the repository, so it comes once nothing else can refuse the loop. */
interface Preparation {
  options: Partial<Terms["options"]>;
  remarks?: string[];
  finish?(): Promise<{ options: Partial<Terms["options"]>; remarks: string[] }>;
}

/** A plan's checks are taken only at a start or a resume, whose notice lists them for the user. */
export function checksOfPlan({ tasks, checks: all }: Plan): Terms["options"]["planChecks"] {
  const withChecks = tasks.filter(({ done, optional, checks }) => !done && !optional && checks.length > 0);
  return { all, byTask: Object.fromEntries(withChecks.map(({ key, checks }) => [key, checks])) };
}

const NAMED_GROUPS = 12;

function describeTogether(tasks: Task[], atOnce: number): string {
  const idsOf = (group: Task[]): string[] => group.map(({ id }) => id);
  const groups = groupsOf(tasks, NAMED_GROUPS + 1).map((group) => listOf(idsOf(group), 20).replaceAll(";", ","));
  const shown = groups.length > NAMED_GROUPS ? [...groups.slice(0, NAMED_GROUPS), "the rest"] : groups;
  return `Tasks that may run together, ${atOnce} at a time: ${shown.join("; then ")}.`;
}

/** Refuses an `--out` that a new plan can't be written to. */
export function refuseToDraft(directory: string, { out, overwrite }: Options): void {
  if (out === undefined) return;
  const path = resolveTyped(directory, out);
  if (!/\.(md|markdown)$/i.test(out)) throw new Refusal(`The plan is written in Markdown, so --out needs a .md file.`);
  if (!isWithin(directory, path)) throw new Refusal(`--out needs a file in this project, and ${out} is outside it.`);
  if (existsSync(path) && !overwrite)
    throw new Refusal(`${out} exists already. Name another file with --out, or replace it with --overwrite.`);
}

/** The limit on turns for so many tasks, where the user has set none. */
export function turnsFor(tasks: number, { testsFirst, escalate = [] }: Options): number {
  return tasks * (TASK_LIMITS.turns * (1 + escalate.length) + (testsFirst ? AUTHOR_TRIES : 0));
}

export async function preparePlan(
  directory: string,
  { tasks = "", noCommit, maxIterations, parallel, testsFirst, escalate, pr }: Terms["options"],
): Promise<Preparation> {
  const read = await new PlanFile(directory, tasks).open();
  const { branchName, tag: planTag, problems } = read;
  const [open, remarks] = [inWorkOrder(read.tasks).length, read.remarks.slice(0, 10)];
  refuseProblems(tasks, problems);
  if (open === 0)
    throw new Refusal(`The plan ${tasks} has no open task. "auto-loop tasks ${tasks}" shows how it is read.`);
  const options = {
    planChecks: checksOfPlan(read),
    planTag,
    maxIterations: maxIterations ?? turnsFor(open, { testsFirst, escalate }),
  };
  if (parallel) remarks.push(describeTogether(read.tasks, parallel));
  if (noCommit) return { options, remarks };
  const root = await repositoryRoot(directory);
  if (!root) throw new Refusal(`${COMMITS}, so it needs a git repository. --no-commit does without.`);
  const plan = planPathFrom(root, directory, tasks);
  const changed = (await uncommitted(root, "no")).filter((path) => !isOfPlan(plan, path));
  // In a worktree just made for this loop, changes come from the set-up, such as a lock file that an install rewrote.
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
      remarks: [
        `Each task is committed on ${isNew ? "a new branch, " : ""}${branch}.${pr ? "" : " Nothing is pushed."}`,
      ],
    };
  };
  return { options, remarks, finish };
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

/** Runs the measure once, to see that it gives a value and to name its metric in the start notice. */
export async function prepareMetric(
  directory: string,
  { proofs: { measure } }: Definition,
): Promise<{ options?: Partial<Terms["options"]>; remarks: string[] }> {
  if (!measure) return { remarks: [] };
  const run = await (await load(() => import("../../proofs/measure/run.ts"))).measureOnce(measure, { directory });
  if ("objection" in run)
    throw new Refusal(
      `There is nothing to measure: ${describeObjections([run.objection])}.\n${run.objection.check.output}`.trim(),
    );
  const others = Object.keys(run.others).join(", ");
  const remark = `Only ${run.metric} counts. Shown beside it, and free to get worse: ${others}. --metric chooses.`;
  return { options: { metric: run.metric }, remarks: others ? [remark] : [] };
}
