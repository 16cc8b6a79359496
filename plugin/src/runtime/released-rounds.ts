// A round stored by a release that kept no ledger. Its work is rebuilt from the checkpoints at and between turns.

import type { Patch } from "../basics/settlement.ts";
import { hasTurnOut, isActive, type Loop, type TaskState } from "../engine/loop.ts";
import type { Store } from "../store/index.ts";
import type { Checkout } from "../workspace/checkout.ts";
import { type Checkpoint, ofTurns, readCheckpoints } from "../workspace/checkpoints.ts";
import type { Moment } from "../workspace/ledger.ts";
import { mergeSnapshots } from "../workspace/merge.ts";

/** The round that began on `start`, up to the end of iteration `last`. One that is in hand began after any other. */
async function momentsOf(
  { workspace, records }: Store,
  loopId: string,
  start: string,
  last: number,
  isInHand = false,
): Promise<Moment[]> {
  const all = ofTurns(await readCheckpoints(workspace, loopId));
  const isInRound = ({ kind, iteration }: Checkpoint): boolean =>
    iteration <= last && (isInHand || kind === "iteration");
  const turns = all.slice(0, all.findLastIndex(isInRound) + 1);
  const settled = turns.findLastIndex(({ kind }) => kind === "settled");
  const begun = turns.findIndex(
    ({ snapshot, kind }, index) => index >= settled && snapshot === start && kind !== "iteration",
  );
  const later = begun < 0 ? [] : turns.slice(begun + 1);
  // The checkpoint of a turn whose end nobody saw was taken at the resume, with all that the user had done by then.
  const seenToEnd = records.journal(loopId).flatMap((entry) => (entry.type === "iteration" ? entry.iteration : []));
  return [
    { snapshot: start, byAgent: false },
    ...later.map(({ snapshot, kind, iteration }) => ({
      snapshot,
      byAgent: kind === "iteration" && seenToEnd.includes(iteration),
    })),
  ];
}

/** Until when the agent may have written what no checkpoint holds. */
function writingUntil({ owners }: Store, loop: Loop): number | undefined {
  const { id, turn, updatedAt, reason } = loop;
  // After a kill, `updatedAt` is the time of the host's next start, and says nothing about the turn.
  const wasKilled = reason?.startsWith("the host stopped");
  if (turn && (wasKilled || hasTurnOut(loop)))
    return Math.max(wasKilled ? turn.sentAt : updatedAt, owners.lastSignOfOwnerAt(id, turn.sentAt));
  return turn?.mayFinish || isActive(loop) ? updatedAt : undefined;
}

export function recallWork(store: Store, checkout: Checkout, loop: Loop): Promise<void> {
  const { snapshot = "", head = "" } = loop.round.start ?? {};
  const moments = momentsOf(store, loop.id, snapshot, loop.budget.iteration, true);
  return checkout.recall(moments, head, writingUntil(store, loop));
}

/** The work of a task that was set aside. */
export async function patchOf(store: Store, { id }: Loop, { work }: TaskState): Promise<Patch> {
  const { from = "", to, iterations = [0, 0] } = work ?? {};
  if (to) return { from, to };
  const { workspace } = store;
  const patch = { from, to: from };
  for (const { snapshot, byAgent } of await momentsOf(store, id, from, iterations[1])) {
    if (!byAgent) patch.from = (await mergeSnapshots(workspace, patch.from, { from: patch.to, to: snapshot })).tree;
    patch.to = snapshot;
  }
  return patch;
}
