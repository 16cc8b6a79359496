import { isIdleTriggered } from "../../loop/definition.ts";
import { describeNextRun, describeSchedule, handleOf } from "../../loop/describe.ts";
import type { Notice } from "../../loop/events.ts";
import { passed } from "../../loop/evidence.ts";
import { elapsedMs } from "../../loop/limits.ts";
import { purposeOf, resumeCommand } from "../../loop/notices.ts";
import { belongsTo, isActive, isPaused, type Loop } from "../../loop/state.ts";
import { clip, formatDollars, formatDuration, formatTokens, plural, SECOND } from "../../syntax/quantities.ts";
import { plainText } from "../../system/terminal.ts";

/** What 80 columns leave beside the hosts' margins, and what their sidebars hold. */
const LINE_WIDTH = 74;
const SIDEBAR_WIDTH = 36;
const BAR_WIDTH = 16;
const NEXT_STEPS = 3;
const SHORTEST_REASON = 12;

export type Tone = "text" | "muted" | "info" | "success" | "warning" | "error";

export interface Span {
  text: string;
  tone: Tone;
}

export type Row = Span[];

/** A loop at one moment. */
export interface Sight {
  loop: Loop;
  now: number;
  /** Its record says active, and no live process drives it. */
  orphaned: boolean;
  /** A turn is running in its conversation. */
  busy: boolean;
}

type Part = Span | false | undefined;

const span = (text: string, tone: Tone = "muted", width = LINE_WIDTH): Span => ({
  text: clip(plainText(text), width),
  tone,
});
const widthOf = (row: Row): number => row.reduce((sum, { text }) => sum + [...text].length, 0);
const seconds = (ms: number): string => formatDuration(Math.round(ms / SECOND) * SECOND);

function joined(...parts: Part[]): Row {
  return parts.flatMap((part): Row => (part ? [{ text: " · ", tone: "muted" }, part] : [])).slice(1);
}

/**
 * The conversation's loops that belong on screen, the one for the line first. An ending that the user did not ask for
 * stays until they have been there since: `seenAt`, or the start of another loop.
 */
export function shownLoops(all: Loop[], sessionId: string, seenAt: number): Loop[] {
  const here = all.filter((loop) => belongsTo(loop, sessionId));
  const lastVisit = Math.max(seenAt, ...here.map(({ startedAt }) => startedAt));
  const isNews = (loop: Loop): boolean => loop.status !== "cancelled" && loop.updatedAt > lastVisit;
  const rank = (loop: Loop): number => Number(isActive(loop)) * 2 + Number(isIdleTriggered(loop.definition));
  return here
    .filter((loop) => isActive(loop) || isPaused(loop) || isNews(loop))
    .sort((one, other) => rank(other) - rank(one) || other.startedAt - one.startedAt);
}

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

function reasonOf({ loop, orphaned }: Sight): string | undefined {
  return orphaned ? "its host is gone" : loop.reason || undefined;
}

function nextMoveOf({ loop, orphaned }: Sight): Part {
  if (isActive(loop) && !orphaned) return undefined;
  return span(
    ["completed", "needs-review"].includes(loop.status) ? `/loop-report ${loop.id}` : resumeCommand(loop),
    "text",
  );
}

/** How much of the work, or of a time-box's time, lies behind. */
function progressOf({ loop, now, orphaned }: Sight): { share: number; label: Span } | undefined {
  const { definition, steps } = loop;
  const total = steps.completed.length + steps.open.length;
  const { durationMs } = definition.limits;
  if (definition.kind === "timebox" && durationMs) {
    const elapsed = Math.min(durationMs, elapsedMs(loop, orphaned ? loop.updatedAt : now));
    return { share: elapsed / durationMs, label: span(`${seconds(durationMs - elapsed)} left`) };
  }
  if (total === 0) return undefined;
  const done = steps.completed.length;
  return { share: done / total, label: span(`${done} of ${plural(total, "step")}`) };
}

function timingOf({ loop: { definition } }: Sight): Part {
  return definition.kind === "schedule" && span(describeSchedule(definition), "muted", SIDEBAR_WIDTH);
}

function figuresOf({ loop, now, orphaned }: Sight): Part[] {
  const { checks, usage, definition } = loop;
  return [
    checks.length > 0 && (checks.every(passed) ? span("checks passing", "success") : span("checks failing", "error")),
    usage.cost > 0 ? span(formatDollars(usage.cost)) : usage.tokens > 0 && span(`${formatTokens(usage.tokens)} tokens`),
    ["goal", "rule"].includes(definition.kind) && span(seconds(elapsedMs(loop, orphaned ? loop.updatedAt : now))),
  ];
}

const runsOf = ({ loop }: Sight): Part => loop.definition.kind === "schedule" && span(`ran ${loop.iteration}×`);

/** Without the sidebar, this is all that says that another loop waits for the user. */
function moreOf(others: Sight[]): Part {
  const [first, ...rest] = others.map(stateOf);
  if (!first) return undefined;
  const isTelling = first.tone !== "info" && rest.every(({ text }) => text === first.text);
  return isTelling ? span(`+${others.length} ${first.text}`, first.tone) : span(`+${others.length} more`);
}

/** The line by the prompt: why a loop is held up if it is, and otherwise as many figures as fit. */
export function lineOf([sight, ...others]: Sight[]): Row[] {
  if (!sight) return [];
  const { loop } = sight;
  const state = stateOf(sight);
  const around = (...parts: Part[]): Row =>
    joined(span(nameOf(loop), "text"), ...parts, nextMoveOf(sight), moreOf(others));
  // A limit's status says as much as its reason.
  const reason = state.tone !== "info" && (isActive(loop) || isPaused(loop)) && reasonOf(sight);
  const room = LINE_WIDTH - widthOf(around(state)) - ": ".length;
  if (reason && room >= SHORTEST_REASON)
    return [around({ ...state, text: `${state.text}: ${span(reason, state.tone, room).text}` })];
  const isPlain = state.text === "running" && isIdleTriggered(loop.definition);
  const parts = [timingOf(sight), !isPlain && state, runsOf(sight), progressOf(sight)?.label, ...figuresOf(sight)];
  // The state goes last of all, after the timing.
  while (widthOf(around(...parts)) > LINE_WIDTH && parts.length > 1) parts.splice(parts.length > 2 ? -1 : 0, 1);
  const row = around(...parts);
  return [widthOf(row) > LINE_WIDTH ? joined(span(nameOf(loop), "text"), state, moreOf(others)) : row];
}

function barOf({ share, label }: { share: number; label: Span }): Row {
  const full = Math.floor(share * BAR_WIDTH);
  return [{ text: "━".repeat(full), tone: "info" }, { text: `${"─".repeat(BAR_WIDTH - full)} `, tone: "muted" }, label];
}

function blockOf(sight: Sight): Row[] {
  const { loop } = sight;
  const { open } = loop.steps;
  const state = stateOf(sight);
  const timing = timingOf(sight);
  const progress = progressOf(sight);
  const reason = reasonOf(sight);
  const rows = [
    joined(span(nameOf(loop), "text"), !timing && state),
    [span(purposeOf(loop), "muted", SIDEBAR_WIDTH)],
    timing ? joined(timing, state, runsOf(sight)) : [],
    reason ? [span(reason, state.tone, SIDEBAR_WIDTH * 4)] : [],
    progress ? barOf(progress) : [],
    ...open.slice(0, NEXT_STEPS).map((step) => [span(`○ ${step}`, "text", SIDEBAR_WIDTH)]),
    open.length > NEXT_STEPS ? [{ text: `  and ${open.length - NEXT_STEPS} more`, tone: "muted" as const }] : [],
    joined(...figuresOf(sight)),
    joined(nextMoveOf(sight)),
  ];
  return rows.filter((row) => row.length > 0);
}

/** A block for each loop, with an empty row between two. */
export function sidebarOf(sights: Sight[]): Row[] {
  return sights.flatMap((sight) => [[], ...blockOf(sight)]).slice(1);
}

/** Only an answer to a command is both `info` and `lasting`, so no dialog opens that the user did not ask for. */
export function needsReader({ text, level, weight }: Notice): boolean {
  return level === "info" && weight === "lasting" && (text.includes("\n") || text.length > LINE_WIDTH);
}
