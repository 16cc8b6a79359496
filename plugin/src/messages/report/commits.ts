import { clip, listOf } from "../../basics/quantities.ts";
import type { Loop } from "../../engine/loop.ts";
import { formatValue } from "../../proofs/measure/values.ts";
import { readReply } from "../../protocol/reply.ts";
import { without } from "../../protocol/step-matching.ts";
import { titleOf } from "../../protocol/steps.ts";
import { plainText } from "../../system/terminal.ts";
import { purposeOf } from "../describe.ts";
import type { Summary } from "./summary.ts";

const LONGEST_SUBJECT = 72;

const titleWithValue = ({ title, value }: { title: string; value?: number }): string =>
  value === undefined ? title : `${title} (${formatValue(value)})`;

/** The title is the subject, and the evidence the body. The trailer tells this commit from any other. */
export function taskCommitMessage({ id, plan, round, proof, work, budget }: Loop): {
  message: string;
  trailer: string;
} {
  const task = plan.tasks.find(({ key }) => key === plan.current?.key);
  const { action, why } = round.settling ?? {};
  const facts = proof.facts.length > 0 ? proof.facts : ["no check was run"];
  const evidence = [
    `Grade: ${proof.grade}`,
    ...(action === "keep" ? facts : []).map((fact) => `- ${fact}`),
    ...(proof.changedTests.length > 0 ? [`- Test files changed: ${listOf(proof.changedTests, 20)}`] : []),
    ...(proof.explanation ? [`- The agent says: ${proof.explanation}`] : []),
    ...work.steps.dropped.map((step) => `- Dropped: ${step}`),
    ...(action === "accept" ? [`- ${why}`] : []),
  ];
  const [prefix, body] = action === "take-back" ? ["Take back: ", why] : ["", evidence.join("\n")];
  const trailer = `Auto-Loop: ${id}, task ${task?.id}, ${action === "accept" ? "accepted after " : ""}iteration ${budget.iteration}.`;
  return { message: plainText(`${prefix}${task?.title}\n\n${body}\n\n${trailer}\n`), trailer };
}

/** Gives each iteration's commit message: the steps ticked or the items worked in it. */
export function commitMessages(loop: Loop, { iterations }: Summary): (iteration: number) => string {
  const told = new Map<number, string[]>();
  let before: string[] = [];
  for (const { iteration, reply, items, settled, ticked: noted } of iterations) {
    // Format 1 journalled only the reply.
    const ticked = noted ?? without(readReply(reply).steps.completed.map(titleOf), before);
    before = [...before, ...ticked];
    told.set(
      iteration,
      [...(told.get(iteration) ?? []), ...(items?.items ?? (settled ? [titleWithValue(settled)] : ticked))].map(
        plainText,
      ),
    );
  }
  return (iteration) => {
    const done = told.get(iteration) ?? [];
    const subject = done.length > 0 ? done.join("; ") : `${plainText(purposeOf(loop))} (iteration ${iteration})`;
    const list = done.length > 1 || subject.length > LONGEST_SUBJECT ? done.map((step) => `- ${step}\n`).join("") : "";
    return `${clip(subject, LONGEST_SUBJECT)}\n\n${list && `${list}\n`}Auto-Loop: ${loop.id}, iteration ${iteration}\n`;
  };
}
