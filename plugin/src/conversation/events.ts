import type { Failure, LoopEvent } from "../engine/events.ts";
import type { Usage } from "../engine/loop.ts";

/** One prompt of a turn, a loop's or the user's, with the text of each assistant message that answered it. */
export interface Exchange {
  promptId: string;
  /** No reasoning, tool output or summary. What follows a compaction still answers the prompt before it. */
  replies: string[];
}

/** Stands for the prompt in an exchange that began with a background job's notice. */
export const NOTICE = "notice";

export type TurnOutcome =
  | { outcome: "finished" }
  | { outcome: "aborted"; by: "interrupt" | "rejection" }
  | { outcome: "failed"; failure: Failure };

export interface ToolCall {
  callId: string;
  name: string;
  input: unknown;
  ok: boolean;
  /** What the model gets back. */
  output?: string;
  /** The paths that the call wrote, if it is one of the host's edit tools. */
  edited: string[];
}

/** A permission or a question that waits for the user. */
export interface Asked {
  /** Completes the sentence "It waits for …". */
  what: string;
  /** A question in full, with its choices. */
  question?: string;
}

/** What an adapter reports. Events of subagents and reviewers go under their own id, after their `spawned`. */
export type HostEvent =
  | { type: "spawned"; parentId: string }
  /** The user opened the conversation, and can see notices. */
  | { type: "opened" }
  /** The user sent a message, with `text` if they typed it. The conversation is taken until its `turn-ended`. */
  | { type: "user-spoke"; text?: string }
  /** The host began work that is no prompt's, such as a manual compaction. A `turn-ended` must follow. */
  | { type: "busy" }
  /** The model is about to answer a prompt: a loop's under its own id, or the user's under any other. */
  | { type: "answering"; promptId: string }
  /** With no prompt, the model is about to answer a background job's notice. Its replies come under `NOTICE`. */
  | { type: "notified" }
  /** The model gave a prompt its final reply, as opposed to one that calls a tool. */
  | { type: "replied"; promptId: string }
  /**
   * Exactly once when the conversation comes to rest with no subagent pending, after all the turn's usage.
   * `jobs` are the ids of the background jobs that still run, and whose end will set the model to work.
   */
  | ({ type: "turn-ended"; exchanges: Exchange[]; jobs?: string[] } & TurnOutcome)
  /** Once for each model call, before `mayCallModel` is asked about the next. */
  | { type: "usage"; usage: Usage }
  /** A reply's stream ended with no finish reason, and the host calls the model again at once. */
  | { type: "cut-off" }
  /** The host waits to try a failed model call again. */
  | { type: "retrying"; until: number; message: string }
  | ({ type: "tool-ended" } & ToolCall)
  | ({ type: "asked"; requestId: string } & Asked)
  | { type: "answered"; requestId: string }
  | { type: "compacted" }
  /** The user took back the messages from this time on, and the host their changes to the files. */
  | { type: "undone"; since: number }
  | { type: "deleted" };

/** What a host's event means for one loop. The runtime adds what it saw to `replies`, which makes a `turn-finished`. */
export interface Delivery {
  loopId: string;
  event: LoopEvent | ({ type: "replies" } & Exchange);
}
