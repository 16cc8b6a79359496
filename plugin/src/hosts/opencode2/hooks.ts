import type { Runtime } from "../../runtime/api.ts";
import { PLUGIN_ID } from "../common.ts";
import { editedBy, HEADLESS_REFUSAL, isLoopCommandText, mayWrite } from "../opencode.ts";
import type { Context, OpenCode2Host } from "./host.ts";
import type { CallKind } from "./session.ts";

/** Why the host calls the model with no prompt: to take up the killed turn of this promptId, or for a shell's notice. */
async function causeOfCall(context: Context, sessionID: string): Promise<{ promptId?: string; isNotice?: boolean }> {
  const messages = await context.session.context({ sessionID });
  const last = messages.findLast(({ type }) => type === "user" || type === "synthetic" || type === "assistant");
  if (last?.type !== "synthetic") return {};
  if (last.metadata?.notice !== "restart") return { isNotice: last.metadata?.source === "shell" };
  const promptId = messages.findLast((message) => message.type === "user")?.metadata?.[PLUGIN_ID];
  return typeof promptId === "string" ? { promptId } : {};
}

export async function installHooks(context: Context, host: OpenCode2Host, runtime: Runtime): Promise<void> {
  const beforeModelCall = async (
    sessionID: string,
    kind: CallKind,
    delivered: (messageId: string) => boolean,
  ): Promise<void> => {
    const session = host.session(sessionID);
    const { log } = session;
    await session.caughtUp(kind);
    const isUnprompted = log.promptId === undefined && log.pendingIds.length === 0;
    const { promptId, isNotice } = isUnprompted ? await causeOfCall(context, sessionID) : {};
    if (promptId) log.admit(promptId, promptId);
    log.answer(promptId ? [promptId] : log.pendingIds.filter(delivered));
    if (isNotice && kind === "step") log.noteNotice();
    if (runtime.mayCallModel(sessionID)) return session.beginCall(kind);
    await session.interruption;
    throw new Error("The loop has stopped.");
  };

  // A throw from the prompt hook reaches `opencode run` as a bare 500. One before the model call is printed.
  const headless = new Set<string>();
  await context.session.hook("title", (request) => {
    if (headless.has(request.sessionID)) request.result = "Auto Loop";
  });

  await context.session.hook("prompt", ({ sessionID, messageID, metadata, prompt }) => {
    const session = host.session(sessionID);
    const promptId = (metadata?.[PLUGIN_ID] as string | undefined) ?? session.commandPrompt;
    // The terminal sends a command as a command. As text, it comes from `opencode run`.
    if (!promptId && isLoopCommandText(prompt.text)) return void headless.add(sessionID);
    headless.delete(sessionID);
    session.log.admit(messageID, promptId, prompt.text);
  });

  await context.session.hook("context", async ({ sessionID, messages }) => {
    if (headless.has(sessionID)) throw new Error(HEADLESS_REFUSAL);
    await beforeModelCall(sessionID, "step", (id) => messages.some((message) => message.id === id));
    const session = host.session(sessionID);
    if (session.compacted && session.log.promptId) session.briefing ??= runtime.briefing(sessionID);
    const text = session.briefing;
    if (text) messages.splice(1, 0, { role: "user", content: [{ type: "text", text }] } as never);
  });

  await context.session.hook("compaction", ({ sessionID }) => beforeModelCall(sessionID, "compaction", () => true));

  await context.session.hook("experimental.idle", async ({ sessionID, background }) => {
    const session = host.session(sessionID);
    await session.caughtUp();
    session.idleHookRan = true;
    const own = background.filter((job) => job.sessionID === sessionID);
    // A subagent's end wakes this conversation, and the hook runs again.
    if (own.some(({ kind }) => kind === "subagent")) return;
    session.log.jobs = own.flatMap((job) => (job.kind === "shell" ? [job.shellID] : []));
    session.compacted = false;
    session.log.end({ outcome: "finished" });
    // While the hook runs the host shows the conversation as busy, so Esc reaches a loop between its turns.
    await runtime.nextPrompt(sessionID);
  });

  await context.tool.hook("execute.before", ({ sessionID, id, tool, input }) =>
    runtime.beforeTool(sessionID, { callId: id, name: tool, input, mayWrite: mayWrite(tool) }),
  );

  await context.tool.hook("execute.after", (call) => {
    const { sessionID, id, tool, input } = call;
    const exit = call.status === "completed" ? (call.result.output as { exit?: unknown } | undefined)?.exit : 1;
    const ok = exit === undefined || exit === 0;
    runtime.report(sessionID, {
      type: "tool-ended",
      callId: id,
      name: tool,
      input,
      ok,
      output: call.status === "completed" ? JSON.stringify(call.result.content) : undefined,
      edited: ok ? editedBy(tool, input) : [],
    });
    return runtime.afterTool(sessionID);
  });
}
