// What a run does next about its pull request, given what it has just seen of it.

import { formatDuration, listOf, plural } from "../basics/quantities.ts";
import type { Settings } from "../options/table.ts";
import type { Ending } from "./status.ts";

export const RED_ROUNDS = 3;
/** Two programs that answer each other's comments would otherwise never stop. */
export const MOST_ROUNDS = 10;
/** A check that waits for another is often listed only once that has passed. This share of `ciWait` allows for it. */
const SHARE_FOR_LATE_CHECKS = 1 / 8;

export interface Sight {
  head: string;
  /** `wasGiven`: its failure on this very commit has been a task already. */
  checks: { name: string; state: "pending" | "passed" | "failed"; failsOnBase: boolean; wasGiven: boolean }[];
  /** Those that count and have not been a task yet. */
  newRemarks: number;
}

export interface CiWatch {
  head: string;
  /** When that commit was first seen, and when its checks last differed from the look before. */
  since: number;
  changedAt: number;
  checks: string;
  rounds: number;
  redRounds: number;
}

/** `red` names the checks that the work has left failing. */
export type PullEnding = Ending & { red?: string[] };

export type PullMove =
  | { type: "wait"; for: string }
  /** The new remarks become tasks, and so do these checks. */
  | { type: "mend"; checks: string[] }
  | { type: "end"; ending: PullEnding };

export const NEW_WATCH: CiWatch = { head: "", since: 0, changedAt: 0, checks: "", rounds: 0, redRounds: 0 };

type Waits = Pick<Settings, "ciWait" | "ciTimeout">;

const namesOf = (checks: Sight["checks"]): string[] => checks.map(({ name }) => name);

function takeIn(watch: CiWatch, { head, checks }: Sight, now: number): CiWatch {
  const states = JSON.stringify(checks.map(({ name, state }) => `${name} ${state}`).sort());
  if (head !== watch.head) return { ...watch, head, since: now, changedAt: now, checks: states };
  return states === watch.checks ? watch : { ...watch, changedAt: now, checks: states };
}

function endingOf({ head, checks }: Sight, red: string[], { ciWait, ciTimeout }: Waits): PullEnding {
  const commit = head.slice(0, 7);
  const pending = namesOf(checks.filter(({ state }) => state === "pending"));
  const old = namesOf(checks.filter(({ state, failsOnBase }) => state === "failed" && failsOnBase));
  const passed = plural(checks.filter(({ state }) => state === "passed").length, "check");
  const ofBase = old.length > 0 ? `. Left alone, as the base fails there too: ${listOf(old)}` : "";
  if (red.length > 0) return { status: "needs-review", reason: `CI is red on ${commit}: ${listOf(red)}${ofBase}`, red };
  if (pending.length > 0) {
    const reason = `CI has not finished on ${commit} after ${formatDuration(ciTimeout)}: ${listOf(pending)}`;
    return { status: "out-of-time", reason };
  }
  if (checks.length === 0)
    return { status: "completed", reason: `No CI reported on ${commit} within ${formatDuration(ciWait)}` };
  return {
    status: "completed",
    reason: `${old.length > 0 ? "On" : "CI is green on"} ${commit}: ${passed} passed${ofBase}`,
  };
}

function moveOf(watch: CiWatch, sight: Sight, waits: Waits, now: number): PullMove {
  const { checks, newRemarks } = sight;
  const pending = namesOf(checks.filter(({ state }) => state === "pending"));
  const red = checks.filter(({ state, failsOnBase }) => state === "failed" && !failsOnBase);
  const quietMs = waits.ciWait * (checks.length > 0 ? SHARE_FOR_LATE_CHECKS : 1);
  const hasFinished = pending.length === 0 && now - watch.changedAt >= quietMs;
  const isOver = hasFinished || now - watch.since >= waits.ciTimeout;
  const isRedKnown = isOver || (newRemarks > 0 && pending.length === 0);
  const toMend = isRedKnown && watch.redRounds < RED_ROUNDS ? namesOf(red.filter(({ wasGiven }) => !wasGiven)) : [];
  if (newRemarks + toMend.length > 0) {
    if (watch.rounds < MOST_ROUNDS) return { type: "mend", checks: toMend };
    const reason = `After ${MOST_ROUNDS} rounds of mending there is still more to do`;
    return { type: "end", ending: { status: "needs-review", reason, red: namesOf(red) } };
  }
  if (isOver) return { type: "end", ending: endingOf(sight, namesOf(red), waits) };
  const late = checks.length > 0 ? "any late check" : "CI to report";
  return { type: "wait", for: pending.length > 0 ? listOf(pending, 3) : late };
}

export function watchPull(
  before: CiWatch,
  sight: Sight,
  waits: Waits,
  now: number,
): { watch: CiWatch; move: PullMove } {
  const watch = takeIn(before, sight, now);
  const move = moveOf(watch, sight, waits, now);
  if (move.type !== "mend") return { watch, move };
  const redRounds = watch.redRounds + (move.checks.length > 0 ? 1 : 0);
  return { watch: { ...watch, rounds: watch.rounds + 1, redRounds }, move };
}

/** Each look costs requests, so they grow rarer for as long as nothing changes. */
export function pauseBeforeLook({ changedAt }: CiWatch, { ciWait }: Waits, now: number): number {
  const [quietMs, leftOfWait] = [now - changedAt, changedAt + ciWait - now];
  return Math.min(ciWait / 2, Math.max(ciWait / 40, quietMs / 2), leftOfWait > 0 ? leftOfWait : ciWait);
}
