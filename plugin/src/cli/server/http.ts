import { setMaxListeners } from "node:events";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { clip, MINUTE } from "../../basics/quantities.ts";
import { onObjects } from "../../system/json-lines.ts";

/** Long, since the first request for a folder waits while OpenCode installs its plugins. */
const TIMEOUT_MS = 5 * MINUTE;

export class HttpError extends Error {
  readonly status: number;

  constructor(call: string, status: number, body: string) {
    super(`OpenCode answered ${call} with ${status}: ${clip(body, 500)}`);
    this.status = status;
  }
}

/** For `catch`: passes over one status. */
export function allow(status: number): (error: unknown) => undefined {
  return (error) => {
    if (!(error instanceof HttpError && error.status === status)) throw error;
  };
}

/** A server's JSON routes. Not `fetch`, which would drop an event stream that is quiet for five minutes. */
export class Http {
  readonly #url: string;
  readonly #auth: string;
  readonly #timeoutMs: number;
  readonly #closing = new AbortController();

  constructor(url: string, user: string, password: string, timeoutMs = TIMEOUT_MS) {
    this.#url = url.replace(/\/+$/, "");
    this.#auth = `${user}:${password}`;
    this.#timeoutMs = timeoutMs;
    // Each open request listens to the signal, which may be more than Node allows without a warning.
    setMaxListeners(0, this.#closing.signal);
  }

  async #request(method: string, path: string, body?: unknown): Promise<IncomingMessage> {
    const { request } = this.#url.startsWith("https:") ? https : http;
    const headers = { "content-type": "application/json" };
    const options = {
      method,
      headers,
      auth: this.#auth,
      agent: false,
      signal: this.#closing.signal,
      timeout: this.#timeoutMs,
    };
    const route = `${method} ${path.split("?")[0]}`;
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      const sent = request(this.#url + path, options, resolve).on("error", reject);
      sent.on("timeout", () => sent.destroy(new Error(`OpenCode did not answer ${route}.`)));
      sent.end(JSON.stringify(body));
    });
    const { statusCode = 0 } = response;
    if (statusCode >= 300) throw new HttpError(route, statusCode, await text(response));
    return response;
  }

  async call<T = void>(method: string, path: string, body?: unknown): Promise<T> {
    const response = await this.#request(method, path, body);
    const answer = await text(response);
    // A route that the server does not know gives its web page.
    return answer && response.headers["content-type"]?.includes("json") ? JSON.parse(answer) : (undefined as T);
  }

  /** Resolves once the stream has delivered its greeting, so that no later event is missed. */
  async listen<Event>(path: string, onEvent: (event: Event) => void, onEnd: () => void): Promise<void> {
    const input = await this.#request("GET", path);
    await new Promise<void>((resolve) => {
      input.on("close", onEnd).on("close", resolve).once("data", resolve);
      onObjects(input, onEvent, "data:");
    });
    input.socket?.setTimeout(0);
  }

  close(): void {
    this.#closing.abort();
  }
}
