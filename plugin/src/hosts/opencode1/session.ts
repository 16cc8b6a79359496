import type { AssistantMessage } from "@opencode-ai/sdk/v2";
import { retryTimeIn } from "../../basics/retry-after.ts";
import type { Failure, HostEvent, Notice, OutgoingPrompt, TurnOutcome } from "../../runtime/host.ts";
import { INTERRUPTED, TurnLog } from "../turn-log.ts";

/** Who a prompt is for. The host forgets all three unless each prompt names them. */
export interface Speaker {
  agent?: string;
  model?: { providerID: string; modelID: string };
  variant?: string;
}

export type HostError = NonNullable<AssistantMessage["error"]>;

export function failureOf(error: HostError): Failure {
  const message = "message" in error.data ? `${error.data.message}` : error.name;
  if (error.name === "ProviderAuthError") return { message, cause: "auth" };
  if (error.name === "ContextOverflowError") return { message, cause: "overflow" };
  if (error.name !== "APIError") return { message };
  const { statusCode: status, isRetryable, responseHeaders, responseBody: body } = error.data;
  return {
    message,
    body,
    status,
    cause: isRetryable ? "temporary" : undefined,
    retryAt: retryTimeIn(responseHeaders, Date.now()),
  };
}

/** One conversation as OpenCode 1 shows it. */
export class Session {
  readonly log: TurnLog;
  speaker?: Speaker;
  parentId?: string;
  /** The prompt that each of this turn's user messages stands for. A compaction's stand for the one before them. */
  readonly prompts = new Map<string, string | undefined>();
  readonly assistants = new Map<string, AssistantMessage>();
  /** Parts are sent again when they are updated. */
  readonly seenParts = new Set<string>();
  error?: HostError;
  rejected = false;
  compacted = false;
  /** The briefing added to a message after a compaction. Later requests repeat it, for the provider's cache. */
  briefing?: { messageId: string; text: string };
  revertedTo?: string;
  /** The host is idle, and the turn is held open for a background subagent. */
  held = false;
  /** A prompt of ours is on its way, so a note would land in its turn. */
  expectingPrompt = false;
  /** The promptId of a slash command that a loop is running. */
  commandPrompt?: { name: string; promptId: string };
  commandStarted = false;
  /** The next message is a command's template, and not what the user typed. */
  isInOthersCommand = false;
  /** While a command's own message is being stored, the loop's first prompt can take its place. */
  takeOverMessage?: (prompt: OutgoingPrompt) => void;
  interruption: Promise<unknown> = Promise.resolve();
  noteWritten: Promise<unknown> = Promise.resolve();
  readonly heldNotes: Notice[] = [];

  constructor(report: (event: HostEvent) => void) {
    this.log = new TurnLog(report);
  }

  get isFree(): boolean {
    return !this.log.working && !this.expectingPrompt && this.log.pendingIds.length === 0;
  }

  get lastAssistant(): AssistantMessage | undefined {
    return [...this.assistants.values()].at(-1);
  }

  /** An Esc often leaves no error anywhere: only a turn that stops short of a final reply. */
  outcome(): TurnOutcome {
    const last = this.lastAssistant;
    const error = last?.error ?? (last?.finish ? undefined : this.error);
    if (error?.name === "MessageAbortedError") return INTERRUPTED;
    if (error && error.name !== "MessageOutputLengthError") return { outcome: "failed", failure: failureOf(error) };
    const prompted = this.log.promptId !== undefined || (!last && this.log.pendingIds.length > 0);
    if (!prompted || (last?.finish && last.finish !== "tool-calls")) return { outcome: "finished" };
    return { outcome: "aborted", by: this.rejected ? "rejection" : "interrupt" };
  }

  end(outcome: TurnOutcome): void {
    for (const collection of [this.prompts, this.assistants, this.seenParts]) collection.clear();
    Object.assign(this, { error: undefined, rejected: false, compacted: false, held: false });
    if (outcome.outcome !== "finished") {
      this.expectingPrompt = false;
      for (const id of this.log.pendingIds) this.log.withdraw(id);
    }
    this.log.end(outcome);
  }
}
