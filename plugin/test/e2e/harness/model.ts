import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { type ModelRequest, PROVIDER } from "./request.ts";
import type { Dialect, Reply, Step, ToolCall } from "./script.ts";
import { anthropic } from "./wires/anthropic.ts";
import { chat } from "./wires/chat.ts";
import { gemini } from "./wires/gemini.ts";
import { responses } from "./wires/responses.ts";
import type { Wire } from "./wires/wire.ts";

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

/** By the last part of the path. */
const WIRES: Record<string, Wire> = {
  completions: chat,
  messages: anthropic,
  responses,
  streamGenerateContent: gemini,
};

/** Serves a scripted model on loopback. */
export async function startModel(dialect: Dialect, onFault: (cause: unknown) => void): Promise<Model> {
  const answerers: Answerer[] = [];

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const at = performance.now();
    const raw = await text(incoming).catch(() => "");
    if (!raw) return void response.writeHead(404).end();
    const { pathname } = new URL(incoming.url ?? "", origin);
    const wire = WIRES[pathname.split(/[/:]/).at(-1) ?? ""];
    if (!wire) return void response.writeHead(404).end();
    const request = wire.read(raw, incoming.headers, at, pathname);
    const answerer = answerers[Number(pathname.split("/")[1])];
    if (!answerer) throw new Error(`No project owns ${incoming.url}`);
    const step = "aside" in request ? request.aside : await answerer(request);
    await send(typeof step === "string" ? { text: step } : step, request as ModelRequest, response, wire, dialect);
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

async function send(
  reply: Reply,
  request: ModelRequest,
  response: ServerResponse,
  wire: Wire,
  dialect: Dialect,
): Promise<void> {
  await reply.hold?.pass(request);
  if (reply.drop && !reply.text) return void response.destroy();
  if (reply.error) {
    const { status, headers, body = `Scripted error ${status}` } = reply.error;
    response.writeHead(status, { "content-type": "application/json", ...headers });
    return void response.end(JSON.stringify(typeof body === "string" ? wire.errorBody(body, status) : body));
  }
  response.writeHead(200, { "content-type": "text/event-stream" });
  await wire.stream(reply, toolCalls(reply, dialect), response, async () => {
    await reply.holdMidStream?.pass(request);
    return !reply.drop;
  });
  if (reply.drop) response.destroy();
  else response.end();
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
