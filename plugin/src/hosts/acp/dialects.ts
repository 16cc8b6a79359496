// What the protocol leaves to each agent.
import type { PromptResponse, SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import { messageOf } from "../../basics/refusal.ts";
import type { Failure } from "../../runtime/host.ts";
import { failureOf as failureOfCodex } from "../codex/failures.ts";
import type { TurnError } from "../codex/protocol.ts";

export const AUTH_REQUIRED = -32000;
/** Elsewhere `plan` may be mere advice to the model. OpenCode's still runs any command. */
const ENFORCE_PLAN_MODE = /claude|gemini/i;
const PASSING_KINDS = ["rate_limit", "server_error"];

export function readOnlyMode(agentName: string, modes: string[]): string | undefined {
  const wanted = ["read-only", ...(ENFORCE_PLAN_MODE.test(agentName) ? ["plan"] : [])];
  return wanted.find((mode) => modes.includes(mode));
}

/** A turn's tokens. `totalTokens` won't do, as Codex puts the context's size there when that overflows. */
export function tokensOf({ usage, _meta }: PromptResponse): number | undefined {
  if (usage) return usage.inputTokens + usage.outputTokens === 0 ? 0 : usage.totalTokens;
  const ofGemini = (_meta?.quota as { token_count?: Record<string, number> } | undefined)?.token_count;
  return ofGemini ? (ofGemini.input_tokens ?? 0) + (ofGemini.output_tokens ?? 0) : undefined;
}

export function failureOf(error: unknown): Failure {
  const { code = 0, data } = error as { code?: number; data?: Partial<TurnError> & { errorKind?: string } };
  if (data?.codexErrorInfo && data.message) return failureOfCodex(data as TurnError);
  const details = data ? JSON.stringify(data) : "";
  // "Internal error" is all that many say outside `data`.
  const message = `${messageOf(error)}${details && details !== "{}" ? ` ${details}` : ""}`;
  if (code === AUTH_REQUIRED) return { message, cause: "auth" };
  if (PASSING_KINDS.includes(data?.errorKind ?? "")) return { message, cause: "temporary" };
  return { message, status: code >= 400 && code < 600 ? code : undefined };
}

/** Codex ends most failed turns as finished ones, with the error as the reply. Only these notes tell. */
export function codexNotesOf(update: SessionUpdate): { hasFailed: boolean; retried?: TurnError } {
  const notes = update._meta?.codex as { threadStatus?: { type: string }; error?: TurnError } | undefined;
  return { hasFailed: notes?.threadStatus?.type === "systemError", retried: notes?.error };
}

/** What a command printed, where the agent sends that beside the call. */
export function terminalOutputOf({ _meta }: SessionUpdate): string {
  return ((_meta?.terminal_output_delta ?? _meta?.terminal_output) as { data?: string } | undefined)?.data ?? "";
}
