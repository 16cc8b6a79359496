import { clip, formatDuration } from "../basics/quantities.ts";
import { describeProgress, labelOf } from "../messages/describe.ts";
import { isIdleTriggered } from "./definition.ts";
import type { Material } from "./events.ts";
import { barrier, close, proceed, refundTurn, stop } from "./flow.ts";
import { reachedLimit } from "./limits.ts";
import { hasTurnOut, isActive, type Turn, ticketFor } from "./loop.ts";
import { kindOf } from "./signals/index.ts";
import type { FinishedTurn } from "./signals/reader.ts";
import { change, type Draft, journal, notify } from "./transition.ts";

const JOURNALLED_REPLY = 16_000;

export const REJECTED = "a permission or question was turned down";

export function openTurn({ loop, now }: Draft, role: Turn["role"], ticket?: string): Turn {
  loop.prompts += 1;
  change(loop, { stepEdits: undefined, pendingClaim: undefined, answeredHere: undefined });
  if (role === "iteration") loop.iteration += 1;
  loop.turn = {
    ticket: ticket ?? ticketFor(loop),
    sentAt: now,
    usageBefore: loop.usage,
    briefedBefore: loop.briefed,
    role,
  };
  return loop.turn;
}

export function onGranted(draft: Draft, material: Material): void {
  const { loop, now } = draft;
  const { definition } = loop;
  const ending = barrier(loop, now);
  if (ending) {
    close(draft, ending);
    return;
  }
  const role = kindOf(loop).prepare(draft, material);
  if (!role) return;
  // A retry after an outage stays in the conversation that was opened for it.
  const fresh =
    ((definition.fresh && !loop.answeredHere) || loop.overflowed === true) && !loop.outage && role !== "wrap-up";
  if (fresh) loop.briefed = false;
  const { ticket } = openTurn(draft, role);
  const words = definition.kind === "rule" && role === "request" ? (definition.request ?? "") : definition.text;
  const mentions = definition.kind === "goal" && loop.briefed ? "" : words;
  loop.phase = { name: "sent", since: now };
  draft.effects.push({ type: "send", ticket, prompt: kindOf(loop).compose(draft, material), fresh, mentions });
  loop.briefed = true;
  if (loop.iteration > 1 && definition.kind !== "timebox") {
    notify(draft, "info", `${labelOf(loop)}: ${describeProgress(loop, now)}`, "routine");
  }
}

export function onLostPrompt(
  draft: Draft,
  why = `no turn began within ${formatDuration(draft.loop.definition.promptTimeoutMs)}`,
): void {
  const { loop, now } = draft;
  refundTurn(draft);
  loop.phase = { name: "sleeping" };
  loop.lostPrompts += 1;
  if (loop.lostPrompts > 1)
    stop(draft, { status: "paused", reason: `its prompt was not taken, twice (${clip(why, 200)})` });
  else proceed(draft, now);
}

/** Spending is enforced here, between two calls, so that a turn which ends on its limit is still heard out. */
export function onModelCall(draft: Draft, ticket: string, replied: boolean): void {
  const { loop, now } = draft;
  const wanted = loop.turn?.ticket === ticket && (isActive(loop) || loop.turn.mayFinish);
  const overspent = reachedLimit(loop, now, ["cost", "tokens"]);
  if (wanted && !overspent) return;
  draft.effects.push({ type: "interrupt" });
  const awaitsVerdict = loop.phase.name === "proving" || (hasTurnOut(loop) && replied);
  if (!wanted || !overspent || !isActive(loop) || awaitsVerdict || loop.phase.name === "closing") return;
  if (hasTurnOut(loop)) {
    recordTurn(draft, "interrupted", []);
    loop.phase = { name: "sleeping" };
  }
  close(draft, overspent);
}

export function recordTurn(draft: Draft, outcome: "finished" | "interrupted", replies: string[]): void {
  const { iteration, turn, usage, steps, definition } = draft.loop;
  if (!turn) return;
  journal(draft, {
    type: "iteration",
    iteration,
    outcome,
    durationMs: draft.now - turn.sentAt,
    usage: { tokens: usage.tokens - turn.usageBefore.tokens, cost: usage.cost - turn.usageBefore.cost },
    reply: replies.join("\n\n").trim().slice(-JOURNALLED_REPLY),
    stepsDone: steps.completed.length,
    stepsOpen: steps.open.length,
  });
  if (isIdleTriggered(definition) && iteration > 0) draft.effects.push({ type: "checkpoint", iteration });
}

export function onFinished(draft: Draft, finished: FinishedTurn): void {
  const { loop } = draft;
  if (hasTurnOut(loop)) {
    const idleTurns = finished.progress ? 0 : loop.idleTurns + 1;
    change(loop, { idleTurns, lostPrompts: 0, outage: undefined, overflowed: undefined, asking: undefined });
    loop.phase = { name: "sleeping" };
    kindOf(loop).afterTurn(draft, finished);
  } else if (loop.turn?.mayFinish) {
    loop.turn = { ...loop.turn, mayFinish: false };
    kindOf(loop).afterLateTurn?.(draft, finished);
  } else return;
  // The record needs the merged steps, and belongs before whatever the turn led to.
  const consequences = draft.effects.splice(0);
  recordTurn(draft, "finished", finished.replies);
  draft.effects.push(...consequences);
}

export function onAborted(draft: Draft, by: "interrupt" | "rejection", replied = false): void {
  const { loop } = draft;
  if (loop.phase.name === "working" && !replied) recordTurn(draft, "interrupted", []);
  const status = loop.definition.kind === "timebox" && by === "interrupt" ? "cancelled" : "paused";
  const reason = by === "interrupt" ? "you interrupted it" : REJECTED;
  // A prompt that the host still holds would start a new turn over the user's Esc.
  stop(draft, { status, reason }, loop.phase.name === "sent" ? "interrupt" : replied ? "let-finish" : "over");
}
