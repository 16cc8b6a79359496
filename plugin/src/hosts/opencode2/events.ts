import type { Runtime } from "../../runtime/api.ts";
import type { Failure, TurnOutcome } from "../../runtime/host.ts";
import { askedIn, describePermission } from "../common.ts";
import { usageOf } from "../opencode.ts";
import type { Context, OpenCode2Host } from "./host.ts";

type Event = ReturnType<Context["event"]["subscribe"]> extends AsyncIterable<infer Each> ? Each : never;
type HostError = Extract<Event, { type: "session.execution.failed" }>["data"]["error"];

const CAUSES: Record<string, Failure["cause"]> = {
  "provider.auth": "auth",
  "provider.quota": "quota",
  "provider.rate-limit": "temporary",
  "provider.internal": "temporary",
  "provider.transport": "temporary",
  "provider.timeout": "temporary",
  "provider.invalid-output": "temporary",
};

function failureOf({ type, message, status = 0, retryAfterMs, response }: HostError): Failure {
  const cause = type === "provider.unknown" && status < 400 ? "temporary" : CAUSES[type];
  const retryAt = retryAfterMs ? Date.now() + retryAfterMs : undefined;
  return { message, body: response?.body, retryAt, cause, status: status >= 400 ? status : undefined };
}

export function onEvent(host: OpenCode2Host, runtime: Runtime, event: Event): void {
  const data: { sessionID?: string } = event.type === "form.created" ? event.data.form : (event.data as object);
  const id = data.sessionID;
  const isHere = event.location?.directory === host.directory;
  // A waiting loop's conversation may have been deleted without ever reaching a hook of this instance.
  if (id && event.type === "session.deleted" && (host.sessions.delete(id) || runtime.isRunning()))
    runtime.report(id, { type: "deleted" });
  if (!id || !(isHere || host.sessions.has(id)) || event.type === "session.deleted") return;
  const session = host.session(id);
  const end = (outcome: TurnOutcome): void => {
    session.endCall();
    session.compacted = false;
    session.log.end(outcome);
  };

  switch (event.type) {
    case "session.created":
      session.parentId = event.data.parentID;
      if (event.data.parentID) runtime.report(id, { type: "spawned", parentId: event.data.parentID });
      break;
    case "session.execution.started":
      session.idleHookRan = false;
      session.log.beginWork();
      break;
    case "session.execution.succeeded":
      if (!session.idleHookRan) end({ outcome: "finished" });
      break;
    case "session.execution.failed":
      end({ outcome: "failed", failure: failureOf(event.data.error) });
      break;
    case "session.execution.interrupted":
      // A rejected permission and a dismissed question both end as "shutdown", and so does the host's own.
      if (event.data.reason === "user" || session.rejected)
        end({ outcome: "aborted", by: session.rejected ? "rejection" : "interrupt" });
      session.rejected = false;
      break;
    case "session.revert.staged":
      void host.reportUndo(id, event.data.revert.messageID);
      break;
    case "session.inbox.cancelled":
      session.log.withdraw(event.data.inboxID);
      break;
    case "session.text.ended":
      session.log.addReply(session.log.promptId, event.data.assistantMessageID, event.data.text);
      break;
    case "session.step.ended":
    case "session.step.failed":
      runtime.report(id, { type: "usage", usage: usageOf(event.data) });
      if (event.type === "session.step.ended" && event.data.finish === "stop")
        session.log.markReplied(session.log.promptId);
      session.endCall("step");
      break;
    // A call that is retried, or that overflows, has no ending of its own.
    case "session.retry.scheduled":
      runtime.report(id, { type: "retrying", until: event.data.at, message: event.data.error.message });
      session.endCall("step");
      break;
    case "session.compaction.started":
      session.endCall("step");
      break;
    case "session.compaction.ended":
      Object.assign(session, { compacted: true, briefing: undefined });
      runtime.report(id, { type: "usage", usage: usageOf(event.data) });
      runtime.report(id, { type: "compacted" });
      session.endCall("compaction");
      break;
    case "session.compaction.failed":
      session.endCall("compaction");
      break;
    case "session.step.started":
      session.rejected = false;
      break;
    case "permission.asked":
      runtime.report(id, {
        type: "asked",
        requestId: event.data.id,
        what: describePermission(event.data.action, event.data.resources),
      });
      break;
    case "permission.replied":
      session.rejected = event.data.reply === "reject";
      runtime.report(id, { type: "answered", requestId: event.data.requestID });
      break;
    case "form.created":
      runtime.report(id, {
        type: "asked",
        requestId: event.data.form.id,
        ...askedIn(event.data.form.fields.map((field) => ({ ...field, question: field.description }))),
      });
      break;
    case "form.replied":
    case "form.cancelled":
      session.rejected = event.type === "form.cancelled";
      runtime.report(id, { type: "answered", requestId: event.data.id });
      break;
  }
}
