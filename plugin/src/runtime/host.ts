import type { Notice } from "../engine/events.ts";
import type { Usage } from "../engine/loop.ts";
import type { Failure } from "../engine/outage.ts";
import type { Layout } from "../system/paths.ts";

export type { Failure, Notice, Usage };

/** A file or image that goes with a prompt. */
export interface Attachment {
  url: string;
  name: string;
  mime: string;
}

export interface OutgoingPrompt {
  /** Comes back as `promptId` in the events about this prompt. */
  ticket: string;
  /** Goes to the model as it is: nothing in it may be expanded or run. */
  text: string;
  attachments: Attachment[];
  /** When present, the host runs this command or skill in place of sending `text`. */
  command?: { name: string; args: string };
}

export interface ReviewRequest {
  prompt: string;
  /** `provider/model`; the conversation's own model when absent. */
  model?: string;
  signal: AbortSignal;
}

/** What the runtime asks of a host. An adapter translates these calls and decides nothing. */
export interface Host extends Layout {
  /** The plugin's options, as the user wrote them. */
  options: unknown;
  /** Whether bare `/loop` starts the built-in maintenance prompt where there is no loop.md. */
  bareLoopStarts: boolean;
  /** False for a conversation that this process can't prompt. Without it, every one is in reach. */
  reaches?(sessionId: string): boolean;
  /** Hands a prompt over under the agent, model and variant of the user's latest message. Does not wait for the turn. */
  send(sessionId: string, prompt: OutgoingPrompt): Promise<void>;
  interrupt(sessionId: string): Promise<void>;
  /** Shows the user a notice that never reaches the model and costs no model call. */
  notify(sessionId: string, notice: Notice): Promise<void>;
  log(message: string): void;
  inPlanMode(sessionId: string): Promise<boolean>;
  /** The name of a loop of the host's own that is running in this conversation, such as `/goal`. */
  rivalLoop(sessionId: string): Promise<string | undefined>;
  /** False when the host knows no price for the conversation's model. */
  modelHasPrice(sessionId: string): Promise<boolean>;
  /** The unfinished items of the host's own todo list. */
  openTodos(sessionId: string): Promise<string[]>;
  /** Whether `/name` is a command or skill that `send` can run, one that it cannot, or plain text. */
  findCommand(name: string): Promise<"runnable" | "out-of-reach" | "unknown">;
  /**
   * Gives the next prompt an empty context with the same agent and model, and has the terminal follow.
   * Resolves to the conversation to send it in, which may be the same one.
   */
  freshContext(sessionId: string, title: string): Promise<string>;
  /** Resolves to the final reply of a read-only agent in a new child conversation. */
  review(sessionId: string, request: ReviewRequest): Promise<string>;
}

/** One prompt of a turn, a loop's or the user's, with the text of each assistant message that answered it. */
export interface Exchange {
  promptId: string;
  /** No reasoning, tool output or summary. What follows a compaction still answers the prompt before it. */
  replies: string[];
}

export type TurnOutcome =
  | { outcome: "finished" }
  | { outcome: "aborted"; by: "interrupt" | "rejection" }
  | { outcome: "failed"; failure: Failure };

export interface ToolCall {
  callId: string;
  name: string;
  input: unknown;
  ok: boolean;
  /** The paths that the call wrote, if it is one of the host's edit tools. */
  edited: string[];
}

/** What an adapter reports. Events of subagents and reviewers go under their own id, after their `spawned`. */
export type HostEvent =
  | { type: "spawned"; parentId: string }
  /** The user opened the conversation, and can see notices. */
  | { type: "opened" }
  /** The user sent a message. The conversation is taken until the `turn-ended` that covers it. */
  | { type: "user-spoke" }
  /** The host began work that is no prompt's, such as a manual compaction. A `turn-ended` must follow. */
  | { type: "busy" }
  /** The model is about to answer a prompt: a loop's ticket, or any other id for a message of the user's. */
  | { type: "answering"; promptId: string }
  /** The model gave a prompt its final reply, as opposed to one that calls a tool. */
  | { type: "replied"; promptId: string }
  /** Exactly once when the conversation comes to rest with no subagent pending, after all the turn's usage. */
  | ({ type: "turn-ended"; exchanges: Exchange[] } & TurnOutcome)
  /** Once for each model call, before `mayCallModel` is asked about the next. */
  | { type: "usage"; usage: Usage }
  | ({ type: "tool-ended" } & ToolCall)
  /** A permission or question waits for the user. `what` completes the sentence "It waits for …". */
  | { type: "asked"; requestId: string; what: string }
  | { type: "answered"; requestId: string }
  | { type: "compacted" }
  | { type: "deleted" };
