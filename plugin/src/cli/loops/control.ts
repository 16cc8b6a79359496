import { Refusal } from "../../basics/refusal.ts";
import { chooseLoops, heeds, meansAll, splitAccepted } from "../../conversation/choice.ts";
import { isActive, type Loop } from "../../engine/loop.ts";
import { describeOutcome, refuseUnlessHeld } from "../../messages/describe.ts";
import { listLine } from "../../messages/notices.ts";
import { refuseUnfitCheckout } from "../../runtime/commands/preparation.ts";
import type { Host } from "../../runtime/host.ts";
import { Project } from "../../runtime/project.ts";
import type { Layout } from "../../system/paths.ts";
import { stopBatches } from "../each/presence.ts";
import { print, printError } from "../print.ts";
import { waitUntil } from "../waiting.ts";
import { asItStands, type Found, findLoop, findLoops } from "./find.ts";

type Order = "cancel" | "pause" | "accept";

/** Enough of a host to stop a loop that no process runs. */
function hostWithoutConversations(layout: Layout): Host {
  const nothing = async (): Promise<void> => {};
  const send = (): Promise<never> => Promise.reject(new Error("there is no conversation here"));
  return { ...layout, send, interrupt: nothing, notify: nothing, log: printError };
}

/** As its record has it. A schedule whose process is gone would wake with its conversation, so it too heeds a pause. */
const recorded = ({ loop, store }: Found): Loop => store.records.load(loop.id)?.loop ?? loop;

/** Resolves to the loop once it has stopped. */
async function stopAndWait(found: Found, order: Order, task?: string): Promise<Loop> {
  const { loop, layout, store } = found;
  if (!heeds(recorded(found), order)) return recorded(found);
  // Not a whole runtime, which would also take over the project's other loops.
  const project = new Project(hostWithoutConversations(layout));
  if (project.order(loop.id, order, task)) project.open(loop.id)?.files.note({ unannounced: undefined });
  await project.background.quiet();
  project.close();

  const current = (): Loop => asItStands(store, recorded(found));
  if (await waitUntil(() => !isActive(current()))) return current();
  throw new Error(`The process that runs loop ${loop.id} does not respond. It will obey when it next looks.`);
}

function choose(all: Found[], target: string, order: Order): Found[] {
  const candidates = all.filter((found) => heeds(recorded(found), order)).map(({ loop }) => loop);
  const chosen = chooseLoops(target, candidates, {
    find: (name) => findLoop(all, name).loop,
    question: (loops) =>
      ['Which loop? Give its id, or "all".', ...loops.map((loop) => listLine(loop, Date.now()))].join("\n"),
  });
  return all.filter(({ loop }) => chosen.includes(loop));
}

/** A batch is at work with no loop that could be stopped while it prepares its worktrees. Tells whether there was one. */
async function endBatches(): Promise<boolean> {
  const endings = await stopBatches(process.cwd());
  for (const ended of endings) print(`The --each run ${ended ? "has ended" : "has been told to end"}.`);
  return endings.length > 0;
}

export async function accept(words: string[]): Promise<void> {
  const all = findLoops(process.cwd());
  const { target, task } = splitAccepted(
    words,
    all.flatMap(({ loop }) => (heeds(loop, "accept") ? loop : [])),
  );
  const held = choose(all, target, "accept");
  if (held.length === 0) throw new Refusal("No loop is held for review in this project.");
  for (const { loop, layout } of held) {
    refuseUnlessHeld(loop, task);
    await refuseUnfitCheckout(layout, loop);
  }
  for (const found of held) print(`${describeOutcome(await stopAndWait(found, "accept", task))} (id ${found.loop.id})`);
}

export async function control(order: Order, target = ""): Promise<void> {
  const all = findLoops(process.cwd());
  const isStop = order === "cancel";
  if (isStop && !target && !all.some(({ loop }) => isActive(loop)) && (await endBatches())) return;

  const stops = choose(all, target, order).map(async (found) =>
    print(`${describeOutcome(await stopAndWait(found, order))} (id ${found.loop.id})`),
  );
  // The loops go first, since a batch that ends would only pause them.
  await Promise.allSettled(stops);
  const hadBatch = isStop && meansAll(target) && (await endBatches());
  if (stops.length === 0 && !hadBatch) print("No loop is running in this project.");
  await Promise.all(stops);
}
