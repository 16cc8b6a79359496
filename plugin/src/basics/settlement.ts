// What comes of keeping work or taking it back, as data that the checkout gives and the engine decides on.

/** The changes that lead from one tree to another. */
export interface Patch {
  from: string;
  to: string;
}

export interface Done {
  type: "done";
  /** From the files without the work to those with it. */
  work: Patch;
  files: string[];
  commit?: string;
  /** Files in the work that were there untracked, and so are in no commit. */
  leftOut?: string[];
  /** Files whose part of the work went into a commit of the user's, and so was neither committed nor taken back. */
  swept?: string[];
}

/** A hook that turns down the message is told from one that turns down the files, as the remedies differ. */
export type CommitFailure =
  { type: "hook-refused" | "message-refused"; output: string } | { type: "git-failed"; output: string };

/** Nothing was changed. `outdated`: somebody has changed the work since it was judged. */
export type Setback =
  { type: "conflict" | "nested" | "untracked"; paths: string[] } | { type: "outdated" } | CommitFailure;

export type Settlement = Done | Setback;

/** Why a loop must neither commit nor take back for now. */
export type Obstacle =
  | { type: "other-branch"; branch: string }
  | { type: "in-progress"; operation: string }
  | { type: "commits-dropped"; commit: string };
