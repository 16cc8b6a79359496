// What a command does with the worktree of one loop, which it has to itself meanwhile.

import { SECOND } from "../../basics/quantities.ts";
import { messageOf, Refusal } from "../../basics/refusal.ts";
import { isActive, type Loop } from "../../engine/loop.ts";
import { takeTokens } from "../../forges/tokens.ts";
import { labelOf } from "../../messages/describe.ts";
import { describeWhereabouts, isResumable } from "../../messages/worktree.ts";
import { WorktreeNote } from "../../store/worktrees.ts";
import { obstacleIn } from "../../workspace/head.ts";
import { Worktree } from "../../workspace/worktree.ts";
import { removeIdleChildren } from "../parallel/child.ts";
import type { RunContext } from "../run/context.ts";
import { waitUntil } from "../waiting.ts";
import { Workplace } from "./workplace.ts";

const PULSE_MS = SECOND / 4;

export const sayIn =
  ({ output }: RunContext) =>
  (text: string): void =>
    output.event({ type: "notice", text });

export function worktreeOf({ path, origin }: WorktreeNote): Worktree {
  return new Worktree(origin.root, path, origin.branch);
}

export function workplaceOf(note: WorktreeNote, say: (text: string) => void): Workplace {
  return new Workplace(worktreeOf(note), note.origin.subfolder, note.origin.host, say);
}

/** Call before a stopped loop goes on, or is accepted. */
export async function reopen(note: WorktreeNote, loop: Loop): Promise<void> {
  const { whereabouts } = note;
  // No hook or check that runs from here on is to see the forge's tokens.
  if (note.origin.target) takeTokens();
  if (isActive(loop) || whereabouts.isFollowed) throw new Refusal(`${labelOf(loop)} is already running.`);
  if (!isResumable(loop, whereabouts))
    throw new Refusal(`Loop ${loop.id} can't go on. ${describeWhereabouts(loop, whereabouts)}`);
  await worktreeOf(note).reconnect();
}

/** Waits for a run that is just ending. `onStop` is called when another process asks for a stop. */
export async function holding<T>(note: WorktreeNote, onStop: () => void, work: () => Promise<T>): Promise<T> {
  const locks = WorktreeNote.locks();
  if (!(await waitUntil(() => locks.acquire(note.name))))
    throw new Refusal(`Another run is still at work in ${note.path}. Try again once its last turn is over.`);
  const pulse = setInterval(() => locks.check(note.name) === "stopped" && onStop(), PULSE_MS);
  try {
    note.update({});
    return await work();
  } finally {
    clearInterval(pulse);
    locks.release();
  }
}

/** Puts the work of a loop that has stopped where it belongs. A failure leaves it in the worktree, and is told. */
export async function conclude(note: WorktreeNote, loop: Loop, say: (text: string) => void): Promise<void> {
  const workplace = workplaceOf(note, say);
  await removeIdleChildren(note, loop, say).catch((error) => say(messageOf(error)));
  // A merge that the user has begun there is theirs to finish.
  if (note.whereabouts.path && note.origin.target && (await obstacleIn(note.path, undefined))) return;
  if (loop.status !== "completed") return workplace.commitUnfinished(loop).catch((error) => say(messageOf(error)));
  // A plan that `ship` has written is yet to be worked through, and the user may need the worktree to mend a push.
  if (loop.definition.options.out || note.origin.pull?.ending?.status === "error") return;
  const noteDelivered = (): void => note.update({ isDelivered: true, obstacle: undefined });
  if (note.origin.isDelivered || loop.definition.options.noCommit) return noteDelivered();
  const { plan } = note.origin;
  const obstacle = await workplace.deliver(loop, noteDelivered, plan ? [plan] : []).catch(messageOf);
  note.update(obstacle ? { obstacle } : { deliveredTip: await workplace.worktree.tip() });
}

/** For a command such as `accept`, which may complete a loop that no run follows. */
export function concludeAfter(
  note: WorktreeNote,
  say: (text: string) => void,
  act: () => Promise<Loop>,
): Promise<Loop> {
  return holding(
    note,
    () => {},
    async () => {
      const loop = await act();
      await conclude(note, loop, say);
      return loop;
    },
  );
}
