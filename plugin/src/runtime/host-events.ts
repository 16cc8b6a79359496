import { resolve } from "node:path";
import { onChildTurnEnded, onTurnEnded, ownerOf, payerOf } from "../conversation/turns.ts";
import { wakesOnMessage } from "../engine/lifecycle.ts";
import { hasTurnOut, isLive, isUnfinished } from "../engine/loop.ts";
import type { Conversation } from "./conversation.ts";
import type { HostEvent, ToolCall } from "./host.ts";
import type { Project } from "./project.ts";
import { greet } from "./recovery.ts";
import { holdStateFile } from "./state-file-handover.ts";

export function onHostEvent(project: Project, sessionId: string, event: HostEvent): void {
  if (event.type === "spawned") {
    project.adoptChild(sessionId, event.parentId);
    return;
  }
  const conversation = project.conversation(sessionId);
  if (event.type === "usage") payerOf(project, sessionId)?.runner.dispatch(event);
  else if (event.type === "tool-ended") onToolEnded(project, conversation, event);
  else if (event.type === "asked" || event.type === "answered") onAsking(project, conversation, event);
  else if (sessionId === conversation.id) onOwnEvent(project, conversation, event);
  else if (event.type === "turn-ended") onChildTurnEnded(project, conversation, event);
  if (event.type === "deleted") project.forget(sessionId);
  project.changed(conversation);
}

/** Events that count only in the conversation itself, and not in its subagents. */
function onOwnEvent(project: Project, conversation: Conversation, event: HostEvent): void {
  switch (event.type) {
    case "opened":
      greet(project, conversation.id);
      break;
    case "user-spoke":
      onUserSpoke(project, conversation);
      break;
    case "replied":
      conversation.replied.add(event.promptId);
      break;
    case "busy":
      conversation.busy = true;
      break;
    case "answering":
      if (conversation.promptId !== event.promptId) conversation.interrupting = false;
      conversation.busy = true;
      conversation.promptId = event.promptId;
      ownerOf(project, event.promptId)?.dispatch({ type: "answering", ticket: event.promptId });
      break;
    case "turn-ended":
      onTurnEnded(project, conversation, event);
      break;
    case "compacted":
      for (const runner of project.runnersIn(conversation.id)) runner.dispatch(event);
      break;
    case "deleted":
      onDeleted(project, conversation);
      break;
  }
}

function onDeleted(project: Project, conversation: Conversation): void {
  const reason = "its conversation was deleted";
  for (const loop of project.loopsOf(conversation.id)) {
    if (isLive(loop) && loop.sessionId === conversation.id)
      project.open(loop.id)?.dispatch({ type: "stop", status: "cancelled", reason, interrupt: false });
  }
  conversation.rest();
}

function onAsking(
  project: Project,
  conversation: Conversation,
  event: Extract<HostEvent, { type: "asked" | "answered" }>,
): void {
  const runners = project.runnersIn(conversation.id);
  // Edits up to this moment belong to whoever had the floor: the agent before it asked, the user while it waited.
  for (const runner of runners) runner.takeEdits();
  if (event.type === "asked") conversation.asking.set(event.requestId, event.what);
  else conversation.asking.delete(event.requestId);
  const [what] = conversation.asking.values();
  for (const runner of runners)
    if (hasTurnOut(runner.loop) || runner.loop.asking) runner.dispatch({ type: "asking", what });
}

function onToolEnded(project: Project, conversation: Conversation, call: ToolCall): void {
  payerOf(project, conversation.id)?.runner.progress.noteCall(call);
  for (const runner of project.runners()) runner.takeEdits();
  conversation.writing.delete(call.callId);
  conversation.edited.push(...call.edited.map((path) => resolve(project.host.directory, path)));
  // Calls run side by side, so a watcher looks only when all their edits are known.
  if (conversation.writing.size > 0 || conversation.edited.length === 0) return;
  const edited = conversation.edited.splice(0);
  for (const { watcher } of project.runnersIn(conversation.id)) void watcher?.poll(edited);
}

/** Takes the conversation's stopped loop in hand: to wake it, or to guard its state file during the user's turn. */
function onUserSpoke(project: Project, conversation: Conversation): void {
  if (!conversation.busy) conversation.interrupting = false;
  conversation.busy = true;
  conversation.lastPromptId = undefined;
  greet(project, conversation.id);
  const latest = project.idleLoopOf(conversation.id);
  if (!latest || latest.sessionId !== conversation.id || !(isUnfinished(latest) || wakesOnMessage(latest))) return;
  const runner = project.open(latest.id);
  if (!runner || !wakesOnMessage(latest)) return;
  project.tasks.attempt(() => holdStateFile(runner));
  runner.dispatch({ type: "user-spoke" });
}
