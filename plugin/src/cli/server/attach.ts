import { SECOND } from "../../basics/quantities.ts";
import { messageOf, Refusal } from "../../basics/refusal.ts";
import { unlessAborted, unlessOverdue } from "../waiting.ts";
import type { Server } from "./api.ts";
import { connect, USER } from "./connect.ts";
import { allow, Http, HttpError } from "./http.ts";

const ATTACH_TIMEOUT_MS = 30 * SECOND;

async function majorOf(http: Http): Promise<1 | 2> {
  const tellsVersion = async (path: string): Promise<boolean> =>
    Boolean((await http.call<{ version?: string } | undefined>("GET", path).catch(allow(404)))?.version);
  if (await tellsVersion("/global/health")) return 1;
  if (await tellsVersion("/api/info")) return 2;
  throw new Error("it is not OpenCode 1 or 2");
}

/** A server that somebody else runs. Its password comes from the variables that OpenCode itself reads. */
export async function attachServer(url: string, signal: AbortSignal): Promise<Server> {
  if (!/^https?:\/\//.test(url) || !URL.canParse(url))
    throw new Refusal(`--attach needs a URL, not "${url}". For example: --attach http://127.0.0.1:4096`);
  const { OPENCODE_SERVER_USERNAME, OPENCODE_SERVER_PASSWORD, OPENCODE_PASSWORD } = process.env;
  const http = new Http(url, OPENCODE_SERVER_USERNAME || USER, OPENCODE_SERVER_PASSWORD || OPENCODE_PASSWORD || "");
  const connecting = majorOf(http).then((major) => connect(http, major));
  try {
    return await unlessAborted(
      signal,
      unlessOverdue(ATTACH_TIMEOUT_MS, connecting, () => "it does not answer"),
    );
  } catch (error) {
    http.close();
    signal.throwIfAborted();
    if (error instanceof HttpError && error.status === 401)
      throw new Refusal(`The server at ${url} wants its password. Put it in OPENCODE_SERVER_PASSWORD.`);
    throw new Error(
      `Can't use the server at ${url}: ${messageOf(error)}. Start one with "opencode serve", or leave out --attach.`,
    );
  }
}
