import type { HostEvent, TurnOutcome } from "../conversation/events.ts";
import type { Failure, LoopEvent } from "../engine/events.ts";
import type { ChildOrder } from "../engine/family.ts";
import type { Usage } from "../engine/loop.ts";
import type { Notice } from "../messages/notices.ts";
import type { Review } from "../protocol/review.ts";
import type { RunWay } from "../store/formats/format-2.ts";
import type { Layout } from "../system/paths.ts";

export type { Failure, HostEvent, Notice, TurnOutcome, Usage };

/** A file or image that goes with a prompt. */
export interface Attachment {
  url: string;
  name: string;
  mime: string;
}

export interface OutgoingPrompt {
  /** Comes back in the events about this prompt. */
  promptId: string;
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

/** The options of `auto-loop run` that start this same host, with a conversation's model and agent. */
export type Relaunch = Omit<RunWay, "host">;

/** Runs a parent's children, each in a worktree of its own. Only `auto-loop run` can. */
export interface Children {
  /** `report` gets each `child-seen`, and one `child-ended`. */
  assign(order: ChildOrder, report: (event: LoopEvent) => void): void;
  tell(name: string, text: string): void;
  dismiss(name: string): Promise<void>;
  /** The parent's files have just got a child's changes to `paths`, and need what it has installed for them. */
  install(name: string, paths: string[]): Promise<void>;
  review(order: Pick<ChildOrder, "options" | "assignment">): Promise<{ review?: Review; usage: Usage }>;
}

/** What a host may lack. An option that needs a missing one is refused at the start. */
export interface Capabilities {
  /** Bare `/loop` starts the built-in maintenance prompt where there is no loop.md. */
  maintenance?: true;
  /** False for a conversation that this process can't prompt. Without it, every one is in reach. */
  reaches?(sessionId: string): boolean;
  inPlanMode?(sessionId: string): Promise<boolean>;
  /** The name of a loop of the host's own that is running in this conversation, such as `/goal`. */
  rivalLoop?(sessionId: string): Promise<string | undefined>;
  /** False when the host knows no price for this `provider/model`, or with none for the conversation's. */
  modelHasPrice?(sessionId: string, model?: string): Promise<boolean>;
  /** The everyday tools that the user has set to "ask". */
  askedPermissions?(sessionId: string): Promise<string[]>;
  /** Whether the agent could run this shell command without the user being asked. */
  mayRunUnasked?(sessionId: string, command: string): Promise<boolean>;
  /** The unfinished items of the host's own todo list. */
  openTodos?(sessionId: string): Promise<string[]>;
  /** Whether `/name` is a command or skill that `send` can run, one that it cannot, or plain text. */
  findCommand?(name: string): Promise<"runnable" | "out-of-reach" | "unknown">;
  /**
   * Gives the next prompt an empty context with the same agent and model, and has the terminal follow.
   * Resolves to the conversation to send it in, which may be the same one.
   */
  freshContext?(sessionId: string, title: string): Promise<string>;
  /** For `--fallback` and `--escalate` in a conversation. */
  models?: {
    has(sessionId: string, model: string): Promise<boolean>;
    /** Gives the model that the conversation had, in a form that this takes again. */
    use(sessionId: string, model: string): Promise<string | undefined>;
  };
  children?: Children;
  /** For a loop in a worktree. Absent where there is no terminal to tell of its ending. */
  relaunch?(sessionId: string): Promise<Relaunch>;
  /** Resolves to the final reply of a read-only agent in a new child conversation. */
  review?(sessionId: string, request: ReviewRequest): Promise<string>;
}

/** What the runtime asks of a host. An adapter translates these calls and decides nothing. */
export interface Host extends Layout, Capabilities {
  /** The plugin's options, as the user wrote them. */
  options?: unknown;
  /** Hands a prompt over under the agent, model and variant of the user's latest message. Does not wait for the turn. */
  send(sessionId: string, prompt: OutgoingPrompt): Promise<void>;
  interrupt(sessionId: string): Promise<void>;
  /** Shows the user a notice that never reaches the model and costs no model call. */
  notify(sessionId: string, notice: Notice): Promise<void>;
  log(message: string): void;
}
