import type { ContextEvent } from "@earendil-works/pi-coding-agent";
import type { Failure, Usage } from "../../runtime/host.ts";

export type Message = ContextEvent["messages"][number];
export type MessageOf<Role> = Extract<Message, { role: Role }>;

/** Without reasoning, images and tool calls. */
export function textOf({ content }: MessageOf<"user" | "assistant">): string {
  if (typeof content === "string") return content;
  return content.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n\n");
}

export function userMessage(text: string): MessageOf<"user"> {
  return { role: "user", content: [{ type: "text", text }], timestamp: Date.now() };
}

/** Pi gives the HTTP status and then the provider's JSON. */
export function failureOf(error = "the model call failed"): Failure {
  const field = (name: string): string | undefined => {
    const [, quoted] = error.match(new RegExp(`"${name}":\\s*("(?:[^"\\\\]|\\\\.)+")`)) ?? [];
    return quoted?.slice(1, -1).replaceAll('\\"', '"');
  };
  const [message, code] = [field("message"), field("code")];
  const status = Number(error.match(/^[45]\d\d\b/)) || undefined;
  return { status, body: error, message: message ? `${message}${code ? ` (${code})` : ""}` : error };
}

/** Pi counts reasoning as a part of the output. */
export function usageOf({ input, output, cacheRead, cacheWrite, cost }: MessageOf<"assistant">["usage"]): Usage {
  return { tokens: input + output + cacheRead + cacheWrite, cost: cost.total };
}
