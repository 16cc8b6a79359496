import { Refusal } from "../../basics/refusal.ts";
import { meansAll, splitAccepted, takesOrder } from "../../conversation/choice.ts";
import { isIdleTriggered } from "../../engine/definition.ts";
import { isActive, isPaused, latestOf } from "../../engine/loop.ts";
import { refuseUnlessHeld } from "../../messages/describe.ts";
import { listLine } from "../../messages/notices.ts";
import { describeAcceptance } from "../history.ts";
import { worktreeOf } from "../worktrees/loops.ts";
import { answer, type Call, give, liveLoops, ownLoops, sayNoLoop, select } from "./call.ts";
import { resumeAnywhere } from "./goal.ts";
import { refuseUnfitCheckout } from "./preparation.ts";
import { stopPreparing } from "./worktree.ts";

export function list(call: Call): void {
  const lines = liveLoops(call).map((loop) => listLine(loop, Date.now()));
  if (lines.length > 0) answer(call, lines.join("\n"), "lasting");
  else sayNoLoop(call);
}

export function stop(call: Call, target: string): void {
  const live = liveLoops(call);
  if (!target && !live.some(isActive) && stopPreparing(call)) return;
  if (meansAll(target) && stopPreparing(call) && live.length === 0) return;
  give(call, select(call, target, live, "/loop-stop"), "cancel");
}

export function pause(call: Call, target: string): void {
  give(call, select(call, target, liveLoops(call).filter(isActive), "/loop-pause"), "pause");
}

export function now(call: Call, target: string): void {
  give(call, select(call, target, liveLoops(call).filter(isActive), "/loop-now"), "now");
}

export async function accept(call: Call, args: string): Promise<void> {
  const { project } = call;
  const held = ownLoops(call).filter((loop) => takesOrder(loop, "accept"));
  const { target, task } = splitAccepted(args.match(/\S+/g) ?? [], held);
  const loops = select(call, target, held, "/loop-accept");
  if (loops.length === 0) throw new Refusal("No loop is held for review in this conversation.");
  for (const loop of loops) {
    refuseUnlessHeld(loop, task);
    if (worktreeOf(project.host, loop)) continue;
    await refuseUnfitCheckout(project.host, loop);
    const intent = await describeAcceptance(project.store, loop, task);
    if (intent) answer(call, intent, "lasting");
  }
  give(call, loops, "accept", task);
}

export async function resume(call: Call, target: string): Promise<void> {
  const stopped = ownLoops(call).filter((loop) => !isActive(loop));
  const paused = stopped.filter(isPaused);
  const last = target ? undefined : latestOf(stopped.filter(({ status }) => status !== "completed"));
  const loops = select(call, target, paused.length === 0 && last ? [last] : paused, "/loop-resume");
  if (loops.length === 0) answer(call, "No loop is paused in this conversation.");
  // Schedules first, then the newest: only one idle-triggered loop can run, and a refusal skips the rest.
  for (const loop of loops.toSorted(
    (one, other) =>
      Number(isIdleTriggered(one.definition)) - Number(isIdleTriggered(other.definition)) ||
      other.updatedAt - one.updatedAt,
  )) {
    await resumeAnywhere(call, loop);
  }
}
