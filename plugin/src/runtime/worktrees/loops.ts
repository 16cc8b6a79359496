import type { Loop } from "../../engine/loop.ts";
import { statusNotice } from "../../messages/notices.ts";
import { describeItsPull, worktreeAdvice } from "../../messages/worktree.ts";
import { asItStands } from "../../store/standing.ts";
import { type WorktreeNote, worktreesOn } from "../../store/worktrees.ts";
import type { Layout } from "../../system/paths.ts";

interface WorktreeLoop {
  /** Corrected by `asItStands`, as its run may have been killed. */
  loop: Loop;
  note: WorktreeNote;
}

export function worktreeLoops(host: Layout): WorktreeLoop[] {
  return worktreesOn(host).flatMap((note) => {
    const found = note.find();
    return found ? { note, loop: asItStands(found, found.loop) } : [];
  });
}

export function worktreeOf(host: Layout, { id }: Loop): WorktreeNote | undefined {
  return worktreeLoops(host).find(({ loop }) => loop.id === id)?.note;
}

export function worktreeStatus({ loop, note }: WorktreeLoop): string {
  const { whereabouts } = note;
  const status = statusNotice(loop, Date.now(), { advice: worktreeAdvice(loop, whereabouts) });
  return [...describeItsPull(loop, whereabouts), status].join("\n");
}
