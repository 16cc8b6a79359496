import type { Obstacle, Settlement } from "../basics/settlement.ts";
import type { Limits, Options } from "../options/table.ts";
import type { Terms } from "../options/terms.ts";
import type { Plan } from "../plans/task.ts";
import type { Observations, Specs, TakenBaselines } from "../proofs/index.ts";
import type { Reading } from "../proofs/measure/values.ts";
import type { Objection } from "../proofs/results.ts";
import type { TurnReading } from "../protocol/reply.ts";
import type { Steps } from "../protocol/steps.ts";
import type { Assignment, ChildOrder } from "./family.ts";
import type { DatedEntry, JournalEntry } from "./journal.ts";
import type { Loop, PartStates, Settling, Usage } from "./loop.ts";
import type { Stage } from "./stages.ts";
import type { StopStatus } from "./status.ts";

/** The run has taken a loop to the model that it asked for. With a `failure`, that could not be started. */
export interface ModelMove {
  failure?: string;
}

/** What was fetched just before a prompt. */
export interface Fetched {
  /** The user's text as it stands now: commands filled in, or the maintenance prompt. */
  text?: string;
  contents?: { type: "file" | "command"; name: string; text: string; fingerprint: string };
  list?: string[];
  /** The files that the loop has changed so far, for a context that has not seen the work. */
  changed?: string[];
}

/** A template's name and its values. */
export interface Prompt {
  template: string;
  values: Record<string, unknown>;
}

/** An error that the host has given up on, as the host saw it. */
export interface Failure {
  message: string;
  /** The provider's whole answer, where the message is only a part of it. */
  body?: string;
  /** The provider's HTTP status. */
  status?: number;
  /** The host's own word for it, where it has one. `temporary` covers rate limits, overload and lost connections. */
  cause?: "auth" | "quota" | "overflow" | "temporary";
  /** When the provider said to try again. */
  retryAt?: number;
}

/** The part of a loop that its state file lets the user change. */
export interface Editable {
  active: boolean;
  /** These two are not the user's to change. They tell how old the copy is that was edited. */
  iteration: number;
  stepsRevision: number;
  task: string;
  options: Options;
  steps: Steps;
  notes?: string;
  told?: string[];
}

type StateEdit = { type: "changed"; file: Editable } | { type: "deleted" } | { type: "unreadable"; problem: string };

export interface FinishedTurn {
  replies: string[];
  reading: TurnReading;
  /** The turn changed a file, or tried something new. */
  progress: boolean;
  /** A reply matched one of the rule's patterns for being done. */
  matched: boolean;
}

/** A turn's model calls so far: all, those in a row without progress, and those in a row whose stream broke off. */
export interface CallCounts {
  calls: number;
  fruitless: number;
  cutOff: number;
}

/** How things stand for work that goes in rounds. */
export interface Survey {
  /** The agent has changed files in the round in hand. */
  hasWork?: boolean;
  snapshot: string;
  /** Somebody else has changed files since the survey before. */
  othersChanged: boolean;
  obstacle?: Obstacle;
  plan?: Plan;
  /** By key, each finished task's commit as the branch has it now. It is empty where the branch has lost it. */
  commits?: Record<string, string>;
  /** The value of the files that stay, where it was measured again. */
  reading?: Reading;
  /** A returning task's work has been brought back, unless later changes conflict with it. */
  broughtBack?: { conflicts: string[] };
}

export type LoopEvent =
  /** `promptId` is the user's own prompt, when the turn in progress is the first iteration. */
  | { type: "started"; promptId?: string; remarks: string[]; assignment?: Assignment }
  /** With `isAnswer` it goes on with what the user has answered, and gives nothing else another try. */
  | {
      type: "resumed";
      sessionId: string;
      options: Partial<Terms["options"]>;
      remarks: string[];
      isAnswer?: boolean;
      assignment?: Assignment;
      stage?: Stage;
      /** No user has asked for it, so a limit that is spent stays spent. */
      isUnasked?: boolean;
      move?: ModelMove;
    }
  /** The conversation has left `model`, at the loop's asking. */
  | { type: "model-left"; model: string }
  | { type: "review-failed"; failure: Failure }
  /** `task` is the id of one task of a plan. */
  | { type: "told"; text: string; task?: string }
  | { type: "stop"; status: StopStatus; reason: string; interrupt: boolean; byUser?: true }
  /** The machine was asleep for this long. */
  | { type: "slept"; ms: number }
  | { type: "retrying"; until: number; message: string }
  /** The user takes the work that is held for review as it is. */
  | { type: "accepted"; task?: string }
  /** The process that ran the loop is gone. */
  | { type: "restarted"; resume: boolean }
  /** `busy` is whether the host is at work in the conversation. */
  | { type: "tick"; busy: boolean }
  /** A watched file changed, or with no `path` the user asked for a run. */
  | { type: "triggered"; path?: string }
  /** The conversation is free, and it is this loop's turn to speak. */
  | { type: "granted"; fetched: Fetched }
  | { type: "moved"; sessionId: string }
  | { type: "answering"; promptId: string }
  | { type: "not-sent"; promptId: string; message: string }
  /** `replied`: the prompt has had its final reply, and this call is something after it, such as a compaction. */
  | { type: "model-call"; promptId: string; replied: boolean; counts?: CallCounts }
  | { type: "usage"; usage: Usage }
  | { type: "asking"; what?: string; question?: string }
  /** Nobody is there to give what the turn waits on. */
  | { type: "unanswered" }
  | { type: "compacted" }
  /** The user took back the conversation's turns from this time on, with their changes to the files. */
  | { type: "undone"; since: number }
  | { type: "user-spoke"; text?: string }
  | ({ type: "turn-finished"; promptId: string } & FinishedTurn)
  /** The user stopped a turn. `replied`: this loop's prompt had its final reply first, and that is still to come in. */
  | { type: "turn-aborted"; by: "interrupt" | "rejection"; replied?: boolean }
  | { type: "turn-failed"; failure: Failure }
  | ({ type: "baseline-taken"; start?: PartStates["round"]["start"]; conflicts?: string[] } & TakenBaselines)
  | ({ type: "surveyed" } & Survey)
  /** It may come after a stop or a resume, so it says which decision was carried out. */
  | { type: "settled"; action: Settling["action"]; iteration: number; outcome: Settlement }
  /** `workspace` identifies the content, and `todos` are the open ones of the host's own list. */
  | { type: "observed"; seen: Observations; workspace: string; todos: string[] }
  /** Another child of its parent has been told by the provider to wait. */
  | { type: "held-back"; until: number }
  /** How a child stands, with all of its journal. */
  | { type: "child-seen"; name: string; child: Loop; journal: DatedEntry[] }
  /** `commit` has its work. Without a `child`, `failure` says why none could be run. */
  | { type: "child-ended"; name: string; child?: Loop; commit?: string; failure?: string }
  | { type: "file-edited"; edit: StateEdit; byAgent: boolean };

export type EventOf<Type> = Extract<LoopEvent, { type: Type }>;

/** What the user may want to hear of, beside the journal's entries. messages/ has the words. */
export type News =
  /** The report lists an incident among the pauses. */
  | { about: "note"; text: string; isIncident?: true }
  | { about: "started" | "resumed"; remarks: string[]; granted: Limits; cause?: "stage" | "move" }
  | { about: "stopped" | "progress" | "overflow" }
  | { about: "refusal"; objections: Objection[] }
  | { about: "taken-back"; title: string; files: string[]; why?: string }
  | { about: "warning"; text: string }
  | { about: "told"; isCut: boolean }
  | { about: "cut"; why: string }
  | { about: "repeats"; times: number };

export type Effect =
  /** For the loop's conversation, from its next prompt on. */
  | { type: "switch-model"; model?: string }
  /** `mentions` is the text whose `@file` mentions go with the prompt. */
  | { type: "send"; promptId: string; prompt: Prompt; fresh: boolean; mentions: string }
  /** With `onlyPromptId`, the turn may be over long since, and a later one must be left alone. */
  | { type: "interrupt"; onlyPromptId?: string }
  | { type: "tell"; news: News }
  | { type: "journal"; entry: JournalEntry }
  /** With no `iteration`, it is of the files that the next turn begins on. */
  | { type: "checkpoint"; iteration?: number; settled?: true }
  | { type: "settle" }
  /** With `measures`, the value is measured even if nobody else has changed a file. */
  | { type: "survey"; measures: boolean }
  /** Reach the user, wherever they are. With no `waitsFor`, the loop has stopped. */
  | { type: "alert"; waitsFor?: string }
  | { type: "take-baseline" }
  /** Start or resume a child, give it the user's words, or clear it away. */
  | { type: "assign"; order: ChildOrder }
  | { type: "pass-on"; name: string; text: string }
  | { type: "dismiss"; name: string }
  | { type: "observe"; proofs: Specs; todos: boolean }
  /** Work in flight is dropped, and the user's `onStop` command runs. */
  | { type: "stopped" };
