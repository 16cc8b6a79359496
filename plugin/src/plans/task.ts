export interface Task {
  /** The plan's own, such as `US-001` or `2.1`, or else its place from 1. Unique in the plan. */
  id: string;
  /** Unique in the plan, and the same after tasks are added, moved or ticked around it. */
  key: string;
  title: string;
  /** All that the plan says of it, the title included. */
  text: string;
  /** A dropped task counts as done. */
  done: boolean;
  optional?: boolean;
  /** The keys of the tasks that must be done first. */
  dependsOn: string[];
  /** It depends on something that the plan does not have. */
  isHeld?: boolean;
  /** The section or the parent that it is in. Where tasks run side by side, those of one phase go before the next's. */
  phase?: string;
  /** Spec Kit's `[P]`: it may run beside the neighbours that have the mark too. */
  isParallel?: boolean;
  /** The lowest goes first. */
  priority?: number;
  /** Its own checks. */
  checks: string[];
}

export interface Plan {
  /** Its heading, or its project's name. */
  title?: string;
  /** What it says before its tasks. */
  introduction: string;
  tasks: Task[];
  /** Its `Validation Commands`, which hold for every task. */
  checks: string[];
  branchName?: string;
  /** It is a database's export, and is never written. */
  isReadOnly?: boolean;
  /** Which of Task Master's lists it is. */
  tag?: string;
  /** Why some of its tasks can't be worked on as they are written. */
  problems: string[];
  /** What is in it and is passed over. */
  remarks: string[];
}

/** What a plan is read from. */
export interface PlanSource {
  /** As the user typed it. */
  name: string;
  /** The texts by their paths from the plan's own, so a plan that is one file has only "". */
  files: Record<string, string>;
  tag?: string;
  /** The names of a folder's tasks that have been filed away. */
  finished?: string[];
}

/** Task Master's own default. */
export const FIRST_TAG = "master";
