// The process that runs the engine for one Claude Code.
import { SECOND } from "../../../../basics/quantities.ts";
import type { Engine } from "../hooks/protocol.ts";
import { Channel } from "./channel.ts";
import { ClaudeHost } from "./host.ts";

const PULSE_MS = 2 * SECOND;

export async function main(): Promise<void> {
  const write = (line: string): void => void process.stdout.write(`${line}\n`);
  const channel = new Channel(write);
  let host: ClaudeHost | undefined;
  const opened = (): ClaudeHost => {
    if (!host) throw new Error("no conversation is open");
    return host;
  };
  const engine: Engine = {
    open(opening) {
      if (host?.continuesIn(opening.sessionId)) return;
      host?.close();
      host = new ClaudeHost(channel, opening);
    },
    note: (happening) => opened().note(happening),
    async mayCallModel({ agentId }) {
      const { runtime, session } = opened();
      await runtime.afterTool(session.id);
      return session.mayCallModel(agentId);
    },
    briefing: () => opened().runtime.briefing(opened().session.id),
    beforeTool: (use) => opened().session.tools.begin(use),
    tool: (use) => opened().tool(use),
    // `auto-loop doctor` only tests the connection. A real command would use up the notices of unseen endings.
    command: async ({ name, args }) =>
      process.env.AUTO_LOOP_TRIAL ? { text: "", exitCode: 0 } : opened().command(name, args),
  };

  function leave(): void {
    host?.close();
    process.exit();
  }
  for (const signal of ["SIGTERM", "SIGINT", "SIGHUP"]) process.on(signal, leave);
  // A Claude Code that is killed sends no signal, and only a failed write shows that it is gone.
  process.stdout.on("error", leave);
  setInterval(() => write(""), PULSE_MS);
  await channel.open(engine);
}
