import { pick } from "../../basics/collections.ts";
import { load } from "../../basics/loading.ts";
import { clip } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import { isIdleTriggered } from "../../engine/definition.ts";
import { belongsTo, isActive, type Loop, latestOf } from "../../engine/loop.ts";
import { zeroLimitNotice } from "../../messages/notices.ts";
import { isResumable } from "../../messages/worktree.ts";
import { parseGoalCommand, type StartRequest } from "../../options/commands/goal.ts";
import { parsePlanCommand } from "../../options/commands/plan.ts";
import type { Options } from "../../options/table.ts";
import { goalTerms, wantsWorktree } from "../../options/terms.ts";
import { takeRequest } from "../../store/requests.ts";
import { findRule } from "../../store/rules.ts";
import { readSettings } from "../../store/settings.ts";
import { MAIN_STATE_FILE } from "../../store/state-files.ts";
import { adoptFile, inspectMainFile } from "../main-state-file.ts";
import { worktreeLoops, worktreeOf } from "../worktrees/loops.ts";
import {
  answer,
  type Call,
  findLoop,
  give,
  helpFor,
  liveLoops,
  madeBy,
  ownLoops,
  sayNoLoop,
  showStatus,
} from "./call.ts";
import { resume, start } from "./launch.ts";
import { handOver, stopPreparing } from "./worktree.ts";

export function showHelp(call: Call): void {
  answer(call, helpFor("auto-loop-help", "auto-loop"), "lasting");
}

export function cancel(call: Call): void {
  const live = liveLoops(call).filter(({ definition }) => isIdleTriggered(definition));
  // A loop at work in this conversation is more likely meant than one in a worktree.
  const loop = live.find((each) => isActive(each) && belongsTo(each, call.sessionId)) ?? latestOf(live);
  if (!(loop && isActive(loop)) && stopPreparing(call)) return;
  if (loop) give(call, [loop], "cancel");
  else if (liveLoops(call).length > 0)
    answer(call, "This conversation has only scheduled loops. /loop-stop all stops them.");
  else sayNoLoop(call);
}

async function status(call: Call): Promise<void> {
  const { project } = call;
  const { holder, foreign } = inspectMainFile(project);
  const own = latestOf(madeBy(ownLoops(call), "goal"));
  const loop = own ?? (foreign || !holder || isActive(holder.loop) ? undefined : holder.loop);
  if (loop) await showStatus(call, loop);
  else if (foreign?.type === "unreadable") throw new Refusal(foreign.problem);
  else if (foreign?.type === "changed") {
    const { task, iteration, options } = foreign.file;
    const checks = options.verify?.length
      ? `\nIts checks, which you would have to type again: ${options.verify.join("; ")}`
      : "";
    const file = project.store.files.label(MAIN_STATE_FILE);
    answer(
      call,
      `No loop is running. ${file} holds one from elsewhere, at iteration ${iteration}: ${clip(task, 100)}${checks}\nTo continue it: /auto-loop --resume`,
      "lasting",
    );
  } else sayNoLoop(call, "No loop is running in this conversation. Start one with /auto-loop <task>.");
}

/** This conversation's unfinished loop, else the one in the state file, else the one that stopped last. */
function toResume(call: Call): Loop {
  const { project, sessionId } = call;
  const { holder, foreign } = inspectMainFile(project);
  const inWorktrees = worktreeLoops(project.host).filter(({ loop, note }) => isResumable(loop, note.whereabouts));
  const sent = inWorktrees.flatMap(({ loop, note }) => (note.origin.sessionId === sessionId ? loop : []));
  const own = latestOf([...madeBy(project.loopsOf(sessionId), "goal"), ...sent]);
  const isOwnFileReplaced = foreign && own?.id === holder?.loop.id;
  if (own && own.status !== "completed" && !isOwnFileReplaced) return own;
  if (foreign?.type === "unreadable") throw new Refusal(foreign.problem);
  if (foreign?.type === "changed") {
    const { loop } = adoptFile(project, foreign);
    if (foreign.file.hasZeroLimit) project.notify(sessionId, zeroLimitNotice(loop.definition.limits.iterations));
    return loop;
  }
  const stopped = madeBy(project.loops(), "goal").filter((loop) => !isActive(loop));
  const loop =
    own ??
    stopped.find(({ id }) => id === holder?.loop.id) ??
    latestOf([...stopped.filter(({ status }) => status !== "completed"), ...inWorktrees.map(({ loop }) => loop)]);
  if (!loop) throw new Refusal("There is no stopped loop to resume. Start one with /auto-loop <task>.");
  return loop;
}

/** A loop goes on in the place where it began. */
export function resumeAnywhere(call: Call, loop: Loop, flags: Options = {}): Promise<void> {
  const isInWorktree = worktreeOf(call.project.host, loop) !== undefined;
  return isInWorktree ? handOver(call, loop.id, { ...flags, resume: true }) : resume(call, loop, flags);
}

async function startAnywhere(call: Call, request: StartRequest, isFromShell: boolean): Promise<void> {
  const { task, flags, remarks } = request;
  const { host } = call.project;
  const settings = readSettings(host);
  const rule = flags.rule === undefined ? undefined : findRule(host, flags.rule);
  const terms = goalTerms(task, flags, settings, rule);
  const isHere = !wantsWorktree(flags, settings);
  if (isHere && flags.issue && !("readIssue" in flags)) {
    const { takeUpIssue } = await load(() => import("../../inputs/issue.ts"));
    await startAnywhere(call, await takeUpIssue(host.directory, request, { tokens: process.env }), isFromShell);
  } else if (isHere) await start(call, terms, { remarks, typed: flags });
  else if (!isFromShell) await handOver(call, task, { ...flags, worktree: true, setup: terms.options.setup });
  else
    throw new Refusal(
      "\"worktree\" is among the plugin's options, which this command can't read. Move it to auto-loop.json, or give --worktree or --no-worktree.",
    );
}

export function draftPlan(call: Call, args: string): Promise<void> {
  return startAnywhere(call, parsePlanCommand(args), false);
}

export async function autoLoop(given: Call, args: string): Promise<void> {
  const typed = parseGoalCommand(args);
  const stored = typed.type === "stored" ? takeRequest(typed.id) : undefined;
  const command = stored ?? (typed as Exclude<typeof typed, { type: "stored" }>);
  const call = { ...given, ...(stored && pick(stored, ["run", "isAnswer", "assignment", "stage", "move"])) };
  if (command.type === "start") await startAnywhere(call, command, typed.type === "stored");
  else if (command.type === "resume")
    await resumeAnywhere(call, command.id ? findLoop(call, command.id) : toResume(call), command.flags);
  else await { status, cancel, help: showHelp }[command.type](call);
}
