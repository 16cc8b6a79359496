import { clip, formatDollars, formatDuration, formatTokens, plural } from "../basics/quantities.ts";
import type { ScheduleDefinition } from "../engine/definition.ts";
import type { Finding } from "../engine/finding.ts";
import { elapsedMs } from "../engine/limits.ts";
import { isActive, type Loop } from "../engine/loop.ts";
import { type CheckResult, type Objection, passed } from "../proofs/results.ts";

/** What the user types to name the loop. A schedule also answers to its id. */
export function handleOf({ id, definition }: Loop): string {
  return definition.kind === "schedule" ? definition.name : id;
}

export function labelOf(loop: Loop): string {
  const labels = { goal: "Auto Loop", timebox: "Chronoloop", rule: "Rule loop", schedule: `Loop ${handleOf(loop)}` };
  return labels[loop.definition.kind];
}

export function listOf(items: string[], most = 5, longest = 80): string {
  const shown = items
    .slice(0, most)
    .map((item) => clip(item, longest))
    .join("; ");
  return items.length > most ? `${shown}; and ${items.length - most} more` : shown;
}

export function describeSchedule({ timing, source }: ScheduleDefinition): string {
  const every = timing.type === "interval" ? `every ${formatDuration(timing.everyMs, 4)}` : undefined;
  const when =
    every ?? (timing.type === "calendar" ? timing.label : timing.type === "self-paced" ? "self-paced" : undefined);
  if (!source) return when ?? "";
  if (source.type === "watch") return `when ${source.path} changes${when ? `, or ${when}` : ""}`;
  if (source.type === "each") return `each item of ${source.path}${when ? `, ${when}` : ""}`;
  return `${when} with ${source.type === "cmd" ? `\`${source.command}\`` : source.path}${source.onChange ? ", on change" : ""}`;
}

/** When a loop next speaks: `next in 3m`, `due`, `running`, or how it stopped. */
export function describeNextRun(loop: Loop, now: number): string {
  const { phase } = loop;
  if (phase.name === "ready") return "due";
  if (phase.name !== "sleeping") return loop.status;
  if (phase.until === undefined) return "watching";
  return phase.until > now ? `next in ${formatDuration(Math.max(1000, phase.until - now))}` : "due";
}

export function describeUsage({ usage }: Loop): string[] {
  return [
    usage.tokens > 0 && `${formatTokens(usage.tokens)} tokens`,
    usage.cost > 0 && formatDollars(usage.cost),
  ].filter((part) => part !== false);
}

/** Where a loop stands, in one line. */
export function describeProgress(loop: Loop, now: number): string {
  const { definition, iteration, steps, checks } = loop;
  const { iterations, durationMs } = definition.limits;
  const elapsed = elapsedMs(loop, now);
  const total = steps.completed.length + steps.open.length;
  const parts = [
    `${definition.kind === "schedule" ? "run" : "iteration"} ${iteration}${iterations ? `/${iterations}` : ""}`,
    total > 0 && `${steps.completed.length} of ${plural(total, "step")}`,
    checks.length > 0 && (checks.every(passed) ? "checks passing" : "checks failing"),
    ...describeUsage(loop),
    definition.kind !== "schedule" && `${formatDuration(Math.round(elapsed / 1000) * 1000)} elapsed`,
    durationMs && isActive(loop) && `${formatDuration(Math.ceil((durationMs - elapsed) / 1000) * 1000)} left`,
  ];
  return parts.filter(Boolean).join(" · ");
}

export function describeCheck({ command, outcome, exitCode }: CheckResult): string {
  const verbs = {
    passed: "passed",
    failed: `failed (exit code ${exitCode})`,
    "timed-out": "timed out",
    "not-found": "was not found",
  };
  return `\`${command}\` ${verbs[outcome]}`;
}

export function describeFinding({ file, line, summary }: Finding): string {
  return `${file}:${line}: ${summary}`;
}

function describeObjection(objection: Objection): string {
  switch (objection.type) {
    case "open-steps":
      return `steps are still open (${listOf(objection.steps)})`;
    case "still-in-progress":
      return "its status is IN_PROGRESS";
    case "no-status":
      return "it has no STATUS: COMPLETE line";
    case "no-tag":
      return "it has no <promise>DONE</promise> line";
    case "in-code-block":
      return "the signal is inside a code block";
    case "steps-left-out":
      return `earlier steps were left out (${listOf(objection.steps)})`;
    case "todos-open":
      return `todos are still open (${listOf(objection.steps)})`;
    case "plan-open":
      return `the plan has open boxes (${listOf(objection.steps)})`;
    case "plan-removed":
      return `boxes were removed from the plan (${listOf(objection.steps)})`;
    case "check-failed":
      return describeCheck(objection.check);
    case "tests-changed":
      return `tests or protected files were changed (${listOf(objection.findings.map(describeFinding), 3, 200)})`;
    case "review":
      return `the reviewer found work missing (${listOf(objection.steps)})`;
  }
}

export function describeObjections(objections: Objection[]): string {
  return objections.map(describeObjection).join(", and ");
}
