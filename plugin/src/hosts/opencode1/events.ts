import type { Event, Part } from "@opencode-ai/sdk/v2";
import type { Runtime } from "../../runtime/api.ts";
import { askedIn, describePermission } from "../common.ts";
import { usageOf } from "../opencode.ts";
import type { OpenCode1Host } from "./host.ts";

export function onEvent(host: OpenCode1Host, runtime: Runtime, event: Event): void {
  switch (event.type) {
    case "session.created": {
      const { id, parentID } = event.properties.info;
      host.session(id).parentId = parentID;
      if (parentID) runtime.report(id, { type: "spawned", parentId: parentID });
      break;
    }
    case "session.updated": {
      const { id, revert } = event.properties.info;
      const session = host.session(id);
      if (revert && revert.messageID !== session.revertedTo) void host.reportUndo(id, revert.messageID);
      session.revertedTo = revert?.messageID;
      break;
    }
    case "session.deleted": {
      const { id } = event.properties.info;
      host.sessions.get(id)?.log.close();
      host.sessions.delete(id);
      runtime.report(id, { type: "deleted" });
      break;
    }
    case "session.status": {
      // `session.idle` only repeats this.
      const { sessionID, status } = event.properties;
      if (status.type === "idle") onIdle(host, sessionID);
      else if (status.type === "busy") host.session(sessionID).log.beginWork();
      else runtime.report(sessionID, { type: "retrying", until: status.next, message: status.message });
      break;
    }
    case "session.error": {
      const { sessionID, error } = event.properties;
      if (sessionID) host.session(sessionID).error = error;
      break;
    }
    case "session.compacted":
      Object.assign(host.session(event.properties.sessionID), { compacted: true, briefing: undefined });
      runtime.report(event.properties.sessionID, { type: "compacted" });
      break;
    case "message.updated": {
      const { info } = event.properties;
      const session = host.session(info.sessionID);
      if (info.role === "assistant" && session.log.working) session.assistants.set(info.id, info);
      break;
    }
    case "message.part.updated":
      onPart(host, runtime, event.properties.part);
      break;
    case "permission.asked": {
      const { sessionID, id, permission, patterns } = event.properties;
      runtime.report(sessionID, { type: "asked", requestId: id, what: describePermission(permission, patterns) });
      break;
    }
    case "question.asked": {
      const { sessionID, id, questions } = event.properties;
      runtime.report(sessionID, { type: "asked", requestId: id, ...askedIn(questions) });
      break;
    }
    case "permission.replied":
    case "question.replied":
    case "question.rejected": {
      const { sessionID, requestID } = event.properties;
      host.session(sessionID).rejected =
        event.type === "question.rejected" || ("reply" in event.properties && event.properties.reply === "reject");
      runtime.report(sessionID, { type: "answered", requestId: requestID });
      break;
    }
  }
}

function onPart(host: OpenCode1Host, runtime: Runtime, part: Part): void {
  const session = host.session(part.sessionID);
  const message = session.assistants.get(part.messageID);
  const ended =
    part.type === "step-finish" ||
    (part.type === "text" && part.time?.end) ||
    (part.type === "tool" && part.state.status === "error");
  if (!message || !ended || session.seenParts.has(part.id)) return;
  session.seenParts.add(part.id);
  if (part.type === "step-finish") runtime.report(part.sessionID, { type: "usage", usage: usageOf(part) });
  if (part.type === "step-finish" && part.reason === "stop" && !message.summary)
    session.log.markReplied(session.prompts.get(message.parentID));
  if (part.type === "step-finish" && ["unknown", "other"].includes(part.reason))
    runtime.report(part.sessionID, { type: "cut-off" });
  if (part.type === "text" && !message.summary)
    session.log.addReply(session.prompts.get(message.parentID), message.id, part.text);
  // The hook after a tool call fires only on success.
  if (part.type === "tool") {
    runtime.report(part.sessionID, {
      type: "tool-ended",
      callId: part.callID,
      name: part.tool,
      input: part.state.input,
      ok: false,
      edited: [],
    });
  }
}

function onIdle(host: OpenCode1Host, id: string): void {
  const session = host.sessions.get(id);
  const last = session?.lastAssistant;
  // After an error or an abort the first idle comes too early, and a prompt sent on it is lost. A second one follows.
  if (!session?.log.working || (last && !last.time.completed)) return;
  const outcome = session.outcome();
  const hasSubagentAtWork = (parentId: string): boolean =>
    [...host.sessions.values()].some((child) => child.parentId === parentId && child.log.working);
  session.held = outcome.outcome === "finished" && hasSubagentAtWork(id);
  if (session.held) return;
  session.end(outcome);
  if (session.isFree) for (const notice of session.heldNotes.splice(0)) void host.writeNote(id, notice);
  const parent = host.sessions.get(session.parentId ?? "");
  if (parent?.held && !hasSubagentAtWork(session.parentId ?? "")) parent.log.expectWork();
}
