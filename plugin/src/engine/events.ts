import type { Evidence, Inspection } from "../proofs/results.ts";
import type { TakenBaseline } from "./baseline.ts";
import type { Limits, Proof } from "./definition.ts";
import type { StateEdit } from "./edits.ts";
import type { JournalEntry } from "./journal.ts";
import type { StopStatus, Usage } from "./loop.ts";
import type { Failure } from "./outage.ts";

export interface Notice {
  level: "info" | "success" | "warning" | "error";
  text: string;
  /** `routine` gives way to a live panel. `lasting` is too long or too important to fade like a toast. */
  weight?: "routine" | "lasting";
}

/** What was fetched at the last moment for a prompt. */
export interface Material {
  /** The user's text as it stands now: commands filled in, or the maintenance prompt. */
  text?: string;
  contents?: { type: "file" | "command"; name: string; text: string; fingerprint: string };
  worklist?: string[];
}

/** A template's name and its values. */
export interface Prompt {
  template: string;
  values: Record<string, unknown>;
}

export type LoopEvent =
  /** `promptId` is the user's own prompt, when the turn in progress is the first iteration. */
  | { type: "started"; promptId?: string; remarks: string[] }
  | { type: "resumed"; sessionId: string; limits: Limits; proof: Partial<Proof>; remarks: string[] }
  | { type: "stop"; status: StopStatus; reason: string; interrupt: boolean }
  /** The process that ran the loop is gone. */
  | { type: "restarted"; resume: boolean }
  /** `busy` is whether the host is at work in the conversation. */
  | { type: "tick"; busy: boolean }
  /** A watched file changed, or with no `path` the user asked for a run. */
  | { type: "triggered"; path?: string }
  /** The conversation is free, and it is this loop's turn to speak. */
  | { type: "granted"; material: Material }
  | { type: "moved"; sessionId: string }
  | { type: "answering"; ticket: string }
  | { type: "not-sent"; ticket: string; message: string }
  /** `replied`: the prompt has had its final reply, and this call is something after it, such as a compaction. */
  | { type: "model-call"; ticket: string; replied: boolean }
  | { type: "usage"; usage: Usage }
  | { type: "asking"; what?: string }
  | { type: "compacted" }
  | { type: "user-spoke" }
  /** `progress` is what the plugin saw; `matched` is whether one of a rule's patterns did. */
  | { type: "turn-finished"; ticket: string; replies: string[]; progress: boolean; matched: boolean }
  /** The user stopped a turn. `replied`: this loop's prompt had its final reply first, and that is still to come in. */
  | { type: "turn-aborted"; by: "interrupt" | "rejection"; replied?: boolean }
  | { type: "turn-failed"; failure: Failure }
  | { type: "baseline-taken"; taken: TakenBaseline }
  | { type: "evidence"; evidence: Evidence }
  | { type: "reviewed"; reply: string }
  | ({ type: "final-checks" } & Inspection)
  | { type: "file-edited"; edit: StateEdit; byAgent: boolean };

export type Effect =
  /** `mentions` is the text whose `@file` mentions go with the prompt. */
  | { type: "send"; ticket: string; prompt: Prompt; fresh: boolean; mentions: string }
  /** With `onlyTicket`, the turn may be over long since, and a later one must be left alone. */
  | { type: "interrupt"; onlyTicket?: string }
  | { type: "notify"; notice: Notice }
  | { type: "journal"; entry: JournalEntry }
  | { type: "checkpoint"; iteration: number }
  | { type: "take-baseline" }
  | { type: "gather-evidence"; runChecks: boolean }
  | { type: "review" }
  | { type: "run-final-checks" }
  /** Work in flight is dropped, and the user's `onStop` command runs. */
  | { type: "stopped" };
