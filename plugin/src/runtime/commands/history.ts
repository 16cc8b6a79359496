import { Refusal } from "../../basics/refusal.ts";
import { isIdleTriggered } from "../../engine/definition.ts";
import { type Loop, latestOf } from "../../engine/loop.ts";
import { markdownReport } from "../../messages/report/markdown.ts";
import { summarise } from "../../messages/report/summary.ts";
import { restore as restoreLoop } from "../restore.ts";
import { answer, type Call, findLoop, helpFor } from "./call.ts";

/** Without an id, the latest loop of this conversation, else of the project. */
function loopOrLatest(call: Call, id: string, suits: (loop: Loop) => boolean): Loop {
  if (id) return findLoop(call, id);
  const { project, sessionId } = call;
  const loop = latestOf(project.loopsOf(sessionId).filter(suits)) ?? latestOf(project.loops().filter(suits));
  if (!loop) throw new Refusal("No loop has run in this project yet.");
  return loop;
}

export async function report(call: Call, id: string): Promise<void> {
  const loop = loopOrLatest(call, id, () => true);
  await call.project.tasks.aftermath();
  answer(call, markdownReport(loop, summarise(call.project.store.records.journal(loop.id)), Date.now()), "lasting");
}

export async function restore(call: Call, args: string): Promise<void> {
  const [target = "", id = ""] = args.split(/\s+/);
  if (!target) throw new Refusal(helpFor("loop-restore"));
  const loop = loopOrLatest(call, id, ({ definition }) => isIdleTriggered(definition));
  await call.project.tasks.aftermath();
  answer(call, await restoreLoop(call.project.store, loop, target, `/loop-restore undo ${loop.id}`), "lasting");
}
