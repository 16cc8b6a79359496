import { afterAll, beforeAll, describe } from "vitest";
import { parse } from "yaml";
import { type Host, type HostOptions, hosts, type ProjectOptions } from "./harness/index.ts";

export { blocked, done, working } from "../support/replies.ts";

export const STATE = ".opencode/auto-loop.local.md";

interface OpenOptions extends ProjectOptions {
  settings?: object;
  conversation?: object;
}

/** Declares the same cases for every host. The cases of one call share a server. */
export function onEachHost(title, cases, options: HostOptions = {}) {
  describe.each(hosts)(`${title} on $name`, ({ name, start }) => {
    let host: Host;
    beforeAll(async () => {
      host = await start({ timeoutMs: Number(process.env.E2E_TIMEOUT_MS) || undefined, ...options });
    });
    afterAll(() => host?.stop());

    /** A new project with one conversation. Scripts that use no tools would stall, so that is off unless asked for. */
    async function open(script, { settings = {}, conversation, files, ...rest }: OpenOptions = {}) {
      const saved = { ".opencode/auto-loop.json": JSON.stringify({ stall: 0, ...settings }) };
      const project = await host.project({ ...rest, files: { ...saved, ...files } });
      return { project, chat: await project.conversation(script, conversation) };
    }
    cases({ name, open, gate: () => host.gate(), host: () => host });
  });
}

export function frontMatter(project, path = STATE) {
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
