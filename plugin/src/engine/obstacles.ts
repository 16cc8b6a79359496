// Why a round's work could be neither kept nor taken back, and what the user can do about it.

import { clip, listOf } from "../basics/quantities.ts";
import type { Obstacle, Setback } from "../basics/settlement.ts";
import { describeObjections } from "../proofs/results.ts";
import type { Settling } from "./loop.ts";

export function describeObstacle(obstacle: Obstacle): string {
  switch (obstacle.type) {
    case "other-branch":
      return `it works on ${obstacle.branch || "a detached HEAD"}, which is no longer checked out. Switch back first`;
    case "in-progress":
      return `a ${obstacle.operation} is in progress. Finish or abort it first`;
    case "commits-dropped": {
      const commit = obstacle.commit.slice(0, 7);
      return `the commit ${commit} went off the branch during a tool call of the agent's. "git merge ${commit}" brings it back`;
    }
  }
}

export function describeSetback(setback: Setback, action: Settling["action"]): string {
  const files = "paths" in setback && listOf(setback.paths, 10, 200);
  switch (setback.type) {
    case "conflict":
      return action === "accept"
        ? `later changes conflict with it, in ${files}`
        : `somebody else has changed the same lines as the agent, in ${files}. Commit those files yourself, or take that change out`;
    case "nested":
      return `some of it lies in a submodule or another repository: ${files}. Commit it there, or take it out`;
    case "untracked":
      return `it changes files that were there untracked: ${files}. Commit them yourself`;
    case "outdated":
      return "its files keep changing while they are checked";
    case "git-failed":
      return `git failed (${clip(setback.output, 300)})`;
    default:
      return describeObjections([setback]);
  }
}
