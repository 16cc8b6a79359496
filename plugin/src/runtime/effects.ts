import { messageOf } from "../basics/refusal.ts";
import type { Effect, LoopEvent, News } from "../engine/events.ts";
import type { JournalEntry } from "../engine/journal.ts";
import { isRunStillAtWork } from "../engine/stages.ts";
import type { StopStatus } from "../engine/status.ts";
import { describeOpening, endingNotice, noticeOf, warningsOf } from "../messages/notices.ts";
import { readModel } from "../options/models.ts";
import { observeWork, takeBaseline } from "./proving.ts";
import { hasHadNotice, record, type Scope, tellUser, warnOnce } from "./scope.ts";
import { settleRound } from "./settling.ts";
import { surveyWork } from "./surveying.ts";
import { raiseAlert, runUserCommand } from "./telling.ts";

/** Starts an effect. Whatever goes wrong comes back to the loop as an event. */
export function carryOut(scope: Scope, effect: Exclude<Effect, { type: "send" }>): void {
  const { services, loop, recorder } = scope;
  const { host, background } = services;
  switch (effect.type) {
    case "interrupt": {
      const conversation = services.conversation(loop.sessionId);
      if (effect.onlyPromptId && effect.onlyPromptId !== conversation.state.promptId) break;
      conversation.state = { ...conversation.state, interrupting: true };
      conversation.interruption = background.run(host.interrupt(conversation.state.id));
      break;
    }
    case "switch-model":
      services.conversation(loop.sessionId).switching = background.run(switchModel(scope, effect.model));
      break;
    case "tell":
      announce(scope, effect.news);
      break;
    case "journal":
      keepInJournal(scope, effect.entry);
      break;
    case "assign":
      host.children?.assign(effect.order, scope.report);
      break;
    case "pass-on":
      host.children?.tell(effect.name, effect.text);
      break;
    case "dismiss":
      if (host.children) background.afterwards(host.children.dismiss(effect.name));
      break;
    case "checkpoint": {
      const saved = recorder.save(effect, services.conversation(loop.sessionId).interruption);
      background.afterwards(saved.then((warnings) => warnOnce(scope, warnings)));
      break;
    }
    case "take-baseline":
      void work(scope, () => takeBaseline(scope));
      break;
    case "observe":
      void work(scope, () => observeWork(scope, effect));
      break;
    case "settle":
      background.afterwards(work(scope, () => settleRound(scope), "kept or taken back"));
      break;
    case "survey":
      void work(scope, () => surveyWork(scope, effect.measures));
      break;
    case "alert":
      background.afterwards(raiseAlert(scope, effect.waitsFor));
      break;
    case "stopped":
      background.afterwards(recorder.hasRead());
      background.afterwards(scope.checkout.hasLooked());
      if (!isRunStillAtWork(loop))
        background.afterwards(runUserCommand("onStop", loop, host.directory, endingNotice(loop)));
      break;
  }
}

async function switchModel({ services, loop, dispatch }: Scope, named: string | undefined): Promise<void> {
  const { model } = named === undefined ? {} : readModel(named);
  try {
    const left = model && (await services.host.models?.use(loop.sessionId, model));
    if (left) dispatch({ type: "model-left", model: left });
  } catch (error) {
    const reason = `the host could not change to ${model}: ${messageOf(error)}`;
    dispatch({ type: "stop", status: "error", reason, interrupt: true });
  }
}

/** A child's entry (one with a `task`) was warned of by the child. A notice is kept once, as children repeat them. */
function keepInJournal(scope: Scope, entry: JournalEntry): void {
  if (entry.type === "notice" && hasHadNotice(scope, entry.text)) return;
  record(scope, entry);
  const warnings = entry.task === undefined ? warningsOf(scope.loop, entry, scope.now) : [];
  for (const text of warnings) tellUser(scope, { level: "warning", text });
}

function announce(scope: Scope, news: News): void {
  const { loop, now } = scope;
  const notice = noticeOf(loop, news, now);
  // The verdict has an entry of its own.
  tellUser(scope, notice, news.about === "refusal");
  if (news.about === "note") record(scope, { type: "notice", text: notice.text, isIncident: news.isIncident });
  if ("remarks" in news)
    record(scope, { type: news.about, notice: describeOpening(loop, news, now), cause: news.cause });
  if (news.about !== "stopped") return;
  const ending = { status: loop.status as StopStatus, reason: loop.reason ?? "" };
  record(scope, { type: "stopped", iteration: loop.budget.iteration, ...ending, notice: notice.text });
}

/** Runs slow work for a loop, once the files hold still. */
function work(
  { services, loop, recorder, dispatch, report }: Scope,
  task: () => Promise<LoopEvent>,
  verb = "checked",
): Promise<void> {
  const failed = (error: unknown): LoopEvent => {
    const reason = `the work could not be ${verb}: ${messageOf(error)}`;
    return { type: "stop", status: "error", reason, interrupt: false };
  };
  const still = Promise.all([recorder.hasRead(), services.conversation(loop.sessionId).interruption]);
  const deliver = (event: LoopEvent): void =>
    (event.type === "settled" && event.outcome.type === "done" ? report : dispatch)(event);
  return services.background.run(still.then(task).catch(failed).then(deliver));
}
