import { Refusal } from "../../basics/refusal.ts";
import { heeds, splitAccepted } from "../../conversation/choice.ts";
import { isIdleTriggered } from "../../engine/definition.ts";
import { isActive, isPaused, latestOf } from "../../engine/loop.ts";
import { refuseUnlessHeld } from "../../messages/describe.ts";
import { listLine } from "../../messages/notices.ts";
import { answer, type Call, give, liveLoops, sayNoLoop, select } from "./call.ts";
import { resume as resumeLoop } from "./launch.ts";
import { refuseUnfitCheckout } from "./preparation.ts";

export function list(call: Call): void {
  const lines = liveLoops(call).map((loop) => listLine(loop, Date.now()));
  if (lines.length > 0) answer(call, lines.join("\n"), "lasting");
  else sayNoLoop(call);
}

export function stop(call: Call, target: string): void {
  give(call, select(call, target, liveLoops(call), "/loop-stop"), "cancel");
}

export function pause(call: Call, target: string): void {
  give(call, select(call, target, liveLoops(call).filter(isActive), "/loop-pause"), "pause");
}

export function now(call: Call, target: string): void {
  give(call, select(call, target, liveLoops(call).filter(isActive), "/loop-now"), "now");
}

export async function accept(call: Call, args: string): Promise<void> {
  const { project, sessionId } = call;
  const held = project.loopsOf(sessionId).filter((loop) => heeds(loop, "accept"));
  const { target, task } = splitAccepted(args.match(/\S+/g) ?? [], held);
  const loops = select(call, target, held, "/loop-accept");
  if (loops.length === 0) throw new Refusal("No loop is held for review in this conversation.");
  for (const loop of loops) {
    refuseUnlessHeld(loop, task);
    await refuseUnfitCheckout(project.host, loop);
  }
  give(call, loops, "accept", task);
}

export async function resume(call: Call, target: string): Promise<void> {
  const stopped = call.project.loopsOf(call.sessionId).filter((loop) => !isActive(loop));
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
    await resumeLoop(call, loop);
  }
}
