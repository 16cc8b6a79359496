import { messageOf, Refusal } from "../../syntax/refusal.ts";
import type { Server, ServerEvent } from "./api.ts";
import { allow, Http, HttpError } from "./http.ts";
import { openCode1Api } from "./opencode1.ts";
import { openCode2Api } from "./opencode2.ts";

export const USER = "opencode";

export async function connect(http: Http, major: 1 | 2): Promise<Server> {
  const { listen, ...api } = major === 1 ? openCode1Api(http) : openCode2Api(http);
  const listeners = new Set<(event: ServerEvent) => void>();
  let loss: string | undefined;
  await listen(
    (event) => {
      for (const listener of listeners) listener(event);
    },
    () => {
      loss = "The connection to the OpenCode server was lost.";
    },
  );
  return {
    ...api,
    loss: () => loss,
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
    close: async () => http.close(),
  };
}

async function majorOf(http: Http): Promise<1 | 2> {
  const tellsVersion = async (path: string): Promise<boolean> =>
    Boolean((await http.call<{ version?: string } | undefined>("GET", path).catch(allow(404)))?.version);
  if (await tellsVersion("/global/health")) return 1;
  if (await tellsVersion("/api/info")) return 2;
  throw new Error("it is not OpenCode 1 or 2");
}

/** A server that somebody else runs. Its password comes from the variables that OpenCode itself reads. */
export async function attachServer(url: string, signal?: AbortSignal): Promise<Server> {
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new Refusal(`--attach needs a URL, not "${url}". For example: --attach http://127.0.0.1:4096`);
  const { OPENCODE_SERVER_USERNAME, OPENCODE_SERVER_PASSWORD, OPENCODE_PASSWORD } = process.env;
  const http = new Http(url, OPENCODE_SERVER_USERNAME || USER, OPENCODE_SERVER_PASSWORD || OPENCODE_PASSWORD || "");
  const giveUp = (): void => http.close();
  signal?.addEventListener("abort", giveUp);
  try {
    return await connect(http, await majorOf(http));
  } catch (error) {
    if (error instanceof HttpError && error.status === 401)
      throw new Refusal(`The server at ${url} wants its password. Put it in OPENCODE_SERVER_PASSWORD.`);
    throw new Error(
      `Can't use the server at ${url}: ${messageOf(error)}. Start one with "opencode serve", or leave out --attach.`,
    );
  } finally {
    signal?.removeEventListener("abort", giveUp);
  }
}
