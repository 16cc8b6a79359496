import type { Limits } from "../options/table.ts";
import type { DoneCondition, Terms } from "../options/terms.ts";
import type { Specs } from "../proofs/index.ts";
import type { StopStatus } from "./status.ts";

/** It speaks whenever its conversation is free. A conversation has at most one such loop at work. */
export interface Idle {
  type: "idle";
  /** The pause between the end of a turn and the next prompt. */
  delayMs: number;
  /** The least time between two prompts. */
  cooldownMs: number;
}

export type Timing =
  | { type: "interval"; everyMs: number }
  | { type: "self-paced"; minMs: number; maxMs: number }
  | { type: "calendar"; cron: string; label: string }
  /** A watch or a list alone sets the pace. */
  | { type: "none" };

export interface Watch {
  path: string;
  fileEveryMs: number;
  folderEveryMs: number;
}

export interface Schedule {
  type: "schedule";
  timing: Timing;
  watch?: Watch;
  expiryMs: number;
  /** How many times running the agent may ask for `LOOP: now` or `LOOP: retry`. */
  maxRepeats: number;
}

/** What is fetched just before each prompt. */
export type Input =
  /** The text's own `` `commands` `` are replaced by their output. */
  | { type: "inline-commands" }
  | { type: "loop-file"; maxBytes: number }
  | { type: "file" | "changed-file"; path: string; onChange: boolean; maxBytes: number }
  | { type: "command"; command: string; onChange: boolean; maxBytes: number; timeoutMs: number };

export interface Task {
  type: "task";
  input?: Input;
  /** Sent as it is before the first iteration. */
  request?: string;
  /** Out of turns or time, the agent is asked for a last answer. */
  wrapsUp?: boolean;
  /** The slash command that the text names, for a host that can run it. */
  command?: { name: string; args: string };
}

/** Items taken in turn. */
export interface List {
  type: "list";
  path: string;
  batch: number;
  /** So many refusals, and the items in hand have failed. */
  tries: number;
}

/** A plan's tasks, each in a fresh context. With no `branch`, nothing is committed. */
export interface PlanWork {
  type: "plan";
  path: string;
  branch?: string;
  /** Children do the tasks, so many at once. */
  atOnce?: number;
}

/** A task that a parent has given, or a plan that is to be written. */
interface OtherWork {
  type: "assigned" | "draft";
}

/** Ideas, one in each turn. So many in a row that gain nothing end it, or with 0 none do. */
export interface Improving {
  type: "improving";
  tries: number;
}

/** How the agent says where the work stands. Each has the prompt that teaches it. */
export type Signal =
  | { type: "checklist"; readsStatus: boolean }
  | { type: "marker"; doneWhen: DoneCondition[] }
  | { type: "loop-line"; hint: boolean }
  | { type: "idea" }
  | { type: "none" };

export interface Outcomes {
  onStall: { type: "pause"; after: number } | { type: "slow" | "ignore" };
  onEsc: "paused" | "cancelled";
  /** What becomes of a turn that runs past the time limit. */
  onOvertime: "interrupt" | "let-finish";
  inPlanMode: "run" | "hold" | "hold-unless-started-there";
  /** The limits at which the loop has run its course, and completes if its proofs hold. */
  completesAt: StopStatus[];
  /** The statuses from which the user's next message resumes it. */
  resumesOnMessage: StopStatus[];
}

/** The engine asks a loop's parts, and never which preset picked them. */
export interface Definition extends Terms {
  trigger: Idle | Schedule;
  work: Task | List | PlanWork | Improving | OtherWork;
  signal: Signal;
  proofs: Specs;
  outcomes: Outcomes;
  limits: Limits;
}

export function isIdleTriggered({ trigger }: Definition): boolean {
  return trigger.type === "idle";
}

export function hasProofs({ proofs }: Definition): boolean {
  return Object.keys(proofs).length > 0;
}

/** The agent is told of the loop, and the user can read and edit it in a state file. */
export function hasStateFile({ signal }: Definition): boolean {
  return signal.type === "checklist" || signal.type === "idea";
}
export function hasChecklist({ signal }: Definition): boolean {
  return signal.type === "checklist";
}
