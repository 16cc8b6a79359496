import { isActive, type Loop } from "../engine/loop.ts";
import { describePull, type PullStanding } from "./pull/standing.ts";
import { offersAccept } from "./tasks.ts";
import { howToAnswer } from "./told.ts";

/** Where the work of a loop with a worktree is. */
export interface Whereabouts {
  branch: string;
  /** The worktree, while there is one. */
  path?: string;
  /** The loop completed, and nothing is left to commit. */
  isDelivered: boolean;
  /** What stood in the way of that. */
  obstacle?: string;
  /** The plan, if the user's folder had edits to it that the branch has too. Git refuses to merge over those. */
  editedPlan?: string;
  /** For a loop with `--pr`, and whether its run is still at work on that. */
  pull?: PullStanding;
  isFollowed?: boolean;
}

/** A resume goes on with the loop, commits the work of one that has completed, or looks at its pull request again. */
export function isResumable(loop: Loop, { path, isDelivered, pull, isFollowed }: Whereabouts): boolean {
  const hasMoreToPublish = pull !== undefined && (pull.url ? !pull.isClosed : pull.ending?.status !== "completed");
  const isUnfinished = path !== undefined && !isDelivered;
  return !isActive(loop) && !isFollowed && (isUnfinished || (loop.status === "completed" && hasMoreToPublish));
}

/** How the pull request stands. It leads whatever is said of the loop, whose own outcome may be better. */
export function describeItsPull(loop: Loop, { pull, isFollowed = false }: Whereabouts): string[] {
  return pull ? describePull(pull, isFollowed, isActive(loop)) : [];
}

export function describeWhereabouts(loop: Loop, whereabouts: Whereabouts): string {
  const { pull, branch, path } = whereabouts;
  if (!pull || loop.status !== "completed") return describePlace(loop, whereabouts);
  return `Its work is on the branch ${branch}${path ? `, and its worktree is ${path}` : "."}`;
}

function describePlace(loop: Loop, whereabouts: Whereabouts): string {
  const { branch, path, isDelivered, obstacle, editedPlan } = whereabouts;
  const first = editedPlan
    ? `\nThe branch has your edits to ${editedPlan}, so stash or undo them in your folder first.`
    : "";
  const stays = path ? `\nIts worktree stays, with files that no commit holds: ${path}` : "";
  if (isDelivered && !loop.definition.options.noCommit)
    return `Its work is on the branch ${branch}. To take it: git merge ${branch}${first}${stays}`;
  if (!path) return `Its worktree is gone. What was committed there is on the branch ${branch}.`;
  const place = `Its work is in a worktree, on the branch ${branch}: ${path}`;
  if (loop.plan.tasks.some(({ child }) => child))
    return `${place}\nThe tasks that are begun have theirs in ${path}.tasks`;
  if (loop.status !== "completed" || isDelivered || loop.definition.options.out) return place;
  return `${place}\nIt is not committed yet${obstacle ? `: ${obstacle}` : "."}`;
}

export function howToStop(id: string): string {
  return `It runs in the background. /loop-pause ${id} pauses it, and /loop-stop ${id} cancels it.`;
}

/** What to type next in a conversation. Its turns and its Esc have no bearing on the loop, so each command has the id. */
export function worktreeAdvice(loop: Loop, whereabouts: Whereabouts): string {
  const { id } = loop;
  const moves = [
    describeWhereabouts(loop, whereabouts),
    isActive(loop) || whereabouts.isFollowed
      ? howToStop(id)
      : `/loop-report ${id} has the details, and in a shell auto-loop diff ${id} has the changes.`,
    ...howToAnswer(loop),
    loop.status === "blocked" && `To answer: /loop-tell ${id} <text>`,
    offersAccept(loop) && `To take it as it is: /loop-accept ${id}`,
    isResumable(loop, whereabouts) && `To continue: /auto-loop --resume ${id}`,
  ];
  return moves.filter(Boolean).join("\n");
}
