import type { Others } from "../proofs/measure/values.ts";
import type { CheckResult, Finding, Objection } from "../proofs/results.ts";
import type { Review } from "../protocol/review.ts";
import type { Usage } from "./loop.ts";
import type { StopStatus } from "./status.ts";

export interface WorkspaceChanges {
  files: string[];
  added: number;
  removed: number;
}

export interface IterationFacts {
  iteration: number;
  outcome: "finished" | "interrupted";
  durationMs: number;
  usage: Usage;
  reply: string;
  stepsDone: number;
  stepsOpen: number;
  /** Where the loop has several. */
  model?: string;
  /** The steps that it finished. */
  ticked?: string[];
}

/** What happened to a loop. `auto-loop run --json` prints these as they are, so their keys are promised. */
export type JournalEntry = Entry & {
  /** The id of the one task of a plan that it is about, where that is not the task in hand. */
  task?: string;
};

type Entry =
  /** With a `cause`, the run has resumed it, and not the user. */
  | { type: "started" | "resumed"; notice: string; cause?: "stage" | "move" }
  | { type: "baseline"; checks: CheckResult[]; warnings?: string[] }
  | ({ type: "iteration" } & IterationFacts)
  /** The agent claimed completion, or tried an idea. A claim with no objection was accepted. */
  | {
      type: "verdict";
      iteration: number;
      isIdea?: true;
      objections: Objection[];
      checks: CheckResult[];
      findings: Finding[];
      /** What the agent said of its changes to tests. */
      explanation?: string;
    }
  | ({ type: "review"; iteration: number; isOfPlan?: true } & Review)
  /** The checks ran because a limit ended the loop. */
  | { type: "final-checks"; iteration: number; checks: CheckResult[] }
  /** `changes` counts from the checkpoint before, `total` from the loop's start. */
  | {
      type: "checkpoint";
      iteration: number;
      snapshot: string;
      /** It is of the files after the iteration's work was kept or taken back. */
      settled?: true;
      changes: WorkspaceChanges;
      total: { files: number; added: number; removed: number };
    }
  | { type: "items"; iteration: number; items: string[]; outcome: "done" | "failed" }
  /** A plan's task or an idea was kept or taken back, and with it these `files`. */
  | {
      type: "settled";
      iteration: number;
      title: string;
      kept: boolean;
      why?: string;
      commit?: string;
      value?: number;
      metric?: string;
      others?: Others;
      files?: string[];
    }
  | { type: "undone"; iteration: number; what: string[] }
  | { type: "outage"; message: string; retryAt: number }
  | { type: "asking"; what: string }
  | { type: "told"; text: string }
  /** A warning that the user was shown. */
  | { type: "notice"; text: string; isIncident?: true }
  | { type: "stopped"; iteration: number; status: StopStatus; reason: string; notice: string };

export type DatedEntry = JournalEntry & { at: number };
