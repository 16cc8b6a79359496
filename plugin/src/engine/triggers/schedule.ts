import { SECOND } from "../../basics/quantities.ts";
import { labelOf } from "../../messages/describe.ts";
import { nextSlot } from "../../options/calendar.ts";
import { readSteering, type Steering } from "../../protocol/steering.ts";
import { hasProof, isWorklist, type ScheduleDefinition } from "../definition.ts";
import { beginProof, proceed, stop } from "../flow.ts";
import type { ScheduleState } from "../loop.ts";
import { schedulePrompt } from "../signals/loop-line.ts";
import type { Kind } from "../signals/reader.ts";
import { type Draft, notify } from "../transition.ts";
import { describeProgress, pendingItems, recordItems } from "../work/list.ts";

type ScheduleDraft = Draft<ScheduleDefinition>;

function update({ loop }: ScheduleDraft, changes: Partial<ScheduleState>): void {
  loop.schedule = { ...loop.schedule, ...changes };
}

/** When the timing wants a run after one that is now. */
function nextDue({ loop, now }: ScheduleDraft): number | undefined {
  const { timing } = loop.definition;
  if (timing.type === "interval") return now + timing.everyMs;
  if (timing.type === "calendar") return nextSlot(timing.cron, now);
  if (timing.type === "self-paced") return now + (loop.schedule.paceMs ?? timing.minMs);
  return isWorklist(loop.definition) ? now : undefined;
}

function awaitNextRun(draft: ScheduleDraft): void {
  const { armed, dueAt } = draft.loop.schedule;
  proceed(draft, armed ? draft.now : dueAt);
}

/** Sets the next wake from what the agent asked for. An interval keeps its beat; other delays count from now. */
function steer(draft: ScheduleDraft, { order, nextMs }: Steering): void {
  const { loop, now } = draft;
  const { timing, maxRepeats } = loop.definition;
  const repeats = order === "now" || order === "retry" ? loop.schedule.repeats + 1 : 0;
  update(draft, { repeats });
  if (repeats > 0 && repeats <= maxRepeats) {
    update(draft, { dueAt: now, seen: undefined });
    return;
  }
  if (repeats === maxRepeats + 1) {
    notify(
      draft,
      "warning",
      `${labelOf(loop)} asked to run again at once ${repeats} times running, and was not followed.`,
    );
  }
  if (timing.type === "self-paced") {
    const delay = Math.min(Math.max(nextMs ?? loop.schedule.paceMs ?? 0, timing.minMs), timing.maxMs);
    update(draft, { dueAt: now + delay, paceMs: nextMs ? timing.minMs : Math.min(delay * 2, timing.maxMs) });
  } else if (nextMs !== undefined) update(draft, { dueAt: now + Math.max(nextMs, SECOND) });
  else if (isWorklist(loop.definition)) update(draft, { dueAt: nextDue(draft) });
}

function endList(draft: ScheduleDraft, why: string): void {
  const { schedule } = draft.loop;
  stop(draft, {
    status: schedule.failed.length > 0 ? "needs-review" : "completed",
    reason: `${why}: ${describeProgress(schedule)}`,
  });
}

function leaveItems(draft: ScheduleDraft, outcome: "done" | "failed"): void {
  recordItems(draft, outcome);
  const { schedule } = draft.loop;
  if (schedule.finishing && outcome === "done") {
    endList(draft, "the agent ended it");
    return;
  }
  // After the last item, look at the list again at once: the loop is over unless it has grown.
  update(draft, { armed: schedule.armed || schedule.left === 0 });
  awaitNextRun(draft);
}

export const schedule: Kind<ScheduleDefinition> = {
  begin(draft) {
    const { loop, now } = draft;
    const waitsFirst = loop.definition.timing.type === "calendar" || loop.definition.source?.type === "watch";
    if (loop.schedule.dueAt === undefined) update(draft, { dueAt: waitsFirst ? nextDue(draft) : now });
    awaitNextRun(draft);
  },

  prepare(draft, { contents, worklist }) {
    const { loop, now } = draft;
    const { source } = loop.definition;
    update(draft, { armed: false, dueAt: worklist ? now : nextDue(draft), seeing: contents?.fingerprint });
    if (source && "onChange" in source && source.onChange && contents?.fingerprint === loop.schedule.seen) {
      awaitNextRun(draft);
      return undefined;
    }
    if (source?.type !== "each") return "iteration";
    const pending = pendingItems(worklist ?? [], loop.schedule.worked);
    if (pending.length === 0) {
      endList(draft, "the list is finished");
      return undefined;
    }
    const items = pending.slice(0, source.batch).map(({ text }) => text);
    const same = items.join("\n") === loop.schedule.items.join("\n");
    if (!same) loop.feedback = {};
    update(draft, { items, left: pending.length - items.length, tries: same ? loop.schedule.tries : 0 });
    return "iteration";
  },

  compose: ({ loop }, material) => schedulePrompt(loop, material),

  afterTurn(draft, { replies }) {
    const { loop } = draft;
    const steering = readSteering(replies);
    const claim = { flaws: [], prose: replies.at(-1) ?? "" };
    loop.feedback = {};
    update(draft, { seen: loop.schedule.seeing });
    steer(draft, steering);
    const done = steering.order === "done" || steering.order === "stop";
    if (!isWorklist(loop.definition)) {
      if (done) beginProof(draft, claim);
      else awaitNextRun(draft);
      return;
    }
    update(draft, { finishing: done });
    if (steering.order === "retry" && loop.schedule.repeats <= loop.definition.maxRepeats) awaitNextRun(draft);
    else if (steering.order === "retry") leaveItems(draft, "failed");
    else if (hasProof(loop.definition.proof)) beginProof(draft, claim);
    else leaveItems(draft, "done");
  },

  afterLateTurn(draft, { replies }) {
    const { definition, schedule } = draft.loop;
    const worked = schedule.items.length > 0 && !hasProof(definition.proof) && readSteering(replies).order !== "retry";
    if (worked) recordItems(draft, "done");
  },

  afterRefusal(draft) {
    const { definition, schedule } = draft.loop;
    if (definition.source?.type !== "each") awaitNextRun(draft);
    else if (schedule.tries + 1 >= definition.source.tries) leaveItems(draft, "failed");
    else {
      update(draft, { tries: schedule.tries + 1 });
      proceed(draft, draft.now);
    }
  },

  afterProof(draft) {
    if (isWorklist(draft.loop.definition)) leaveItems(draft, "done");
    else stop(draft, { status: "completed", reason: "the agent ended it" });
  },
};
