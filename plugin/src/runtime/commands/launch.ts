import { Refusal } from "../../basics/refusal.ts";
import { type Definition, isIdleTriggered } from "../../engine/definition.ts";
import { isActive, type Loop } from "../../engine/loop.ts";
import { handleOf, labelOf } from "../../messages/describe.ts";
import type { Flags } from "../../options/flags.ts";
import { limitsOf, proofOf } from "../../options/terms.ts";
import { refuseUselessPlan } from "../../plans/plan.ts";
import { prune } from "../recovery.ts";
import type { Runner } from "../runner.ts";
import { holdStateFile } from "../state-file-handover.ts";
import type { Call } from "./call.ts";

export function refuseSecondLoop({ project, sessionId }: Call, definition: Definition): void {
  const running = project.idleLoopOf(sessionId);
  if (!isIdleTriggered(definition) || !running || !isActive(running)) return;
  throw new Refusal(
    `${labelOf(running)} is already running in this conversation. /loop-stop ${handleOf(running)} stops it.`,
  );
}

/** What the host has to say before a loop runs. Gives remarks for the notice. */
async function consultHost(call: Call, definition: Definition): Promise<{ planMode: boolean; remarks: string[] }> {
  const {
    project: { host },
    sessionId,
  } = call;
  refuseSecondLoop(call, definition);
  call.onLaunch?.();
  const [rival, planMode, priced] = await Promise.all([
    isIdleTriggered(definition) ? host.rivalLoop(sessionId) : undefined,
    host.inPlanMode(sessionId),
    definition.limits.cost === undefined || host.modelHasPrice(sessionId),
  ]);
  if (rival)
    throw new Refusal(
      `${rival} is running in this conversation, and two loops would talk over each other. Stop it first.`,
    );
  const remarks = [
    !priced && "This model has no known price, so the cost limit can't be enforced. Use --max-tokens.",
    planMode && definition.kind === "timebox" && "Nothing is sent while this conversation is in plan mode.",
  ];
  return { planMode, remarks: remarks.filter((remark) => remark !== false) };
}

export interface Launch {
  remarks?: string[];
  /** The user's prompt whose turn is to be the first iteration. */
  promptId?: string;
  /** Runs last before the loop is made, and nothing can come between the two. It may refuse. */
  admit?(): void;
}

export async function start(
  call: Call,
  definition: Definition,
  { remarks = [], promptId, admit }: Launch,
): Promise<Runner> {
  const { project, sessionId } = call;
  refuseUselessPlan(project.host.directory, definition.proof.plan);
  const advice = await consultHost(call, definition);
  refuseSecondLoop(call, definition);
  admit?.();
  const runner = project.create(definition, sessionId, advice.planMode);
  const all = [...remarks, ...advice.remarks, ...holdStateFile(runner)];
  runner.attachments = call.attachments ?? [];
  const watching = runner.watch();
  runner.dispatch({ type: "started", promptId, remarks: all });
  void project.tasks.run(prune(project));
  await Promise.all([watching, runner.conversation.queue]);
  return runner;
}

export async function resume(call: Call, loop: Loop, flags: Flags = {}): Promise<void> {
  const { project, sessionId } = call;
  // It has just said so itself.
  if (call.woken?.includes(loop.id) && Object.keys(flags).length === 0) return;
  const limits = limitsOf(flags);
  const proof = proofOf(flags);
  refuseUselessPlan(project.host.directory, flags.plan);
  if (isActive(loop) && project.store.owners.isDriven(loop.id))
    throw new Refusal(`${labelOf(loop)} is already running.`);
  const advice = await consultHost(call, { ...loop.definition, limits: { ...loop.definition.limits, ...limits } });
  const runner = project.open(loop.id);
  if (!runner || isActive(runner.loop)) throw new Refusal(`${labelOf(loop)} is already running.`);
  refuseSecondLoop(call, loop.definition);
  const { unconfirmed = [] } = runner.keeper.record;
  if (unconfirmed.length > 0 && !flags.verify) {
    const typed = unconfirmed.map((command) => `--verify ${JSON.stringify(command)}`).join(" ");
    throw new Refusal(
      `This state file was not written here, so its checks don't run until you type them:\n/auto-loop --resume ${loop.id} ${typed}`,
    );
  }
  const remarks = [...advice.remarks, ...holdStateFile(runner)];
  const reading = runner.keeper.readFile();
  if (reading.type === "unreadable") throw new Refusal(`${reading.problem}\nMend the file or delete it, then resume.`);
  runner.keeper.note({ unconfirmed: undefined, untold: undefined });
  const watching = runner.watch();
  runner.dispatch({ type: "resumed", sessionId, limits, proof, remarks });
  await Promise.all([watching, runner.conversation.queue]);
}
