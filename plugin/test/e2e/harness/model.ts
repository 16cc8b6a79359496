import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { type ModelRequest, PROVIDER, readRequest } from "./request.ts";
import type { Dialect, Reply, Step, ToolCall } from "./script.ts";

export const models = {
  /** The default. $10 per million tokens in, $100 out. */
  main: `${PROVIDER}/main`,
  /** Has the variants `low` and `high`. $20 per million tokens in, $200 out. */
  other: `${PROVIDER}/other`,
  unpriced: `${PROVIDER}/unpriced`,
  /** Takes the title requests, which are not recorded. */
  titles: `${PROVIDER}/titles`,
} as const;

/** A reply that reports this many input tokens makes the host compact. */
export const CONTEXT_LIMIT = 200_000;

export type Answerer = (request: ModelRequest) => Promise<Step>;

export interface Model {
  origin: string;
  /** Returns a base URL whose requests go to `answerer`. */
  mount(answerer: Answerer): string;
  close(): Promise<void>;
}

/** Serves OpenAI's streaming chat completions on loopback. */
export async function startModel(dialect: Dialect, onFault: (cause: unknown) => void): Promise<Model> {
  const answerers: Answerer[] = [];

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const at = performance.now();
    const raw = await text(incoming).catch(() => "");
    if (!raw) return void response.writeHead(404).end();
    const request = readRequest(raw, incoming.headers, at);
    const answerer = answerers[Number(incoming.url?.split("/")[1])];
    if (!answerer) throw new Error(`No project owns ${incoming.url}`);
    const step = request.model === models.titles ? "Scripted conversation" : await answerer(request);
    await send(typeof step === "string" ? { text: step } : step, request, response, dialect);
  }

  const server = createServer((incoming, response) => {
    serve(incoming, response).catch((cause) => {
      onFault(new Error(`The script failed: ${cause}`));
      // Hosts do not retry a 400.
      if (!response.headersSent) response.writeHead(400);
      response.end();
    });
  });
  // Closing an idle connection could race the host's next request.
  server.keepAliveTimeout = 0;
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    origin,
    mount: (answerer) => `${origin}/${answerers.push(answerer) - 1}/v1`,
    async close() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}

async function send(reply: Reply, request: ModelRequest, response: ServerResponse, dialect: Dialect): Promise<void> {
  await reply.hold?.pass(request);
  if (reply.drop && !reply.text) return void response.destroy();
  if (reply.error) {
    const { status, headers, body = `Scripted error ${status}` } = reply.error;
    response.writeHead(status, { "content-type": "application/json", ...headers });
    return void response.end(JSON.stringify(typeof body === "string" ? { error: { message: body } } : body));
  }

  const head = { id: `chatcmpl-${randomUUID()}`, object: "chat.completion.chunk", created: 0, model: request.model };
  const emit = (delta: object, finish: string | null = null, usage?: object): Promise<unknown> => {
    const chunk = { ...head, choices: [{ index: 0, delta, finish_reason: finish }], usage };
    return new Promise((flushed) => response.write(`data: ${JSON.stringify(chunk)}\n\n`, flushed));
  };
  response.writeHead(200, { "content-type": "text/event-stream" });
  await emit({ role: "assistant" });
  if (reply.reasoning) await emit({ reasoning_content: reply.reasoning });
  if (reply.text) await emit({ content: reply.text });
  await reply.holdMidStream?.pass(request);
  if (reply.drop) return void response.destroy();

  const calls = toolCalls(reply, dialect);
  for (const [index, { name, args }] of calls.entries()) {
    const call = { name, arguments: JSON.stringify(args) };
    await emit({ tool_calls: [{ index, id: `call_${randomUUID()}`, type: "function", function: call }] });
  }
  if (reply.finish === "none") return void response.end("data: [DONE]\n\n");
  const { input = 100, output = 10, cached = 0 } = reply.usage ?? {};
  await emit({}, reply.finish ?? (calls.length > 0 ? "tool_calls" : "stop"), {
    prompt_tokens: input,
    completion_tokens: output,
    total_tokens: input + output,
    prompt_tokens_details: { cached_tokens: cached },
  });
  response.end("data: [DONE]\n\n");
}

function toolCalls({ shell, write, read, subagent, question, tools = [] }: Reply, dialect: Dialect): ToolCall[] {
  return [
    ...(read ? [dialect.read(read)] : []),
    ...(write ? [dialect.write(write)] : []),
    ...(shell ? [dialect.shell(shell)] : []),
    ...(subagent ? [dialect.subagent(subagent)] : []),
    ...(question ? [dialect.question(question)] : []),
    ...tools,
  ];
}
