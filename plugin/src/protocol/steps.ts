/** The one shape of a checklist: a reply's, a loop's, the state file's, a plan's and a worklist's. */
export interface Steps {
  /** An open step's details follow its title, on indented lines. */
  open: string[];
  completed: string[];
  /** Given up, each with the reason where there is one. */
  dropped: string[];
  /** Passed over by a claim: neither ticked nor dropped. */
  unaccounted: string[];
}

export function noSteps(): Steps {
  return { open: [], completed: [], dropped: [], unaccounted: [] };
}

export function titleOf(step: string): string {
  return step.split("\n", 1)[0] ?? "";
}
