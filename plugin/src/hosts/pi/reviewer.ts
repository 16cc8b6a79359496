import type { ExtensionAPI, ExtensionContext } from "@earendil-works/pi-coding-agent";
import { messageOf } from "../../basics/refusal.ts";
import type { Runtime } from "../../runtime/api.ts";
import type { ReviewRequest } from "../../runtime/host.ts";
import { splitModel } from "../common.ts";
import { type MessageOf, textOf, usageOf, userMessage } from "./messages.ts";
import { REVIEWER_TOOLS, runReviewerTool } from "./reviewer-tools.ts";

/** A loop need not have a budget, and a reviewer must still come to an end. */
const MOST_CALLS = 50;
const RETRIES = 2;

/** One loading of the extension. Pi throws at any use of it after a reload or a change of conversation. */
export interface Link {
  pi: ExtensionAPI;
  context: ExtensionContext;
}

interface Reviewer {
  id: string;
  runtime: Runtime;
  linked(): Promise<Link>;
}

type ToolCall = Extract<MessageOf<"assistant">["content"][number], { type: "toolCall" }>;

async function answer(call: ToolCall, directory: string): Promise<MessageOf<"toolResult">> {
  const { text, isError } = await runReviewerTool(directory, call.name, call.arguments).then(
    (text) => ({ text, isError: false }),
    (error) => ({ text: messageOf(error), isError: true }),
  );
  const content = [{ type: "text" as const, text }];
  return { role: "toolResult", toolCallId: call.id, toolName: call.name, content, isError, timestamp: Date.now() };
}

/** Pi has no subagents, so this is one: an empty context, and tools that only read. Gives its final reply. */
export async function review({ id, runtime, linked }: Reviewer, request: ReviewRequest): Promise<string> {
  const { pi, context } = await linked();
  const { modelRegistry, cwd } = context;
  const named = request.model ? splitModel(request.model) : undefined;
  const model = named ? modelRegistry.find(named.providerID, named.modelID) : context.model;
  if (!model) throw new Error(`Pi knows no model ${request.model ?? "for this conversation"}`);
  const level = named ? "off" : pi.getThinkingLevel();
  const { signal } = request;
  const options = { signal, sessionId: id, maxRetries: RETRIES, reasoning: level === "off" ? undefined : level };
  const messages: MessageOf<"user" | "assistant" | "toolResult">[] = [userMessage(request.prompt)];

  for (let count = 0; count < MOST_CALLS; count++) {
    signal.throwIfAborted();
    if (!runtime.mayCallModel(id)) throw new Error("The loop has stopped.");
    const reply = await modelRegistry.streamSimple(model, { messages, tools: REVIEWER_TOOLS }, options).result();
    const { usage, provider, stopReason } = reply;
    runtime.report(id, { type: "usage", usage: usageOf(usage) });
    (await linked()).pi.appendUsage?.({ kind: "auto-loop review", provider, model: reply.model, usage });
    if (stopReason === "error" || stopReason === "aborted") throw new Error(reply.errorMessage ?? stopReason);
    const calls = reply.content.filter((part) => part.type === "toolCall");
    if (calls.length === 0) return textOf(reply);
    messages.push(reply, ...(await Promise.all(calls.map((call) => answer(call, cwd)))));
  }
  throw new Error(`it gave no verdict in ${MOST_CALLS} model calls`);
}
