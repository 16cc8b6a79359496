import {
  clip,
  formatDollars,
  formatDuration,
  formatSeconds,
  formatTokens,
  listOf,
  plural,
} from "../basics/quantities.ts";
import { Refusal } from "../basics/refusal.ts";
import { type Definition, hasChecklist, isIdleTriggered } from "../engine/definition.ts";
import type { JournalEntry } from "../engine/journal.ts";
import { elapsedMs } from "../engine/limits.ts";
import { gradeOf, isActive, isPaused, type Loop } from "../engine/loop.ts";
import type { Preset } from "../options/table.ts";
import { describeUnusable } from "../proofs/checks/spec.ts";
import { describeStanding, describeValue } from "../proofs/measure/words.ts";
import { describeCheck, passed } from "../proofs/results.ts";
import { describeTaskProofs } from "./strength.ts";
import { refuseUnlessSetAside, tallyOf } from "./tasks.ts";

interface Names {
  label: string;
  /** As the user would type it. */
  command: string;
  /** What its text is called, and what stands for an empty one. */
  subject: string;
  blank?: string;
  howToStop: string;
  howToResume: string;
}

/** What a loop is called, which goes by the command that made it. */
export function namesOf(loop: Loop): Names {
  const handle = handleOf(loop);
  const howToResume = `/loop-resume ${handle}`;
  const names: Record<Preset, Names> = {
    goal: {
      label: "Auto Loop",
      command: "auto-loop",
      subject: "Task",
      howToStop: "Esc pauses; /cancel-auto-loop cancels.",
      howToResume: "/auto-loop --resume",
    },
    timebox: {
      label: "Chronoloop",
      command: "chronoloop",
      subject: "Prompt",
      blank: "keep improving the project",
      howToStop: "Esc or /chronoloop stop ends it.",
      howToResume,
    },
    rule: {
      label: "Rule loop",
      command: "loop",
      subject: "Goal",
      howToStop: "Esc pauses; /loop stop ends it.",
      howToResume,
    },
    schedule: {
      label: `Loop ${handle}`,
      command: "loop",
      subject: "Prompt",
      blank: "the maintenance prompt",
      howToStop: `/loop-stop ${handle} ends it.`,
      howToResume,
    },
  };
  return names[loop.definition.preset];
}

/** What the user types to name the loop. One with a name also answers to its id. */
export function handleOf({ id, definition }: Loop): string {
  return definition.options.name ?? id;
}

export function labelOf(loop: Loop): string {
  return namesOf(loop).label;
}

export function purposeOf(loop: Loop): string {
  const { text, options } = loop.definition;
  return loop.plan.title || clip(options.readIssue?.title ?? text, 100) || (namesOf(loop).blank ?? "");
}

/** Nothing for a loop that speaks after each turn. */
export function describeSchedule({ trigger, work }: Definition): string | undefined {
  if (trigger.type === "idle") return undefined;
  const { timing, watch } = trigger;
  const every = timing.type === "interval" ? `every ${formatDuration(timing.everyMs, 4)}` : undefined;
  const when = every ?? (timing.type === "calendar" ? timing.label : timing.type === "self-paced" ? "self-paced" : "");
  if (watch) return `when ${watch.path} changes${when && `, or ${when}`}`;
  if (work.type === "list") return `each item of ${work.path}${when && `, ${when}`}`;
  const input = work.type === "task" && work.input;
  if (!input || !("onChange" in input)) return when;
  return `${when} with ${input.type === "command" ? `\`${input.command}\`` : input.path}${input.onChange ? ", on change" : ""}`;
}

/** When a loop next speaks: `next in 3m`, `due`, `running`, or how it stopped. */
export function describeNextRun(loop: Loop, now: number): string {
  const { phase } = loop;
  if (phase.name === "ready") return "due";
  if (phase.name !== "sleeping") return loop.status;
  if (phase.until === undefined) return "watching";
  return phase.until > now ? `next in ${formatDuration(Math.max(1000, phase.until - now))}` : "due";
}

export function isChecking({ phase, definition }: Loop): boolean {
  return definition.proofs.checks !== undefined && ["baseline", "proving", "closing"].includes(phase.name);
}

/** While a loop is at work, the files may have changed since its checks ran. */
function describeChecks(loop: Loop): string | undefined {
  const { checks } = loop.proof;
  if (isChecking(loop)) return "checks running";
  if (checks.length === 0) return undefined;
  if (isActive(loop)) return checks.every(passed) ? "checks last passed" : "checks last failed";
  return checks.every(passed) ? "checks passing" : "checks failing";
}

/** Where a loop stands, in one line. */
export function describeProgress(loop: Loop, now: number): string {
  const { iteration, usage } = loop.budget;
  const { baselines } = loop.proof;
  const { iterations, durationMs } = loop.definition.limits;
  const isIdle = isIdleTriggered(loop.definition);
  const elapsed = elapsedMs(loop, now);
  const parts = [
    `${isIdle ? "iteration" : "run"} ${iteration}${iterations ? `/${iterations}` : ""}`,
    baselines.measure ? describeStanding(baselines.measure) : tallyOf(loop)?.text,
    describeChecks(loop),
    usage.tokens > 0 && `${formatTokens(usage.tokens)} tokens`,
    usage.cost > 0 && formatDollars(usage.cost),
    isIdle && `${formatSeconds(elapsed)} elapsed`,
    durationMs && isActive(loop) && `${formatDuration(Math.ceil((durationMs - elapsed) / 1000) * 1000)} left`,
  ];
  return parts.filter(Boolean).join(" · ");
}

export function describeSettled(settled: Extract<JournalEntry, { type: "settled" }>): string {
  const { title, kept, why, commit, files = [] } = settled;
  const facts = [describeValue(settled), kept && commit, why].filter(Boolean).join("; ");
  return `${kept ? "Kept" : "Taken back"}: ${title}${facts && ` (${facts})`}${kept || files.length === 0 ? "" : `, in ${listOf(files, 10, 200)}`}`;
}

export function refuseUnlessHeld(loop: Loop, task?: string): void {
  if (loop.status !== "needs-review") throw new Refusal(`Loop ${loop.id} is not held for review (${loop.status}).`);
  if (loop.definition.work.type === "plan" || task !== undefined) refuseUnlessSetAside(loop, task);
  if (loop.list.left && loop.list.items.open.length > 0)
    throw new Refusal(
      `Loop ${loop.id} has items left. To let it go on: /auto-loop --resume ${loop.id} --allow-test-changes`,
    );
}

export const OUTDATED = "Files have changed since this verdict.";

const capitalised = (word: string): string => word.charAt(0).toUpperCase() + word.slice(1);

/** What holds for all the tasks of a plan, or the items of a list. */
export function describePlanChecks({ definition, proof, plan }: Loop): string[] {
  const { checks } = definition.proofs;
  const unusable = checks ? describeUnusable(checks, proof.baselines.checks) : [];
  const whose = plan.tasks.length > 1 ? "last task's " : "";
  return [
    ...(plan.review?.verdict === "approved" ? ["A reviewer approved all the tasks together."] : []),
    ...(plan.red ?? []).map((command) => `\`${command}\` still failed after the last task that was checked.`),
    ...(unusable.length > 0 ? [`Left out of the ${whose}checks: ${unusable.join("; ")}.`] : []),
  ];
}

/** What a loop's ending rests on. */
export function describeProof(loop: Loop): string | undefined {
  const { definition, status, proof } = loop;
  const { checks, facts, grade, accepted } = proof;
  if (definition.work.type === "list" || definition.work.type === "plan") {
    const ofTasks = definition.work.type === "plan" && describeTaskProofs(loop);
    return [ofTasks, ...describePlanChecks(loop)].filter(Boolean).join(" ") || undefined;
  }
  if (status === "completed" && grade !== "unchecked" && facts.length > 0)
    return `${capitalised(grade)}: ${facts.join("; ")}.`;
  if (status === "completed" && (accepted || hasChecklist(definition)) && grade === "unchecked") {
    const advice = definition.proofs.checks?.checks.some(({ lints }) => !lints)
      ? []
      : ["add --verify to have the work checked"];
    return `Unchecked: ${[accepted ? "completed on the agent's word" : "it ran its turns", ...facts, ...advice].join("; ")}.`;
  }
  return checks.length > 0 ? `Checks when last run: ${checks.map(describeCheck).join("; ")}.` : undefined;
}

export function describeOutcome(loop: Loop): string {
  const { status, reason } = loop;
  const grade = gradeOf(loop);
  const other =
    status === "cancelled" || status === "paused" ? status : `${isPaused(loop) ? "paused" : "stopped"} (${status})`;
  const stopped = grade ? `completed (${grade})` : other;
  const { dropped } = loop.work.steps;
  const gaps = dropped.length > 0 ? `, with ${plural(dropped.length, "step")} dropped (${listOf(dropped, 2)})` : "";
  const text = `${labelOf(loop)} ${isActive(loop) ? `is ${status}` : stopped + gaps}${reason ? `: ${reason}` : ""}`;
  return /[.!?。]$/.test(text) ? text : `${text}.`;
}
