// Requests to Gitea and Forgejo.
import { messageOf, Refusal } from "../basics/refusal.ts";
import { type Answer, dataOf, failureOf, jsonOf, REQUEST_TIMEOUT_MS } from "./answers.ts";
import { ForgeOutage } from "./forge.ts";
import type { RemoteAddress } from "./remote.ts";
import type { ForgeTokens } from "./tokens.ts";

export type GiteaKind = "Gitea" | "Forgejo";

const MAX_REDIRECTS = 3;
const LARGEST_PAGE = 50;

/** Follows a redirect, as for a repository that was renamed, but only on the same host. Any other is the answer. */
async function ask(url: URL, init: RequestInit, signal?: AbortSignal, redirects = MAX_REDIRECTS): Promise<Answer> {
  const timeout = AbortSignal.timeout(REQUEST_TIMEOUT_MS);
  let answer: Answer;
  try {
    const signals = signal ? [signal, timeout] : [timeout];
    const response = await fetch(url, { ...init, redirect: "manual", signal: AbortSignal.any(signals) });
    answer = { status: response.status, headers: response.headers, body: await response.text() };
  } catch (error) {
    signal?.throwIfAborted();
    const { cause = error } = error as Error;
    const why = timeout.aborted ? "no answer in time" : messageOf(cause) || (cause as NodeJS.ErrnoException).code;
    throw new ForgeOutage(`Could not reach ${url.host}: ${why}.`);
  }
  const location = answer.status >= 300 && answer.status < 400 && answer.headers.get("location");
  if (!location || !redirects || !URL.canParse(location, url.href)) return answer;
  const next = new URL(location, url);
  const staysOnHost = [url.origin, `https://${url.host}`].includes(next.origin);
  return staysOnHost ? ask(next, init, signal, redirects - 1) : answer;
}

/** Whether the host is a Gitea or a Forgejo. It asks without a token, since the host may be anything. */
export async function giteaKind({ site, host }: RemoteAddress, signal?: AbortSignal): Promise<GiteaKind | undefined> {
  async function has(api: string): Promise<boolean> {
    const answer = await ask(new URL(`${site}/${api}/version`), {}, signal);
    const failure = answer.status >= 400 && failureOf(host, answer, "");
    if (failure instanceof ForgeOutage) throw failure;
    const { version, message } = jsonOf<{ version?: unknown; message?: unknown } | null>(answer) ?? {};
    // An instance that requires sign-in hides its version too.
    return failure ? /^Only signed in user/.test(String(message)) : typeof version === "string";
  }
  if (!(await has("api/v1"))) return undefined;
  return (await has("api/forgejo/v1")) ? "Forgejo" : "Gitea";
}

/** Paths are relative to `/api/v1/`. */
export class GiteaApi {
  readonly #remote: RemoteAddress;
  readonly #token: string;
  readonly #signIn: string;
  readonly #signal?: AbortSignal;
  #pageSize?: number;

  constructor(kind: GiteaKind, remote: RemoteAddress, tokens: ForgeTokens, signal?: AbortSignal) {
    const [own, other] =
      kind === "Gitea" ? (["GITEA_TOKEN", "FORGEJO_TOKEN"] as const) : (["FORGEJO_TOKEN", "GITEA_TOKEN"] as const);
    const variable = !tokens[own] && tokens[other] ? other : own;
    this.#remote = remote;
    this.#token = tokens[variable] ?? "";
    this.#signal = signal;
    this.#signIn =
      `Make a token at ${remote.site}/user/settings/applications that may write to repository and issue, ` +
      `and read user and organization, and put it in ${variable}.`;
    if (!this.#token) throw new Refusal(`${remote.host} is a ${kind} server, and there is no token. ${this.#signIn}`);
    // `fetch` refuses a header with such characters, and would quote the token in its error.
    if (/[^!-~]/.test(this.#token)) throw new Refusal(`${variable} holds more than a token. ${this.#signIn}`);
  }

  get token(): string {
    return this.#token;
  }

  async request(method: string, path: string, body?: object): Promise<Answer> {
    const headers = { authorization: `token ${this.#token}`, "content-type": "application/json" };
    const url = new URL(`${this.#remote.site}/api/v1/${path}`);
    const answer = await ask(url, { method, headers, body: JSON.stringify(body) }, this.#signal);
    if (answer.status < 300) return answer;
    // Some versions quote a token that they don't know.
    const redacted = { ...answer, body: answer.body.replaceAll(this.#token, "…") };
    throw failureOf(this.#remote.host, redacted, this.#signIn);
  }

  async send<T>(method: string, path: string, body?: object): Promise<T> {
    return dataOf<T>(this.#remote.host, await this.request(method, path, body));
  }

  get<T>(path: string): Promise<T> {
    return this.send<T>("GET", path);
  }

  /** A file among the web pages, which take no token. */
  async publicFile(path: string): Promise<string | undefined> {
    const { status, headers, body } = await ask(new URL(`${this.#remote.site}/${path}`), {}, this.#signal);
    return status === 200 && headers.get("content-type")?.startsWith("text/plain") ? body : undefined;
  }

  /** The items of a list, fetched as they are wanted. `key` names the list where an object wraps it. */
  async *items<T>(path: string, key?: string): AsyncGenerator<T> {
    // Not every list has a Link header, and one that hides items has short pages, so the size must be known.
    this.#pageSize ??= (await this.get<{ max_response_items: number }>("settings/api")).max_response_items;
    const size = Math.min(this.#pageSize, LARGEST_PAGE);
    for (let page = 1; ; page++) {
      const answer = await this.request("GET", `${path}${path.includes("?") ? "&" : "?"}limit=${size}&page=${page}`);
      const data = dataOf<T[] & Record<string, T[] | null>>(this.#remote.host, answer);
      const items = (key ? data[key] : data) ?? [];
      yield* items;
      const mayHaveMore = items.length === size || page * size < Number(answer.headers.get("x-total-count"));
      if (!mayHaveMore) return;
    }
  }

  async list<T>(path: string, key?: string): Promise<T[]> {
    const all: T[] = [];
    for await (const item of this.items<T>(path, key)) all.push(item);
    return all;
  }

  async find<T>(path: string, matches: (item: T) => boolean, key?: string): Promise<T | undefined> {
    for await (const item of this.items<T>(path, key)) if (matches(item)) return item;
    return undefined;
  }
}
