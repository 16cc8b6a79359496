import { clip, formatDollars, formatSeconds, formatTokens } from "../../basics/quantities.ts";
import { isIdleTriggered } from "../../engine/definition.ts";
import { elapsedMs } from "../../engine/limits.ts";
import { hasTurnOut, isActive, type Loop } from "../../engine/loop.ts";
import { describeGain } from "../../proofs/measure/words.ts";
import { passed } from "../../proofs/results.ts";
import { describeNextRun, describeSchedule, isChecking, namesOf } from "../describe.ts";
import { tallyOf } from "../tasks.ts";
import { type Part, SIDEBAR_WIDTH, type Span, span } from "./row.ts";
import { isAtWork, type LoopView } from "./view.ts";

export interface Progress {
  /** From 0 to 1. */
  share: number;
  label: Span;
}

/** For a loop whose process is gone, the clock stopped at its last sign of life. */
const timeSpent = ({ loop, now, orphaned }: LoopView): number => elapsedMs(loop, orphaned ? loop.updatedAt : now);

/** The loop's command, with its name or else its count of iterations, as `auto-loop 3/10`. */
export function nameOf(loop: Loop): string {
  const { limits, options } = loop.definition;
  const count = `${loop.budget.iteration}${limits.iterations ? `/${limits.iterations}` : ""}`;
  return `${namesOf(loop).command} ${options.name ? clip(options.name, 24) : count}`;
}

export function stateOf({ loop, now, orphaned, busy }: LoopView): Span {
  const { status, phase } = loop;
  if (orphaned) return span("not running", "error");
  if (status === "completed")
    return span(`completed (${loop.proof.grade})`, loop.proof.grade === "unchecked" ? "text" : "success");
  if (!isActive(loop)) return span(status, status === "error" ? "error" : "warning");
  if (loop.context.asking) return span("needs you", "warning");
  if (status === "waiting" && hasTurnOut(loop)) return span("waiting", "warning");
  if (["baseline", "proving", "closing", "settling"].includes(phase.name)) return span("checking", "info");
  if (phase.name === "reviewing") return span("in review", "info");
  if (phase.name === "ready" && busy) return span("after turn", "info");
  const next = describeNextRun(loop, now);
  return loop.setbacks.outage && phase.name === "sleeping"
    ? span(next.replace("next", "retry"), "warning")
    : span(next, "info");
}

export function reasonOf({ loop, orphaned }: LoopView): string | undefined {
  return orphaned ? "its host is gone" : loop.reason || undefined;
}

export function nextMoveOf(view: LoopView): Part {
  if (isAtWork(view)) return undefined;
  const { loop } = view;
  return span(
    ["completed", "needs-review"].includes(loop.status) ? `/loop-report ${loop.id}` : namesOf(loop).howToResume,
    "text",
  );
}

/** How much of the work, or of a time-box's time, lies behind. */
export function progressOf(view: LoopView): Progress | undefined {
  const { definition } = view.loop;
  const { measure } = view.loop.proof.baselines;
  const { durationMs } = definition.limits;
  if (definition.signal.type === "none" && durationMs) {
    const elapsed = Math.min(durationMs, timeSpent(view));
    return { share: elapsed / durationMs, label: span(`${formatSeconds(durationMs - elapsed)} left`) };
  }
  if (measure)
    return {
      share: view.loop.budget.iteration / (definition.limits.iterations ?? 1),
      label: span(describeGain({ ...measure, metric: measure.metric && clip(measure.metric, 12) })),
    };
  const tally = tallyOf(view.loop);
  return tally && { share: tally.done / tally.total, label: span(tally.text) };
}

export function timingOf({ loop: { definition } }: LoopView): Part {
  const schedule = describeSchedule(definition);
  return schedule !== undefined && span(schedule, "muted", SIDEBAR_WIDTH);
}

export function figuresOf(view: LoopView): Part[] {
  const { definition } = view.loop;
  const { checks } = view.loop.proof;
  const { usage } = view.loop.budget;
  return [
    checks.length > 0 &&
      !isChecking(view.loop) &&
      (checks.every(passed) ? span("checks passing", "success") : span("checks failing", "error")),
    usage.cost > 0 ? span(formatDollars(usage.cost)) : usage.tokens > 0 && span(`${formatTokens(usage.tokens)} tokens`),
    isIdleTriggered(definition) && definition.signal.type !== "none" && span(formatSeconds(timeSpent(view))),
  ];
}

export function runsOf({ loop }: LoopView): Part {
  return !isIdleTriggered(loop.definition) && span(`ran ${loop.budget.iteration}×`);
}
