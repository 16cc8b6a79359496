import { clip, formatDollars, formatDuration, formatTokens, plural, SECOND } from "../../basics/quantities.ts";
import { elapsedMs } from "../../engine/limits.ts";
import { isActive, type Loop } from "../../engine/loop.ts";
import { passed } from "../../proofs/results.ts";
import { describeNextRun, describeSchedule, handleOf } from "../describe.ts";
import { resumeCommand } from "../notices.ts";
import { type Part, SIDEBAR_WIDTH, type Span, span } from "./row.ts";
import { isAtWork, type Sight } from "./view.ts";

export interface Progress {
  /** From 0 to 1. */
  share: number;
  label: Span;
}

const seconds = (ms: number): string => formatDuration(Math.round(ms / SECOND) * SECOND);

/** An orphan's clock stopped at its last sign of life. */
const timeSpent = ({ loop, now, orphaned }: Sight): number => elapsedMs(loop, orphaned ? loop.updatedAt : now);

/** As the user would type it, with how far it has come. */
export function nameOf(loop: Loop): string {
  const { kind, limits } = loop.definition;
  if (kind === "schedule") return `loop ${clip(handleOf(loop), 24)}`;
  const command = { goal: "auto-loop", timebox: "chronoloop", rule: "loop" }[kind];
  return `${command} ${loop.iteration}${limits.iterations ? `/${limits.iterations}` : ""}`;
}

export function stateOf({ loop, now, orphaned, busy }: Sight): Span {
  const { status, phase, asking, outage } = loop;
  if (orphaned) return span("not running", "error");
  if (status === "completed") return span(status, "success");
  if (!isActive(loop)) return span(status, status === "error" ? "error" : "warning");
  if (asking) return span("needs you", "warning");
  if (["baseline", "proving", "closing"].includes(phase.name)) return span("checking", "info");
  if (phase.name === "reviewing") return span("in review", "info");
  if (phase.name === "ready" && busy) return span("after turn", "info");
  const next = describeNextRun(loop, now);
  return outage && phase.name === "sleeping" ? span(next.replace("next", "retry"), "warning") : span(next, "info");
}

export function reasonOf({ loop, orphaned }: Sight): string | undefined {
  return orphaned ? "its host is gone" : loop.reason || undefined;
}

export function nextMoveOf(sight: Sight): Part {
  if (isAtWork(sight)) return undefined;
  const { loop } = sight;
  return span(
    ["completed", "needs-review"].includes(loop.status) ? `/loop-report ${loop.id}` : resumeCommand(loop),
    "text",
  );
}

/** How much of the work, or of a time-box's time, lies behind. */
export function progressOf(sight: Sight): Progress | undefined {
  const { definition, steps } = sight.loop;
  const total = steps.completed.length + steps.open.length;
  const { durationMs } = definition.limits;
  if (definition.kind === "timebox" && durationMs) {
    const elapsed = Math.min(durationMs, timeSpent(sight));
    return { share: elapsed / durationMs, label: span(`${seconds(durationMs - elapsed)} left`) };
  }
  if (total === 0) return undefined;
  const done = steps.completed.length;
  return { share: done / total, label: span(`${done} of ${plural(total, "step")}`) };
}

export function timingOf({ loop: { definition } }: Sight): Part {
  return definition.kind === "schedule" && span(describeSchedule(definition), "muted", SIDEBAR_WIDTH);
}

export function figuresOf(sight: Sight): Part[] {
  const { checks, usage, definition } = sight.loop;
  return [
    checks.length > 0 && (checks.every(passed) ? span("checks passing", "success") : span("checks failing", "error")),
    usage.cost > 0 ? span(formatDollars(usage.cost)) : usage.tokens > 0 && span(`${formatTokens(usage.tokens)} tokens`),
    ["goal", "rule"].includes(definition.kind) && span(seconds(timeSpent(sight))),
  ];
}

export function runsOf({ loop }: Sight): Part {
  return loop.definition.kind === "schedule" && span(`ran ${loop.iteration}×`);
}
