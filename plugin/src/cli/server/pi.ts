import { randomUUID } from "node:crypto";
import { EXIT_CODES, USAGE_EXIT_CODE } from "../../engine/status.ts";
import { type AgentProcess, startAgentProcess } from "../../hosts/driven/process.ts";
import { PACKAGE_ROOT } from "../../system/package.ts";
import type { Server } from "./api.ts";
import { serverEvents } from "./events.ts";

/** Pi says this at each start under a new id, which is no part of a refusal. */
const NEW_SESSION = /^Warning: No project session found.*\n/;

/** Stands in for a server with `pi -p`, which loads the plugin and stays until its loop has ended. */
export function piServer(command: string, model: string | undefined, env: NodeJS.ProcessEnv): Server {
  const { emit, subscribe } = serverEvents();
  const running = new Map<string, AgentProcess>();
  let loss: string | undefined;

  function start(directory: string, session: string[], args: string): AgentProcess {
    const flags = ["-p", ...session, "-e", PACKAGE_ROOT, ...(model ? ["--model", model] : [])];
    const pi = startAgentProcess("Pi", command, flags, directory, env);
    pi.stdout.resume();
    pi.stdin.end(`/auto-loop ${args}`);
    return pi;
  }

  return {
    isPrivate: true,
    async tryOut(directory) {
      const pi = start(directory, ["--no-session"], "help");
      if ((await pi.exited) !== 0) throw new Error(pi.loss());
    },
    create: async (directory) => ({ directory, id: randomUUID() }),
    // Pi begins a conversation anew under an id that it does not know.
    exists: async () => true,
    async command({ directory, id }, name, args) {
      if (name !== "auto-loop") return void (await running.get(id)?.exited);
      const pi = start(directory, ["--session-id", id], args);
      running.set(id, pi);
      const code = await pi.exited;
      running.delete(id);
      const text = pi.said().replace(NEW_SESSION, "");
      if (code === USAGE_EXIT_CODE) emit({ type: "notice", level: "error", text, sessionId: id });
      else if (!Object.values<number | null>(EXIT_CODES).includes(code)) loss ??= pi.loss();
      else if (code === EXIT_CODES.error) throw new Error(pi.loss());
    },
    isBusy: async ({ id }) => running.has(id),
    interrupt: async ({ id }) => running.get(id)?.signal("SIGTERM"),
    // Pi asks for no permission.
    approve: async () => {},
    unload: async () => {},
    loss: () => loss,
    subscribe,
    close: async () => void (await Promise.all([...running.values()].map((pi) => pi.close()))),
  };
}
