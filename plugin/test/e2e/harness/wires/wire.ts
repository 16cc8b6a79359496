import type { IncomingHttpHeaders, ServerResponse } from "node:http";
import type { ModelRequest } from "../request.ts";
import type { Reply, ToolCall } from "../script.ts";

/** One provider's API, as far as a scripted model needs it. */
export interface Wire {
  /** Gives the reply itself to a request that is no part of the script, such as one for a title. */
  read(raw: string, headers: IncomingHttpHeaders, at: number, path: string): ModelRequest | { aside: Reply };
  errorBody(message: string, status: number): object;
  /** Streams a reply that is no error. `midStream` is awaited after the text, and gives false to end there. */
  stream(reply: Reply, calls: ToolCall[], response: ServerResponse, midStream: () => Promise<boolean>): Promise<void>;
}

export function emitterOn(response: ServerResponse): (type: string, data?: object) => Promise<unknown> {
  return (type, data) =>
    new Promise((flushed) => response.write(`event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`, flushed));
}

type Content = string | { text?: string; content?: Content }[] | undefined;

export function textOf(content: Content): string {
  return typeof content === "string"
    ? content
    : (content ?? []).map((part) => part.text ?? textOf(part.content)).join("\n");
}
