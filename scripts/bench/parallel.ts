// A plan of independent tasks, from the typed command to its exit: one task after another, and four at once.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { driverOf, type Headless } from "../../plugin/test/e2e/harness/headless.ts";
import { Host } from "../../plugin/test/e2e/harness/host.ts";
import { done } from "../../plugin/test/support/replies.ts";
import { type Figure, timed, times } from "./measure.ts";

const TASKS = Array.from({ length: 12 }, (_, index) => `task${index}`);
const MODEL_MS = 20_000;
const TARGET = 3.3;

async function timeRun(host: Host, agent: Headless, plugin: string, flags: string[]): Promise<number> {
  const plan = TASKS.map((task) => `- [ ] Write ${task}\n  - Check: \`test -f ${task}\`\n`).join("");
  const project = await host.project({ files: { "PLAN.md": plan } });
  project.others.script(({ messages, lastUser }) =>
    messages.at(-1)?.role === "tool"
      ? done()
      : sleep(MODEL_MS, { shell: `touch ${lastUser.match(/Task:\nWrite (\w+)/)?.[1]}` }),
  );
  const { command, env } = agent.prepare(host, project);
  const args = ["run", "--host", agent.name, "--host-command", command, "--auto", "--tasks", "PLAN.md", ...flags];
  const bin = join(plugin, "plugin", "src", "cli", "bin.cjs");
  return timed(async () => {
    const options = { cwd: project.directory, env: { ...host.env, ...env }, stdio: "ignore" } as const;
    const [code] = await once(spawn(process.execPath, [bin, ...args], options), "exit");
    if (code !== 0) throw new Error(`The run with ${flags.join(" ")} ended with exit code ${code}.`);
  });
}

export async function measureParallel(agent: Headless, plugin: string): Promise<Figure[]> {
  const host = await Host.start(driverOf(agent));
  try {
    // The first run bundles the command, which counts against the parallel one.
    const together = await timeRun(host, agent, plugin, ["--parallel", "4"]);
    const inTurn = await timeRun(host, agent, plugin, ["--worktree"]);
    const seconds = `${(together / 1000).toFixed(0)} s against ${(inTurn / 1000).toFixed(0)}`;
    const name = `${agent.name}: ${TASKS.length} tasks with --parallel 4, faster by`;
    const ratio = inTurn / together;
    return [{ name, value: `${times(ratio)} (${seconds})`, target: times(TARGET), met: ratio >= TARGET }];
  } finally {
    await host.stop();
  }
}
