// What a loop needs from its user, for the report and the live page.

import { isActive, isUnfinished, type Loop, type TaskState } from "../engine/loop.ts";
import { questionsOf } from "../engine/told.ts";
import { whyReviewHolds } from "../engine/work/plan-ending.ts";
import { describeFinding } from "../proofs/results.ts";
import { quoteForShell } from "../system/shell.ts";
import { diffCommandOf } from "./tasks.ts";

export interface Need {
  /** A question and a stall want words, held work wants a look, and what is waiting wants something elsewhere. */
  kind: "question" | "stall" | "held" | "waiting";
  title: string;
  text: string;
  task?: TaskState;
  mayAccept?: boolean;
}

const NAMED_FINDINGS = 5;

const withExplanation = (lines: string[], explanation?: string): string =>
  [...lines, ...(explanation ? [`The agent says: ${explanation}`] : [])].join("\n");

function describeHold({ reason = "", proof: { findings, explanation } }: Loop): string {
  const found = findings.slice(0, NAMED_FINDINGS).map(describeFinding);
  return withExplanation(found.length > 0 ? found : [reason], explanation);
}

export function needsOf(loop: Loop): Need[] {
  const { status, reason = "", plan, context } = loop;
  if (!isUnfinished(loop)) return [];
  const mayAccept = status === "needs-review";
  const about = (task?: TaskState): string => (task ? ` about task ${task.id}, ${task.title}` : "");
  const aside = plan.tasks.filter((task) => task.status === "set-aside" && !task.wasBlocked);
  const answered = plan.tasks.flatMap(({ id, isReturning }) => (isReturning ? id : []));
  const isHeldWhole = mayAccept && (plan.tasks.length === 0 || !!whyReviewHolds(loop));
  const needs: (Need | false)[] = [
    ...questionsOf(loop).map(
      ({ text, task }): Need => ({ kind: "question", title: `A question${about(task)}`, text, task }),
    ),
    ...aside.map((task): Need => {
      return {
        kind: "held",
        title: `Set aside: task ${task.id}, ${task.title}`,
        text: withExplanation([task.why ?? ""], task.explanation),
        task,
        mayAccept: mayAccept && !task.hasConflicts,
      };
    }),
    isHeldWhole && { kind: "held", title: "Held for your review", text: describeHold(loop), mayAccept },
    !isActive(loop) &&
      answered.length > 0 && {
        kind: "waiting",
        title: "Answered, and not running",
        text: `It goes on with task ${answered.join(", ")} when you resume it.`,
      },
    status === "stalled" && { kind: "stall", title: "Stalled: it needs a hint", text: reason },
    isActive(loop) && !!context.asking && { kind: "waiting", title: "Waiting in its conversation", text: reason },
  ];
  return needs.filter((need) => need !== false);
}

export const shellWord = (word: string): string => (/^\w[\w./-]*$/.test(word) ? word : quoteForShell(word));

export const tellCommand = ({ id }: Loop, task?: string): string =>
  `auto-loop tell ${task ? `--task ${shellWord(task)} ` : ""}"<text>" ${id}`;

const TELL_LABELS = { question: "To answer", stall: "To give a hint", held: "To send it back" };

/** What to type in a shell, each with what it is for. */
export function commandsFor(loop: Loop, { kind, task, mayAccept }: Need): { label: string; command: string }[] {
  if (kind === "waiting") return [];
  const commands = {
    "To look": kind === "held" && diffCommandOf(loop, task),
    "To take it as it is": mayAccept && `auto-loop accept ${loop.id}${task ? ` ${shellWord(task.id)}` : ""}`,
    [TELL_LABELS[kind]]: tellCommand(loop, task?.id),
  };
  return Object.entries(commands).flatMap(([label, command]) => (command ? { label, command } : []));
}
