import type { IncomingHttpHeaders } from "node:http";

export interface ChatBody {
  model: string;
  messages: { role: string; content?: string | { text?: string }[] | null }[];
  tools?: { function: { name: string } }[];
  reasoning_effort?: string;
}

export interface ModelRequest {
  kind: "agent" | "compaction";
  sessionId: string;
  parentId: string | undefined;
  /** As `provider/model`. */
  model: string;
  variant: string | undefined;
  system: string;
  /** Without the system messages. A tool's result has the role `tool`. */
  messages: { role: string; text: string }[];
  /** The last message with the role `user`. */
  lastUser: string;
  tools: string[];
  /** The body as it was sent. */
  raw: string;
  /** When it arrived, by `performance.now()`. */
  at: number;
}

export const PROVIDER = "scripted";

/** OpenCode 1 and 2 ask for a summary with a template that opens like this. */
export const SUMMARY_TEMPLATE = "<template>\n## Objective";
const PI_SUMMARY_ROLE = "context summarization assistant";

export function readRequest(raw: string, headers: IncomingHttpHeaders, at: number): ModelRequest {
  const body: ChatBody = JSON.parse(raw);
  const all = body.messages.map(({ role, content }) => ({
    role,
    text: Array.isArray(content) ? content.map((part) => part.text ?? "").join("\n") : (content ?? ""),
  }));
  const system = all.filter(({ role }) => role === "system");
  const messages = all.filter(({ role }) => role !== "system");
  const users = messages.filter(({ role }) => role === "user");
  const lastUser = users.at(-1)?.text ?? "";
  const asksForSummary =
    lastUser.includes(SUMMARY_TEMPLATE) || system.some(({ text }) => text.includes(PI_SUMMARY_ROLE));
  return {
    kind: asksForSummary ? "compaction" : "agent",
    // On OpenCode 2 a child's affinity header names its parent.
    sessionId: String(headers["x-opencode-session-id"] ?? headers["x-session-affinity"]),
    parentId: headers["x-parent-session-id"]?.toString(),
    model: `${PROVIDER}/${body.model}`,
    variant: body.reasoning_effort,
    system: system.map(({ text }) => text).join("\n"),
    messages,
    lastUser,
    tools: body.tools?.map((tool) => tool.function.name) ?? [],
    raw,
    at,
  };
}
