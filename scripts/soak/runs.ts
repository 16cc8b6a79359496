// The soak of `auto-loop run --host`: each user has a project, and starts or resumes one run after another.
import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import type { Loop } from "../../plugin/src/engine/loop.ts";
import { Records } from "../../plugin/src/store/records.ts";
import { LAYOUTS, type Layout } from "../../plugin/src/system/paths.ts";
import type { Headless } from "../../plugin/test/e2e/harness/headless.ts";
import { CHECKOUT, type Host, type Project } from "../../plugin/test/e2e/harness/index.ts";
import { descendantsOf, stillAlive } from "../../plugin/test/e2e/harness/processes.ts";
import { Agent, count, type Tally } from "./agent.ts";
import { auditFiles, leftoverProcesses } from "./audit.ts";
import { ParallelPlanner } from "./parallel.ts";
import { Planner } from "./planner.ts";
import type { Random } from "./random.ts";
import { checkOf } from "./user.ts";

const BIN = join(CHECKOUT, "plugin", "src", "cli", "bin.cjs");
/** How long a killed run, and what it started, may take to go. */
const GRACE_MS = 30_000;

export interface Setting {
  host: Host;
  agent: Headless;
  project: Project;
  random: Random;
  tally: Tally;
}

export class RunningUser {
  readonly #setting: Setting;
  readonly #layout: Layout;
  readonly #planner?: Planner | ParallelPlanner;
  #agent?: Agent;
  #jobs = 0;
  #run?: ChildProcess;
  #isKilled = false;

  constructor(setting: Setting) {
    const { project, agent, random, tally } = setting;
    this.#setting = setting;
    this.#layout = LAYOUTS[agent.name](project.directory);
    if (project.exists("PLAN.md")) this.#planner = new Planner(project, random, tally, this.#layout);
    if (project.exists("PARALLEL.md")) this.#planner = new ParallelPlanner(project, random, tally);
    project.others.script((request) => (this.#planner ?? this.#agent)?.answer(request) ?? "Hello.");
  }

  #next(latest: Loop | undefined): string[] {
    const { random, tally } = this.#setting;
    if (this.#planner instanceof ParallelPlanner) return this.#planner.next();
    if (this.#planner) return latest ? ["--resume", latest.id] : ["--tasks", "PLAN.md"];
    if (this.#agent && latest?.definition.text.endsWith(this.#agent.job) && latest.status !== "completed") {
      count(tally, "resumes");
      this.#agent.disturbed = true;
      return ["--resume", latest.id];
    }
    const job = `job-0-${this.#jobs++}`;
    this.#agent = new Agent(job, random.fork(), tally);
    count(tally, "loops");
    return ["--max", "12", "--verify", checkOf(job), ...(random.chance(0.2) ? ["--fresh"] : []), `Work on ${job}`];
  }

  /** One run, to its end. */
  async act(): Promise<void> {
    const { host, agent, project, tally } = this.#setting;
    const { command, env } = agent.prepare(host, project);
    const args = this.#next(new Records(this.#layout).list().at(-1)?.loop);
    const run = spawn(
      process.execPath,
      [BIN, "run", "--host", agent.name, "--host-command", command, "--auto", ...args],
      {
        ...{ cwd: project.directory, env: { ...host.env, ...env } },
        stdio: ["ignore", "ignore", "pipe"],
      },
    );
    [this.#run, this.#isKilled] = [run, false];
    const [[code], said] = await Promise.all([once(run, "exit"), text(run.stderr)]);
    if (!this.#isKilled && (code === 2 || (code === 1 && said)))
      tally.violations.push(`a run failed with exit code ${code}: ${said}`);
  }

  /** Resolves to what is wrong afterwards. */
  async kill(): Promise<string[]> {
    const { project, random, tally } = this.#setting;
    const run = this.#run?.exitCode === null ? this.#run.pid : undefined;
    if (!run) return [];
    const started = descendantsOf(run);
    const ways: [string, number[], NodeJS.Signals][] = [
      ["kills of the run", [run], "SIGKILL"],
      ["kills of the agent", started, "SIGKILL"],
      ["Ctrl+C", [run], "SIGINT"],
    ];
    const [way, victims, signal] = ways[random.below(started.length > 0 ? ways.length : 1)];
    count(tally, way);
    this.#isKilled = true;
    for (const { pid } of stillAlive(victims)) {
      try {
        process.kill(pid, signal);
      } catch {
        // It has ended by itself.
      }
    }
    const left = (): number => stillAlive([run, ...started]).length;
    for (const deadline = Date.now() + GRACE_MS; left() > 0 && Date.now() < deadline; ) await sleep(100);
    if (left() > 0) throw new Error(`${left()} processes outlived ${way}`);
    // For a check that began, or a request that was sent, at the last moment.
    await sleep(1000);
    if (victims === started) this.#agent?.die();
    return [...(this.#planner?.audit() ?? auditFiles(project, this.#layout)), ...leftoverProcesses(project)];
  }
}
