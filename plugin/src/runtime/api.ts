import type { ToolCall } from "../conversation/events.ts";
import type { Loop } from "../engine/loop.ts";
import type { Attachment, HostEvent } from "./host.ts";

export interface CommandCall {
  sessionId: string;
  /** Files and images that the host's input box attached to the command. */
  attachments?: Attachment[];
  /** Called if the command starts or resumes a loop, before the host is asked anything about the conversation. */
  onLaunch?(): void;
}

export interface ToolContext {
  sessionId: string;
  /** Puts shell commands through the host's permission check. Rejects if they are not allowed. */
  approve(commands: string[]): Promise<void>;
}

/** With no `name`, the call is shown to the user only once it has ended. */
export interface ToolStart extends Pick<ToolCall, "callId">, Partial<Pick<ToolCall, "name" | "input">> {
  mayWrite: boolean;
}

/** What an adapter may ask of the runtime. */
export interface Runtime {
  /**
   * Answers a slash command through `Host.notify`. A first prompt that needs no waiting has been passed to
   * `Host.send` by the time it resolves. Never rejects; `refused` means bad usage.
   */
  command(name: string, args: string, call: CommandCall): Promise<"answered" | "refused">;
  /** Resolves to the tool's result, a refusal included. Rejects only with what `approve` threw. */
  tool(name: string, input: unknown, context: ToolContext): Promise<string>;
  /** Never throws. */
  report(sessionId: string, event: HostEvent): void;
  /** Ask before each model call. On false the turn is being interrupted, and the call must not go out. */
  mayCallModel(sessionId: string): boolean;
  /** Await before each tool call; a `tool-ended` follows. `mayWrite` is false for tools that only read or delegate. */
  beforeTool(sessionId: string, call: ToolStart): Promise<void>;
  /** Await after a `tool-ended`, where the host can wait. What changes from then on is not that call's doing. */
  afterTool(sessionId: string): Promise<void>;
  /** Whether the prompt that the model is answering counts as a loop's. */
  isLoopTurn(sessionId: string): boolean;
  /** The task, steps and protocol of the loop turn in progress, for a request whose prompt a compaction removed. */
  briefing(sessionId: string): string | undefined;
  /** Resolves once the conversation has a new prompt, a loop's or the user's, or no idle-triggered loop is about to send one. */
  nextPrompt(sessionId: string): Promise<void>;
  /** Resolves to the conversation's loops once none is active and each `onStop` has run. */
  finished(sessionId: string): Promise<Loop[]>;
  /** The conversation's loops, stopped ones included, oldest first. */
  loops(sessionId: string): Loop[];
  /** Whether this process is running any loop in the project, or waits for one in a worktree to end. */
  isRunning(): boolean;
  /** Pauses idle-triggered loops, leaves scheduled ones to wake later, and clears every timer and process. */
  dispose(): void;
}
