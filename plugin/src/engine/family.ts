// What a parent and its children know of each other. The parent works through a plan, and each child does one task
// in a worktree of its own.

import type { Limits } from "../options/table.ts";
import type { Terms } from "../options/terms.ts";
import type { Grade, Objection, Strength } from "../proofs/results.ts";
import type { Ending } from "./status.ts";

/** The limits that are divided among the loops of one run. */
export type Share = Omit<Limits, "durationMs">;

/** What a child is given at its start, and at each resume. */
export interface Assignment {
  /** A higher one than the child has had means that its files are now those of a new base. */
  attempt: number;
  /** The commit with its work so far, which goes on top of that base, and what was wrong with it. */
  carry?: string;
  objections?: Objection[];
  /** What its prompts say of the plan. */
  plan?: { subjectRule?: string; isFollowUp?: boolean } & Record<string, unknown>;
  notes?: string;
  told: string[];
  /** It does no work, and only has a reviewer answer this prompt. */
  review?: string;
}

export interface ChildOrder {
  name: string;
  id: string;
  title: string;
  text: string;
  /** Its limits count from what it has used already. */
  options: Partial<Terms["options"]>;
  assignment: Assignment;
}

export interface ChildResult {
  /** One commit with all its work, on the base that it had. */
  commit: string;
  /** Why it needs a person, unless it has completed. */
  ending?: Ending;
  question?: string;
  subject?: string;
  answer?: string;
  dropped: string[];
  proof: { grade: Grade; strength?: Strength; facts: string[]; changedTests: string[]; explanation?: string };
  /** Only its host knows the plugin's options, and which of the project's own checks may run. */
  checks: Pick<Terms["options"], "verify" | "holdout" | "testCommand" | "lintCommands">;
  /** The user's words that its prompts have had. */
  heard: string[];
}

export interface Child extends Pick<Assignment, "attempt" | "carry" | "objections"> {
  /** Of its worktree and its branch. It stays when the plan is renumbered. */
  name: string;
  /** A `finished` one waits for its merge, and an `idle` one for its turn to go on. */
  state: "working" | "finished" | "idle";
  result?: ChildResult;
  /** Its totals as last seen, and those at which it stops. */
  used: { iterations: number; tokens: number; cost: number; unpricedTokens: number };
  ceiling: Share;
  /** Its loop. One whose worktree was removed by hand gets another. */
  loopId?: string;
  /** How many entries of its journal the parent has taken in, and the parent's number for its latest turn. */
  seen: number;
  lastTurn: number;
  /** The checks of its task, and those of the tasks that have reached the branch while it was out. */
  checks: string[];
  othersChecks: string[];
  /** The branch has moved since it got its base. */
  isBehind?: boolean;
  hasRetried?: boolean;
  wasAskedForSubject?: boolean;
  /** The work in hand is being taken back so that the child can mend it. */
  goesBack?: boolean;
}
