// What a conversation's commands do for a loop that works in a worktree, in the background.

import { messageOf, Refusal } from "../../basics/refusal.ts";
import { howToStop } from "../../messages/worktree.ts";
import type { Options } from "../../options/table.ts";
import { WorktreeNote, worktreesOn } from "../../store/worktrees.ts";
import { objectsIn } from "../../system/json-lines.ts";
import { hostOf } from "../../system/paths.ts";
import type { CommandCall } from "../api.ts";
import type { Services } from "../services.ts";
import { type Handover, runCommandLine } from "../worktrees/command-line.ts";
import { endingsOf } from "../worktrees/endings.ts";
import { worktreeLoops } from "../worktrees/loops.ts";

interface Asking extends CommandCall {
  project: Services;
}

/** Work that may take minutes, and so holds up neither the command nor the conversation. */
function inBackground({ project, sessionId }: Asking, work: Promise<void>): void {
  work.catch((error) => project.notify(sessionId, { level: "error", text: messageOf(error), weight: "lasting" }));
}

async function launch({ project, sessionId }: Asking, handover: Handover): Promise<void> {
  const args = ["run", "--handover", "--detach", "--json"];
  const { stdout, stderr } = await runCommandLine(project.host.directory, args, JSON.stringify(handover));
  const last = objectsIn<{ type: string; loop?: string; message?: string }>(stdout.split("\n")).at(-1);
  const started = worktreeLoops(project.host).find(({ loop }) => loop.id === last?.loop);
  if (started && last?.type === "detached") {
    const { loop, note } = started;
    const journal = note.find()?.records.journal(loop.id) ?? [];
    const opening = journal.flatMap((entry) => ("notice" in entry ? entry.notice : [])).at(-1);
    project.notify(sessionId, { level: "info", text: `${opening}\n${howToStop(loop.id)}` });
  }
  endingsOf(project).watchFrom(sessionId);
  // A run that had only a commit left to make ends with its result.
  if (last?.type !== "detached" && last?.type !== "result") throw new Error(last?.message ?? stderr);
}

/** Has `auto-loop run` start or resume a loop, on this host and with this conversation's model and agent. */
export async function handOver(call: Asking, text: string, flags: Options): Promise<void> {
  const { project, sessionId } = call;
  const { host } = project;
  if (!host.relaunch)
    throw new Refusal('A loop in a worktree needs a terminal to report to. Use: auto-loop run --worktree "<task>"');
  call.onLaunch?.();
  const options = { ...(await host.relaunch(sessionId)), host: hostOf(host) };
  const setup = flags.setup ? `, and setting it up with \`${flags.setup}\`` : "";
  const doing = flags.resume ? `Resuming loop ${text} in its worktree` : `Making a worktree for the loop${setup}`;
  const unsent = call.attachments?.length
    ? "\nAttachments are not sent along: the agent has only the worktree's files."
    : "";
  project.notify(sessionId, { level: "info", text: `${doing}. This conversation stays free.${unsent}` });
  inBackground(call, launch(call, { text, flags, options, sessionId }));
}

/** Answers with what `auto-loop` says to these words. */
export async function relay({ project, sessionId }: Asking, words: string[], input?: string): Promise<void> {
  const { ok, stdout, stderr } = await runCommandLine(project.host.directory, words, input);
  if (!ok) throw new Refusal([stdout, stderr].filter(Boolean).join("\n"));
  project.notify(sessionId, { level: "info", text: stdout, weight: "lasting" });
}

export function relayLater(call: Asking, words: string[]): void {
  inBackground(call, relay(call, words));
}

/** The conversation's worktrees whose loops have yet to start. */
export function preparing({ project, sessionId }: Asking): WorktreeNote[] {
  return worktreesOn(project.host).filter((note) => note.origin.sessionId === sessionId && note.isPreparing);
}

/** Asks those worktrees' runs to stop, and tells whether there was any. Each run reports its own ending. */
export function stopPreparing(call: Asking): boolean {
  const notes = preparing(call);
  for (const { name } of notes) WorktreeNote.locks().askToStop(name);
  return notes.length > 0;
}
