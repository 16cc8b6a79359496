import { resolve } from "node:path";
import { addIfNew } from "../basics/collections.ts";
import { advance, deliveriesOf } from "../conversation/conversation.ts";
import type { Delivery, HostEvent, ToolCall } from "../conversation/events.ts";
import { payerOf } from "../conversation/turns.ts";
import type { EventOf } from "../engine/events.ts";
import { isUnfinished, senderOf, wakesOnMessage } from "../engine/loop.ts";
import { endedWithQuestion, isAnswered } from "../engine/told.ts";
import { describeCall } from "../messages/activity.ts";
import { holdStateFile } from "./main-state-file.ts";
import type { Project } from "./project.ts";
import { catchUp } from "./recovery.ts";
import { wholeTurn } from "./replies.ts";
import type { Runner } from "./runner.ts";
import { showActivity } from "./scope.ts";
import type { OpenConversation } from "./services.ts";
import { endingsOf } from "./worktrees/endings.ts";

/** After these the agent may start or stop writing, so edits to state files are first booked to whoever made them. */
const WRITER_CHANGES: HostEvent["type"][] = ["tool-ended", "asked", "answered", "turn-ended"];

export function onHostEvent(project: Project, sessionId: string, event: HostEvent): void {
  if (event.type === "spawned") {
    project.adoptChild(sessionId, event.parentId);
    return;
  }
  const conversation = project.conversation(sessionId);
  const { id } = conversation.state;
  const inSubagent = sessionId !== id;
  if (WRITER_CHANGES.includes(event.type)) for (const runner of project.runners()) runner.takeEdits();
  const loops =
    event.type === "deleted" || event.type === "undone"
      ? project.loops().filter((loop) => loop.sessionId === id)
      : project.loopsInHand(id);
  const deliveries = deliveriesOf(conversation.state, loops, event, inSubagent);
  conversation.state = advance(conversation.state, event, inSubagent);
  for (const { writeWatch, loop } of project.runnersIn(id)) writeWatch?.hear(loop, conversation.state, event);
  const delivered = project.background.run(Promise.all(deliveries.map((delivery) => deliver(project, delivery))));

  if (event.type === "tool-ended") onToolEnded(project, conversation, sessionId, event);
  else if (event.type === "cut-off") payingRunner(project, conversation)?.turnWatch.noteCutOff(sessionId);
  else if (event.type === "deleted") project.forget(sessionId);
  else if (inSubagent) return;
  else if (event.type === "notified") takeLastSpeaker(project, conversation);
  else if (event.type === "opened") catchUp(project, id);
  else if (event.type === "user-spoke") onUserSpoke(project, id, event);
  else if (event.type === "turn-ended") void project.background.run(delivered.then(() => project.sweep(id)));
  if (event.type === "opened" || event.type === "user-spoke") endingsOf(project).watchFrom(id);
  project.changed(conversation);
}

/** Synchronous, but for replies. */
async function deliver(project: Project, { loopId, event }: Delivery): Promise<void> {
  const runner = project.open(loopId);
  if (event.type !== "replies") runner?.dispatch(event);
  // If a turn of the user's ends meanwhile, the loop's prompt looks unanswered, and must not be taken for that.
  else if (runner && addIfNew(runner.beingRead, event.promptId))
    runner.dispatch(await wholeTurn(project, runner, event).finally(() => runner.beingRead.delete(event.promptId)));
}

/** Takes the last loop to speak in hand, so that even a stopped one can refuse the calls that a job's notice causes. */
function takeLastSpeaker(project: Project, { state }: OpenConversation): void {
  const loopId = senderOf(state.lastPromptId ?? "");
  if (loopId) project.open(loopId);
}

function payingRunner(project: Project, { state }: OpenConversation): Runner | undefined {
  const payer = payerOf(state, project.loopsInHand(state.id), false);
  return payer && project.open(payer.loopId);
}

/** Each call gets one line of the loop's activity, as early as the host tells of it. */
export function showCall(project: Project, conversation: OpenConversation, call: Partial<ToolCall>): void {
  const runner = call.name ? payingRunner(project, conversation) : undefined;
  if (runner?.turnWatch.isUnshown(`${call.callId}`))
    showActivity(
      runner.loop,
      runner.files.folder,
      "tool",
      describeCall(`${call.name}`, call.input, project.host.directory),
    );
}

function onToolEnded(project: Project, conversation: OpenConversation, sessionId: string, call: ToolCall): void {
  const { state } = conversation;
  const runner = payingRunner(project, conversation);
  runner?.progress.noteCall(call);
  runner?.turnWatch.noteCall(sessionId, call);
  project.background.attempt(() => showCall(project, conversation, call));
  conversation.edited.push(...call.edited.map((path) => resolve(project.host.directory, path)));
  // Calls run side by side, so a watcher looks only when all their edits are known.
  if (state.writing.length > 0 || conversation.edited.length === 0) return;
  const edited = conversation.edited.splice(0);
  for (const { watcher } of project.runnersIn(state.id)) void watcher?.poll(edited);
}

/** Takes the conversation's stopped loop in hand: to wake it, or to guard its state file during the user's turn. */
function onUserSpoke(project: Project, sessionId: string, event: EventOf<"user-spoke">): void {
  catchUp(project, sessionId);
  const latest = project.idleLoopOf(sessionId);
  if (!latest || latest.sessionId !== sessionId || !(isUnfinished(latest) || wakesOnMessage(latest))) return;
  const runner = project.open(latest.id);
  if (runner && wakesOnMessage(latest))
    project.background.attempt(() => {
      holdStateFile(project, runner);
      runner.files.note({ run: undefined });
    });
  runner?.dispatch(event);
  if (runner && endedWithQuestion(latest) && isAnswered(runner.loop)) project.onAnswered?.(runner.loop);
}
