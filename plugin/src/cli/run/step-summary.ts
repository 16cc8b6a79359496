import { appendFileSync } from "node:fs";
import { messageOf } from "../../basics/refusal.ts";
import { plainText } from "../../system/terminal.ts";
import { printError } from "../print.ts";

/** In GitHub Actions, adds to the job's page. Never throws: a container inherits the variable without the file. */
export function writeStepSummary(markdown: string): void {
  const path = process.env.GITHUB_STEP_SUMMARY;
  if (!path) return;

  try {
    appendFileSync(path, `${plainText(markdown)}\n\n`);
  } catch (error) {
    printError(`The step summary was not written: ${messageOf(error)}`);
  }
}
