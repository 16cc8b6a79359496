import type { ExtensionAPI, TurnEndEventResult } from "@earendil-works/pi-coding-agent";
import type { HostOf, PiHost } from "./host.ts";
import { type Message, usageOf, userMessage } from "./messages.ts";

export function followCompactions(pi: ExtensionAPI, hostOf: HostOf): void {
  // Pi refuses prompts until a manual compaction's last handler has returned.
  const endManual = (reason: string, { session }: PiHost): void => {
    if (reason === "manual") setImmediate(() => session.endManualCompaction());
  };

  pi.on("session_before_compact", ({ reason }, context) => {
    const { runtime, session } = hostOf(context);
    if (session.wantsFreshContext && reason !== "manual") return { cancel: true };
    session.beginCompaction();
    return runtime.mayCallModel(session.id) ? undefined : { cancel: true };
  });

  pi.on("session_compact", ({ compactionEntry: { usage }, reason }, context) => {
    const host = hostOf(context);
    Object.assign(host.session, { compacted: true, briefing: undefined });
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
export function shapeContext(pi: ExtensionAPI, hostOf: HostOf): void {
  const isLoopsPrompt = ({ runtime, session }: PiHost): boolean => runtime.isLoopTurn(session.id);

  pi.on("context", ({ messages }, context): { messages: Message[] } | undefined => {
    const host = hostOf(context);
    const { runtime, session } = host;
    // A refusal has aborted the run, and Pi makes no request for one.
    if (!runtime.mayCallModel(session.id)) return undefined;
    if (session.wantsFreshContext && isLoopsPrompt(host)) {
      session.briefing = undefined;
      return { messages: messages.slice(messages.findLastIndex(({ role }) => role === "user")) };
    }
    if (session.compacted) session.briefing ??= runtime.briefing(session.id);
    return session.briefing ? { messages: messages.toSpliced(1, 0, userMessage(session.briefing)) } : undefined;
  });

  // Going back in the conversation's tree is as near as Pi comes to an undo.
  pi.on("session_tree", ({ newLeafId, summaryEntry }, context) => {
    const { session } = hostOf(context);
    const kept = context.sessionManager.getEntry((summaryEntry ? summaryEntry.parentId : newLeafId) ?? "");
    const firstLeft = context.sessionManager.getEntries().find((entry) => entry.parentId === (kept?.id ?? null));
    session.briefing = undefined;
    if (firstLeft) session.report({ type: "undone", since: Date.parse(firstLeft.timestamp) });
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
