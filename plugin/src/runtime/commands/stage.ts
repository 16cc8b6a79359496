// What a further stage of a loop needs before the engine enters it.

import { pick } from "../../basics/collections.ts";
import type { Loop } from "../../engine/loop.ts";
import type { Stage } from "../../engine/stages.ts";
import { optionsOf } from "../../options/table.ts";
import { goalTerms, type Terms } from "../../options/terms.ts";
import { PlanFile } from "../../proofs/plan/file.ts";
import type { StageRequest } from "../../store/requests.ts";
import { readSettings } from "../../store/settings.ts";
import { addCheckpoint, ofTurns } from "../../workspace/checkpoints.ts";
import { branchOf } from "../../workspace/head.ts";
import { timelineOf } from "../history.ts";
import type { Call } from "./call.ts";
import { turnsFor } from "./preparation.ts";
import { hasTestCheck, withProjectChecks } from "./project-checks.ts";

type Options = Terms["options"];

const NO_PLAN = { minimize: undefined, maximize: undefined, forceLoop: undefined, plan: undefined };

/** The options for working through a plan that the loop has just written. The writing stage ran without them. */
async function afterDraft(
  call: Call,
  { definition }: Loop,
  { plan: tasks, flags }: StageRequest,
): Promise<{ options: Options; remarks: string[] }> {
  const terms = goalTerms(definition.text, { ...flags, tasks }, readSettings(call.project.host));
  const checked = await withProjectChecks(call, terms);
  const limits = { ...optionsOf(definition.limits), ...pick(definition.options, ["hasUsualTurns"]) };
  const options = { ...checked.definition.options, hasUsualTurns: undefined, ...limits };
  if (hasTestCheck(checked.definition)) return { options, remarks: checked.remarks };
  const remark = "No check runs the tests here, so none are written first. --verify names one.";
  return { options: { ...options, testsFirst: undefined }, remarks: [...checked.remarks, remark] };
}

/** A plan's changes are added up from its settled rounds, and the work so far has to be among them. */
async function settleWorkSoFar({ project }: Call, loop: Loop): Promise<void> {
  const { workspace, checkpoints } = await timelineOf(project.store, loop);
  const last = ofTurns(checkpoints).at(-1);
  if (!last || checkpoints.some(({ kind }) => kind === "settled")) return;
  const label = { ...pick(last, ["iteration", "prefix", "snapshot"]), kind: "settled" } as const;
  await addCheckpoint(workspace, loop.id, checkpoints.at(-1), label);
}

export async function prepareStage(
  call: Call,
  loop: Loop,
  request: StageRequest,
): Promise<{ stage: Stage; remarks: string[] }> {
  const { directory } = call.project.host;
  const { followUps = [], plan, commit } = request;
  const own = loop.definition.options;
  const { options, remarks } = own.out ? await afterDraft(call, loop, request) : { options: own, remarks: [] };
  const { tasks } = own.tasks ? { tasks: [] } : await new PlanFile(directory, plan).open();
  const [done] = tasks.filter((task) => task.done);
  if (done) await settleWorkSoFar(call, loop);
  const asPlan = !own.tasks && { ...NO_PLAN, tasks: plan, isOwnPlan: true, branch: await branchOf(directory) };
  const open = followUps.length + tasks.filter((task) => !task.done).length;
  const turns = options.hasUsualTurns && { maxIterations: loop.budget.iteration + turnsFor(open, options) };
  const first = done && { ...pick(done, ["key", "id", "title"]), commit };
  return {
    stage: { options: { ...options, ...asPlan, ...turns }, followUps, first },
    remarks: [...request.remarks, ...remarks],
  };
}
