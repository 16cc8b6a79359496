import { clip, listOf, plural } from "../../basics/quantities.ts";
import { iterationOfRound, type Loop } from "../../engine/loop.ts";
import { taskInHand } from "../../engine/work/plan-tasks.ts";
import { formatValue } from "../../proofs/measure/words.ts";
import { describeBreak, type Grade } from "../../proofs/results.ts";
import { without } from "../../protocol/step-matching.ts";
import { titleOf } from "../../protocol/steps.ts";
import { plainText } from "../../system/terminal.ts";
import { purposeOf } from "../describe.ts";
import { READ_FIRST } from "../strength.ts";
import type { Summary } from "./summary.ts";

const LONGEST_SUBJECT = 72;

const titleWithValue = ({ title, value }: { title: string; value?: number }): string =>
  value === undefined ? title : `${title} (${formatValue(value)})`;

/** The last line of a task's commit message, which tells the commit of the present round from any other. */
export function trailerOf(loop: Loop): string {
  const accepted = loop.round.settling?.action === "accept" ? "accepted after " : "";
  return `Auto-Loop: ${loop.id}, task ${taskInHand(loop)?.id}, ${accepted}iteration ${iterationOfRound(loop)}.`;
}

/** How the last line begins in a commit of a loop's work that is no task of a plan. */
export const markOfWork = ({ id }: Loop): string => `Auto-Loop: ${id}, iteration`;

/** Hooks that check a message often limit its lines. */
function wrapped(text: string): string {
  return text.replace(/(?![^\n]{1,72}$)([^\n]{1,72})[ ]/gm, "$1\n  ");
}

/** The title is the subject, unless the agent gave one, and the evidence is the body. `others` were left uncommitted. */
export function taskCommitMessage(loop: Loop, grade: Grade, others = 0): string {
  const { plan, round, proof, work } = loop;
  const { title } = taskInHand(loop) ?? {};
  const { action, why } = round.settling ?? {};
  const facts = proof.facts.length > 0 ? proof.facts : ["no check was run"];
  const { unnoticed = [] } = proof.strength?.breaks ?? {};
  const evidence = [
    ...(plan.subject ? [`Task: ${title}`] : []),
    `Grade: ${grade}`,
    ...(action === "keep" ? facts : []).map((fact) => `- ${fact}`),
    ...(unnoticed.length > 0 ? [`- ${READ_FIRST}:`, ...unnoticed.map((each) => `  ${describeBreak(each)}`)] : []),
    ...(others > 0 && proof.checks.length > 0
      ? [`- The checks also saw changes to ${plural(others, "file")} that are not in this commit`]
      : []),
    ...(proof.changedTests.length > 0 ? [`- Test files changed: ${listOf(proof.changedTests, 20)}`] : []),
    ...(proof.explanation ? [`- The agent says: ${proof.explanation}`] : []),
    ...work.steps.dropped.map((step) => `- Dropped: ${step}`),
    ...(action === "accept" ? [`- ${why}`] : []),
  ];
  const [subject, body] =
    action === "take-back" ? [`Take back: ${title}`, `${why}`] : [plan.subject ?? title, evidence.join("\n")];
  return plainText(`${subject}\n\n${wrapped(body)}\n\n${trailerOf(loop)}\n`);
}

/** Gives each iteration's commit message: the steps ticked or the items worked in it. */
export function commitMessages(
  loop: Loop,
  { iterations }: Summary,
  tickedIn: (reply: string) => string[],
): (iteration: number) => string {
  const doneIn = new Map<number, string[]>();
  let before: string[] = [];
  for (const { iteration, reply, items, settled, ticked: noted } of iterations) {
    // Format 1 journalled only the reply.
    const ticked = noted ?? without(tickedIn(reply).map(titleOf), before);
    before = [...before, ...ticked];
    const done = items?.items ?? (settled ? [titleWithValue(settled)] : ticked);
    doneIn.set(iteration, [...(doneIn.get(iteration) ?? []), ...done].map(plainText));
  }
  return (iteration) => {
    const done = doneIn.get(iteration) ?? [];
    const subject = done.length > 0 ? done.join("; ") : `${plainText(purposeOf(loop))} (iteration ${iteration})`;
    const list = done.length > 1 || subject.length > LONGEST_SUBJECT ? done.map((step) => `- ${step}\n`).join("") : "";
    return `${clip(subject, LONGEST_SUBJECT)}\n\n${list && `${list}\n`}${markOfWork(loop)} ${iteration}\n`;
  };
}
