// What follows a plan's last task: the review of all its work, the tasks that come of that, and the ending.

import { pick } from "../../basics/collections.ts";
import { clip, listOf, plural } from "../../basics/quantities.ts";
import { wordsOfUser } from "../../options/terms.ts";
import type { Plan, Task } from "../../plans/task.ts";
import type { Judgement } from "../../proofs/proof.ts";
import { GRADES } from "../../proofs/results.ts";
import { reachedLimit } from "../limits.ts";
import { initialStates, type Loop, type PlanReview } from "../loop.ts";
import type { Ending } from "../status.ts";
import { journal, type Transition, tell } from "../transition.ts";
import type { Examination, Move } from "./part.ts";
import { withStatus } from "./plan-tasks.ts";

const REVIEW_ROUNDS = 2;
const MOST_ADDED_TASKS = 10;
const LONGEST_GOAL = 40_000;

/** An accept may come from a shell, where there is no conversation to go on in. */
export const hasJustAccepted = ({ round }: Loop): boolean => round.settled?.action === "accept";

export function whyReviewHolds({ plan }: Pick<Loop, "plan">): string | undefined {
  return typeof plan.review?.verdict === "object" ? plan.review.verdict.held : undefined;
}

function countTasks(loop: Loop, openOnesAre: string): string {
  const [aside, open] = [withStatus(loop, "set-aside"), withStatus(loop, "open")];
  const worked = withStatus(loop, "done").filter(({ work }) => work);
  const graded = GRADES.flatMap((each) => {
    const { length } = worked.filter(({ grade }) => grade === each);
    return length > 0 ? `${length} ${each}` : [];
  });
  const counts = [
    `${plural(worked.length, "task")} done${graded.length > 0 ? ` (${graded.join(", ")})` : ""}`,
    aside.length > 0 && `${aside.length} set aside`,
    open.length > 0 && `${open.length} ${openOnesAre}`,
  ];
  return counts.filter(Boolean).join(", ");
}

function endingOf(loop: Loop, hasMore: boolean, [problem]: string[]): Ending {
  const counts = countTasks(loop, hasMore ? "left" : problem ? "waiting" : "waiting for others");
  const why = problem ?? whyReviewHolds(loop);
  const isWaiting = !hasMore && (withStatus(loop, "open").length > 0 || why !== undefined);
  const isStuck = withStatus(loop, "set-aside").length > 0 || isWaiting;
  return {
    status: isStuck ? "needs-review" : hasMore ? "paused" : "completed",
    reason: why ? `${counts}. ${why}` : counts,
  };
}

/** The loop's grade is its lowest task's, and nothing else of the last task stays. */
function sumUp(loop: Loop): void {
  const worked = withStatus(loop, "done").filter(({ work }) => work);
  const grade = GRADES.findLast((each) => worked.some((task) => task.grade === each)) ?? "unchecked";
  const { work, proof, authoring } = initialStates();
  loop.work = { ...loop.work, steps: work.steps, blocker: undefined };
  loop.proof = { ...proof, ...pick(loop.proof, ["workspace", "baselines"]), grade, accepted: true };
  loop.authoring = authoring;
  loop.feedback = {};
}

function goalOf({ definition, user }: Loop, { introduction, tasks }: Plan): string {
  const toldTo = (key: string): string[] =>
    user.told.flatMap((told) => (told.task === key ? `\nThe user has added: ${told.text}` : []));
  const listed = tasks.map((task) => `Task ${task.id}: ${task.text}${toldTo(task.key).join("")}`);
  return [introduction, wordsOfUser(definition), ...listed].filter(Boolean).join("\n\n").slice(0, LONGEST_GOAL);
}

/** `ship` has written a plan of one task. That task's review is against the goal, so no review of the whole follows. */
export const isOneTaskForGoal = ({ plan, definition }: Loop): boolean =>
  definition.options.isOwnPlan === true && plan.tasks.length === 1 && !definition.options.parallel;

/** Once a pull request brings the tasks, its readers are the judges of the whole. */
function needsReviewOfAll(loop: Loop): boolean {
  const { plan, definition } = loop;
  const isReviewed = plan.review?.verdict !== undefined || isOneTaskForGoal(loop) || !!plan.followUps?.length;
  return definition.proofs.review !== undefined && plan.tasks.some(({ work }) => work) && !isReviewed;
}

/** For when no task is in hand or about to be. Gives nothing if the review comes first. */
export function finishPlan({ loop, now }: Transition, file: Plan, hasMore: boolean): Ending | undefined {
  const { plan } = loop;
  const ending = endingOf(loop, hasMore, file.problems);
  sumUp(loop);
  if (ending.status !== "completed" || !needsReviewOfAll(loop)) return ending;
  if (hasJustAccepted(loop)) return { status: "paused", reason: `${ending.reason}. The review of them all is left` };
  const overspent = reachedLimit(loop, now, ["cost", "tokens"]);
  if (overspent) return { ...overspent, reason: `${overspent.reason} before the review of all tasks` };
  plan.review = { added: [], rounds: 0, ...plan.review, goal: goalOf(loop, file) };
  loop.proof.claim = { objections: [] };
  return undefined;
}

function withTasksFor(review: PlanReview, missing: string[]): PlanReview {
  // The last task takes all that the others have no room for.
  const gaps = [...missing.slice(0, MOST_ADDED_TASKS - 1), missing.slice(MOST_ADDED_TASKS - 1).join("\n")];
  const added = gaps.filter(Boolean).map((gap, index): Task => {
    const id = `R${review.added.length + index + 1}`;
    const text = `${gap}\n\nA review of all the plan's work found this missing.`;
    return {
      id,
      key: `review ${id}`,
      title: clip(gap, 100),
      text,
      phase: "review",
      done: false,
      dependsOn: [],
      checks: [],
    };
  });
  return { ...review, added: [...review.added, ...added], rounds: review.rounds + 1 };
}

function concludeReview(next: Transition, review: PlanReview, { reviews, holds: [hold] }: Judgement): Move {
  const { plan, budget, round } = next.loop;
  const { missing = [] } = reviews.at(-1) ?? {};
  for (const each of reviews) journal(next, { type: "review", iteration: budget.iteration, isOfPlan: true, ...each });
  round.isSurveyed = false;
  if (hold) plan.review = { ...review, verdict: { held: `In the review of them all, ${hold}` } };
  else if (missing.length === 0) plan.review = { ...review, verdict: "approved" };
  else if (review.rounds >= REVIEW_ROUNDS) {
    const held = `After ${REVIEW_ROUNDS} rounds, the review of them all still finds missing: ${listOf(missing, 5, 200)}`;
    plan.review = { ...review, verdict: { held } };
  } else {
    plan.review = withTasksFor(review, missing);
    tell(next, { about: "note", text: `the review of all tasks found work missing: ${listOf(missing, 5, 200)}` });
  }
  return "again";
}

export function reviewOfPlan({ plan: { current, review }, definition: { proofs } }: Loop): Examination | undefined {
  if (current || !review || !proofs.review) return undefined;
  return {
    proofs: { review: { ...proofs.review, goal: review.goal } },
    conclude: (next, judgement) => concludeReview(next, review, judgement),
  };
}

/** The user's word settles what the review has left open. */
export function acceptReviewed(loop: Loop): Ending | undefined {
  const { plan } = loop;
  if (!plan.review || !whyReviewHolds(loop)) return undefined;
  plan.review = { ...plan.review, verdict: "accepted" };
  return { status: "completed", reason: `${countTasks(loop, "left")}. You accepted what the review had left open` };
}
