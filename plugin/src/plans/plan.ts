import { stripVTControlCharacters } from "node:util";
import { readBox, readLines } from "../protocol/lines.ts";
import { noSteps, type Steps } from "../protocol/steps.ts";

/** A box that is marked as dropped is still open: the plan is the user's, and only a tick meets it. */
export function parsePlan(markdown: string): Steps {
  const visible = stripVTControlCharacters(markdown).replaceAll("\u00A0", " ");
  const steps = noSteps();
  for (const { item } of readLines(visible)) {
    const { mark, text } = readBox(item?.text ?? "");
    if (mark !== "none" && text !== "") steps[mark === "ticked" ? "completed" : "open"].push(text);
  }
  return steps;
}
