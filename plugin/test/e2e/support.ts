import { afterAll, afterEach, beforeAll, describe } from "vitest";
import { parse } from "yaml";
import {
  allHosts,
  type Capability,
  type Host,
  type HostKind,
  type HostOptions,
  hosts,
  type ProjectOptions,
  piHost,
} from "./harness/index.ts";

export { blocked, done, working } from "../support/replies.ts";

export const STATE = ".opencode/auto-loop.local.md";

interface OpenOptions extends ProjectOptions {
  settings?: object;
  conversation?: object;
}

/** Gives a function that declares the same cases for each of these hosts. The cases of one call share a server. */
function onEach(kinds: HostKind[]) {
  return (title, cases, options: HostOptions = {}) =>
    describe.each(kinds)(`${title} on $name`, ({ name, start, projectFolder: folder, userFolder, capabilities }) => {
      let host: Host;
      beforeAll(async () => {
        host = await start({ timeoutMs: Number(process.env.E2E_TIMEOUT_MS) || undefined, ...options });
      });
      afterEach(() => host?.connection.release?.());
      afterAll(() => host?.stop());

      /** A new project with one conversation. Scripts that use no tools would stall, so that is off unless asked for. */
      async function open(script, { settings = {}, conversation, files, ...rest }: OpenOptions = {}) {
        const saved = { [`${folder}/auto-loop.json`]: JSON.stringify({ stall: 0, ...settings }) };
        const project = await host.project({ ...rest, files: { ...saved, ...files } });
        return { project, chat: await project.conversation(script, conversation) };
      }
      const has = (capability: Capability) => capabilities.includes(capability);
      const state = `${folder}/auto-loop.local.md`;
      cases({ name, folder, userFolder, state, has, open, gate: () => host.gate(), host: () => host });
    });
}

export const onEachHost = onEach(allHosts);
export const onEachOpenCode = onEach(hosts);
export const onPi = onEach([piHost]);

export function frontMatter(project, path = project.stateFile) {
  return parse(project.read(path).split(/^---$/m)[1]);
}

export const prompts = (chat) => chat.requests.filter(({ kind }) => kind === "agent").map(({ lastUser }) => lastUser);

/** The model calls so far, once the conversation is at rest and the plugin has dealt with all that went before. */
export async function callsAtRest(chat) {
  await chat.idle();
  await chat.command("/loop-now --help");
  await chat.notice(/^\/loop-now/);
  await chat.idle();
  return chat.requests.length;
}

export async function ending(chat, pattern = /./) {
  const { message } = await chat.notice(
    /^(?:Auto Loop|Chronoloop|Rule loop|Loop \S+) (?:completed|cancelled|paused|stopped)/,
  );
  if (!pattern.test(message)) throw new Error(`Expected an ending like ${pattern}, and got: ${message}`);
  return message;
}
