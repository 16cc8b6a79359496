import { setImmediate as nextRound } from "node:timers/promises";
import type {
  ClientContext,
  ContentBlock,
  ContentChunk,
  PromptResponse,
  RequestPermissionRequest,
  RequestPermissionResponse,
  SessionUpdate,
  ToolCallUpdate,
} from "@agentclientprotocol/sdk/unstable";
import type { Failure, TurnOutcome } from "../../runtime/host.ts";
import { failureOf as failureOfCodex } from "../codex/failures.ts";
import { withoutMentions } from "../codex/mentions.ts";
import type { TurnError } from "../codex/protocol.ts";
import { describePermission } from "../common.ts";
import type { AgentLaunch } from "../driven/agent.ts";
import { DrivenConversation } from "../driven/conversation.ts";
import { INTERRUPTED } from "../turn-log.ts";
import { codexNotesOf, failureInChunk, failureOf, terminalOutputOf, tokensOf } from "./dialects.ts";
import { Meter } from "./meter.ts";

export interface Link {
  agent: ClientContext;
  /** As the agent gives it in its greeting. */
  name: string;
  launch: AgentLaunch;
  /** Gives the agent's loss in place of the error, where that is its cause. */
  explain(error: unknown): Promise<never>;
  /** The skills that `$name` would read into a prompt. */
  skills(): Promise<string[]>;
  onNoUsage(): void;
}

const EDITS = ["edit", "delete", "move"];

export class Session extends DrivenConversation {
  readonly meter: Meter;
  model?: string;
  readonly #link: Link;
  readonly #calls = new Map<string, ToolCallUpdate & { printed: string }>();
  /** Between turns an agent may replay the conversation, or greet the user. */
  #isPrompted = false;
  /** The message that a chunk would continue. */
  #message?: Pick<ContentChunk, "messageId"> & { lastChunk: string };
  #codex: { hasFailed?: boolean; retried?: TurnError } = {};

  constructor(link: Link, id: string, isResumed = false) {
    super(id, link.launch);
    this.#link = link;
    this.meter = new Meter((usage) => this.report({ type: "usage", usage }), isResumed);
  }

  protected async prompt(text: string): Promise<TurnOutcome> {
    const { agent, name, explain, skills, onNoUsage } = this.#link;
    const prompt: ContentBlock[] = [{ type: "text", text: withoutMentions(text, await skills()) }];
    if (this.stopping.signal.aborted) return INTERRUPTED;
    this.#calls.clear();
    [this.#isPrompted, this.#message, this.#codex] = [true, undefined, {}];
    const answer: { response?: PromptResponse; failure?: Failure } = await agent
      .request("session/prompt", { sessionId: this.id, prompt })
      .catch(explain)
      .then(
        (response) => ({ response }),
        (error) => ({ failure: failureOf(error) }),
      );
    // The SDK may hand over a response ahead of the updates that came just before it.
    await nextRound();
    this.#isPrompted = false;
    const ending = this.#outcomeOf(answer.response, answer.failure);
    const isFinished = ending.outcome === "finished";
    if (!this.meter.endTurn(answer.response && tokensOf(answer.response, name), isFinished) && isFinished) onNoUsage();
    return ending;
  }

  #outcomeOf(response?: PromptResponse, error?: Failure): TurnOutcome {
    // Some agents answer a cancellation with an error.
    if (response?.stopReason === "cancelled" || (error && this.stopping.signal.aborted)) return INTERRUPTED;
    const failure = error ?? this.#hiddenFailure(response);
    return failure ? { outcome: "failed", failure } : { outcome: "finished" };
  }

  #hiddenFailure(response?: PromptResponse): Failure | undefined {
    if (response?.stopReason === "refusal") return { message: "The model refused to go on" };
    // With no word of a reply, it was not the output that ran out. Gemini CLI says so of a request that won't fit.
    if (response?.stopReason === "max_tokens" && !this.#message)
      return { message: "The conversation no longer fits the model", cause: "overflow" };
    const { hasFailed, retried } = this.#codex;
    if (!hasFailed) return failureInChunk(this.#message?.lastChunk ?? "");
    const message = this.replies.at(-1)?.trim() || "The turn failed";
    return failureOfCodex({
      message,
      codexErrorInfo: /high demand/.test(message) ? "internalServerError" : retried?.codexErrorInfo,
    });
  }

  protected cancel(): Promise<void> {
    return this.#link.agent.notify("session/cancel", { sessionId: this.id });
  }

  hear(update: SessionUpdate): void {
    if (update.sessionUpdate === "usage_update") this.meter.update(update);
    if (!this.#isPrompted) return;
    if (update.sessionUpdate === "agent_message_chunk") this.#onChunk(update);
    else if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update")
      this.#onTool(update, terminalOutputOf(update));
    else if (update.sessionUpdate === "compaction_update" && update.status === "completed")
      this.report({ type: "compacted" });
    else if (update.sessionUpdate === "session_info_update") this.#onInfo(update);
  }

  #onChunk({ content, messageId, _meta }: ContentChunk): void {
    if (content.type !== "text") return;
    const begun = this.#message && this.#message.messageId === messageId ? this.replies.pop() : "";
    // After a broken stream, Gemini CLI begins the message anew.
    this.replies.push(`${_meta?.reset ? "" : begun}${content.text}`);
    this.#message = { messageId, lastChunk: content.text };
  }

  #onInfo(update: SessionUpdate): void {
    const { hasFailed, retried } = codexNotesOf(update);
    if (hasFailed) [this.#codex.hasFailed, this.#message] = [true, undefined];
    if (!retried) return;
    this.#codex.retried = retried;
    this.report({ type: "retrying", until: Date.now(), message: retried.additionalDetails ?? retried.message });
  }

  /** An update has only the fields that changed. */
  #onTool(update: ToolCallUpdate, printed: string): void {
    const { toolCallId: callId, status } = update;
    const known = this.#calls.get(callId);
    const call = { ...known, ...update, printed: (known?.printed ?? "") + printed };
    if (known?.status === "completed" || known?.status === "failed") return;
    if (!known) this.#message = undefined;
    const isOver = status === "completed" || status === "failed";
    this.#calls.set(callId, isOver ? { toolCallId: callId, status, printed: "" } : call);
    if (!isOver) return;
    const { kind, title, rawInput, locations, content } = call;
    const ok = status === "completed";
    const texts = content?.filter(({ type }) => type !== "terminal") ?? [];
    const edited = ok && EDITS.includes(kind ?? "") ? (locations ?? []).map(({ path }) => path) : [];
    // Gemini CLI gives no input. The title has the command, and only a diff tells two edits of a file apart.
    const diffs = texts.filter(({ type }) => type === "diff");
    const [input, output] = [rawInput ?? [title, diffs], JSON.stringify([texts, call.printed])];
    this.report({ type: "tool-ended", callId, name: kind ?? "other", input, output, ok, edited });
    if ([...this.#calls.values()].some(({ status }) => status !== "completed" && status !== "failed")) return;
    // The protocol does not show model calls. One follows when the last tool has ended.
    this.meter.expectCall();
    this.noteModelCall();
  }

  async answer({ toolCall, options }: RequestPermissionRequest): Promise<RequestPermissionResponse> {
    const { kind, title } = { ...this.#calls.get(toolCall.toolCallId), ...toolCall };
    // A lasting permission would outlive the loop, in the user's settings.
    const [allow, reject] = ["allow_once", "reject_once"].map((wanted) => options.find(({ kind }) => kind === wanted));
    const what = describePermission(kind ?? "", [title ?? "a tool"]);
    const chosen = (await this.permit({ what }, allow ? undefined : "question")) ? allow : reject;
    if (!chosen || this.stopping.signal.aborted) return { outcome: { outcome: "cancelled" } };
    return { outcome: { outcome: "selected", optionId: chosen.optionId } };
  }
}
