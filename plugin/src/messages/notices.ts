import { clip, formatDuration, listOf } from "../basics/quantities.ts";
import type { Definition } from "../engine/definition.ts";
import type { News } from "../engine/events.ts";
import type { JournalEntry } from "../engine/journal.ts";
import { describeLimits } from "../engine/limits.ts";
import { isActive, type Loop, wakesOnMessage } from "../engine/loop.ts";
import { nameOfModel } from "../engine/models.ts";
import { whyReviewHolds } from "../engine/work/plan-ending.ts";
import { splitCommands } from "../options/commands/timebox.ts";
import type { Options } from "../options/table.ts";
import { demandsOf } from "../proofs/index.ts";
import { describeFinding, describeFlake, describeObjections } from "../proofs/results.ts";
import { titleOf } from "../protocol/steps.ts";
import { nameOfTarget } from "../system/notify.ts";
import {
  describeNextRun,
  describeOutcome,
  describeProgress,
  describeProof,
  describeSchedule,
  handleOf,
  labelOf,
  namesOf,
  OUTDATED,
  purposeOf,
} from "./describe.ts";
import { READ_FIRST, toReadFirst } from "./strength.ts";
import { listDraft, listTasks, offersAccept, quotedPath } from "./tasks.ts";
import { describeTold, howToAnswer } from "./told.ts";

export interface Notice {
  level: "info" | "success" | "warning" | "error";
  text: string;
  /** `routine` gives way to a live panel. `lasting` is too long or too important to fade like a toast. */
  weight?: "routine" | "lasting";
}

type Line = string | false | undefined;

const lines = (...parts: Line[]): string => parts.filter(Boolean).join("\n");
const listed = (title: string, items: string[]): Line => items.length > 0 && `${title}: ${listOf(items)}`;

function describeOtherModels({ preset, options: { fallback = [], escalate = [] } }: Definition): Line[] {
  return [
    fallback.length > 0 && `While the model is out of quota or down: ${fallback.join(", then ")}.`,
    escalate.length > 0 && preset === "goal" && `After two refused claims or a stall: ${escalate.join(", then ")}.`,
  ];
}

function describeTerms({ definition }: Loop): Line[] {
  const { trigger, work, signal, proofs, outcomes, limits, options, text } = definition;
  const ends = [
    ...describeLimits(limits),
    outcomes.onStall.type === "pause" && `pauses after ${outcomes.onStall.after} without progress`,
    trigger.type === "schedule" && `expires after ${formatDuration(trigger.expiryMs)}`,
  ];
  const ofTasks = [...new Set(Object.values(options.planChecks?.byTask ?? {}).flat())];
  const demands = demandsOf(proofs);
  const parts = work.type === "task" && work.input?.type === "inline-commands" ? splitCommands(text) : [];
  const commands = parts.flatMap((part) => ("command" in part ? [`\`${part.command}\``] : []));
  return [
    `Limits: ${ends.filter(Boolean).join(", ")}.`,
    signal.type === "checklist" && !signal.readsStatus && "Force mode: every turn runs, whatever the agent claims.",
    options.testsFirst && "Another context writes the tests first, and the work has to pass them as they are written.",
    options.fresh && "Each turn gets a fresh context.",
    ...describeOtherModels(definition),
    demands.length > 0 && `${options.out && options.pr ? "First the plan" : "Proof"}: ${demands.join("; ")}.`,
    ofTasks.length > 0 && `Checks of single tasks: ${ofTasks.map((command) => `\`${command}\``).join("; ")}.`,
    commands.length > 0 && `Runs before each send: ${commands.join(", ")}.`,
    ...describeHooks(options),
  ];
}

/** The notice of a start or a resume, without the advice, which differs between a conversation and a shell. */
export function describeOpening(loop: Loop, news: Extract<News, { remarks: string[] }>, now: number): string {
  const { definition, phase } = loop;
  if (news.cause === "move")
    return `${labelOf(loop)} is on ${nameOfModel(loop, loop.models.inUse)} now, with a fresh context.`;
  const schedule = describeSchedule(definition);
  const waits = phase.name === "sleeping" && (phase.until ?? Number.POSITIVE_INFINITY) > now;
  return lines(
    `${labelOf(loop)} ${news.cause ? "goes on" : news.about} (id ${loop.id}): ${purposeOf(loop)}`,
    schedule && `Schedule: ${schedule}; ${waits ? describeNextRun(loop, now) : "runs now"}.`,
    news.about === "resumed" && `So far: ${describeProgress(loop, now)}`,
    ...describeTerms(loop),
    ...describeLimits(news.granted).map((limit) => `Its spent limit was granted afresh: ${limit} more.`),
    ...news.remarks,
  );
}

/** What to type next in the loop's conversation. */
function adviceFor(loop: Loop): string {
  const { howToStop, howToResume } = namesOf(loop);
  if (isActive(loop)) return lines(...howToAnswer(loop), howToStop);
  const { out, pr } = loop.definition.options;
  if (loop.status === "completed" && out && !pr)
    return `Read it, and then run it: /auto-loop --tasks ${quotedPath(out)}`;
  if (loop.status === "completed")
    return `/loop-report ${loop.id} has the details, and in a shell auto-loop diff ${loop.id} has the changes.`;
  if (loop.status === "blocked" && wakesOnMessage(loop)) return "Your next message here resumes it.";
  if (loop.status === "needs-review" && loop.definition.work.type === "plan" && !whyReviewHolds(loop))
    return lines(
      ...howToAnswer(loop),
      `${howToResume} tries those tasks again${offersAccept(loop) ? ", and /loop-accept <task> takes one as it was left" : ""}.`,
    );
  if (loop.status === "needs-review")
    return `Look it over with /loop-report ${loop.id}. /loop-accept ${loop.id} takes it as it is, and ${howToResume} continues.`;
  if (loop.status === "stalled") return `To give it a hint: /loop-tell <text>. To continue without: ${howToResume}`;
  return `To continue: ${howToResume}`;
}

/** What the user should look at, however the loop has ended. */
export function looseEnds(loop: Loop): string[] {
  const { definition, status, reason, proof, feedback } = loop;
  const { steps, advice } = loop.work;
  const unnoticed = toReadFirst(loop);
  const { findings, changedTests, explanation } = proof;
  const refused = status !== "blocked" && !definition.proofs.measure && feedback.objections;
  const hasTestChanges = findings.length + changedTests.length > 0;
  const isExplanationNew = explanation && !reason?.includes(explanation);
  const unheard = status === "completed" ? loop.user.told.filter(({ isHeard }) => !isHeard) : [];
  return [
    listed(
      "Too late for the agent",
      unheard.map(({ text }) => text),
    ),
    unnoticed.length > 0 && `${READ_FIRST}: ${listOf(unnoticed, 3, 200)}`,
    refused && `Last claim refused: ${describeObjections(refused)}.`,
    listed("Open", steps.open.map(titleOf)),
    steps.dropped.length > 2 && listed("Dropped", steps.dropped),
    listed("Unaccounted for", steps.unaccounted),
    !refused && findings.length > 0 && `Test changes: ${findings.slice(0, 5).map(describeFinding).join("; ")}`,
    !refused && listed("Test files changed", changedTests),
    !refused && hasTestChanges && isExplanationNew && `The agent says: ${clip(explanation, 400)}`,
    advice && `For you, from the agent:\n${advice.replace(/^/gm, "  ")}`,
  ].flatMap((line) => line || []);
}

export function endingNotice(loop: Loop): string {
  const progress = describeProgress(loop, loop.updatedAt);
  return lines(
    describeOutcome(loop),
    progress,
    describeProof(loop),
    ...listTasks(loop, "set-aside"),
    ...listDraft(loop),
    listed(
      "Done with no file changed",
      loop.plan.tasks.flatMap(({ id, title, status, isEmpty }) =>
        status === "done" && isEmpty ? `${id}. ${title}` : [],
      ),
    ),
    ...looseEnds(loop),
    adviceFor(loop),
  );
}

export function statusNotice(loop: Loop, now: number, { advice = adviceFor(loop), outdated = false } = {}): string {
  const schedule = describeSchedule(loop.definition);
  return lines(
    describeOutcome(loop),
    `${namesOf(loop).subject} (id ${loop.id}): ${purposeOf(loop)}`,
    schedule && `Schedule: ${schedule}; ${describeNextRun(loop, now)}.`,
    describeProgress(loop, now),
    isActive(loop) && loop.models.inUse && `It is on ${loop.models.inUse} now.`,
    ...(isActive(loop) ? describeTerms(loop) : [describeProof(loop), outdated && OUTDATED]),
    listed(
      "You said",
      loop.user.told.toReversed().map((told) => describeTold(loop, told)),
    ),
    ...listTasks(loop),
    ...listDraft(loop),
    ...looseEnds(loop),
    advice,
  );
}

export function listLine(loop: Loop, now: number): string {
  const schedule = describeSchedule(loop.definition) ?? `${labelOf(loop)}, after each turn`;
  const name = handleOf(loop) === loop.id ? loop.id : `${handleOf(loop)} (${loop.id})`;
  return `${name} · ${schedule} · ${describeNextRun(loop, now)} · ran ${loop.budget.iteration}× · ${clip(purposeOf(loop), 50)}`;
}

export function zeroLimitNotice(turns: number | undefined): Notice {
  return {
    level: "warning",
    text: `Every loop has a limit, so the state file's limit of 0 turns means the default, ${turns}.`,
  };
}

/** What runs or is sent by itself while the user is away. */
export function describeHooks({ onStop, onWait, notify = [] }: Options): string[] {
  return [
    onStop && `onStop runs \`${onStop}\`.`,
    onWait && `onWait runs \`${onWait}\`.`,
    notify.length > 0 && `Notifies: ${notify.map(nameOfTarget).join(", ")}.`,
  ].flatMap((line) => line || []);
}

export function noticeOf(loop: Loop, news: News, now: number): Notice {
  const warning = (text: string): Notice => ({ level: "warning", text: `${labelOf(loop)}${text}` });
  switch (news.about) {
    case "started":
    case "resumed":
      return { level: "info", text: lines(describeOpening(loop, news, now), namesOf(loop).howToStop) };
    case "stopped": {
      const level = loop.status === "completed" ? "success" : loop.status === "error" ? "error" : "warning";
      return { level, text: endingNotice(loop), weight: "lasting" };
    }
    case "progress":
      return { level: "info", text: `${labelOf(loop)}: ${describeProgress(loop, now)}`, weight: "routine" };
    case "overflow":
      return warning(": the context is too large even after compaction. Trying a fresh one.");
    case "refusal":
      return warning(` refused a claim of completion: ${describeObjections(news.objections)}.`);
    case "taken-back": {
      const files = listOf(news.files, 10, 200);
      const why = news.why ? ` (${news.why})` : "";
      const text = `${labelOf(loop)} took back "${news.title}"${why}: ${files}. Once it has stopped, auto-loop undo ${loop.id} reverses that.`;
      return { level: "info", text };
    }
    case "warning":
      return warning(`: ${news.text}.`);
    case "note":
      return { level: "info", text: `${labelOf(loop)}: ${news.text}`.replace(/[^.!?]$/, "$&.") };
    case "told": {
      const what = news.isCut ? "the start of your message" : "your message";
      return { level: "info", text: `${labelOf(loop)} keeps ${what} as a part of its task.` };
    }
    case "cut":
      return warning(` ended a turn: ${news.why}.`);
    case "repeats":
      return warning(` asked to run again at once ${news.times} times running, and was not followed.`);
  }
}

/** What the user should hear at once of an entry in the journal. */
export function warningsOf(loop: Loop, entry: JournalEntry, now: number): string[] {
  const label = labelOf(loop);
  switch (entry.type) {
    case "baseline":
      return (entry.warnings ?? []).map((warning) => `${label}: ${warning}`);
    case "verdict":
      return entry.checks.flatMap((check) => (check.flaky ? `${label}: ${describeFlake(check)}.` : []));
    case "undone":
      return [`${label}: a tool call of the agent's ${entry.what.join(" and ")} the state file. That was undone.`];
    case "outage":
      return [`${label} is waiting: ${entry.message}. Next try in ${formatDuration(entry.retryAt - now)}.`];
    case "asking":
      return [`${label} is waiting for ${entry.what}.`];
    default:
      return [];
  }
}
