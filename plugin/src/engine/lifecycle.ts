import { labelOf } from "../messages/describe.ts";
import { openingNotice } from "../messages/notices.ts";
import { extendBaseline, needsBaseline, type TakenBaseline } from "./baseline.ts";
import { isIdleTriggered } from "./definition.ts";
import type { LoopEvent } from "./events.ts";
import { beginProof, proceed, stop } from "./flow.ts";
import { describeLimits, expiry, grant } from "./limits.ts";
import { hasTurnOut, isActive, type Loop } from "./loop.ts";
import { kindOf } from "./signals/index.ts";
import { change, type Draft, journal, notify } from "./transition.ts";
import { openTurn } from "./turn.ts";

type Event<Type> = Extract<LoopEvent, { type: Type }>;

function activate({ loop, now }: Draft): void {
  const { definition } = loop;
  if (definition.kind === "schedule" && (loop.expiresAt ?? now) <= now) loop.expiresAt = now + definition.expiryMs;
  change(loop, {
    activeSince: now,
    phase: { name: "sleeping" },
    idleTurns: 0,
    lostPrompts: 0,
    outage: undefined,
    overflowed: undefined,
    refusal: undefined,
    wrappedUp: undefined,
    claimed: undefined,
    cutShort: undefined,
  });
  loop.feedback = { ...loop.feedback, blocked: undefined };
}

/** A claim that a pause or a crash left unjudged is judged now, at no cost in turns. */
function goOn(draft: Draft): void {
  const { loop } = draft;
  if (loop.pendingClaim && !needsBaseline(loop)) beginProof(draft, loop.pendingClaim);
  else kindOf(loop).begin(draft);
}

/** The notice tells of the first wake, so it is worded after `begin`, and shown before anything that led to. */
function announce(draft: Draft, type: "started" | "resumed", remarks: string[]): void {
  const consequences = draft.effects.splice(0);
  const notice = openingNotice(draft.loop, type, remarks, draft.now);
  notify(draft, "info", notice);
  journal(draft, { type, notice });
  draft.effects.push(...consequences);
}

export function onStarted(draft: Draft, { promptId, remarks }: Event<"started">): void {
  const { loop } = draft;
  activate(draft);
  // A reviewer needs the starting point too.
  if (isIdleTriggered(loop.definition) || loop.definition.proof.review)
    draft.effects.push({ type: "checkpoint", iteration: 0 });
  if (promptId === undefined) kindOf(loop).begin(draft);
  else {
    openTurn(draft, "iteration", promptId);
    loop.briefed = true;
    loop.phase = needsBaseline(loop) ? { name: "baseline", inTurn: true } : { name: "working" };
    if (needsBaseline(loop)) draft.effects.push({ type: "take-baseline" });
  }
  announce(draft, "started", remarks);
}

export function moveTo(loop: Loop, sessionId: string): void {
  if (sessionId === loop.sessionId) return;
  loop.pastSessions = [...loop.pastSessions.filter((past) => past !== sessionId), loop.sessionId];
  loop.sessionId = sessionId;
}

export function onResumed(draft: Draft, event: Event<"resumed">): void {
  const { loop, now } = draft;
  const { limits, allowance, afresh } = grant(loop, event.limits, now);
  if (event.sessionId !== loop.sessionId || Object.keys(event.proof).length > 0) loop.briefed = false;
  moveTo(loop, event.sessionId);
  loop.allowance = allowance;
  loop.definition = { ...loop.definition, limits, proof: { ...loop.definition.proof, ...event.proof } };
  activate(draft);
  goOn(draft);
  const granted = describeLimits(afresh).map((limit) => `Its spent limit was granted afresh: ${limit} more.`);
  announce(draft, "resumed", [...granted, ...event.remarks]);
}

export function wakesOnMessage({ definition, status }: Loop): boolean {
  if (definition.kind === "schedule") return false;
  return (
    status === "blocked" ||
    (definition.kind === "rule" && definition.resumeOnMessage && ["cancelled", "paused"].includes(status))
  );
}

/** A loop that waited for a person goes on when one speaks, within the limits that it had. */
export function onUserSpoke(draft: Draft): void {
  const { loop } = draft;
  if (!wakesOnMessage(loop)) return;
  activate(draft);
  loop.answeredHere = true;
  goOn(draft);
  announce(draft, "resumed", []);
}

/** A pause lets the running turn finish, and a cancel after it does not. */
export function cancelPaused(draft: Draft, event: Event<"stop">): void {
  const { loop } = draft;
  if (event.interrupt && loop.turn?.mayFinish) {
    loop.turn = { ...loop.turn, mayFinish: false };
    draft.effects.push({ type: "interrupt", onlyTicket: loop.turn.ticket });
  }
  stop(draft, event);
}

export function onRestarted(draft: Draft, resume: boolean): void {
  const { loop, now } = draft;
  // The time since the last sign of life was not spent at work.
  loop.spentMs += Math.max(0, loop.updatedAt - (loop.activeSince ?? loop.updatedAt));
  loop.activeSince = now;
  loop.asking = undefined;
  const ending = expiry(loop, now);
  if (ending || !resume) {
    stop(draft, ending ?? { status: "paused", reason: "the host stopped while it was running" }, "let-finish");
    return;
  }
  // Some hosts take a killed turn up again by themselves.
  if (hasTurnOut(loop) && loop.turn) loop.turn = { ...loop.turn, mayFinish: true };
  const retryAt = loop.outage && loop.phase.name === "sleeping" ? loop.phase.until : undefined;
  loop.phase = { name: "sleeping" };
  if (retryAt) proceed(draft, retryAt);
  else goOn(draft);
  if (isActive(loop)) announce(draft, "resumed", []);
}

export function onBaseline(draft: Draft, taken: TakenBaseline, inTurn: boolean): void {
  const { checks } = taken;
  const { loop } = draft;
  loop.checks = checks;
  loop.baseline = extendBaseline(loop, taken);
  journal(draft, { type: "baseline", checks });
  for (const { command, outcome } of checks) {
    const say = (what: string): void => notify(draft, "warning", `${labelOf(loop)}: \`${command}\` ${what}`);
    if (outcome === "not-found") say("was not found. It has to exist and pass before the loop can complete.");
    if (outcome === "timed-out") say("timed out. If it watches or needs longer, change it or raise --verify-timeout.");
    if (outcome === "passed") say("passes already, so it will prove little about this task.");
  }
  if (inTurn) loop.phase = { name: "working" };
  else goOn(draft);
}
