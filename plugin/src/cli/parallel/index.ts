// `--tasks --parallel`. The parent is a loop like any other, but it needs no conversation, and so runs in this process.

import { setTimeout as delay } from "node:timers/promises";
import { isActive, type Loop } from "../../engine/loop.ts";
import type { GoalRequest } from "../../options/commands/goal.ts";
import { goalTerms } from "../../options/terms.ts";
import { resume, start } from "../../runtime/commands/launch.ts";
import { Project } from "../../runtime/project.ts";
import { recover } from "../../runtime/recovery.ts";
import { findRule } from "../../store/rules.ts";
import { readSettings } from "../../store/settings.ts";
import { forgetSiblings } from "../../store/siblings.ts";
import type { WorktreeNote } from "../../store/worktrees.ts";
import { hostWithoutConversations } from "../loops/bare.ts";
import type { RunContext } from "../run/context.ts";
import { reportLaunch } from "../run/detach.ts";
import type { Job } from "../run/drive.ts";
import { checkReadiness } from "../run/readiness.ts";
import { POLL_MS } from "../waiting.ts";
import type { Workplace } from "../worktree/workplace.ts";
import { RunChildren } from "./children.ts";

async function launch(
  project: Project,
  { origin }: RunContext,
  note: WorktreeNote,
  request: GoalRequest,
): Promise<void> {
  const call = { project, sessionId: note.name, ...origin };
  recover(project);
  const stopped = note.find()?.loop;
  if (request.type === "start") {
    const { task, flags, remarks } = request;
    const rule = flags.rule === undefined ? undefined : findRule(note.layout, flags.rule);
    await start(call, goalTerms(task, flags, readSettings(note.layout), rule), { remarks, typed: flags });
  } else if (stopped) {
    forgetSiblings(project.store.records.folderOf(stopped.id));
    await resume(call, stopped, request.flags);
  }
}

/** Resolves to the parent as it stopped, once all its children have too. */
export async function driveParent(
  run: RunContext,
  note: WorktreeNote,
  workplace: Workplace,
  { request, onLaunch }: Omit<Job, "directory">,
): Promise<Loop> {
  const { output, signal } = run;
  await checkReadiness(await run.server(), workplace.directory(), run.speaker);
  const { records } = workplace.store();
  const current = (): Loop => (records.list()[0] as { loop: Loop }).loop;
  const children = new RunChildren(run, note, workplace, () => records.folderOf(current().id));
  // The start notice lists the project's own checks. They run only once a child's host has allowed them.
  const project = new Project({ ...hostWithoutConversations(note.layout), children, mayRunUnasked: async () => true });
  let shownEntries = note.find() ? records.journal(current().id).length : 0;
  const showNews = (loop: Loop): void => {
    const entries = records.journal(loop.id).slice(shownEntries);
    shownEntries += entries.length;
    for (const entry of entries) output.event({ ...entry, loop: loop.id });
  };
  const pause = (): boolean => project.order(current().id, "pause");
  try {
    await launch(project, run, note, request);
    workplace.worktree.note({ loopId: current().id });
    onLaunch?.(current());
    reportLaunch(current());
    // The parent pauses at Ctrl+C without waiting for a poll, or it would take a child that is cut short for failed.
    if (signal.aborted) pause();
    signal.addEventListener("abort", pause);
    for (let loop = current(); isActive(loop) || children.areAtWork; loop = current()) {
      if (!isActive(loop)) children.stop(loop.status === "cancelled" ? "interrupt" : "pause");
      showNews(loop);
      output.progressOf(loop);
      await delay(POLL_MS);
    }
    await project.background.quiet();
    output.progress(current().id);
    showNews(current());
    return current();
  } finally {
    signal.removeEventListener("abort", pause);
    project.close();
  }
}
