import { randomBytes } from "node:crypto";
import { realpathSync } from "node:fs";
import { relative } from "node:path";
import { pick } from "../../basics/collections.ts";
import { refuseProblems } from "../../inputs/lists.ts";
import type { StartRequest } from "../../options/commands/goal.ts";
import { LIMIT_OPTIONS, type Options } from "../../options/table.ts";
import { goalTerms, type Terms } from "../../options/terms.ts";
import { PlanFile } from "../../proofs/plan/file.ts";
import { findRule } from "../../store/rules.ts";
import { readSettings } from "../../store/settings.ts";
import type { Origin } from "../../store/worktrees.ts";
import { git, succeeds } from "../../system/git.ts";
import { hostOf, isWithin, type Layout, portablePath } from "../../system/paths.ts";
import { refuseOldGit } from "../../workspace/carrying.ts";
import { refuseTakenBranch } from "../../workspace/committing.ts";
import type { Destination } from "../pull/destination.ts";
import { BRANCH_PREFIX, findBase, inPlace, slugOf } from "./workplace.ts";

const OWN_PLAN = "auto-loop-plan.md";

/** A worktree that is yet to be made, and the loop that is to run there. */
export interface Blueprint {
  name: string;
  origin: Origin;
  /** The commit that it starts from. */
  base: string;
  /** For `--pr`. */
  destination?: Destination;
  /** The commands that have to judge the worktree's files. */
  checks: string[];
  keepDays: number;
  request: StartRequest;
}

async function isFreeBranch(root: string, name: string): Promise<boolean> {
  const isName = !name.startsWith("-") && (await succeeds(git(root, ["check-ref-format", `refs/heads/${name}`])));
  return isName && succeeds(refuseTakenBranch(root, name));
}

/** All the commands that judge the work of a loop in `directory`. */
export async function checksOf(directory: string, options: Terms["options"]): Promise<string[]> {
  const { verify, holdout, minimize, maximize, tasks, planTag } = options;
  const plan = tasks ? await new PlanFile(directory, tasks, planTag).open() : undefined;
  const ofTasks = plan?.tasks.flatMap(({ checks }) => checks);
  return [verify, holdout, minimize, maximize, plan?.checks, ofTasks].flatMap((commands) => commands ?? []);
}

async function drawUpWork(layout: Layout, request: StartRequest): Promise<Blueprint> {
  const { task, flags } = request;
  const rule = flags.rule === undefined ? undefined : findRule(layout, flags.rule);
  const { text, options } = goalTerms(task, flags, readSettings(layout), rule);
  const { root, base } = await findBase(layout.directory, "--worktree");
  const directory = realpathSync.native(layout.directory);
  const subject = options.readIssue ? `${options.issue} ${options.readIssue.title}` : (options.tasks ?? text);
  const name = `${slugOf(subject, "loop")}-${randomBytes(3).toString("hex")}`;
  const blueprint: Blueprint = {
    ...{ name, base, keepDays: options.keepDays },
    origin: {
      root,
      subfolder: relative(root, directory),
      host: hostOf(layout),
      branch: BRANCH_PREFIX + name,
      setup: options.setup,
    },
    checks: await checksOf(directory, options),
    request: { ...request, flags: inPlace(flags), remarks: [...request.remarks] },
  };
  if (options.parallel) await refuseOldGit(root);
  const key = options.tasks ? "tasks" : "plan";
  const typed = options[key];
  if (!typed) return blueprint;

  const file = new PlanFile(directory, typed);
  const { branchName, problems } = await file.open();
  const real = realpathSync.native(file.path);
  // However it was typed, a plan in the repository is the worktree's own copy.
  blueprint.request.flags[key] = isWithin(root, real) ? portablePath(directory, real) : real;
  if (isWithin(root, real)) blueprint.origin.plan = portablePath(root, real);
  if (key === "plan") return blueprint;

  refuseProblems(typed, problems);
  if (branchName && (await isFreeBranch(root, branchName))) blueprint.origin.branch = branchName;
  else if (branchName) blueprint.request.remarks.push(`The plan's branchName, "${branchName}", is taken or no name.`);
  return blueprint;
}

/** `ship` begins as a loop that writes a plan, which has only the limits, the models and the issue of the whole. */
function beginWithPlan({ request, origin }: Blueprint): void {
  const { flags } = request;
  const kept = [
    ...LIMIT_OPTIONS,
    "fallback",
    "escalate",
    "issue",
    "readIssue",
    "pr",
    "noWorktree",
  ] as (keyof Options)[];
  origin.shipFlags = flags;
  request.flags = { ...pick(flags, kept), out: OWN_PLAN };
  request.remarks.push("It writes a plan, and then works through it, with tests first and a review.");
}

/** Refuses all that can be refused before anything is made. */
export async function drawUp(layout: Layout, request: StartRequest, writesPlan = false): Promise<Blueprint> {
  const blueprint = await drawUpWork(layout, request);
  if (writesPlan) beginWithPlan(blueprint);
  if (!request.flags.pr) return blueprint;
  const { origin, base } = blueprint;
  const { aim } = await import("../pull/destination.ts");
  const { target, destination, remark } = await aim(origin.root, base, origin.branch);
  blueprint.request.remarks.push(remark);
  return { ...blueprint, destination, origin: { ...origin, target } };
}
