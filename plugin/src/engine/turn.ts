import { clip, formatDuration } from "../basics/quantities.ts";
import { otherModelsOf } from "../options/models.ts";
import { without } from "../protocol/step-matching.ts";
import { titleOf } from "../protocol/steps.ts";
import { hasStateFile, isIdleTriggered } from "./definition.ts";
import type { EventOf, Fetched, FinishedTurn } from "./events.ts";
import {
  beginProof,
  changeModel,
  checkpointTurn,
  close,
  follow,
  goOn,
  limitAhead,
  proceed,
  refundTurn,
  stop,
  stopBlocked,
} from "./flow.ts";
import { reachedLimit } from "./limits.ts";
import { hasTurnOut, type Loop, promptIdFor, type Turn } from "./loop.ts";
import { nameOfModel } from "./models.ts";
import { promptOf, readTurn } from "./signals/index.ts";
import type { Ending } from "./status.ts";
import { markWorking, noteLastReply } from "./switching.ts";
import { markHeard } from "./told.ts";
import { journal, reportFirst, type Transition, tell } from "./transition.ts";
import { hasStalled } from "./triggers/idle.ts";
import { beginRun, endRun } from "./triggers/schedule.ts";
import { workOf } from "./work/index.ts";

const JOURNALLED_REPLY = 16_000;

export const REJECTED = "a permission or question was turned down";

export function openTurn({ loop, now }: Transition, role: Turn["role"], promptId?: string): Turn {
  const { context, budget } = loop;
  context.prompts += 1;
  context.answeredHere = undefined;
  const { steps, numbered } = loop.work;
  const unnumbered = without([...steps.open, ...steps.unaccounted], numbered).map(titleOf);
  loop.work = { ...loop.work, stepEdits: undefined, numbered: [...numbered, ...unnumbered] };
  loop.proof.claim = undefined;
  loop.round = { ...loop.round, isSurveyed: false, isRejudged: false };
  if (role === "iteration") budget.iteration += 1;
  loop.turn = {
    promptId: promptId ?? promptIdFor(loop),
    sentAt: now,
    usageBefore: budget.usage,
    briefedBefore: context.briefed,
    role,
  };
  return loop.turn;
}

export function wantsFreshContext(loop: Loop): boolean {
  const { definition, context, setbacks } = loop;
  return Boolean(
    (definition.options.fresh && !context.answeredHere) || setbacks.overflowed || workOf(loop).beginsAnew?.(loop),
  );
}

function send(next: Transition, fetched: Fetched): void {
  const { loop, now } = next;
  const { definition, context, setbacks } = loop;
  const request = workOf(loop).request?.(loop);
  const role = request ? "request" : reachedLimit(loop, now) ? "wrap-up" : "iteration";
  // A retry after an outage stays in the conversation that was opened for it.
  const fresh = wantsFreshContext(loop) && !setbacks.outage && role !== "wrap-up";
  if (fresh) context.briefed = false;
  const { promptId } = openTurn(next, role);
  const prompt = request ? { template: "verbatim", values: { text: request } } : promptOf(loop, now, fetched);
  // A child's text is from a plan, a remark or a log, and not from the user's own hand.
  const hasNoMentions = (hasStateFile(definition) && context.briefed) || definition.options.parent !== undefined;
  const mentions = hasNoMentions ? "" : request || definition.text;
  loop.phase = { name: "sent", since: now };
  // Between a schedule's runs the files are the user's.
  if (!isIdleTriggered(definition) && !setbacks.outage) next.effects.push({ type: "checkpoint" });
  next.effects.push({ type: "send", promptId, prompt, fresh, mentions });
  context.briefed = true;
  if (!request) markHeard(loop);
  if (loop.budget.iteration > 1 && loop.trigger.heartbeatAt === undefined) tell(next, { about: "progress" });
}

export function onGranted(next: Transition, fetched: Fetched): void {
  const { loop, now } = next;
  const { trigger } = loop.definition;
  const ending = limitAhead(loop, now);
  if (ending) close(next, ending);
  else if (!changeModel(next)) return;
  else if (trigger.type === "schedule" && !beginRun(next, trigger, fetched)) goOn(next);
  else {
    const over = workOf(loop).take?.(loop, fetched);
    if (over) stop(next, over);
    else send(next, fetched);
  }
}

export function onLostPrompt(
  next: Transition,
  why = `no turn began within ${formatDuration(next.loop.definition.options.promptTimeoutMs)}`,
): void {
  const { loop, now } = next;
  refundTurn(next);
  loop.phase = { name: "sleeping" };
  loop.setbacks.lostPrompts += 1;
  if (loop.setbacks.lostPrompts > 1)
    stop(next, { status: "paused", reason: `its prompt was not taken, twice (${clip(why, 200)})` });
  else proceed(next, now);
}

export function recordTurn(next: Transition, outcome: "finished" | "interrupted", replies: string[]): void {
  const { turn, budget, work, definition, models } = next.loop;
  const { iteration, usage } = budget;
  if (!turn) return;
  const hasOtherModels = otherModelsOf(definition.options.namedModels ?? definition.options).length > 0;
  journal(next, {
    type: "iteration",
    iteration,
    outcome,
    durationMs: next.now - turn.sentAt,
    usage: { tokens: usage.tokens - turn.usageBefore.tokens, cost: usage.cost - turn.usageBefore.cost },
    reply: replies.join("\n\n").trim().slice(-JOURNALLED_REPLY),
    stepsDone: work.steps.completed.length,
    stepsOpen: work.steps.open.length,
    model: hasOtherModels ? nameOfModel(next.loop, models.inUse) : undefined,
    ticked: work.ticks.at(-1)?.at === next.now ? work.ticks.at(-1)?.steps : [],
  });
  checkpointTurn(next);
}

export function afterTurn(next: Transition, finished: FinishedTurn): void {
  const { loop } = next;
  const { trigger } = loop.definition;
  loop.setbacks = { idleTurns: finished.progress ? 0 : loop.setbacks.idleTurns + 1, lostPrompts: 0 };
  markWorking(loop);
  noteLastReply(loop, finished.replies);
  loop.context.asking = undefined;
  loop.work = { ...loop.work, requested: true, wrappedUp: loop.turn?.role === "wrap-up" };
  loop.phase = { name: "sleeping" };
  // An agent that has stalled is not asked again whether anything else can be done.
  const wasBlocked = loop.feedback.blocked || hasStalled(loop);
  loop.feedback = {};
  const said = readTurn(loop, finished, next.now);
  const { claim, need, steering } = said;
  if (trigger.type === "schedule") endRun(next, trigger, steering ?? {});
  const move = workOf(loop).afterTurn?.(next, said);
  if (move) follow(next, move);
  else if (claim) beginProof(next, claim);
  else if (need !== undefined && (wasBlocked || loop.work.steps.open.length === 1)) stopBlocked(next);
  else {
    if (need !== undefined) loop.feedback = { blocked: { need } };
    loop.proof.refusal = undefined;
    goOn(next);
  }
}

/** Keeps what is worth keeping from a turn that ran to its end after the loop had stopped. */
function afterLateTurn(next: Transition, turn: Turn, finished: FinishedTurn): void {
  const { loop } = next;
  loop.turn = { ...turn, mayFinish: false };
  const said = readTurn(loop, finished, next.now);
  workOf(loop).afterLateTurn(next, said);
}

export function onFinished(next: Transition, finished: EventOf<"turn-finished">): void {
  const { loop } = next;
  const { turn } = loop;
  if (turn?.promptId !== finished.promptId || !(hasTurnOut(loop) || turn.mayFinish)) return;
  reportFirst(
    next,
    () => (hasTurnOut(loop) ? afterTurn(next, finished) : afterLateTurn(next, turn, finished)),
    () => recordTurn(next, "finished", finished.replies),
  );
}

export function onAborted(next: Transition, { by, replied }: EventOf<"turn-aborted">): void {
  const { phase, definition } = next.loop;
  if (phase.name === "working" && !replied) recordTurn(next, "interrupted", []);
  const ending: Ending =
    by === "interrupt"
      ? { status: definition.outcomes.onEsc, reason: "you interrupted it" }
      : { status: "paused", reason: REJECTED };
  // A prompt that the host still holds would start a new turn over the user's Esc.
  stop(next, ending, phase.name === "sent" ? "interrupt" : replied ? "let-finish" : "over");
  next.loop.user.wantsWord = ending.status === "paused" || undefined;
}
