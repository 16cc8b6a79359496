import { pageOf, type RemoteAddress } from "./remote.ts";

/** Variables with which git sends the token to this repository, added to the settings that the environment has. */
export function gitCredentials(remote: RemoteAddress, token: string): NodeJS.ProcessEnv {
  const signIn = `Authorization: Basic ${Buffer.from(`x-access-token:${token}`).toString("base64")}`;
  const settings = [pageOf(remote), `${pageOf(remote)}.git`].flatMap((url) => [
    // An empty one drops those before it, such as the one that a workflow's checkout has left.
    [`http.${url}.extraHeader`, ""],
    [`http.${url}.extraHeader`, signIn],
    // After a redirect, git would send the header to the new host.
    [`http.${url}.followRedirects`, "false"],
  ]);
  const first = Number(process.env.GIT_CONFIG_COUNT) || 0;
  const env: NodeJS.ProcessEnv = { GIT_CONFIG_COUNT: String(first + settings.length) };
  for (const [index, [key, value]] of settings.entries()) {
    env[`GIT_CONFIG_KEY_${first + index}`] = key;
    env[`GIT_CONFIG_VALUE_${first + index}`] = value;
  }
  return env;
}
