// What the protocol leaves to each agent.
import type { PromptResponse, SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import { messageOf } from "../../basics/refusal.ts";
import type { Failure } from "../../runtime/host.ts";
import { failureOf as failureOfCodex } from "../codex/failures.ts";
import type { TurnError } from "../codex/protocol.ts";

export const AUTH_REQUIRED = -32000;
const QUOTA_EXCEEDED = -32003;
const OVERLOADED = -32004;
/** Elsewhere `plan` may be mere advice to the model. OpenCode's still runs any command. */
const ENFORCE_PLAN_MODE = /claude|gemini/i;
const PASSING_KINDS = ["rate_limit", "server_error"];

/**
 * The ways to authenticate that only take up a stored login: Cursor's and Grok's. The protocol does not mark them.
 * Any other may open a browser, or replace the user's login, as Gemini CLI's all do.
 */
export const STORED_LOGINS = ["cursor_login", "cached_token"];
/** An agent whose login has run out may start a new one by itself. These keep Cursor and Gemini CLI from the browser. */
export const NO_BROWSER = { NO_OPEN_BROWSER: "1", NO_BROWSER: "1" };

export function readOnlyMode(agentName: string, modes: string[]): string | undefined {
  const wanted = ["read-only", ...(ENFORCE_PLAN_MODE.test(agentName) ? ["plan"] : [])];
  return wanted.find((mode) => modes.includes(mode));
}

/** A turn's tokens. `totalTokens` won't do, as Codex puts the context's size there when that overflows. */
export function tokensOf({ usage, _meta }: PromptResponse, agentName: string): number | undefined {
  // Other agents count thoughts as a part of the output, and the numbers alone don't show which is meant.
  if (usage && /gemini/i.test(agentName))
    return Math.max(usage.totalTokens, usage.inputTokens + usage.outputTokens + (usage.thoughtTokens ?? 0));
  if (usage) return usage.inputTokens + usage.outputTokens === 0 ? 0 : usage.totalTokens;
  const ofGemini = (_meta?.quota as { token_count?: Record<string, number> } | undefined)?.token_count;
  return ofGemini ? (ofGemini.input_tokens ?? 0) + (ofGemini.output_tokens ?? 0) : undefined;
}

type ErrorData = Partial<TurnError> & { errorKind?: string; resetsAt?: string | null };

export function failureOf(error: unknown): Failure {
  const { code = 0, data } = error as { code?: number; data?: ErrorData };
  if (data?.codexErrorInfo && data.message) return failureOfCodex(data as TurnError);
  const details = data ? JSON.stringify(data) : "";
  // "Internal error" is all that many say outside `data`.
  const message = `${messageOf(error)}${details && details !== "{}" ? ` ${details}` : ""}`;
  if (code === AUTH_REQUIRED) return { message, cause: "auth" };
  if (code === QUOTA_EXCEEDED) {
    const retryAt = Date.parse(data?.resetsAt ?? "");
    // Codex gives its reset only in words.
    if (Number.isNaN(retryAt)) return failureOfCodex({ message, codexErrorInfo: "usageLimitExceeded" });
    return { message, cause: "quota", retryAt };
  }
  if (code === OVERLOADED || PASSING_KINDS.includes(data?.errorKind ?? "")) return { message, cause: "temporary" };
  return { message, status: code >= 400 && code < 600 ? code : undefined };
}

/** Each matches a whole chunk, and captures the error. */
const ERROR_CHUNKS = [
  // Goose
  /^Ran into this error: (.*)\.\n\nPlease retry if you think this is a transient or recoverable error\.$/s,
  /^(Network error: .*)\n\nPlease resend your message to try again\.$/s,
  /^(Please add credits to your account), then resend your message to continue\.$/,
  // Cursor, whose older releases give the error's class a minified name
  /^\n\nError: ((?:(?:Retriable|NonRetriable|ActionRequired)Error|[A-Za-z]): .*)$/s,
  /^\n\n((?:Please sign in|Upgrade your plan|Add a payment method|Check your settings) to continue)$/,
];
const CAUSES_IN_WORDS: [RegExp, Failure["cause"]][] = [
  [/^(?:Authentication error|Please sign in)/, "auth"],
  [/^(?:Please add credits|Upgrade your plan|Add a payment method)/, "quota"],
  [/^(?:RetriableError|Rate limit exceeded|Server error|Network error)/, "temporary"],
];

/**
 * Goose and Cursor end a failed turn as a finished one, with the error as its last chunk of text. They send that in one
 * piece and in a fixed form, whereas a model's words about an error are streamed among its other words.
 */
export function failureInChunk(chunk: string): Failure | undefined {
  const message = ERROR_CHUNKS.map((form) => form.exec(chunk)?.[1]).find(Boolean);
  return message ? { message, cause: CAUSES_IN_WORDS.find(([words]) => words.test(message))?.[1] } : undefined;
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
