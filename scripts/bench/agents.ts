// The hosts that `auto-loop run` drives, each against a client that only sends a fixed prompt when a turn has ended.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { onLines } from "../../plugin/src/system/json-lines.ts";
import { driverOf, type Headless } from "../../plugin/test/e2e/harness/headless.ts";
import { Host } from "../../plugin/test/e2e/harness/host.ts";
import type { ModelRequest } from "../../plugin/test/e2e/harness/index.ts";
import { compareRuns, playTurns, ROUNDS, TASK, TURNS } from "./hosts.ts";
import type { Figure } from "./measure.ts";

const text = "Continue.";

type Line = { type?: string; method?: string; id?: number; result?: { thread: { id: string } } };

interface Floor {
  args: string;
  /** What to write for a line of the agent's, or at the start for none. A prompt is counted. */
  answer(line: Line | undefined, prompt: (message: object) => void, write: (message: object) => void): void;
}

let threadId: string | undefined;

export const FLOORS: Record<string, Floor> = {
  claude: {
    args: "-p --input-format stream-json --output-format stream-json --verbose --allowedTools Write",
    answer: (line, prompt) =>
      (!line || line.type === "result") && prompt({ type: "user", message: { role: "user", content: text } }),
  },
  pi: {
    args: "--mode rpc",
    answer: (line, prompt) => (!line || line.type === "agent_settled") && prompt({ type: "prompt", message: text }),
  },
  codex: {
    args: "app-server",
    answer(line, prompt, write) {
      if (!line) write({ id: 1, method: "initialize", params: { clientInfo: { name: "floor", version: "1" } } });
      if (line?.id === 1) write({ id: 2, method: "thread/start", params: { sandbox: "workspace-write" } });
      if (line?.id === 2) threadId = line.result?.thread.id;
      if (line?.id === 2 || line?.method === "turn/completed")
        prompt({ id: 3, method: "turn/start", params: { threadId, input: [{ type: "text", text }] } });
    },
  },
};

async function runTurns(host: Host, agent: Headless, plugin?: string): Promise<ModelRequest[]> {
  const project = await host.project({ files: { "README.md": "A project\n" } });
  project.others.script(playTurns);
  const { command, env } = agent.prepare(host, project);
  const options = { cwd: project.directory, env: { ...host.env, ...env } };
  if (plugin) {
    const flags = ["run", "--host", agent.name, "--host-command", command, "--auto", "--max", `${TURNS}`, TASK];
    const bin = join(plugin, "plugin", "src", "cli", "bin.cjs");
    await once(spawn(process.execPath, [bin, ...flags], { ...options, stdio: "ignore" }), "exit");
  } else {
    const { args, answer } = FLOORS[agent.name];
    const child = spawn(`${command} ${args}`, { ...options, shell: true, stdio: ["pipe", "pipe", "ignore"] });
    let left = TURNS;
    const write = (message: object): void => void child.stdin.write(`${JSON.stringify(message)}\n`);
    const prompt = (message: object): void => void (left-- > 0 ? write(message) : child.stdin.end());
    onLines(child.stdout, (line) => answer(JSON.parse(line), prompt, write));
    answer(undefined, prompt, write);
    await once(child, "exit");
  }
  return project.others.requests;
}

export async function measureAgent(agent: Headless, plugin: string): Promise<Figure[]> {
  const host = await Host.start(driverOf(agent));
  try {
    const runs = { floor: [] as ModelRequest[][], ours: [] as ModelRequest[][] };
    for (let round = 0; round <= ROUNDS; round++) {
      runs.floor.push(await runTurns(host, agent));
      runs.ours.push(await runTurns(host, agent, plugin));
    }
    return compareRuns(agent.name, runs);
  } finally {
    await host.stop();
  }
}
