import { clip } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import { isIdleTriggered } from "../../engine/definition.ts";
import { isActive, type Loop, latestOf } from "../../engine/loop.ts";
import { zeroLimitNotice } from "../../messages/notices.ts";
import { parseGoalCommand } from "../../options/commands/goal.ts";
import { goalTerms } from "../../options/terms.ts";
import { takeRequest } from "../../store/requests.ts";
import { findRule } from "../../store/rules.ts";
import { readSettings } from "../../store/settings.ts";
import { MAIN_STATE_FILE } from "../../store/state-files.ts";
import { adoptFile, inspectMainFile } from "../state-file-handover.ts";
import { answer, type Call, findLoop, give, helpFor, liveLoops, madeBy, sayNoLoop, showStatus } from "./call.ts";
import { resume, start } from "./launch.ts";

export function showHelp(call: Call): void {
  answer(call, helpFor("auto-loop-help", "auto-loop"), "lasting");
}

export function cancel(call: Call): void {
  const loop = latestOf(liveLoops(call).filter(({ definition }) => isIdleTriggered(definition)));
  if (loop) give(call, [loop], "cancel");
  else if (liveLoops(call).length > 0)
    answer(call, "This conversation has only scheduled loops. /loop-stop all stops them.");
  else sayNoLoop(call);
}

async function status(call: Call): Promise<void> {
  const { project, sessionId } = call;
  const { holder, foreign } = inspectMainFile(project);
  const own = latestOf(madeBy(project.loopsOf(sessionId), "goal"));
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
  const own = latestOf(madeBy(project.loopsOf(sessionId), "goal"));
  if (own && own.status !== "completed" && !(foreign && own.id === holder?.loop.id)) return own;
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
    latestOf(stopped.filter(({ status }) => status !== "completed"));
  if (!loop) throw new Refusal("There is no stopped loop to resume. Start one with /auto-loop <task>.");
  return loop;
}

export async function autoLoop(call: Call, args: string): Promise<void> {
  const { host } = call.project;
  const typed = parseGoalCommand(args);
  const command = typed.type === "stored" ? takeRequest(typed.id) : typed;
  if (command.type === "start") {
    const { task, flags, remarks } = command;
    const rule = flags.rule === undefined ? undefined : findRule(host, flags.rule);
    await start(call, goalTerms(task, flags, readSettings(host), rule), { remarks });
  } else if (command.type === "resume")
    await resume(call, command.id ? findLoop(call, command.id) : toResume(call), command.flags);
  else await { status, cancel, help: showHelp }[command.type](call);
}
