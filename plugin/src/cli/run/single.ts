import { realpathSync } from "node:fs";
import { messageOf, Refusal } from "../../basics/refusal.ts";
import { hasStateFile } from "../../engine/definition.ts";
import { isActive, type Loop } from "../../engine/loop.ts";
import { exitCodeOf } from "../../engine/status.ts";
import { headline, markdownReport } from "../../messages/report/markdown.ts";
import { describeTasks } from "../../messages/tasks.ts";
import type { GoalRequest } from "../../options/commands/goal.ts";
import { summaryOf } from "../../runtime/history.ts";
import { openStore } from "../../store/index.ts";
import { type HostName, hostOf, LAYOUTS } from "../../system/paths.ts";
import { factsOf, howToResume, shellAdvice } from "../loops/describe.ts";
import { type Found, findLoop, findLoops } from "../loops/find.ts";
import type { Outcome, Run } from "./context.ts";
import { drive, type Job } from "./drive.ts";

/** The loop with this id, in any folder of the project. With none, the one that stopped last in this folder. */
export function loopToResume(directory: string, id: string, host: string | undefined): Found | undefined {
  const all = findLoops(directory);
  if (id && !/\s/.test(id)) return findLoop(all, id);
  const resumable = all.filter(
    ({ loop, layout }) =>
      layout.directory === realpathSync.native(directory) &&
      hostOf(layout) === (host ?? hostOf(layout)) &&
      hasStateFile(loop.definition) &&
      !isActive(loop) &&
      loop.status !== "completed",
  );
  return resumable.length > 0 ? findLoop(resumable) : undefined;
}

/** A resumed loop goes on where it left off, with that conversation's context, agent and model. */
export function jobOf(directory: string, request: GoalRequest, host: HostName, resumed: Found | undefined): Job {
  if (request.type === "start") {
    const { rule, tasks, minimize, maximize } = request.flags;
    return { directory, request, title: request.task || `${rule ?? tasks ?? minimize ?? maximize}` };
  }
  if (resumed && (resumed.isItem || hostOf(resumed.layout) !== host))
    throw new Refusal(`Loop ${resumed.loop.id} can't be resumed from here. To continue: ${howToResume(resumed)}`);
  return {
    request,
    title: "resumed",
    directory: resumed?.layout.directory ?? directory,
    sessionId: resumed?.loop.sessionId,
  };
}

export async function runSingle(run: Run, job: Job): Promise<Outcome> {
  let launched: Loop | undefined;
  const onLaunch = (loop: Loop): void => {
    launched = loop;
  };
  const loop = await drive(run, { ...job, onLaunch }).catch((error) => {
    throw launched ? new Error(`${messageOf(error)}\nTo continue: auto-loop run --resume ${launched.id}`) : error;
  });

  const layout = LAYOUTS[run.host](job.directory);
  const summary = await summaryOf(openStore(layout), loop, false);
  const lines = headline(loop, summary, Date.now());
  const exitCode = exitCodeOf(loop);
  run.output.show(
    { type: "result", ...factsOf(loop), exitCode, summary: lines },
    [
      "",
      ...lines,
      ...describeTasks(loop),
      ...(loop.work.advice ? [`For you, from the agent:\n${loop.work.advice}`] : []),
      shellAdvice({ loop, layout, isItem: false }),
    ].join("\n"),
  );
  return { exitCode, report: markdownReport(loop, summary, Date.now()) };
}
