import { isIdleTriggered } from "../engine/definition.ts";
import { hasTurnOut, isActive, senderOf } from "../engine/loop.ts";
import { REJECTED } from "../engine/turn.ts";
import { withoutReasoning } from "../protocol/lines.ts";
import type { Conversation } from "../runtime/conversation.ts";
import type { Exchange, HostEvent } from "../runtime/host.ts";
import type { Project } from "../runtime/project.ts";
import type { Runner } from "../runtime/runner.ts";
import { search } from "../system/pattern.ts";

type TurnEnded = Extract<HostEvent, { type: "turn-ended" }>;

/** The loop that a prompt belongs to. It may have stopped, or be from before a restart. */
export function ownerOf(project: Project, promptId: string | undefined): Runner | undefined {
  if (promptId === undefined) return undefined;
  const sender = senderOf(promptId);
  return sender ? project.open(sender) : project.runners().find(({ loop }) => loop.turn?.ticket === promptId);
}

/** The loop that caused what the model is doing in this conversation or a child of it, and under which ticket. */
export function payerOf(
  project: Project,
  sessionId: string,
): { runner: Runner; ticket: string; replied: boolean } | undefined {
  const { id, promptId, lastPromptId, replied } = project.conversation(sessionId);
  const causes = ({ loop }: Runner): boolean => {
    const ticket = loop.turn?.ticket ?? "";
    if (loop.phase.name === "reviewing" && sessionId !== id) return true;
    // A message from the user in mid-turn does not end the work that the loop asked for.
    if (loop.phase.name === "working" && !replied.has(ticket)) return true;
    return promptId === undefined && ticket === lastPromptId && isActive(loop);
  };
  const cause = project.runnersIn(id).find(causes);
  const runner = cause ?? ownerOf(project, promptId);
  const ticket = cause?.loop.turn?.ticket ?? promptId;
  return runner && ticket ? { runner, ticket, replied: replied.has(ticket) } : undefined;
}

/** The parent's turn goes on after a rejection in a subagent, but the loop must not. */
export function onChildTurnEnded(project: Project, conversation: Conversation, event: TurnEnded): void {
  if (event.outcome !== "aborted" || event.by !== "rejection") return;
  const speaker = project.runnersIn(conversation.id).find(({ loop }) => hasTurnOut(loop));
  speaker?.dispatch({ type: "stop", status: "paused", reason: REJECTED, interrupt: false });
}

export function onTurnEnded(project: Project, conversation: Conversation, event: TurnEnded): void {
  const runners = project.runnersIn(conversation.id);
  const { interrupting } = conversation;
  const speaker = runners.find(({ loop }) => hasTurnOut(loop));
  const ticket = speaker?.loop.phase.name === "working" ? speaker.loop.turn?.ticket : undefined;
  // A final reply stands, whatever became of the user's message or the compaction after it.
  const answered = event.exchanges.filter(
    ({ promptId }) => event.outcome === "finished" || conversation.replied.has(promptId),
  );
  const cutShort = ticket !== undefined && !answered.some(({ promptId }) => promptId === ticket);
  const unanswered = ticket === undefined || cutShort;
  for (const runner of runners) runner.takeEdits();
  conversation.rest();

  if (event.outcome === "failed" && unanswered) speaker?.dispatch({ type: "turn-failed", failure: event.failure });
  if (event.outcome === "finished" && cutShort) answered.push({ promptId: ticket, replies: [] });
  if (event.outcome === "aborted" && (!interrupting || cutShort)) {
    if (unanswered) speaker?.dispatch({ type: "turn-aborted", by: event.by });
    // Esc asks for the floor, so a loop that would speak again at once stops too.
    for (const runner of interrupting ? [] : runners.filter(({ loop }) => isIdleTriggered(loop.definition))) {
      runner.dispatch({ type: "turn-aborted", by: event.by, replied: runner === speaker });
    }
  }
  void project.tasks.run(
    Promise.all(answered.map((exchange) => judge(project, exchange))).then(() => project.sweep(conversation)),
  );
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
