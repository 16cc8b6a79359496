import { listOf } from "../../../basics/quantities.ts";
import { isActive, type Loop } from "../../../engine/loop.ts";
import type { Status } from "../../../engine/status.ts";
import { describeObjections, type Grade } from "../../../proofs/results.ts";
import { describeOutcome, describeProof, namesOf, OUTDATED } from "../../describe.ts";
import { describeResult } from "../phrases.ts";
import type { Summary } from "../summary.ts";

export type Tone = "good" | "warning" | "bad" | "plain";

/** Whether to trust the loop, and why. */
interface Banner {
  title: string;
  tone: Tone;
  grounds: string[];
  resume?: string;
}

const TITLES: Record<Exclude<Status, "completed">, [string, Tone]> = {
  running: ["Still running", "plain"],
  waiting: ["Still running", "plain"],
  paused: ["Paused", "plain"],
  cancelled: ["Cancelled", "plain"],
  error: ["Stopped by an error", "bad"],
  "max-iterations": ["Unfinished: out of iterations", "warning"],
  "out-of-time": ["Unfinished: out of time", "warning"],
  "out-of-budget": ["Unfinished: out of budget", "warning"],
  blocked: ["Blocked: it needs you", "warning"],
  stalled: ["Stalled: it needs you", "warning"],
  "needs-review": ["Needs your review", "warning"],
};

const COMPLETED: Record<Grade, [string, Tone]> = {
  proved: ["Completed and proved", "good"],
  checked: ["Completed and checked", "plain"],
  unchecked: ["Completed, unchecked", "warning"],
};

export function headingOf({ status, proof }: Loop): Pick<Banner, "title" | "tone"> {
  const [title, tone] = status === "completed" ? COMPLETED[proof.grade] : TITLES[status];
  return { title, tone };
}

export function bannerOf(loop: Loop, summary: Summary): Banner {
  const { outdated, howToResume = namesOf(loop).howToResume } = summary;
  const { status, reason, feedback, proof } = loop;
  const refused = status !== "completed" && !loop.definition.proofs.measure && feedback.objections;
  const grounds = [
    ...(summary.pull ?? []),
    (reason || loop.work.steps.dropped.length > 0) && describeOutcome(loop),
    describeProof(loop),
    ...describeResult(loop, summary),
    proof.changedTests.length > 0 && `Test files changed: ${listOf(proof.changedTests, 20)}`,
    outdated && OUTDATED,
    refused && `Last claim refused: ${describeObjections(refused)}.`,
  ];
  return {
    ...headingOf(loop),
    grounds: grounds.flatMap((ground) => ground || []),
    resume: isActive(loop) || status === "completed" ? undefined : howToResume,
  };
}
