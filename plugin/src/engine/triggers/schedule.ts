import { SECOND } from "../../basics/quantities.ts";
import { nextSlot } from "../../options/calendar.ts";
import type { Steering } from "../../protocol/steering.ts";
import { alert } from "../alerts.ts";
import type { Schedule } from "../definition.ts";
import type { Fetched } from "../events.ts";
import type { Loop } from "../loop.ts";
import { type Transition, tell } from "../transition.ts";
import { workOf } from "../work/index.ts";

/** When the timing wants a run after one that is now. */
function nextDue({ loop, now }: Transition, { timing }: Schedule): number | undefined {
  if (timing.type === "interval") return now + timing.everyMs;
  if (timing.type === "calendar") return nextSlot(timing.cron, now);
  if (timing.type === "self-paced") return now + (loop.trigger.paceMs ?? timing.minMs);
  return workOf(loop).setsPace ? now : undefined;
}

export function nextRunAt({ trigger }: Loop, now: number): number | undefined {
  return trigger.armed ? now : trigger.dueAt;
}

export function firstRunAt(next: Transition, schedule: Schedule): number | undefined {
  const waitsFirst = schedule.timing.type === "calendar" || schedule.watch;
  next.loop.trigger.dueAt ??= waitsFirst ? nextDue(next, schedule) : next.now;
  return nextRunAt(next.loop, next.now);
}

/** Books the run after this one. False if this one is to be skipped, as its contents are those of the last. */
export function beginRun(next: Transition, schedule: Schedule, { contents, list }: Fetched): boolean {
  const { loop, now } = next;
  const dueAt = list ? now : nextDue(next, schedule);
  loop.trigger = { ...loop.trigger, armed: false, dueAt, seeing: contents?.fingerprint };
  return !loop.definition.options.onChange || !contents || contents.fingerprint !== loop.trigger.seen;
}

/** Sets the next wake from what the agent asked for. An interval keeps its beat; other delays count from now. */
export function endRun(next: Transition, schedule: Schedule, { order, nextMs, need }: Steering): void {
  const { loop, now } = next;
  const { trigger } = loop;
  const { timing, maxRepeats } = schedule;
  // A schedule goes on, and the user is told once and not at each run.
  if (need !== undefined && !trigger.blocked) alert(next, `you: ${need || "the agent is blocked"}`);
  trigger.blocked = need !== undefined || undefined;
  trigger.seen = trigger.seeing;
  trigger.repeats = order === "now" || order === "retry" ? trigger.repeats + 1 : 0;
  if (trigger.repeats === maxRepeats + 1) tell(next, { about: "repeats", times: trigger.repeats });
  if (trigger.repeats > 0 && trigger.repeats <= maxRepeats) {
    trigger.dueAt = now;
    trigger.seen = undefined;
  } else if (timing.type === "self-paced") {
    const delay = Math.min(Math.max(nextMs ?? trigger.paceMs ?? 0, timing.minMs), timing.maxMs);
    trigger.dueAt = now + delay;
    trigger.paceMs = nextMs ? timing.minMs : Math.min(delay * 2, timing.maxMs);
  } else if (nextMs !== undefined) trigger.dueAt = now + Math.max(nextMs, SECOND);
  else if (workOf(loop).setsPace) trigger.dueAt = nextDue(next, schedule);
}
