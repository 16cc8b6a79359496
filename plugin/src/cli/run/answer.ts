// What a run reads from a person: a confirmation, or an answer that is piped into `--resume`.

import { once } from "node:events";
import { fstatSync } from "node:fs";
import { createInterface } from "node:readline";
import { SECOND } from "../../basics/quantities.ts";
import { awaitsAnswer } from "../../engine/told.ts";
import { describeTelling } from "../../messages/told.ts";
import type { Found } from "../loops/find.ts";
import { deliver } from "../loops/tell.ts";
import { printError } from "../print.ts";
import type { Output } from "./output.ts";
import { readInput } from "./task.ts";

/** A script may leave its input open and never write to it. */
async function hasInput(): Promise<boolean> {
  const { stdin } = process;
  await once(stdin, "readable", { signal: AbortSignal.timeout(SECOND) }).catch(() => stdin.destroy());
  return !stdin.destroyed && stdin.readableLength > 0;
}

/** Only a loop that waits for an answer reads its input, since a shell's `while read` may own that. */
export async function takePipedAnswer(found: Found, output: Output): Promise<void> {
  const say = (text: string): void => output.event({ type: "notice", text });
  if (process.stdin.isTTY || process.stdin.readableEnded) return;
  if (awaitsAnswer(found.loop)) {
    const text = (await hasInput()) ? await readInput("answer") : "";
    const loop = text.trim() && (await deliver(found, { text }));
    if (loop) say(`Read your answer. ${describeTelling(found.loop, loop, { text })}`);
  } else if (fstatSync(0).isFIFO() || fstatSync(0).size > 0)
    say(`Standard input is not read, as the loop asked nothing. To add to its task: auto-loop tell - ${found.loop.id}`);
}

/** Ctrl+C and Ctrl+D are a no. */
export async function confirm(text: string): Promise<boolean> {
  printError(text);
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    terminal.once("close", () => resolve("")).question("Work on it? [y/N] ", resolve);
  });
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
