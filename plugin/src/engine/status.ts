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

/** A loop that has not stopped counts as paused: the process that asks is leaving it. */
export function exitCodeOf({ status }: { status: Status }): number {
  return EXIT_CODES[status as StopStatus] ?? EXIT_CODES.paused;
}
