import type { Baseline, CheckResult, Claim, Objection } from "../proofs/results.ts";
import type { Definition, Limits, Proof } from "./definition.ts";
import type { Finding } from "./finding.ts";
import { NO_STEPS, type Steps } from "./work/steps.ts";

export const EXIT_CODES = {
  completed: 0,
  error: 1,
  "max-iterations": 3,
  "out-of-time": 3,
  "out-of-budget": 3,
  blocked: 4,
  stalled: 4,
  "needs-review": 5,
  paused: 130,
  cancelled: 130,
} as const;

export const USAGE_EXIT_CODE = 2;

export type StopStatus = keyof typeof EXIT_CODES;
export type Status = "running" | "waiting" | StopStatus;

export interface Ending {
  status: StopStatus;
  reason: string;
}

export interface Usage {
  tokens: number;
  cost: number;
}

export type Phase =
  /** `inTurn`: the tool call that started the loop waits for the baseline. */
  | { name: "baseline"; inTurn?: boolean }
  /** With no `until`, only a trigger wakes it. */
  | { name: "sleeping"; until?: number }
  /** It wants the conversation's next turn. */
  | { name: "ready"; since: number }
  /** The host has the prompt, and the model has not begun. */
  | { name: "sent"; since: number }
  | { name: "working" }
  | { name: "proving"; claim: Claim; proof: Proof }
  | { name: "reviewing"; proof: Proof; workspace: string; tries: number }
  /** A limit was reached, and the checks run once more for the record. */
  | { name: "closing"; ending: Ending }
  | { name: "stopped" };

/** The latest prompt that the loop sent. */
export interface Turn {
  ticket: string;
  sentAt: number;
  usageBefore: Usage;
  briefedBefore: boolean;
  /** A rule loop's request and wrap-up are not iterations. */
  role: "iteration" | "request" | "wrap-up";
  /** The loop stopped in a way that lets this turn run to its end. */
  mayFinish?: boolean;
}

/** What the next prompt has to tell the agent. */
export interface Feedback {
  objections?: Objection[];
  /** What the agent said that it needs. */
  blocked?: { need: string };
  oversized?: boolean;
}

export interface ScheduleState {
  /** When the timing next wants a run. */
  dueAt?: number;
  /** A self-paced loop's next delay, unless the agent names one. */
  paceMs?: number;
  /** A trigger has not been answered by a run yet. */
  armed?: boolean;
  /** The newest changed file of a watch. */
  changed?: string;
  /** Identifies the contents of the last finished run, and of the one in hand. */
  seen?: string;
  seeing?: string;
  repeats: number;
  /** The worklist items in hand, how often their checks have failed, and those behind us. */
  items: string[];
  tries: number;
  worked: string[];
  failed: string[];
  /** How many items the list held beyond those in hand. */
  left?: number;
  /** The agent said `LOOP: done` about an item that has yet to be proved. */
  finishing?: boolean;
}

export interface Loop<D extends Definition = Definition> {
  id: string;
  definition: D;
  /** The limits as last granted; a resume grants a spent one again. */
  allowance: Limits;
  sessionId: string;
  /** The conversations that it ran in before this one. */
  pastSessions: string[];
  startedInPlanMode: boolean;
  status: Status;
  reason?: string;
  phase: Phase;
  /** Turns begun. A prompt that was lost, or that the provider failed, gives its number back. */
  iteration: number;
  prompts: number;
  turn?: Turn;
  startedAt: number;
  updatedAt: number;
  /** Time at work before `activeSince`; paused time does not count. */
  spentMs: number;
  activeSince?: number;
  heartbeatAt?: number;
  expiresAt?: number;
  usage: Usage;
  steps: Steps;
  /** How often the loop itself has changed `steps`. The state file carries it, which dates a copy in an editor. */
  stepsRevision?: number;
  /** What the user did to the open steps since the last prompt. A reply that knew nothing of it can't take it back. */
  stepEdits?: { added: string[]; removed: string[] };
  notes?: string;
  feedback: Feedback;
  /** What the agent did to the state file and the loop put back, until a prompt has said so. */
  undone?: string[];
  /** Whether the conversation still holds what the first prompt said. */
  briefed: boolean;
  idleTurns: number;
  lostPrompts: number;
  /** A rule loop has had an answer to its request, and to its last prompt. */
  requested?: boolean;
  wrappedUp?: boolean;
  outage?: { since: number; tries: number; message: string };
  overflowed?: boolean;
  /** The permission or question that the turn waits on. */
  asking?: string;
  baseline?: Baseline;
  /** The latest results, wherever they ran. */
  checks: CheckResult[];
  findings: Finding[];
  explanation?: string;
  /** A claim that has had no verdict. It outlives a pause or a crash, and not a change to the task. */
  pendingClaim?: Claim;
  /** A limit was lowered in the state file, so reaching it is not running its course. */
  cutShort?: boolean;
  /** The user has answered in this conversation, so the next prompt goes there even under `fresh`. */
  answeredHere?: boolean;
  /** It completed on an accepted claim, and not by running its course. */
  claimed?: boolean;
  refusal?: { key: string; times: number };
  schedule: ScheduleState;
}

export interface Origin {
  id: string;
  sessionId: string;
  planMode: boolean;
  now: number;
}

/** A loop that has not started: `step` it with `started` or `resumed`. */
export function createLoop<D extends Definition>(definition: D, { id, sessionId, planMode, now }: Origin): Loop<D> {
  return {
    id,
    definition,
    allowance: definition.limits,
    sessionId,
    pastSessions: [],
    startedInPlanMode: planMode,
    status: "paused",
    phase: { name: "stopped" },
    iteration: 0,
    prompts: 0,
    startedAt: now,
    updatedAt: now,
    spentMs: 0,
    usage: { tokens: 0, cost: 0 },
    steps: NO_STEPS,
    feedback: {},
    briefed: false,
    idleTurns: 0,
    lostPrompts: 0,
    checks: [],
    findings: [],
    schedule: { repeats: 0, items: [], tries: 0, worked: [], failed: [] },
  };
}

/** A loop that has not stopped counts as paused: the process that asks is leaving it. */
export function exitCodeOf({ status }: Loop): number {
  return EXIT_CODES[status as StopStatus] ?? EXIT_CODES.paused;
}

export function isActive(loop: Loop): boolean {
  return loop.phase.name !== "stopped";
}

/** At work, or likely to be resumed. */
export function isUnfinished({ status }: Loop): boolean {
  return status !== "completed" && status !== "cancelled";
}

/** Stopped in a way that waits for the user, and so still worth listing. */
export function isPaused(loop: Loop): boolean {
  return ["paused", "blocked", "stalled", "error"].includes(loop.status);
}

/** At work, or waiting for the user. */
export function isLive(loop: Loop): boolean {
  return isActive(loop) || isPaused(loop);
}

/** Of these loops, the active one, else the one that stopped last. */
export function latestOf(loops: Loop[]): Loop | undefined {
  return loops.findLast(isActive) ?? loops.toSorted((one, other) => one.updatedAt - other.updatedAt).at(-1);
}

export function hasTurnOut(loop: Loop): boolean {
  return loop.phase.name === "sent" || loop.phase.name === "working";
}

export function belongsTo(loop: Loop, sessionId: string): boolean {
  return loop.sessionId === sessionId || loop.pastSessions.includes(sessionId);
}

export function isKind<K extends Definition["kind"]>(
  loop: Loop,
  kind: K,
): loop is Loop<Extract<Definition, { kind: K }>> {
  return loop.definition.kind === kind;
}

export function ticketFor(loop: Loop): string {
  return `auto-loop:${loop.id}:${loop.prompts}`;
}

/** The id of the loop that sent a prompt; nothing for a prompt of the user's. */
export function senderOf(promptId: string | undefined): string | undefined {
  return promptId?.match(/^auto-loop:(.+):\d+$/)?.[1];
}
