import { listOf } from "../../basics/quantities.ts";
import type { Loop, TaskState } from "../../engine/loop.ts";
import type { Review } from "../../protocol/review.ts";
import type { IterationSummary, Summary } from "./summary.ts";

const WORDS = { approved: "approved", incomplete: "found it incomplete", unusable: "gave no usable verdict" };

const isOf = ({ work }: TaskState, { iteration }: IterationSummary): boolean =>
  !!work && iteration >= work.iterations[0] && iteration <= work.iterations[1];

function describeReview({ verdict, missing }: Review): string {
  return `${WORDS[verdict]}${missing.length > 0 ? `: ${listOf(missing, 10, 200)}` : ""}`;
}

/** A line for each of the reviewer's verdicts. */
export function describeReviews({ plan }: Loop, { iterations, planReviews = [] }: Summary): string[] {
  const ofTasks = iterations.flatMap((each) => {
    const { review, iteration, task: id = plan.tasks.find((task) => isOf(task, each))?.id } = each;
    return review ? `${id ? `Task ${id}, iteration` : "Iteration"} ${iteration}: ${describeReview(review)}` : [];
  });
  const ofAll = planReviews.map(
    (each) => `All tasks together, up to iteration ${each.iteration}: ${describeReview(each)}`,
  );
  return [...ofTasks, ...ofAll];
}

export function verdictsOn(task: TaskState, { iterations }: Summary): string[] {
  return iterations.flatMap((each) => (isOf(task, each) && each.review?.verdict) || []);
}
