import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { clip } from "../../syntax/quantities.ts";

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

/** A server's JSON routes. Not `fetch`, which gives up after five minutes, as some routes last for a whole turn. */
export class Http {
  readonly #url: string;
  readonly #auth: string;
  readonly #closing = new AbortController();

  constructor(url: string, user: string, password: string) {
    this.#url = url.replace(/\/+$/, "");
    this.#auth = `${user}:${password}`;
  }

  async #request(method: string, path: string, body?: unknown): Promise<IncomingMessage> {
    const { request } = this.#url.startsWith("https:") ? https : http;
    const headers = { "content-type": "application/json" };
    const options = {
      method,
      headers,
      auth: this.#auth,
      agent: false,
      signal: AbortSignal.any([this.#closing.signal]),
    };
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      request(this.#url + path, options, resolve)
        .on("error", reject)
        .end(JSON.stringify(body));
    });
    const { statusCode = 0 } = response;
    if (statusCode >= 300) throw new HttpError(`${method} ${path.split("?")[0]}`, statusCode, await text(response));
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
      input.on("close", onEnd).on("close", resolve);
      createInterface({ input })
        .on("error", () => {})
        .on("line", (line) => {
          if (line.startsWith("data:")) onEvent(JSON.parse(line.slice("data:".length)));
          resolve();
        });
    });
  }

  close(): void {
    this.#closing.abort();
  }
}
