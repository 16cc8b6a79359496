// A plan of independent tasks, from the typed command to its exit: one task after another, and four at once.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { agents } from "../../plugin/test/e2e/harness/agents.ts";
import { driverOf } from "../../plugin/test/e2e/harness/headless.ts";
import { Host } from "../../plugin/test/e2e/harness/host.ts";
import { hosts } from "../../plugin/test/e2e/harness/index.ts";
import { OFFLINE, PROGRAMS } from "../../plugin/test/e2e/harness/installs.ts";
import { done } from "../../plugin/test/support/replies.ts";
import { type Figure, timed, times } from "./measure.ts";

const TASKS = Array.from({ length: 12 }, (_, index) => `task${index}`);
const MODEL_MS = 20_000;
const TARGET = 3.3;

async function timeRun(host: Host, plugin: string, flags: string[]): Promise<number> {
  const plan = TASKS.map((task) => `- [ ] Write ${task}\n  - Check: \`test -f ${task}\`\n`).join("");
  const project = await host.project({ files: { "PLAN.md": plan } });
  project.others.script(({ messages, lastUser }) => {
    const task = lastUser.match(/Task:\nWrite (\w+)/)?.[1];
    return messages.at(-1)?.role === "tool" ? done() : sleep(MODEL_MS, { shell: `touch ${task}` });
  });
  const { command, env = OFFLINE } = agents.find(({ name }) => name === host.name)?.prepare(host, project) ?? {};
  const way = command ? ["--host", host.name, "--host-command", command] : ["--opencode", PROGRAMS[host.name]()[0]];
  const args = [join(plugin, "plugin", "src", "cli", "bin.cjs"), "run", ...way, "--auto", "--tasks", "PLAN.md"];
  return timed(async () => {
    const options = { cwd: project.directory, env: { ...host.env, ...env }, stdio: "ignore" } as const;
    const [code] = await once(spawn(process.execPath, [...args, ...flags], options), "exit");
    if (code !== 0) throw new Error(`The run with ${flags.join(" ")} ended with exit code ${code}.`);
  });
}

export async function measureParallel(name: string, plugin: string): Promise<Figure[]> {
  const agent = agents.find((each) => each.name === name);
  const host = await (agent
    ? Host.start(driverOf(agent))
    : hosts.find((each) => each.name === name)?.start({ plugins: [] }));
  if (!host) throw new Error(`There is no host ${name}.`);
  try {
    // The first run bundles the command, which counts against the parallel one.
    const together = await timeRun(host, plugin, ["--parallel", "4"]);
    const inTurn = await timeRun(host, plugin, ["--worktree"]);
    const [ratio, seconds] = [
      inTurn / together,
      `${(together / 1000).toFixed(0)} s against ${(inTurn / 1000).toFixed(0)}`,
    ];
    const figure = `${name}: ${TASKS.length} tasks with --parallel 4, faster by`;
    return [{ name: figure, value: `${times(ratio)} (${seconds})`, target: times(TARGET), met: ratio >= TARGET }];
  } finally {
    await host.stop();
  }
}
