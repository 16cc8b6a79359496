import { resolve } from "node:path";
import { isIdleTriggered } from "../loop/definition.ts";
import { wakesOnMessage } from "../loop/lifecycle.ts";
import { hasTurnOut, isActive, isPaused, senderOf } from "../loop/state.ts";
import { withoutReasoning } from "../protocol/lines.ts";
import { search } from "../system/pattern.ts";
import type { Conversation } from "./conversation.ts";
import type { Exchange, HostEvent, ToolCall } from "./host.ts";
import type { Project } from "./project.ts";
import { greet } from "./recovery.ts";
import type { Runner } from "./runner.ts";
import { holdStateFile } from "./state-file-handover.ts";

/** The loop that a prompt belongs to. It may have stopped, or be from before a restart. */
function ownerOf(project: Project, promptId: string | undefined): Runner | undefined {
  if (promptId === undefined) return undefined;
  const sender = senderOf(promptId);
  return sender ? project.open(sender) : project.runners().find(({ loop }) => loop.turn?.ticket === promptId);
}

/** The loop that a model call in this conversation or in a child of it is made for, and the ticket it is made under. */
export function payerOf(project: Project, sessionId: string): { runner: Runner; ticket: string } | undefined {
  const conversation = project.conversation(sessionId);
  const isChild = sessionId !== conversation.id;
  const reviewing = isChild
    ? project.runnersIn(conversation.id).find(({ loop }) => loop.phase.name === "reviewing")
    : undefined;
  const runner = reviewing ?? ownerOf(project, conversation.promptId);
  const ticket = reviewing?.loop.turn?.ticket ?? conversation.promptId;
  return runner && ticket ? { runner, ticket } : undefined;
}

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
  if (event.type === "deleted") project.forget(sessionId);
  project.changed(conversation);
}

/** Events that count only in the conversation itself, and not in its subagents. */
function onOwnEvent(project: Project, conversation: Conversation, event: HostEvent): void {
  switch (event.type) {
    case "opened":
      greet(project, conversation.id);
      break;
    case "user-spoke": {
      if (!conversation.busy) conversation.interrupting = false;
      conversation.busy = true;
      greet(project, conversation.id);
      const latest = project.idleLoopOf(conversation.id);
      if (latest && wakesOnMessage(latest) && latest.sessionId === conversation.id) reviveOnMessage(project, latest.id);
      break;
    }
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
      for (const loop of project
        .loopsOf(conversation.id)
        .filter((loop) => (isActive(loop) || isPaused(loop)) && loop.sessionId === conversation.id)) {
        project
          .open(loop.id)
          ?.dispatch({ type: "stop", status: "cancelled", reason: "its conversation was deleted", interrupt: false });
      }
      conversation.rest();
      break;
  }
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
  ownerOf(project, conversation.promptId)?.progress.noteCall(call);
  const edited = call.edited.map((path) => resolve(project.host.directory, path));
  for (const runner of project.runnersIn(conversation.id)) {
    runner.takeEdits();
    if (edited.length > 0) void runner.watcher?.poll(edited);
  }
  conversation.writing.delete(call.callId);
}

function onTurnEnded(
  project: Project,
  conversation: Conversation,
  event: Extract<HostEvent, { type: "turn-ended" }>,
): void {
  const runners = project.runnersIn(conversation.id);
  const { interrupting } = conversation;
  for (const runner of runners) runner.takeEdits();
  conversation.rest();
  const speaker = runners.find(({ loop }) => hasTurnOut(loop));
  const working = speaker?.loop.phase.name === "working";

  if (event.outcome === "failed") speaker?.dispatch({ type: "turn-failed", failure: event.failure });
  else if (event.outcome === "aborted") {
    const target = speaker ?? runners.find(({ loop }) => isActive(loop) && isIdleTriggered(loop.definition));
    if (!interrupting || working) target?.dispatch({ type: "turn-aborted", by: event.by });
  } else {
    // A turn that began is over now, even if the user's message took all its replies.
    const ticket = working ? speaker.loop.turn?.ticket : undefined;
    const unheard =
      ticket && !event.exchanges.some(({ promptId }) => promptId === ticket) ? [{ promptId: ticket, replies: [] }] : [];
    const judged = [...event.exchanges, ...unheard].map((exchange) => judge(project, exchange));
    void project.tasks.run(Promise.all(judged).then(() => project.sweep(conversation)));
  }
}

async function judge(project: Project, { promptId: ticket, replies }: Exchange): Promise<void> {
  const runner = ownerOf(project, ticket);
  if (!runner) return;
  const { definition, sessionId } = runner.loop;
  const watchesProgress = definition.kind === "timebox" || (definition.kind === "goal" && definition.stall > 0);
  // What can't be seen is not held against the agent.
  const progress = !watchesProgress || (await runner.progress.madeSinceLastAsked().catch(() => true));
  const patterns = definition.kind === "rule" ? definition.doneWhen.filter((when) => when.type === "regex") : [];
  const found = patterns.length > 0 && (await search(patterns, replies.map(withoutReasoning)).catch(() => false));
  if (found === "too-slow") {
    project.notify(sessionId, {
      level: "warning",
      text: "A pattern in the rule took over a second, and counts as no match.",
    });
  }
  runner.dispatch({ type: "turn-finished", ticket, replies, progress, matched: found === true });
}

function reviveOnMessage(project: Project, id: string): void {
  const runner = project.open(id);
  if (!runner) return;
  project.tasks.attempt(() => holdStateFile(runner));
  runner.dispatch({ type: "user-spoke" });
}
