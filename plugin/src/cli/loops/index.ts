import { resolve } from "node:path";
import type { Command } from "commander";
import { Refusal } from "../../basics/refusal.ts";
import { isIdleTriggered } from "../../engine/definition.ts";
import { isActive, isLive } from "../../engine/loop.ts";
import { htmlReport } from "../../messages/report/html/index.ts";
import { markdownReport } from "../../messages/report/markdown.ts";
import { summarise } from "../../messages/report/summary.ts";
import { restore } from "../../runtime/restore.ts";
import { gitRoot } from "../../system/paths.ts";
import { jsonLine, print } from "../print.ts";
import { refuseUnwritable, writeReport } from "../report-file.ts";
import { control } from "./control.ts";
import { describeStatus, factsOf } from "./describe.ts";
import { type Found, findLoop, findLoops, hostOf } from "./find.ts";

function status(target: string | undefined, { json }: { json?: boolean }): void {
  const everything = findLoops(process.cwd());
  const all = target ? [findLoop(everything, target)] : everything;
  if (json) {
    const facts = all.map((found) => ({
      ...factsOf(found.loop),
      host: hostOf(found),
      directory: found.layout.directory,
    }));
    process.stdout.write(jsonLine(facts));
  } else if (all.length === 0) print("No loop has run in this project yet.");
  else {
    const latest = findLoop(all);
    const shown = all.filter((found) => found === latest || isLive(found.loop));
    print(shown.map(describeStatus).join("\n\n"));
  }
}

function report(target: string | undefined, { html, out }: { html?: boolean; out?: string }): void {
  const { loop, store } = findLoop(findLoops(process.cwd()), target);
  const text = (html ? htmlReport : markdownReport)(loop, summarise(store.records.journal(loop.id)), Date.now());
  if (out === undefined) print(text);
  else {
    refuseUnwritable("--out", out);
    writeReport(out, text);
    print(`Wrote ${resolve(out)}`);
  }
}

async function restoreIteration(iteration: string, target?: string): Promise<void> {
  const meant = ({ loop, isItem }: Found): boolean => Boolean(target) || (isIdleTriggered(loop.definition) && !isItem);
  const all = findLoops(process.cwd());
  const { loop, store, isItem } = findLoop(all.filter(meant), target);
  if (isItem && !gitRoot(store.records.directory))
    throw new Refusal(`Loop ${loop.id} has no worktree any more. Its work is on its item's branch.`);
  // The store knows only of its own folder and host.
  const running = !isItem && all.find((other) => !other.isItem && isActive(other.loop));
  if (running)
    throw new Refusal(`Loop ${running.loop.id} is running in this project. Stop or pause it before a restore.`);
  print(await restore(store, loop, iteration, `auto-loop restore undo ${loop.id}`));
}

/** The commands that act on a project's loops, whichever process runs them. */
export function addLoopCommands(program: Command): void {
  program
    .command("status")
    .description("show where the project's loops stand")
    .argument("[id]", "one loop; otherwise the latest, and all that run or wait for you")
    .option("--json", "print every loop of the project as JSON")
    .action(status);
  program
    .command("stop")
    .description("cancel a loop, and interrupt its turn")
    .argument("[id]", 'which loop, or "all"; not needed where there is one')
    .action((target?: string) => control("cancel", target));
  program
    .command("pause")
    .description("pause a loop, and let its turn finish")
    .argument("[id]", 'which loop, or "all"; not needed where there is one')
    .action((target?: string) => control("pause", target));
  program
    .command("report")
    .description("print what a loop did, proved and cost")
    .argument("[id]", "which loop; the latest if left out")
    .option("--html", "as one self-contained page in place of Markdown")
    .option("--out <file>", "write it to a file")
    .action(report);
  program
    .command("restore")
    .description("bring the files back to how an iteration left them")
    .argument("<iteration>", 'its number, 0 for the start, or "undo"')
    .argument("[id]", "which loop; the latest if left out")
    .action(restoreIteration);
}
