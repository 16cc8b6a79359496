import { Refusal } from "../basics/refusal.ts";
import { type Forge, ForgeOutage } from "./forge.ts";
import { Gh } from "./gh.ts";
import { gitea } from "./gitea.ts";
import { giteaKind } from "./gitea-api.ts";
import { github } from "./github.ts";
import { type RemoteAddress, readRemote } from "./remote.ts";
import type { ForgeTokens } from "./tokens.ts";

/** The forge that has this remote, if it is one that we know. It refuses one that the user can't sign in to. */
export async function findForge(
  remoteUrl: string,
  tokens: ForgeTokens,
  signal?: AbortSignal,
): Promise<Forge | undefined> {
  const remote = readRemote(remoteUrl);
  if (!remote) return undefined;
  if (/^(www\.|ssh\.)?github\.com$/.test(remote.host)) {
    return signedIn({ ...remote, host: "github.com", site: "https://github.com" }, tokens, signal);
  }
  if (remote.host === process.env.GH_HOST?.toLowerCase()) return signedIn(remote, tokens, signal);

  const kind = await giteaKind(remote, signal).catch((error: unknown) => {
    if (error instanceof ForgeOutage) return error;
    throw error;
  });
  if (typeof kind === "string") return gitea(kind, remote, tokens, signal);
  try {
    // Given an enterprise's token, `gh` would count as signed in to any host, and send it there.
    return await signedIn(remote, {}, signal);
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    // A host that is reached by SSH need not have a web server.
    if (kind instanceof ForgeOutage && !remote.isSsh) throw kind;
    return undefined;
  }
}

async function signedIn(remote: RemoteAddress, tokens: ForgeTokens, signal?: AbortSignal): Promise<Forge> {
  const gh = new Gh(remote.host, tokens, signal);
  await gh.token();
  return github(gh, remote);
}
