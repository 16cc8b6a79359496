import { describeProgress, labelOf } from "../messages/describe.ts";
import { barrier, close } from "./flow.ts";
import { deadlineOf, GRACE_MS, reachedLimit } from "./limits.ts";
import { hasTurnOut, isActive, type Loop } from "./loop.ts";
import { type Draft, notify } from "./transition.ts";
import { HEARTBEAT_MS } from "./triggers/idle.ts";
import { onLostPrompt, recordTurn } from "./turn.ts";

function isBetweenTurns({ phase }: Loop): boolean {
  return phase.name === "sleeping" || phase.name === "ready" || phase.name === "baseline";
}

/** When a goal loop's running turn is cut short. */
function cutOffAt(loop: Loop): number | undefined {
  const deadline = deadlineOf(loop);
  return loop.definition.kind === "goal" && hasTurnOut(loop) && deadline !== undefined
    ? deadline + GRACE_MS
    : undefined;
}

/** When the loop next needs a `tick`. Timers follow from the state, so none is lost in a restart or outlives a stop. */
export function nextWake(loop: Loop): number | undefined {
  if (!isActive(loop)) return undefined;
  const { phase, definition } = loop;
  const ends = [deadlineOf(loop), loop.expiresAt].filter(
    (at) => at !== undefined && isBetweenTurns(loop) && barrier(loop, at),
  );
  const times = [
    phase.name === "sleeping" ? phase.until : undefined,
    phase.name === "sent" ? phase.since + definition.promptTimeoutMs : undefined,
    loop.heartbeatAt,
    cutOffAt(loop),
    ...ends,
  ].filter((at) => at !== undefined);
  return times.length > 0 ? Math.min(...times) : undefined;
}

export function onTick(draft: Draft, busy: boolean): void {
  const { loop, now } = draft;
  const { phase } = loop;
  const cutOff = now >= (cutOffAt(loop) ?? Number.POSITIVE_INFINITY);
  const ending = cutOff
    ? reachedLimit(loop, now, ["durationMs"])
    : isBetweenTurns(loop)
      ? barrier(loop, now)
      : undefined;
  if (ending) {
    if (cutOff) recordTurn(draft, "interrupted", []);
    close(draft, ending);
    return;
  }
  if (loop.heartbeatAt !== undefined && now >= loop.heartbeatAt) {
    loop.heartbeatAt = now + HEARTBEAT_MS;
    notify(draft, "info", `${labelOf(loop)}: ${describeProgress(loop, now)}`, "routine");
  }
  if (phase.name === "sleeping" && phase.until !== undefined && now >= phase.until) {
    loop.phase = { name: "ready", since: phase.until };
  } else if (phase.name === "sent" && now >= phase.since + loop.definition.promptTimeoutMs) {
    // Behind other work, a prompt is queued and not lost.
    if (busy) loop.phase = { name: "sent", since: now };
    else onLostPrompt(draft);
  }
}
