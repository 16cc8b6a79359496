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
  /** The lowest goes first. */
  priority?: number;
  /** Its own checks. */
  checks: string[];
}

export interface Plan {
  /** What it says before its tasks. */
  introduction: string;
  tasks: Task[];
  /** Its `Validation Commands`, which hold for every task. */
  checks: string[];
  branchName?: string;
  /** It is a database's export, and is never written. */
  isReadOnly?: boolean;
}
