import { Refusal } from "../../basics/refusal.ts";
import { type Loop, latestOf } from "../../engine/loop.ts";
import { markdownReport } from "../../messages/report/markdown.ts";
import { summaryOf, takeBack } from "../history.ts";
import { worktreeOf } from "../worktrees/loops.ts";
import { allLoops, answer, type Call, findLoop, helpFor, ownLoops } from "./call.ts";
import { relay } from "./worktree.ts";

/** Without an id, the latest loop of this conversation, else of the project. */
function loopOrLatest(call: Call, id: string): Loop {
  if (id) return findLoop(call, id);
  const loop = latestOf(ownLoops(call)) ?? latestOf(allLoops(call));
  if (!loop) throw new Refusal(call.project.store.records.damage()[0] ?? "No loop has run in this project yet.");
  return loop;
}

export async function report(call: Call, id: string): Promise<void> {
  const loop = loopOrLatest(call, id);
  if (worktreeOf(call.project.host, loop)) return relay(call, ["report", loop.id]);
  await call.project.background.aftermath();
  answer(call, markdownReport(loop, await summaryOf(call.project.store, loop), Date.now()), "lasting");
}

export async function restore(call: Call, args: string): Promise<void> {
  const [target = "", id = ""] = args.split(/\s+/);
  if (!target) throw new Refusal(helpFor("loop-restore"));
  const loop = loopOrLatest(call, id);
  if (worktreeOf(call.project.host, loop)) return relay(call, ["restore", "--", target, loop.id]);
  await call.project.background.aftermath();
  answer(call, await takeBack(call.project.store, loop, "restore", target, "/loop-restore"), "lasting");
}
