import type { Call, ModelError, ToolSpec } from "./completion.ts";

export interface Attachment {
  url: string;
  name: string;
  mime: string;
}

/** How a turn ended. A rejection is the user's "no" to a permission or a question. */
export type Ending = "finished" | "interrupt" | "rejection" | ModelError;

/** What the simulated host tells its plugin of one conversation, and asks of it. */
export interface Hooks {
  command(name: string, args: string, attachments: Attachment[], onLaunch: () => void): Promise<unknown>;
  tool(name: string, input: unknown, approve: (commands: string[]) => Promise<void>): Promise<string>;
  spawned(parentId: string): void;
  /** Only a message from the plugin has a `promptId`. */
  admitted(messageId: string, promptId: string | undefined, text: string): void;
  withdrawn(messageId: string): void;
  /** The host is at work, and the model is about to see these messages, if any. */
  answering(messageIds: string[]): void;
  mayCallModel(): boolean;
  briefing(): string | undefined;
  used(tokens: number, cost: number): void;
  replied(messageId: string, text: string, final: boolean): void;
  beforeTool(callId: string, mayWrite: boolean): Promise<void>;
  afterTool(call: Call, ok: boolean, edited: string[], output?: string): Promise<void>;
  retrying(until: number, message: string): void;
  asked(requestId: string, type: "permission" | "question", subjects: string[]): void;
  answered(requestId: string): void;
  compacted(): void;
  undone(since: number): void;
  /** The model is about to be called, maybe for a background job's notice alone. */
  woken(): void;
  /** `jobs` are the shell commands that still run in the background. */
  ended(ending: Ending, jobs: string[]): void;
  deleted(): void;
}

export interface Plugin {
  commands: string[];
  tools: ToolSpec[];
  skill?: { name: string; description: string; path: string };
  hooksFor(sessionId: string): Hooks;
  dispose(): void;
}
