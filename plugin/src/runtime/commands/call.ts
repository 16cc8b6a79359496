import { Refusal } from "../../basics/refusal.ts";
import { didYouMean } from "../../basics/spelling.ts";
import { chooseLoops, takesOrder } from "../../conversation/choice.ts";
import type { ModelMove } from "../../engine/events.ts";
import type { Assignment } from "../../engine/family.ts";
import { isActive, isLive, type Loop, latestOf } from "../../engine/loop.ts";
import { handleOf, labelOf } from "../../messages/describe.ts";
import { statusNotice } from "../../messages/notices.ts";
import { withFlags } from "../../options/flags.ts";
import type { Preset } from "../../options/table.ts";
import type { RunWay } from "../../store/formats/format-2.ts";
import type { Order } from "../../store/owners.ts";
import type { StageRequest } from "../../store/requests.ts";
import type { WorktreeNote } from "../../store/worktrees.ts";
import type { CommandCall } from "../api.ts";
import { commands } from "../catalog.ts";
import { changedSinceVerdict } from "../history.ts";
import type { Notice } from "../host.ts";
import type { Project } from "../project.ts";
import { worktreeLoops, worktreeOf, worktreeStatus } from "../worktrees/loops.ts";
import { preparing, relayLater } from "./worktree.ts";

export interface Call extends CommandCall {
  project: Project;
  /** The loops that had lost their process, and that this very command has woken. */
  woken?: string[];
  /** Set when the command comes from `auto-loop run`. */
  run?: RunWay;
  /** The command resumes a loop whose question the user has just answered. */
  isAnswer?: boolean;
  /** Set when a parent starts or resumes this loop as its child. */
  assignment?: Assignment;
  /** Set when the command gives a completed loop further work. */
  stage?: StageRequest;
  move?: ModelMove;
}

export function answer({ project, sessionId }: Call, text: string, weight?: Notice["weight"]): void {
  project.notify(sessionId, { level: "info", text, weight });
}

export function helpFor(...names: string[]): string {
  const pages = commands();
  return withFlags(names.map((name) => pages.find((page) => page.name === name)?.body).join("\n\n"));
}

/** The conversation's loops, with those that it has sent to a worktree. */
export function ownLoops({ project, sessionId }: Call): Loop[] {
  const sent = worktreeLoops(project.host).filter(({ note }) => note.origin.sessionId === sessionId);
  return [...project.loopsOf(sessionId), ...sent.map(({ loop }) => loop)];
}

/** The project's loops, with those in its worktrees. */
export function allLoops({ project }: Call): Loop[] {
  return [...project.loops(), ...worktreeLoops(project.host).map(({ loop }) => loop)];
}

/** The conversation's loops that are active or wait for the user. */
export function liveLoops(call: Call): Loop[] {
  return ownLoops(call).filter((loop) => isLive(loop) || worktreeOf(call.project.host, loop)?.isFollowed);
}

export function madeBy(loops: Loop[], preset: Preset): Loop[] {
  return loops.filter(({ definition }) => definition.preset === preset);
}

/** An id names a loop anywhere in the project; a schedule's name, one in this conversation. */
export function findLoop(call: Call, target: string): Loop {
  const here = ownLoops(call);
  const named = latestOf(here.filter((loop) => handleOf(loop) === target));
  const found = named ?? allLoops(call).find(({ id }) => id === target);
  if (found) return found;
  throw new Refusal(
    `There is no loop "${target}".${didYouMean(target, here.map(handleOf)) || " /loop-list shows the loops."}`,
  );
}

/** The loops that `target` means among `candidates`. `command` is the one to type again with an id. */
export function select(call: Call, target: string, candidates: Loop[], command: string): Loop[] {
  return chooseLoops(target, candidates, {
    find: (name) => findLoop(call, name),
    question: (loops) =>
      `Which loop? ${[...loops.map(handleOf), "all"].map((handle) => `${command} ${handle}`).join(", ")}`,
  });
}

export function sayNoLoop(call: Call, what = "No loop is running in this conversation."): void {
  const own = new Set(ownLoops(call).map(({ id }) => id));
  const elsewhere = allLoops(call).filter((loop) => isActive(loop) && !own.has(loop.id));
  const ids = elsewhere.map(({ id }) => id).join(", ");
  if (preparing(call).length > 0) answer(call, "A worktree is being prepared for a loop. /loop-stop ends that.");
  else answer(call, ids ? `${what} Other conversations run: ${ids} (/loop-stop <id> stops one).` : what);
}

export async function showStatus(call: Call, { id }: Loop): Promise<void> {
  call.project.held(id)?.takeEdits();
  const loop = findLoop(call, id);
  const note = worktreeOf(call.project.host, loop);
  if (note) return answer(call, worktreeStatus({ loop, note }), "lasting");
  const outdated = await changedSinceVerdict(loop, () => call.project.store.workspace.snapshot());
  answer(call, statusNotice(loop, Date.now(), { outdated }), "lasting");
}

function giveInWorktree(call: Call, loop: Loop, note: WorktreeNote, order: Order, task?: string): void {
  if (order === "now") {
    note.find()?.owners.order(loop.id, order);
    answer(call, `${labelOf(loop)} runs in another process, which has been told.`);
  } else relayLater(call, [order === "cancel" ? "stop" : order, "--", loop.id, ...(task ? [task] : [])]);
}

export function give(call: Call, loops: Loop[], order: Order, task?: string): void {
  if (loops.length === 0) sayNoLoop(call);
  for (const loop of loops) {
    const note = worktreeOf(call.project.host, loop);
    if (note?.isFollowed && (order === "cancel" || order === "pause")) giveInWorktree(call, loop, note, order);
    else if (!takesOrder(loop, order)) answer(call, `${labelOf(loop)} is not running (${loop.status}).`);
    else if (note) giveInWorktree(call, loop, note, order, task);
    else if (!call.project.order(loop.id, order, task))
      answer(call, `${labelOf(loop)} runs in another process, which has been told.`);
    else if (order === "now") answer(call, `${labelOf(loop)} runs as soon as the conversation is free.`);
    // The loop's own notice went to its own conversation.
    else if (loop.sessionId !== call.sessionId)
      answer(call, statusNotice(findLoop(call, loop.id), Date.now()), "lasting");
  }
}
