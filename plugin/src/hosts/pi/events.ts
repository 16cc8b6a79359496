// What Pi's events mean to the runtime.

// @ts-expect-error Pi supplies this to its extensions. tsconfig.json must not map it, as Bun would follow that path.
import { isContextOverflow, isRetryableAssistantError } from "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { retryTimeIn } from "../../basics/retry-after.ts";
import type { Failure } from "../../engine/events.ts";
import { TOOLS } from "../../runtime/catalog.ts";
import { askedIn, describePermission } from "../common.ts";
import type { HostOf } from "./host.ts";
import { type MessageOf, usageOf } from "./messages.ts";

const HARMLESS_TOOLS = new Set(["read", "grep", "find", "ls", ...Object.keys(TOOLS)]);
const EDIT_TOOLS = new Set(["edit", "write"]);
/** Pi reports only the outermost of the dialogs that are open. */
const DIALOG = "dialog";

function causeOf(message: MessageOf<"assistant">): Failure["cause"] {
  return isContextOverflow(message) ? "overflow" : isRetryableAssistantError(message) ? "temporary" : undefined;
}

export function followTurns(pi: ExtensionAPI, hostOf: HostOf): void {
  pi.on("agent_start", (_, context) => hostOf(context).session.beginRun());

  pi.on("message_end", ({ message }, context) => {
    const { session } = hostOf(context);
    if (message.role === "user") session.onUserMessage(message);
    else if (message.role === "assistant") session.onReply(message, causeOf(message), pi.getSettings?.().retry);
    // A tool that calls models itself, such as another extension's subagent.
    else if (message.role === "toolResult" && message.usage)
      session.report({ type: "usage", usage: usageOf(message.usage) });
  });

  pi.on("after_provider_response", ({ headers }, context) => {
    hostOf(context).session.retryAt = retryTimeIn(headers, Date.now());
  });

  // While this handler runs, Pi holds the user's commands back and loses an Esc. Only a headless run may linger.
  pi.on("agent_settled", async ({ aborted }, context) => {
    const { session, headless, widget } = hostOf(context);
    session.settle(aborted);
    widget?.refresh();
    await headless?.outlast();
  });

  pi.on("ui_prompt_start", ({ kind, title = kind }, context) => {
    const what = kind === "confirm" ? describePermission(title, []) : askedIn([{ question: title }]).what;
    // With no `question`, as ending the turn would leave an extension's dialog open.
    hostOf(context).session.report({ type: "asked", requestId: DIALOG, what });
  });
  pi.on("ui_prompt_end", (_, context) => hostOf(context).session.report({ type: "answered", requestId: DIALOG }));
}

export function followTools(pi: ExtensionAPI, hostOf: HostOf): void {
  const inputs = new Map<string, Record<string, unknown>>();

  pi.on("tool_call", ({ toolCallId: callId, toolName, input }, context) => {
    const { runtime, session } = hostOf(context);
    inputs.set(callId, input as Record<string, unknown>);
    return runtime.beforeTool(session.id, { callId, name: toolName, input, mayWrite: !HARMLESS_TOOLS.has(toolName) });
  });

  // Unlike `tool_result`, this also comes for a call that another extension has blocked.
  pi.on("tool_execution_end", ({ toolCallId: callId, toolName: name, isError, result }, context) => {
    const input = inputs.get(callId);
    inputs.delete(callId);
    const edited = !isError && EDIT_TOOLS.has(name) && input ? [`${input.path}`] : [];
    const output = JSON.stringify(result?.content);
    const { runtime, session } = hostOf(context);
    session.report({ type: "tool-ended", callId, name, input, output, ok: !isError, edited });
    return runtime.afterTool(session.id);
  });
}
