import { clip } from "../../basics/quantities.ts";
import type { Loop } from "../../engine/loop.ts";
import { readReply } from "../../protocol/reply.ts";
import { without } from "../../protocol/step-matching.ts";
import { titleOf } from "../../protocol/steps.ts";
import { plainText } from "../../system/terminal.ts";
import { purposeOf } from "../describe.ts";
import type { Summary } from "./summary.ts";

const LONGEST_SUBJECT = 72;

/** Gives each iteration's commit message: the steps ticked or the items worked in it. */
export function commitMessages(loop: Loop, { iterations }: Summary): (iteration: number) => string {
  const told = new Map<number, string[]>();
  let before: string[] = [];
  for (const { iteration, reply, items, ticked: noted } of iterations) {
    // Format 1 journalled only the reply.
    const ticked = noted ?? without(readReply(reply).steps.completed.map(titleOf), before);
    before = [...before, ...ticked];
    told.set(iteration, [...(told.get(iteration) ?? []), ...(items?.items ?? ticked)].map(plainText));
  }
  return (iteration) => {
    const done = told.get(iteration) ?? [];
    const subject = done.length > 0 ? done.join("; ") : `${plainText(purposeOf(loop))} (iteration ${iteration})`;
    const list = done.length > 1 || subject.length > LONGEST_SUBJECT ? done.map((step) => `- ${step}\n`).join("") : "";
    return `${clip(subject, LONGEST_SUBJECT)}\n\n${list && `${list}\n`}Auto-Loop: ${loop.id}, iteration ${iteration}\n`;
  };
}
