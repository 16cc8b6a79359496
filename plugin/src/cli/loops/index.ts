import { resolve } from "node:path";
import type { Command } from "commander";
import { uniqueBy } from "../../basics/collections.ts";
import { KB } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import { isLive } from "../../engine/loop.ts";
import { listLine } from "../../messages/notices.ts";
import { markdownReport, pullRequestText } from "../../messages/report/markdown.ts";
import type { Summary } from "../../messages/report/summary.ts";
import { changedSinceVerdict, summaryOf, timelineOf } from "../../runtime/history.ts";
import type { Store } from "../../store/index.ts";
import { hostOf } from "../../system/paths.ts";
import { spanOf } from "../../workspace/checkpoints.ts";
import { jsonLine, print, printError } from "../print.ts";
import { refuseUnwritable, writeReport } from "../report-file.ts";
import { accept, control } from "./control.ts";
import { describeStatus, factsOf } from "./describe.ts";
import { type Found, findDamage, findEveryLoop, findLoop, findLoops, noLoop } from "./find.ts";
import { follow } from "./follow.ts";

/** The most of one iteration's diff that the page shows, and the most of all of them. */
const DIFF_BYTES = { each: 40 * KB, all: 400 * KB };

/** Whether each loop's files have changed since its verdict, with one snapshot for each folder. */
function outdatedOf(loops: Found[]): Promise<boolean[]> {
  const snapshots = new Map<Store, Promise<string>>();
  const present = (store: Store): Promise<string> => {
    const snapshot = snapshots.get(store) ?? store.workspace.snapshot();
    snapshots.set(store, snapshot);
    return snapshot;
  };
  return Promise.all(
    loops.map(({ loop, store, isItem }) => !isItem && changedSinceVerdict(loop, () => present(store))),
  );
}

function showEveryProject(loops: Found[]): void {
  const folders = [...new Set(loops.map(({ layout }) => layout.directory))];
  const linesOf = (folder: string): string[] =>
    loops.flatMap(({ layout, loop }) => (layout.directory === folder ? [`  ${listLine(loop, Date.now())}`] : []));
  print(folders.map((folder) => [folder, ...linesOf(folder)].join("\n")).join("\n\n") || "No loop has run yet.");
}

async function status(
  target: string | undefined,
  options: { json?: boolean; all?: boolean; follow?: boolean },
): Promise<void> {
  const everything = options.all ? findEveryLoop() : findLoops(process.cwd());
  if (options.follow) return follow(findLoop(everything, target), options.json ?? false);
  const loops = target ? [findLoop(everything, target)] : everything;
  if (loops.length > 0 || options.json) for (const text of findDamage(process.cwd())) printError(text);
  if (options.json) {
    const outdated = await outdatedOf(loops);
    const facts = loops.map((found, position) => ({
      ...factsOf(found.loop),
      host: hostOf(found.layout),
      directory: found.layout.directory,
      changedSinceVerdict: outdated[position],
    }));
    process.stdout.write(jsonLine(facts));
  } else if (options.all && !target) showEveryProject(loops);
  else if (loops.length === 0) print(noLoop());
  else {
    const latest = findLoop(loops);
    const shown = loops.filter((found) => found === latest || isLive(found.loop));
    const outdated = await outdatedOf(shown);
    print(shown.map((found, position) => describeStatus(found, outdated[position] === true)).join("\n\n"));
  }
}

/** Adds the iterations' diffs, the latest first, for as long as the page has room. */
async function addDiffs({ store, loop }: Found, { iterations }: Summary): Promise<void> {
  const { workspace, checkpoints } = await timelineOf(store, loop);
  let room = DIFF_BYTES.all;
  for (const summary of uniqueBy(iterations.toReversed(), ({ iteration }) => iteration)) {
    const span = room >= DIFF_BYTES.each && spanOf(checkpoints, summary.iteration);
    if (!span) continue;
    summary.diff = await workspace.diff(span.from.snapshot, span.to.snapshot, DIFF_BYTES.each);
    room -= Buffer.byteLength(summary.diff);
  }
}

async function report(
  target: string | undefined,
  options: { html?: boolean; pr?: boolean; out?: string },
): Promise<void> {
  const { html, pr, out } = options;
  if (html && pr) throw new Refusal("Give --html or --pr, not both.");
  if (out !== undefined) refuseUnwritable("--out", out);
  const found = findLoop(findLoops(process.cwd()), target);
  const { loop, store, isItem } = found;
  const summary = await summaryOf(store, loop, !isItem);
  if (html) await addDiffs(found, summary);
  const page = html && (await import("../../messages/report/html/index.ts")).htmlReport;
  const text = (page || (pr ? pullRequestText : markdownReport))(loop, summary, Date.now());
  if (out === undefined) print(text);
  else {
    writeReport(out, text);
    print(`Wrote ${resolve(out)}`);
  }
}

/** The commands that act on a project's loops, whichever process runs them. */
export function addLoopCommands(program: Command): void {
  program
    .command("status")
    .description("show where the project's loops stand")
    .argument("[id]", "one loop; otherwise the latest, and all that run or wait for you")
    .option("--json", "print every loop of the project as JSON")
    .option("--all", "list the loops of every project")
    .option("--follow", "show one loop's events until it stops, and exit with its outcome")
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
    .command("accept")
    .description("complete a loop that is held for review, or a plan's task that is set aside")
    .argument("[id]", "which loop; not needed where there is one")
    .argument("[task]", "the task's id; not needed where there is one")
    .action((target?: string, task?: string) => accept([target ?? [], task ?? []].flat()));
  program
    .command("report")
    .description("print what a loop did, proved and cost")
    .argument("[id]", "which loop; the latest if left out")
    .option("--html", "as one self-contained page in place of Markdown")
    .option("--pr", "as the text of a pull request")
    .option("--out <file>", "write it to a file")
    .action(report);
}
