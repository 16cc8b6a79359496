import { exitCodeOf, isKind, type Loop } from "../../loop/state.ts";
import { headline, markdownReport } from "../../report/markdown.ts";
import { openStore, type Store } from "../../store/index.ts";
import type { GoalCommand } from "../../syntax/goal.ts";
import { messageOf } from "../../syntax/refusal.ts";
import { openCodeLayout } from "../../system/paths.ts";
import { factsOf, nextMove, summaryOf } from "../loops/describe.ts";
import type { Outcome, Run } from "./context.ts";
import { drive } from "./drive.ts";

/** A loop goes on where it left off, with that conversation's context, agent and model. The plugin picks the loop. */
function conversationToResume({ records, owners }: Store, id?: string): string | undefined {
  const loops = records.list().map(({ loop }) => loop);
  const resumable = (loop: Loop): boolean =>
    isKind(loop, "goal") && loop.status !== "completed" && !owners.isDriven(loop.id);
  return loops
    .filter((loop) => (id ? loop.id === id : resumable(loop)))
    .sort((one, other) => one.updatedAt - other.updatedAt)
    .at(-1)?.sessionId;
}

export async function runSingle(run: Run, command: GoalCommand, args: string): Promise<Outcome> {
  const directory = process.cwd();
  const store = openStore(openCodeLayout(directory));
  let launched: Loop | undefined;
  const loop = await drive(run, {
    directory,
    args,
    title: command.type === "start" ? command.task || `${command.flags.rule}` : "resumed",
    sessionId: command.type === "resume" ? conversationToResume(store, command.id) : undefined,
    onLaunch: (loop) => {
      launched = loop;
    },
  }).catch((error) => {
    throw launched ? new Error(`${messageOf(error)}\nTo continue: auto-loop run --resume ${launched.id}`) : error;
  });

  const summary = summaryOf(store, loop);
  const lines = headline(loop, summary, Date.now());
  const exitCode = exitCodeOf(loop);
  run.output.show(
    { type: "result", ...factsOf(loop), exitCode, summary: lines },
    ["", ...lines, nextMove(loop)].join("\n"),
  );
  return { exitCode, report: markdownReport(loop, summary, Date.now()) };
}
