import { realpathSync } from "node:fs";
import { join } from "node:path";
import { messageOf, Refusal } from "../../basics/refusal.ts";
import { hasStateFile } from "../../engine/definition.ts";
import { isActive, type Loop } from "../../engine/loop.ts";
import { looseEnds } from "../../messages/notices.ts";
import { headline, markdownReport } from "../../messages/report/markdown.ts";
import { sharesOfModels } from "../../messages/report/summary.ts";
import { listDraft, listTasks } from "../../messages/tasks.ts";
import { isResumable } from "../../messages/worktree.ts";
import type { GoalRequest } from "../../options/commands/goal.ts";
import { summaryOf } from "../../runtime/history.ts";
import { openStore } from "../../store/index.ts";
import { type HostName, hostOf, LAYOUTS } from "../../system/paths.ts";
import { exitCodeAt, factsOf, howToResume, pullLinesOf, shellAdvice, worktreeFactsOf } from "../loops/describe.ts";
import { type Found, findLoop, findLoops, type Located } from "../loops/find.ts";
import type { Outcome, RunContext } from "./context.ts";
import { drive, type Job } from "./drive.ts";

/** The loop with this id, in any folder of the project. With none, the one that stopped last in this folder. */
export function loopToResume(directory: string, id: string, host: string | undefined): Found | undefined {
  const all = findLoops(directory);
  if (id && !/\s/.test(id)) return findLoop(all, id);
  const resumable = all.filter(({ loop, layout, worktree }) => {
    const folders = [layout.directory, worktree && join(worktree.origin.root, worktree.origin.subfolder)];
    const isOpen = worktree
      ? worktree.isFollowed || isResumable(loop, worktree.whereabouts)
      : !isActive(loop) && loop.status !== "completed";
    const isHere = folders.includes(realpathSync.native(directory));
    const isOnHost = host === undefined || hostOf(layout) === host;
    return isHere && isOnHost && hasStateFile(loop.definition) && isOpen;
  });
  return resumable.length > 0 ? findLoop(resumable) : undefined;
}

export function titleOf(request: GoalRequest): string {
  const { rule, tasks, minimize, maximize, issue } = request.flags;
  return request.type === "start"
    ? request.task || `${rule ?? tasks ?? minimize ?? maximize ?? `issue #${issue}`}`
    : "resumed";
}

/** A resumed loop goes on where it left off, with that conversation's context. */
export function jobOf(directory: string, request: GoalRequest, host: HostName, resumed: Found | undefined): Job {
  if (resumed && (resumed.isItem || hostOf(resumed.layout) !== host))
    throw new Refusal(`Loop ${resumed.loop.id} can't be resumed from here. To continue: ${howToResume(resumed)}`);
  return {
    request,
    title: titleOf(request),
    directory: resumed?.layout.directory ?? directory,
    sessionId: resumed?.loop.sessionId,
  };
}

/** Adds how to resume to a failure that came after the loop had started. */
export function adviseResume(error: unknown, launched: Loop | undefined): unknown {
  return launched ? new Error(`${messageOf(error)}\nTo continue: auto-loop run --resume ${launched.id}`) : error;
}

export async function showResult({ output }: RunContext, located: Located): Promise<Outcome> {
  const { loop, layout, worktree } = located;
  const summary = await summaryOf(openStore(layout), loop, false);
  const lines = [...pullLinesOf(located), ...headline(loop, summary, Date.now())];
  const [exitCode, models] = [exitCodeAt(located), sharesOfModels(summary.iterations)];
  output.show(
    {
      type: "result",
      ...factsOf(loop),
      ...worktreeFactsOf(worktree),
      ...(models.length > 0 && { models }),
      exitCode,
      summary: lines,
    },
    ["", ...lines, ...listTasks(loop), ...listDraft(loop), ...looseEnds(loop), shellAdvice(located)].join("\n"),
  );
  return { exitCode, report: markdownReport(loop, { ...summary, pull: pullLinesOf(located) }, Date.now()) };
}

export async function runSingle(run: RunContext, job: Job): Promise<Outcome> {
  let launched: Loop | undefined;
  const onLaunch = (loop: Loop): void => {
    launched = loop;
  };
  const loop = await drive(run, { ...job, onLaunch }).catch((error) => {
    throw adviseResume(error, launched);
  });
  return showResult(run, { loop, layout: LAYOUTS[run.host](job.directory), isItem: false });
}
