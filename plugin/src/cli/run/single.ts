import { messageOf, Refusal } from "../../basics/refusal.ts";
import { hasStateFile } from "../../engine/definition.ts";
import { isActive, type Loop, latestOf } from "../../engine/loop.ts";
import { exitCodeOf } from "../../engine/status.ts";
import { headline, markdownReport } from "../../messages/report/markdown.ts";
import { describeTasks } from "../../messages/tasks.ts";
import { parseGoalCommand } from "../../options/commands/goal.ts";
import { summaryOf } from "../../runtime/history.ts";
import { openStore } from "../../store/index.ts";
import { openCodeLayout } from "../../system/paths.ts";
import { factsOf, howToResume, shellAdvice } from "../loops/describe.ts";
import { asItStands, findLoop, findLoops, hostOf } from "../loops/find.ts";
import type { Outcome, Run } from "./context.ts";
import { drive, type Job } from "./drive.ts";

type Place = Pick<Job, "directory" | "sessionId">;

/** With no id the plugin picks the loop, and it prefers that of the conversation. */
function placeOfLastLoop(directory: string): Place {
  const store = openStore(openCodeLayout(directory));
  const resumable = store.records
    .list()
    .map(({ loop }) => asItStands(store, loop))
    .filter((loop) => hasStateFile(loop.definition) && !isActive(loop) && loop.status !== "completed");
  return { directory, sessionId: latestOf(resumable)?.sessionId };
}

/** `auto-loop status` gives out an id in any folder of the project. */
function placeOfLoop(directory: string, id: string): Place {
  const found = findLoop(findLoops(directory), id);
  const { loop, layout, isItem } = found;
  if (hostOf(found) !== "opencode" || isItem)
    throw new Refusal(`Loop ${id} can't be resumed from here. To continue: ${howToResume(found)}`);
  return { directory: layout.directory, sessionId: loop.sessionId };
}

/** A resumed loop goes on where it left off, with that conversation's context, agent and model. */
export function jobOf(directory: string, args: string): Job {
  const command = parseGoalCommand(args);
  if (command.type === "start")
    return {
      directory,
      args,
      title:
        command.task ||
        `${command.flags.rule ?? command.flags.tasks ?? command.flags.minimize ?? command.flags.maximize}`,
    };
  const id = command.type === "resume" && command.id;
  return { args, title: "resumed", ...(id ? placeOfLoop(directory, id) : placeOfLastLoop(directory)) };
}

export async function runSingle(run: Run, job: Job): Promise<Outcome> {
  let launched: Loop | undefined;
  const onLaunch = (loop: Loop): void => {
    launched = loop;
  };
  const loop = await drive(run, { ...job, onLaunch }).catch((error) => {
    throw launched ? new Error(`${messageOf(error)}\nTo continue: auto-loop run --resume ${launched.id}`) : error;
  });

  const layout = openCodeLayout(job.directory);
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
