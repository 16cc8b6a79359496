// A round from before there were ledgers has only its checkpoints: of each turn's end, and of what came between two.

import type { Patch } from "../basics/settlement.ts";
import { hasTurnOut, type Loop, type TaskState } from "../engine/loop.ts";
import type { Checkout } from "../workspace/checkout.ts";
import { type Checkpoint, ofTurns, readCheckpoints } from "../workspace/checkpoints.ts";
import type { Moment } from "../workspace/ledger.ts";
import { mergeSnapshots } from "../workspace/merge.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** The round that began on `start`, up to the end of iteration `last`. One that is in hand began after any other. */
async function momentsOf(
  workspace: Workspace,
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
  return [
    { snapshot: start, byAgent: false },
    ...later.map(({ snapshot, kind }) => ({ snapshot, byAgent: kind === "iteration" })),
  ];
}

export function recallWork(checkout: Checkout, loop: Loop): Promise<void> {
  const { id, round, budget, turn, updatedAt, reason } = loop;
  const { snapshot = "", head = "" } = round.start ?? {};
  // A checkpoint of a turn whose end nobody saw would hold all that the user has done since.
  const isUnfinished = hasTurnOut(loop) || turn?.mayFinish === true;
  // The next start of the host dated such a record, and not the turn.
  const wasKilled = reason?.startsWith("the host stopped");
  const moments = momentsOf(checkout.workspace, id, snapshot, budget.iteration - Number(isUnfinished), true);
  return checkout.recall(moments, head, isUnfinished ? (wasKilled ? turn?.sentAt : updatedAt) : undefined);
}

/** The work of a task that was set aside. */
export async function patchOf(workspace: Workspace, { id }: Loop, { work }: TaskState): Promise<Patch> {
  const { from = "", to, iterations = [0, 0] } = work ?? {};
  if (to) return { from, to };
  const patch = { from, to: from };
  for (const { snapshot, byAgent } of await momentsOf(workspace, id, from, iterations[1])) {
    if (!byAgent) patch.from = (await mergeSnapshots(workspace, patch.from, { from: patch.to, to: snapshot })).tree;
    patch.to = snapshot;
  }
  return patch;
}
