import { listOf } from "../../basics/quantities.ts";
import type { Loop, TaskState } from "../../engine/loop.ts";
import type { IterationSummary, Summary } from "./summary.ts";

const WORDS = { approved: "approved", incomplete: "found it incomplete", unusable: "gave no usable verdict" };

const isOf = ({ work }: TaskState, { iteration }: IterationSummary): boolean =>
  !!work && iteration >= work.iterations[0] && iteration <= work.iterations[1];

/** A line for each of the reviewer's verdicts. */
export function describeReviews({ plan }: Loop, { iterations }: Summary): string[] {
  return iterations.flatMap((each) => {
    const { review, iteration } = each;
    const task = plan.tasks.find((task) => isOf(task, each));
    const missing = review?.missing.length ? `: ${listOf(review.missing, 10, 200)}` : "";
    return review
      ? `${task ? `Task ${task.id}, iteration` : "Iteration"} ${iteration}: ${WORDS[review.verdict]}${missing}`
      : [];
  });
}

export function verdictsOn(task: TaskState, { iterations }: Summary): string[] {
  return iterations.flatMap((each) => (isOf(task, each) && each.review?.verdict) || []);
}
