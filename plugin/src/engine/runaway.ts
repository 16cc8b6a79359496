// What cuts a turn short: a limit between two of its model calls, or a question that nobody answers.

import { plural } from "../basics/quantities.ts";
import { blockedOn, SILENCE } from "../protocol/reply.ts";
import type { CallCounts, EventOf } from "./events.ts";
import { close, follow, stop } from "./flow.ts";
import { reachedLimit } from "./limits.ts";
import { hasTurnOut, isActive, type Loop } from "./loop.ts";
import { onFailure } from "./outage.ts";
import { type Transition, tell } from "./transition.ts";
import { afterTurn, recordTurn } from "./turn.ts";
import { workOf } from "./work/index.ts";

const MOST_FRUITLESS = 20;
const MOST_CUT_OFF = 3;

function overrunOf({ definition }: Loop, { calls, fruitless }: CallCounts): string | undefined {
  const { maxModelCalls } = definition.options;
  if (fruitless >= MOST_FRUITLESS) return `${fruitless} model calls in a row only repeated themselves or failed`;
  return calls >= maxModelCalls ? `it made ${plural(calls, "model call")}, the most for one turn` : undefined;
}

/** The turn counts, so that a loop of such turns still reaches its limit. */
function cutTurn(next: Transition, why: string, progress: boolean, reading = SILENCE): void {
  const { loop } = next;
  recordTurn(next, "interrupted", []);
  tell(next, { about: "cut", why });
  loop.phase = { name: "sleeping" };
  const move = workOf(loop).afterCut?.(next);
  if (move) follow(next, move);
  else afterTurn(next, { replies: [], reading, progress, matched: false });
  loop.feedback = { blocked: loop.feedback.blocked, cut: why };
}

/** A question counts as if the agent had ended its turn with it, so that other work can go on. */
export function onUnanswered(next: Transition): void {
  const { asking, question } = next.loop.context;
  if (!asking) return;
  if (question && hasTurnOut(next.loop)) {
    next.effects.push({ type: "interrupt" });
    cutTurn(next, "nobody was there to answer the question", true, blockedOn(question.text));
  } else stop(next, { status: "blocked", reason: `it needs ${asking}` }, "interrupt");
}

/** Spending is enforced here, between two calls, so that a turn which ends on its limit is still heard out. */
export function onModelCall(next: Transition, { promptId, replied, counts }: EventOf<"model-call">): void {
  const { loop, now } = next;
  const { hostRetry } = loop.setbacks;
  if (hostRetry?.isWaiting) loop.setbacks.hostRetry = { ...hostRetry, isWaiting: false };
  const wanted = loop.turn?.promptId === promptId && (isActive(loop) || loop.turn.mayFinish);
  const overspent = reachedLimit(loop, now, ["cost", "tokens"]);
  const isAtWork = !replied && loop.phase.name !== "reviewing";
  const isCutOff = isAtWork && (counts?.cutOff ?? 0) >= MOST_CUT_OFF;
  const overrun = isAtWork && counts && overrunOf(loop, counts);
  if (wanted && !overspent && !overrun && !isCutOff) return;
  next.effects.push({ type: "interrupt" });
  const awaitsVerdict =
    ["proving", "surveying", "settling", "closing"].includes(loop.phase.name) || (hasTurnOut(loop) && replied);
  if (!wanted || !isActive(loop) || awaitsVerdict) return;
  if (overspent) {
    if (hasTurnOut(loop)) {
      recordTurn(next, "interrupted", []);
      loop.phase = { name: "sleeping" };
    }
    close(next, overspent);
  } else if (!hasTurnOut(loop)) return;
  else if (overrun) cutTurn(next, overrun, (counts?.fruitless ?? 0) < MOST_FRUITLESS);
  else onFailure(next, { cause: "temporary", message: `${MOST_CUT_OFF} replies in a row ended with no finish reason` });
}
