/** The one shape of a checklist: a reply's, a loop's, the state file's, a plan's and a worklist's. */
export interface Steps {
  open: string[];
  completed: string[];
  /** Given up, each with the reason where there is one. */
  dropped: string[];
  /** Once open, and then left out: neither ticked nor dropped. */
  unaccounted: string[];
}

export function noSteps(): Steps {
  return { open: [], completed: [], dropped: [], unaccounted: [] };
}
