import { pick } from "../../basics/collections.ts";
import { listOf } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import { type Definition, isIdleTriggered } from "../../engine/definition.ts";
import { ASSUMED_PRICE } from "../../engine/limits.ts";
import { isActive, type Loop } from "../../engine/loop.ts";
import { define, redefine } from "../../engine/presets.ts";
import { refuseUselessPlan } from "../../inputs/lists.ts";
import { loosenedLimits } from "../../inputs/own-limits.ts";
import { handleOf, labelOf } from "../../messages/describe.ts";
import { type Options, ROWS } from "../../options/table.ts";
import { type Terms, withImplied } from "../../options/terms.ts";
import { withoutBaseline } from "../../proofs/index.ts";
import { ignoredSettings } from "../../store/settings.ts";
import { worktreeAround } from "../../store/worktrees.ts";
import { holdStateFile } from "../main-state-file.ts";
import { prune } from "../recovery.ts";
import type { Runner } from "../runner.ts";
import { planFileOf } from "../ticking.ts";
import type { Call } from "./call.ts";
import { admitModels } from "./models.ts";
import { checksOfPlan, prepareMetric, preparePlan, refuseToDraft, refuseUnfitCheckout } from "./preparation.ts";
import { hasTestCheck, withProjectChecks } from "./project-checks.ts";
import { prepareStage } from "./stage.ts";

/** A worktree's settings are copies, so the remarks name the files that the user would edit. */
function remarksOnSettings({ project: { host } }: Call, options: Options, typed: Options): string[] {
  const loosened = loosenedLimits(host, options, typed, options.rule && `the rule "${options.rule}"`);
  const worktree = worktreeAround(host.directory);
  return [...ignoredSettings(host), ...loosened].map((text) =>
    worktree ? text.replaceAll(worktree.path, () => worktree.origin.root) : text,
  );
}

export function refuseSecondLoop({ project, sessionId }: Call, definition: Definition): void {
  const running = project.idleLoopOf(sessionId);
  if (!isIdleTriggered(definition) || !running || !isActive(running)) return;
  throw new Refusal(
    `${labelOf(running)} is already running in this conversation. /loop-stop ${handleOf(running)} stops it.`,
  );
}

function refuseWithoutChecks(definition: Definition): void {
  const { options, proofs } = definition;
  if (Object.keys(options.planChecks?.byTask ?? {}).length > 0) return;
  const example = 'For example: --verify "npm test"';
  if (options.requireProof && !proofs.checks)
    throw new Refusal(`--require-proof needs a check to prove the work with. ${example}`);
  if (options.testsFirst && !hasTestCheck(definition))
    throw new Refusal(`--tests-first needs a check that runs the tests. ${example}`);
}

/** Refuses a loop that can't run on this host or in this conversation. Gives remarks for the start notice. */
async function consultHost(call: Call, definition: Definition): Promise<{ planMode: boolean; remarks: string[] }> {
  const { project, sessionId } = call;
  const { host } = project;
  // A parent sends no prompt, and each of its children asks its own host.
  const [, lacking] = ROWS.find(([key, { needs }]) => needs && definition.options[key] && !host[needs]) ?? [];
  if (lacking && !host.children) throw new Refusal(`This host can't do --${Object.keys(lacking.flags ?? {})[0]}.`);
  refuseWithoutChecks(definition);
  refuseSecondLoop(call, definition);
  call.onLaunch?.();
  const { review } = definition.proofs;
  const hasNoCostLimit = definition.limits.cost === undefined;
  const [rival, planMode = false, priced = true, reviewerPriced = true, asked = []] = await Promise.all([
    isIdleTriggered(definition) ? host.rivalLoop?.(sessionId) : undefined,
    host.inPlanMode?.(sessionId),
    hasNoCostLimit || host.modelHasPrice?.(sessionId),
    hasNoCostLimit || !review?.model || host.modelHasPrice?.(sessionId, review.model),
    host.askedPermissions?.(sessionId).catch(() => []),
  ]);
  if (rival)
    throw new Refusal(
      `${rival} is running in this conversation, and two loops would talk over each other. Stop it first.`,
    );
  const remarks = [
    !(priced && reviewerPriced) &&
      `${priced ? "The reviewer's" : "This"} model has no known price, so its tokens count as $${ASSUMED_PRICE} a million against the cost limit.`,
    asked.length > 0 &&
      `These permissions are set to "ask", and would halt the loop until you answer: ${listOf(asked)}.`,
    planMode && definition.outcomes.inPlanMode === "hold" && "Nothing is sent while this conversation is in plan mode.",
  ];
  return { planMode, remarks: remarks.filter((remark) => remark !== false) };
}

interface Launch {
  remarks?: string[];
  /** The options that the user typed, without those from the settings. */
  typed?: Options;
  /** The user's prompt whose turn is to be the first iteration. */
  promptId?: string;
  /** Runs last before the loop is made, and nothing can come between the two. It may refuse, or amend the options. */
  admit?(): Options;
}

export async function start(
  call: Call,
  terms: Terms,
  { remarks = [], typed = {}, promptId, admit }: Launch,
): Promise<Runner> {
  const { project, sessionId } = call;
  await refuseUselessPlan(project.host.directory, terms.options.plan);
  refuseToDraft(project.host.directory, terms.options);
  refuseSecondLoop(call, define(terms));
  await refuseUnfitCheckout(project.host, { definition: define(terms) });
  const {
    options,
    finish,
    remarks: onPlan = [],
  } = terms.options.tasks ? await preparePlan(project.host.directory, terms.options) : {};
  const { definition, remarks: onChecks } = await withProjectChecks(call, {
    ...terms,
    options: { ...terms.options, ...options },
  });
  const metric = await prepareMetric(project.host.directory, definition);
  const models = await admitModels(call, definition.options, typed);
  const advice = await consultHost(call, definition);
  const prepared = await finish?.();
  refuseSecondLoop(call, definition);
  const runner = project.create(
    redefine(definition, { ...metric.options, ...models.options, ...prepared?.options, ...admit?.() }),
    sessionId,
    advice.planMode,
  );
  const allRemarks = [
    ...remarks,
    ...onPlan,
    ...metric.remarks,
    ...onChecks,
    ...models.remarks,
    ...remarksOnSettings(call, terms.options, typed),
    ...(prepared?.remarks ?? []),
    ...advice.remarks,
    ...holdStateFile(project, runner),
  ];
  if (call.run) runner.files.note({ run: call.run });
  runner.attachments = call.attachments ?? [];
  const watching = runner.watch();
  runner.dispatch({ type: "started", promptId, remarks: allRemarks, assignment: call.assignment });
  void project.background.run(prune(project));
  await Promise.all([watching, runner.conversation.queue]);
  return runner;
}

export async function resume(call: Call, loop: Loop, flags: Options = {}): Promise<void> {
  const { project, sessionId } = call;
  // `catchUp` resumed the loop as this command began, and the user has had a notice of that.
  if (call.woken?.includes(loop.id) && Object.keys(flags).length === 0) return;
  if (isActive(loop) && project.store.owners.isDriven(loop.id))
    throw new Refusal(`${labelOf(loop)} is already running.`);
  refuseSecondLoop(call, loop.definition);
  await refuseUnfitCheckout(project.host, loop);
  const { stage, remarks: onStage = [] } = call.stage ? await prepareStage(call, loop, call.stage) : {};
  const ahead = stage ? define({ ...loop.definition, options: stage.options }) : loop.definition;
  const { tasks, parallel } = ahead.options;
  if (flags.parallel && !parallel) throw new Refusal("--parallel can only be changed for a loop that began with it.");
  const { resume: _, ...typed } = withImplied(flags);
  const plan = tasks && (await planFileOf(project.host.directory, ahead).open());
  const models = await admitModels(call, { ...ahead.options, ...typed }, typed);
  const options = { ...typed, ...models.options, ...(plan && { planChecks: checksOfPlan(plan) }) };
  await refuseUselessPlan(project.host.directory, flags.plan);
  const advice = await consultHost(call, redefine(ahead, options));
  const runner = project.open(loop.id);
  if (!runner || isActive(runner.loop)) throw new Refusal(`${labelOf(loop)} is already running.`);
  if (call.move && runner.loop.models.moveTo === undefined)
    throw new Refusal(`${labelOf(loop)} was stopped meanwhile.`);
  refuseSecondLoop(call, loop.definition);
  const { unconfirmed = [] } = runner.files.record;
  if (unconfirmed.length > 0 && !flags.verify) {
    const verifyFlags = unconfirmed.map((command) => `--verify ${JSON.stringify(command)}`).join(" ");
    throw new Refusal(
      `This state file was not written here, so its checks don't run until you type them:\n/auto-loop --resume ${loop.id} ${verifyFlags}`,
    );
  }
  const remarks = [...onStage, ...models.remarks, ...advice.remarks, ...holdStateFile(project, runner)];
  const { definition, proof, budget } = runner.loop;
  const isFromElsewhere = runner.files.record.unconfirmed !== undefined;
  if (isFromElsewhere) remarks.push(...loosenedLimits(project.host, definition.options, typed, "the state file"));
  const late = withoutBaseline(redefine(definition, options).proofs, proof.baselines).filter(
    ({ name }) => name === "protect" || name === "plan",
  );
  if (budget.iteration > 0)
    remarks.push(...late.map(({ name }) => `The new --${name} counts from the files as they are now.`));
  const reading = runner.files.readFile();
  if (reading.type === "unreadable") throw new Refusal(`${reading.problem}\nMend the file or delete it, then resume.`);
  runner.files.note({ unconfirmed: undefined, unannounced: undefined, run: call.run });
  const watching = runner.watch();
  const origin = { ...pick(call, ["isAnswer", "assignment", "move"]), isUnasked: call.stage?.isUnasked };
  runner.dispatch({ type: "resumed", sessionId, options, remarks, stage, ...origin });
  await Promise.all([watching, runner.conversation.queue]);
}
