// The parts of the app server's protocol that are used. `codex app-server generate-ts` writes all of it.

export interface TurnError {
  message: string;
  /** A word, or an object with one key whose value may have the provider's status. */
  codexErrorInfo?: string | Record<string, { httpStatusCode?: number | null }> | null;
  additionalDetails?: string | null;
}

export interface Turn {
  id: string;
  /** In a subagent, the turn that it works for. */
  rootTurnId?: string | null;
  status: "inProgress" | "completed" | "interrupted" | "failed";
  error: TurnError | null;
}

export type Item = { id: string; status?: string } & (
  | { type: "userMessage" | "contextCompaction" | "reasoning" }
  | { type: "agentMessage"; text: string }
  | { type: "commandExecution"; command: string; aggregatedOutput: string | null }
  | { type: "fileChange"; changes: { path: string }[] }
  | { type: "mcpToolCall"; server: string; tool: string; arguments: unknown; result: unknown }
  | { type: "collabAgentToolCall"; tool: string; prompt: string | null; receiverThreadIds: string[] }
  | { type: "webSearch"; query: string }
  | { type: "imageView"; path: string }
);

export type Tokens = Record<"inputTokens" | "outputTokens", number>;

export type RateLimits = Record<"primary" | "secondary", { usedPercent: number; resetsAt: number | null } | null>;

type Of<Method, Params> = { method: Method; params: { threadId: string } & Params };

export type Notification =
  | Of<"turn/started" | "turn/completed", { turn: Turn }>
  | Of<"item/started" | "item/completed", { item: Item }>
  | Of<"thread/tokenUsage/updated", { tokenUsage: Record<"total" | "last", Tokens> }>
  | Of<"error", { error: TurnError; willRetry: boolean }>
  | { method: "account/rateLimits/updated"; params: { rateLimits: RateLimits } };

export type Request =
  | Of<"item/commandExecution/requestApproval", { command?: string | null; reason?: string | null }>
  | Of<"item/fileChange/requestApproval", { itemId: string }>
  | Of<"item/permissions/requestApproval", { permissions: object }>
  | Of<"item/tool/requestUserInput", { questions: { question: string; options?: { label: string }[] | null }[] }>
  | Of<"mcpServer/elicitation/request", { message: string; _meta: { codex_approval_kind?: string } | null }>;

/** A thread with the settings that Codex gave it. */
export interface Opened {
  thread: { id: string };
  model: string;
  approvalPolicy: "untrusted" | "on-request" | "never" | object;
  sandbox: { type: "readOnly" | "workspaceWrite" | "dangerFullAccess" | "externalSandbox" };
}
