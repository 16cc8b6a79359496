// What Claude Code writes in stream-json, as far as a loop reads it.

import { SECOND } from "../../basics/quantities.ts";
import type { Failure, Usage } from "../../runtime/host.ts";
import type { Input } from "./tools.ts";

export type Block =
  | { type: "text"; text: string }
  | { type: "tool_use"; id: string; name: string; input: Input }
  | { type: "tool_result"; tool_use_id: string; content?: unknown; is_error?: boolean };

/** By model, all that a conversation has used: with its subagents, its summaries and its earlier processes. */
export type Totals = Record<string, Record<Count, number> & { costUSD: number; costBasis?: string }>;
type Count = "inputTokens" | "outputTokens" | "cacheReadInputTokens" | "cacheCreationInputTokens";

export interface Speech {
  type: "assistant" | "user";
  message: { id: string; content: string | Block[] };
  agent_id?: string;
  parent_tool_use_id?: string | null;
  /** The text is then Claude Code's own, about a failed call. */
  error?: string;
}

/** Its `subtype` says "success" for a failed call too. */
export interface Result {
  type: "result";
  is_error: boolean;
  result?: string;
  errors?: string[];
  terminal_reason?: string;
  api_error_status?: number | null;
  modelUsage?: Totals;
}

export type Message =
  | Speech
  | Result
  | { type: "command_lifecycle"; command_uuid: string; state: string }
  | { type: "rate_limit_event"; rate_limit_info: { status: string; resetsAt?: number } }
  | { type: "system"; subtype: "session_state_changed"; state: "idle" | "running" | "requires_action" }
  | { type: "system"; subtype: "api_retry"; retry_delay_ms: number; error: string; error_status: number | null }
  | { type: "system"; subtype: "background_tasks_changed"; tasks: { task_id: string }[] }
  | { type: "system"; subtype: "compact_boundary" };

export type Hook = { agent_id?: string } & (
  | { hook_event_name: "PreToolUse"; tool_name: string; tool_use_id: string; tool_input: Input }
  | { hook_event_name: "UserPromptSubmit" | "PostToolBatch" | "SessionStart" }
);

/** Claude Code waits for the answer to these. */
export type Request =
  { subtype: "can_use_tool"; tool_name: string; input: Input } | { subtype: "hook_callback"; input: Hook };

const OVERFLOWS = ["prompt_too_long", "blocking_limit", "rapid_refill_breaker"];
const CAUSES: Record<string, Failure["cause"]> = {
  authentication_failed: "auth",
  billing_error: "quota",
  rate_limit: "temporary",
  overloaded: "temporary",
  server_error: "temporary",
};

/** `error` is Claude Code's word for the failed call, and `resetsAt` the second in which a spent limit ends. */
export function failureOf(result: Result, error = "", resetsAt?: number): Failure {
  return {
    message: result.result || result.errors?.join("\n") || "the turn failed",
    status: result.api_error_status ?? undefined,
    cause: OVERFLOWS.includes(result.terminal_reason ?? "") ? "overflow" : CAUSES[error],
    retryAt: error === "rate_limit" && resetsAt ? resetsAt * SECOND : undefined,
  };
}

/** The cost of a model that Claude Code has no price for is a guess, and is left out. */
export function usageOf(total: Totals[string]): Usage {
  return {
    tokens: total.inputTokens + total.outputTokens + total.cacheReadInputTokens + total.cacheCreationInputTokens,
    cost: total.costBasis === "unknown" ? 0 : total.costUSD,
  };
}
