import { resolve } from "node:path";
import { uniqueBy } from "../../basics/collections.ts";
import { KB } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import { withoutMarks } from "../../messages/pull/template.ts";
import { inert, markdownReport } from "../../messages/report/markdown.ts";
import type { Summary } from "../../messages/report/summary.ts";
import { describeWhereabouts } from "../../messages/worktree.ts";
import { summaryOf, timelineOf } from "../../runtime/history.ts";
import { spanOf } from "../../workspace/checkpoints.ts";
import { print } from "../print.ts";
import { pullTextOf } from "../pull/text.ts";
import { refuseUnwritable, writeReport } from "../report-file.ts";
import { howToResume, pullLinesOf } from "./describe.ts";
import { type Found, findLoop, findLoops, hasFiles } from "./find.ts";

/** The most of one iteration's diff that the page shows, and the most of all of them. */
const DIFF_BYTES = { each: 40 * KB, all: 400 * KB };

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

export async function reportOf(found: Found, form: "markdown" | "html" | "pr"): Promise<string> {
  const { loop, store, worktree } = found;
  if (form === "pr") {
    const { title, text } = await pullTextOf(store, loop, worktree, hasFiles(found));
    return `# ${inert(title)}\n\n${withoutMarks(text)}`;
  }
  const whereabouts = worktree && describeWhereabouts(loop, worktree.whereabouts);
  const summary = {
    ...(await summaryOf(store, loop, hasFiles(found))),
    whereabouts,
    howToResume: howToResume(found),
    pull: pullLinesOf(found),
  };
  if (form === "markdown") return markdownReport(loop, summary, Date.now());
  await addDiffs(found, summary);
  return (await import("../../messages/report/html/index.ts")).htmlReport(loop, summary, Date.now());
}

export async function report(
  target: string | undefined,
  options: { html?: boolean; pr?: boolean; out?: string },
): Promise<void> {
  const { html, pr, out } = options;
  if (html && pr) throw new Refusal("Give --html or --pr, not both.");
  if (out !== undefined) refuseUnwritable("--out", out);
  const text = await reportOf(findLoop(findLoops(process.cwd()), target), html ? "html" : pr ? "pr" : "markdown");
  if (out === undefined) print(text);
  else {
    writeReport(out, text);
    print(`Wrote ${resolve(out)}`);
  }
}
