import { Refusal } from "../../basics/refusal.ts";
import { chooseLoops, meansAll, splitAccepted, takesOrder } from "../../conversation/choice.ts";
import { isActive, type Loop } from "../../engine/loop.ts";
import { EXIT_CODES } from "../../engine/status.ts";
import { taskToAccept } from "../../engine/work/plan-tasks.ts";
import { describeOutcome, refuseUnlessHeld } from "../../messages/describe.ts";
import { listLine } from "../../messages/notices.ts";
import { describeWhereabouts } from "../../messages/worktree.ts";
import { refuseUnfitCheckout } from "../../runtime/commands/preparation.ts";
import { describeAcceptance } from "../../runtime/history.ts";
import { asItStands } from "../../store/standing.ts";
import { WorktreeNote, worktreesOf } from "../../store/worktrees.ts";
import { stopBatches } from "../each/presence.ts";
import { print } from "../print.ts";
import { stopHolder, waitUntil } from "../waiting.ts";
import { concludeAfter, reopen } from "../worktree/holding.ts";
import { withBareProject } from "./bare.ts";
import { exitCodeAt, howToResume } from "./describe.ts";
import { type Found, findLoop, findLoops } from "./find.ts";

type Order = "cancel" | "pause" | "accept";

/** The loop as stored, which stays active when its process is gone: a schedule would wake again, so can be paused. */
export const recorded = ({ loop, store }: Found): Loop => store.records.load(loop.id)?.loop ?? loop;

/** Resolves to the loop once it has stopped. */
async function stopAndWait(found: Found, order: Order, task?: string): Promise<Loop> {
  const { loop, layout, store } = found;
  if (!takesOrder(recorded(found), order)) return recorded(found);
  await withBareProject(layout, (project) => {
    if (project.order(loop.id, order, task)) project.open(loop.id)?.files.note({ unannounced: undefined });
  });

  const current = (): Loop => asItStands(store, recorded(found));
  if (await waitUntil(() => !isActive(current()))) return current();
  throw new Error(`The process that runs loop ${loop.id} does not respond. It will obey when it next looks.`);
}

const whichLoop = (loops: Loop[]): string =>
  ['Which loop? Give its id, or "all".', ...loops.map((loop) => listLine(loop, Date.now()))].join("\n");

function choose(all: Found[], target: string, order: Order): Found[] {
  const candidates = all.filter((found) => takesOrder(recorded(found), order)).map(({ loop }) => loop);
  const chosen = chooseLoops(target, candidates, {
    find: (name) => findLoop(all, name).loop,
    question: whichLoop,
  });
  return all.filter(({ loop }) => chosen.includes(loop));
}

/** A run that prepares a worktree has no loop yet that could be stopped. Tells whether there was one. */
async function endRuns(): Promise<boolean> {
  const preparing = worktreesOf(process.cwd()).filter(({ isPreparing }) => isPreparing);
  const [batches, singles] = await Promise.all([
    stopBatches(process.cwd()),
    Promise.all(preparing.map(({ name }) => stopHolder(WorktreeNote.locks(), name))),
  ]);
  const tell = (flag: string, ended: boolean): void =>
    print(`The ${flag} run ${ended ? "has ended" : "has been told to end"}.`);
  for (const ended of batches) tell("--each", ended);
  for (const ended of singles) tell("--worktree", ended);
  return batches.length + singles.length > 0;
}

async function acceptOne(found: Found, task?: string): Promise<void> {
  const { worktree, store } = found;
  const intent = await describeAcceptance(store, found.loop, task);
  if (intent) print(intent);
  const act = (): Promise<Loop> => stopAndWait(found, "accept", task);
  const loop = await (worktree ? concludeAfter(worktree, print, act) : act());
  print(`${describeOutcome(loop)} (id ${loop.id})`);
  if (worktree) print(describeWhereabouts(loop, worktree.whereabouts));
  const key = taskToAccept(found.loop, task)?.key;
  const isLeft = loop.plan.tasks.some((each) => each.key === key && each.status !== "done");
  if (isLeft) process.exitCode ||= EXIT_CODES["needs-review"];
  else if (loop.status === "completed" && worktree?.origin.target)
    print(`To bring its pull request up to date: ${howToResume(found)}`);
  else if (loop.status === "completed") process.exitCode ||= exitCodeAt({ ...found, loop });
}

export async function accept(words: string[]): Promise<void> {
  const all = findLoops(process.cwd());
  const { target, task } = splitAccepted(
    words,
    all.flatMap(({ loop }) => (takesOrder(loop, "accept") ? loop : [])),
  );
  const held = choose(all, target, "accept");
  if (held.length === 0) throw new Refusal("No loop is held for review in this project.");
  for (const { loop, layout, worktree } of held) {
    refuseUnlessHeld(loop, task);
    if (worktree) await reopen(worktree, loop);
    await refuseUnfitCheckout(layout, loop);
  }
  for (const found of held) await acceptOne(found, task);
}

/** A loop whose run follows its pull request has stopped already. Tells whether `target` meant any such loop. */
async function endFollowing(all: Found[], target: string): Promise<boolean> {
  const followed = all.filter(({ worktree }) => worktree?.isFollowed);
  const atWork = [...followed, ...all.filter(({ loop }) => isActive(loop))];
  if (!target && followed.length > 0 && atWork.length > 1) throw new Refusal(whichLoop(atWork.map(({ loop }) => loop)));
  const meant = followed.filter(({ loop }) => !target || meansAll(target) || loop.id === target);
  for (const { loop, worktree } of meant) {
    const hasEnded = await stopHolder(WorktreeNote.locks(), worktree?.name ?? "");
    const what = hasEnded ? "no longer follows" : "has been told to stop following";
    print(`Loop ${loop.id} ${what} its pull request. To go on: auto-loop run --resume ${loop.id}`);
  }
  return meant.length > 0;
}

export async function control(order: Order, target = ""): Promise<void> {
  const all = findLoops(process.cwd());
  const isStop = order === "cancel";
  const wasFollowing = await endFollowing(all, target);
  if (wasFollowing && !meansAll(target)) return;
  if (isStop && !target && !all.some(({ loop }) => isActive(loop)) && (await endRuns())) return;

  const stops = choose(all, target, order).map(async (found) =>
    print(`${describeOutcome(await stopAndWait(found, order))} (id ${found.loop.id})`),
  );
  // The loops go first, since a batch that ends would only pause them.
  await Promise.allSettled(stops);
  const hadRun = isStop && meansAll(target) && (await endRuns());
  if (stops.length === 0 && !hadRun && !wasFollowing) print("No loop is running in this project.");
  await Promise.all(stops);
}
