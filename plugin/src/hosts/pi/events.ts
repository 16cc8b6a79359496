import type { ExtensionAPI, ExtensionContext, TurnEndEventResult } from "@earendil-works/pi-coding-agent";
import { SECOND } from "../../syntax/quantities.ts";
import { describePermission, describeQuestion } from "../common.ts";
import type { PiHost } from "./host.ts";
import { type Message, usageOf, userMessage } from "./messages.ts";

type HostOf = (context: ExtensionContext) => PiHost;

const HARMLESS_TOOLS = new Set(["read", "grep", "find", "ls", "auto-loop", "cancel-auto-loop"]);
const EDIT_TOOLS = new Set(["edit", "write"]);
/** Pi reports only the outermost of the dialogs that are open. */
const DIALOG = "dialog";

function followTurns(pi: ExtensionAPI, hostOf: HostOf): void {
  pi.on("agent_start", (_, context) => hostOf(context).session.beginRun());

  pi.on("message_end", ({ message }, context) => {
    const { session } = hostOf(context);
    if (message.role === "user") session.onUserMessage(message);
    else if (message.role === "assistant") session.onReply(message);
    // A tool that calls models itself, such as another extension's subagent.
    else if (message.role === "toolResult" && message.usage)
      session.report({ type: "usage", usage: usageOf(message.usage) });
  });

  pi.on("after_provider_response", ({ headers }, context) => {
    hostOf(context).session.retryAfterMs = Number(headers["retry-after"]) * SECOND || undefined;
  });

  // While this handler runs, Pi holds the user's commands back and loses an Esc. Only a headless run may linger.
  pi.on("agent_settled", async ({ aborted }, context) => {
    const { session, headless, widget } = hostOf(context);
    session.settle(aborted);
    widget?.refresh();
    await headless?.outlast();
  });

  pi.on("ui_prompt_start", ({ kind, title = kind }, context) => {
    const what = kind === "confirm" ? describePermission(title, []) : describeQuestion(title);
    hostOf(context).session.report({ type: "asked", requestId: DIALOG, what });
  });
  pi.on("ui_prompt_end", (_, context) => hostOf(context).session.report({ type: "answered", requestId: DIALOG }));
}

function followTools(pi: ExtensionAPI, hostOf: HostOf): void {
  const inputs = new Map<string, Record<string, unknown>>();

  pi.on("tool_call", ({ toolCallId: callId, toolName, input }, context) => {
    const { runtime, session } = hostOf(context);
    inputs.set(callId, input as Record<string, unknown>);
    return runtime.beforeTool(session.id, { callId, mayWrite: !HARMLESS_TOOLS.has(toolName) });
  });

  // Unlike `tool_result`, this also comes for a call that another extension has blocked.
  pi.on("tool_execution_end", ({ toolCallId: callId, toolName: name, isError }, context) => {
    const input = inputs.get(callId);
    inputs.delete(callId);
    const edited = !isError && EDIT_TOOLS.has(name) && input ? [`${input.path}`] : [];
    hostOf(context).session.report({ type: "tool-ended", callId, name, input, ok: !isError, edited });
  });
}

function followCompactions(pi: ExtensionAPI, hostOf: HostOf): void {
  // Pi refuses prompts until a manual compaction's last handler has returned.
  const endManual = (reason: string, { session }: PiHost): void => {
    if (reason === "manual") setImmediate(() => session.settle(false));
  };

  pi.on("session_before_compact", ({ reason }, context) => {
    const { runtime, session } = hostOf(context);
    if (session.wantsFreshContext && reason !== "manual") return { cancel: true };
    session.beginCompaction();
    return runtime.mayCallModel(session.id) ? undefined : { cancel: true };
  });

  pi.on("session_compact", ({ compactionEntry: { usage }, reason }, context) => {
    const host = hostOf(context);
    host.session.compacted = true;
    if (usage) host.session.report({ type: "usage", usage: usageOf(usage) });
    host.session.report({ type: "compacted" });
    endManual(reason, host);
  });

  pi.on("session_compact_failed", ({ reason }, context) => endManual(reason, hostOf(context)));
}

/**
 * Pi takes a transcript entry that cuts the context only after a model call. So a fresh context's first request is
 * trimmed here, and the cut is then made for good.
 */
function shapeContext(pi: ExtensionAPI, hostOf: HostOf): void {
  const isLoopsPrompt = ({ runtime, session }: PiHost): boolean => runtime.isLoopTurn(session.id);

  pi.on("context", ({ messages }, context): { messages: Message[] } | undefined => {
    const host = hostOf(context);
    const { runtime, session } = host;
    // A refusal has aborted the run, and Pi makes no request for one.
    if (!runtime.mayCallModel(session.id)) return undefined;
    if (session.wantsFreshContext && isLoopsPrompt(host))
      return { messages: messages.slice(messages.findLastIndex(({ role }) => role === "user")) };
    const briefing = session.compacted && runtime.briefing(session.id);
    // Straight after the summary, where it stays put for the rest of the turn.
    return briefing ? { messages: messages.toSpliced(1, 0, userMessage(briefing)) } : undefined;
  });

  pi.on("turn_end", ({ entries }, context): TurnEndEventResult | undefined => {
    const host = hostOf(context);
    if (!host.session.wantsFreshContext || !isLoopsPrompt(host)) return undefined;
    host.session.wantsFreshContext = false;
    const prompt = context.sessionManager
      .getBranch()
      .findLast((entry) => entry.type === "message" && entry.message.role === "user");
    const cut = { summary: "Earlier turns are left out on purpose.", firstKeptEntryId: prompt?.id ?? null };
    return { entries: [...entries, { type: "compaction", ...cut }] };
  });
}

export function followEvents(pi: ExtensionAPI, hostOf: HostOf): void {
  for (const follow of [followTurns, followTools, followCompactions, shapeContext]) follow(pi, hostOf);
}
