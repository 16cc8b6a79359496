import { plural } from "../../../basics/quantities.ts";
import { isWorklist } from "../../../engine/definition.ts";
import { isActive, type Loop, type Status } from "../../../engine/loop.ts";
import { describeObjections } from "../../describe.ts";
import { describeOutcome, describeProof, provedFacts, resumeCommand } from "../../notices.ts";

export type Tone = "good" | "doubt" | "bad" | "plain";

/** Whether to trust the loop, and why. */
export interface Verdict {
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
  "max-iterations": ["Unfinished: out of iterations", "doubt"],
  "out-of-time": ["Unfinished: out of time", "doubt"],
  "out-of-budget": ["Unfinished: out of budget", "doubt"],
  blocked: ["Blocked: it needs you", "doubt"],
  stalled: ["Stalled: it needs you", "doubt"],
  "needs-review": ["Needs your review", "doubt"],
};

function titleOf(loop: Loop): [string, Tone] {
  const { status, definition, claimed, schedule } = loop;
  if (status !== "completed") return TITLES[status];
  if (schedule.failed.length > 0) return [`Completed, with ${plural(schedule.failed.length, "failed item")}`, "doubt"];
  if (isWorklist(definition) || !claimed) return ["Completed", "plain"];
  return provedFacts(loop).length > 0 ? ["Completed and proved", "good"] : ["Completed, not proved", "doubt"];
}

export function verdictOf(loop: Loop): Verdict {
  const [title, tone] = titleOf(loop);
  const { status, reason, feedback } = loop;
  const refused = status !== "completed" && feedback.objections;
  const grounds = [
    reason && describeOutcome(loop),
    describeProof(loop),
    refused && `Last claim refused: ${describeObjections(refused)}.`,
  ];
  return {
    title,
    tone,
    grounds: grounds.flatMap((ground) => ground || []),
    resume: isActive(loop) || status === "completed" ? undefined : resumeCommand(loop),
  };
}
