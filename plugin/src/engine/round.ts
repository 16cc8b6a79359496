// A round is a piece of work that is kept or taken back as a whole: a plan's task, or an idea.

import type { Setback } from "../basics/settlement.ts";
import type { EventOf, Survey } from "./events.ts";
import { stop, survey } from "./flow.ts";
import { setOff } from "./lifecycle.ts";
import { iterationOfRound, type Settling } from "./loop.ts";
import { describeObstacle, describeSetback } from "./obstacles.ts";
import type { Transition } from "./transition.ts";
import { idleUntil } from "./triggers/idle.ts";
import { refuseClaim } from "./verdict.ts";
import { workOf } from "./work/index.ts";
import { outdateVerdict } from "./work/part.ts";

export function onSurveyed(next: Transition, seen: Survey, until: number): void {
  const { loop } = next;
  const { round, proof } = loop;
  if (round.settled) proof.workspace = seen.snapshot;
  if (round.isResumed && seen.othersChanged) {
    // What others did meanwhile is neither the agent's merit nor its fault, so the checks start from their changes.
    proof.baselines = { ...proof.baselines, checks: undefined };
    outdateVerdict(loop);
  }
  const ending = workOf(loop).rounds?.surveyed(next, seen);
  loop.round = { ...loop.round, settled: undefined, isSurveyed: true, isResumed: false };
  if (seen.obstacle) stop(next, { status: "paused", reason: describeObstacle(seen.obstacle) });
  else if (ending) stop(next, ending);
  else setOff(next, until);
}

/** Nothing has been changed, and the decision stands for a resume unless the agent or the checks can help. */
function onSetback(next: Transition, { action }: Settling, setback: Setback): void {
  const { loop } = next;
  const { round, plan, proof } = loop;
  const why = describeSetback(setback, action);
  if (action === "accept") {
    round.settling = undefined;
    plan.current = undefined;
    stop(next, { status: "needs-review", reason: `the task could not be accepted: ${why}` });
  } else if (action === "keep" && (setback.type === "hook-refused" || setback.type === "message-refused")) {
    round.settling = undefined;
    refuseClaim(next, [{ type: setback.type, output: setback.output }]);
  } else if (setback.type === "outdated" && !round.isRejudged) {
    Object.assign(round, { settling: undefined, isRejudged: true });
    proof.claim = { objections: [] };
    setOff(next);
  } else {
    const what = action === "keep" ? "kept" : "taken back";
    stop(next, { status: "paused", reason: `its work is in place, and could not be ${what}: ${why}` });
  }
}

/** The decision is stored before it is carried out, and is carried out again after a kill. This is its end. */
export function onSettled(next: Transition, { action, iteration, outcome }: EventOf<"settled">): void {
  const { loop, now } = next;
  const { settling } = loop.round;
  const isAwaited = loop.phase.name === "settling";
  if (settling?.action !== action || iteration !== iterationOfRound(loop)) return;
  if (outcome.type === "done") {
    Object.assign(loop.round, { settling: undefined, settled: settling, isSurveyed: false });
    workOf(loop).rounds?.settled(next, settling, outcome);
    const { trigger } = loop.definition;
    if (isAwaited) survey(next, trigger.type === "idle" ? idleUntil(loop, trigger, now) : now);
  } else if (isAwaited) onSetback(next, settling, outcome);
}
