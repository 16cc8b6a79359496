// Looks at how things stand for work that goes in rounds: the repository, and the plan or the value.

import { load } from "../basics/loading.ts";
import type { LoopEvent, Survey } from "../engine/events.ts";
import { branchOfWork, type Loop, type TaskState } from "../engine/loop.ts";
import { taskInHand } from "../engine/work/plan-tasks.ts";
import type { Reading } from "../proofs/measure/values.ts";
import { tick } from "../proofs/plan/file.ts";
import { planPathFrom } from "../proofs/plan/place.ts";
import { whereCommitsAre } from "../workspace/lost-commits.ts";
import { placeOf, whileChecking } from "./proving.ts";
import { patchOf } from "./released-rounds.ts";
import { type Scope, warnOnce } from "./scope.ts";
import { planFileOf } from "./ticking.ts";

/** The plan's ticks follow the commits that the branch has lost, or got back. */
async function surveyPlan(scope: Scope, path: string): Promise<Pick<Survey, "plan" | "commits">> {
  const { loop, services } = scope;
  const { workspace } = services.store;
  const { directory } = workspace;
  const file = planFileOf(directory, loop.definition);
  const isCommitted = ({ key, status, commit, isLost }: TaskState): boolean =>
    !!commit && (status === "done" || !!isLost) && key !== loop.plan.current?.key;
  const tasks = loop.plan.tasks.filter(isCommitted);
  const planPath = async (): Promise<string> => planPathFrom((await workspace.locate()).root, directory, path);
  const found = await whereCommitsAre(
    workspace,
    tasks.flatMap(({ commit }) => commit ?? []),
    planPath,
  );
  for (const [index, { key, isLost = false }] of tasks.entries())
    if (isLost === !!found[index]) await file.change((source) => tick(source, key, isLost));
  const commits = Object.fromEntries(tasks.map(({ key }, index) => [key, found[index] ?? ""]));
  const plan = await file.open();
  warnOnce(
    scope,
    plan.problems.slice(0, 10).map((problem) => `Some tasks wait until the plan is mended. ${problem}`),
  );
  return { plan, commits };
}

/** Restores the work of a task that was set aside, once its baseline has been taken without that work. */
async function bringBackWork({ loop, services, checkout }: Scope): Promise<Survey["broughtBack"]> {
  const task = taskInHand(loop);
  if (!task?.isReturning || !loop.round.start) return undefined;
  const setback = await checkout.bringBack(await patchOf(services.store, loop, task));
  return { conflicts: setback?.type === "conflict" ? setback.paths : [] };
}

async function measureAgain(scope: Scope, { definition, proof }: Loop): Promise<Reading | undefined> {
  const [spec, standing] = [definition.proofs.measure, proof.baselines.measure];
  if (!spec || !standing) return undefined;
  const { measureAgain } = await load(() => import("../proofs/measure/observe.ts"));
  return whileChecking(scope, () => measureAgain(spec, standing, placeOf(scope)));
}

export async function surveyWork(scope: Scope, measures: boolean): Promise<LoopEvent> {
  const { loop, checkout } = scope;
  const { tasks } = loop.definition.options;
  const { othersChanged, obstacle, ...news } = await checkout.news(branchOfWork(loop));
  const broughtBack = obstacle ? undefined : await bringBackWork(scope);
  const { work } = broughtBack ? await checkout.news() : news;
  // On another branch, the plan and the value are not the loop's.
  const isElsewhere = obstacle && obstacle.type !== "commits-dropped";
  const ofPlan = tasks && !isElsewhere ? await surveyPlan(scope, tasks) : {};
  const hasWork = work.from !== work.to;
  const isDue = (measures || othersChanged) && !obstacle && !hasWork;
  const reading = isDue ? await measureAgain(scope, loop) : undefined;
  const snapshot = reading ? await checkout.workspace.snapshot() : work.to;
  return { type: "surveyed", snapshot, hasWork, othersChanged, obstacle, reading, broughtBack, ...ofPlan };
}
