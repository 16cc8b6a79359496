import { renameSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { isActive, type Loop } from "../../plugin/src/engine/loop.ts";
import { Records } from "../../plugin/src/store/records.ts";
import { LAYOUTS } from "../../plugin/src/system/paths.ts";
import type { Conversation, ModelRequest, Project, Step } from "../../plugin/test/e2e/harness/index.ts";
import { Agent, count, type Tally } from "./agent.ts";
import type { Random } from "./random.ts";

/** Every loop here wakes at least every few seconds, and a loaded host may take a while. */
const DEAD_AFTER_MS = 120_000;

/** The check leaves a process behind on purpose, and notes its id. */
export const checkOf = (job: string): string => `sleep 900 & echo $! >> ${job}.pids; test -f ${job}.done`;
const verify = (job: string): string => `--verify "${checkOf(job)}"`;

const COMMANDS: ((job: string) => string)[] = [
  (job) => `/auto-loop --max 12 ${verify(job)} Work on ${job}`,
  (job) => `/auto-loop --max 8 --ralph Work on ${job}`,
  (job) => `/chronoloop 30s Work on ${job}`,
  (job) => `/loop start "Work on ${job}" --turns 8 ${verify(job)}`,
  (job) => `/loop 1s --times 10 ${verify(job)} Work on ${job}`,
  (job) => `/loop --each list.txt Work on ${job} {item}`,
  (job) => `/loop 3s --watch list.txt --times 6 Work on ${job}`,
  (job) => `/loop --times 6 Work on ${job}`,
];

/** One conversation's user, who starts loop after loop and keeps getting in their way. */
export class User {
  readonly records: Records;
  readonly #name: number;
  readonly #project: Project;
  readonly #random: Random;
  readonly #tally: Tally;
  readonly #agents = new Map<string, Agent>();
  #chat!: Conversation;
  #agent?: Agent;
  #restarts = 0;

  constructor(name: number, project: Project, random: Random, tally: Tally) {
    this.#name = name;
    this.#project = project;
    this.#random = random;
    this.#tally = tally;
    this.records = new Records(LAYOUTS.opencode(project.directory));
  }

  async open(): Promise<void> {
    const summaries = (): undefined => void count(this.#tally, "compactions");
    this.#chat = await this.#project.conversation((request) => this.#answer(request), { summaries });
  }

  #answer(request: ModelRequest): Step {
    const job = request.lastUser.includes("Hello there") ? undefined : request.lastUser.match(/job-\d+-\d+/)?.[0];
    const agent = this.#agents.get(job ?? "");
    if (!agent && this.#agent) this.#agent.disturbed = true;
    return agent?.answer(request) ?? "Hello.";
  }

  #loop(): Loop | undefined {
    const job = this.#agent?.job;
    return this.records.list().find(({ loop }) => loop.definition.text.match(/job-\d+-\d+/)?.[0] === job)?.loop;
  }

  /** A schedule sleeps after a restart until its conversation is used. */
  async comeBack(): Promise<void> {
    this.#restarts += 1;
    if (this.#agent) Object.assign(this.#agent, { disturbed: true, heardAt: Date.now() });
    await this.#chat.command("/loop-list");
  }

  async act(): Promise<void> {
    await sleep(500 + this.#random.below(1000));
    const [loop, agent] = [this.#loop(), this.#agent];
    if (!loop || !agent) return this.#start();
    if (isActive(loop)) {
      if (Date.now() - agent.heardAt < DEAD_AFTER_MS) return this.#interfere(loop, agent);
      this.#tally.violations.push(`${agent.job}: active but dead, in the phase ${loop.phase.name}`);
      return this.cancel();
    }
    if (loop.status === "completed" || this.#random.chance(0.3)) {
      await this.cancel();
      return this.#start();
    }
    count(this.#tally, "resumes");
    Object.assign(agent, { stopped: false, disturbed: true, heardAt: Date.now() });
    await this.#chat.command(`/loop-resume ${loop.id}`);
  }

  async #start(): Promise<void> {
    const job = `job-${this.#name}-${this.#agents.size}`;
    this.#agent = new Agent(job, this.#random.fork(), this.#tally);
    this.#agents.set(job, this.#agent);
    count(this.#tally, "loops");
    await this.#chat.command(COMMANDS[(this.#name + this.#agents.size) % COMMANDS.length](job));
  }

  async cancel(): Promise<void> {
    const restarts = this.#restarts;
    await this.#chat.command("/loop-stop all");
    await this.#chat.idle();
    // A wait that a kill cut off ends at some later idle, when the loop may have been resumed.
    if (restarts !== this.#restarts) throw new Error("The host was killed meanwhile");
    if (this.#agent) this.#agent.stopped = true;
  }

  async #interfere(loop: Loop, agent: Agent): Promise<void> {
    if (loop.definition.preset === "goal" && this.#random.chance(0.15)) {
      count(this.#tally, "edits to a state file");
      return this.#edit(loop);
    }
    const ways: Record<string, () => unknown> = {
      aborts: () => this.#chat.abort(),
      "user messages": () => this.#chat.say("Hello there"),
      cancels: () => this.cancel(),
      "manual compactions": () => this.#chat.compact(),
    };
    const way = Object.keys(ways)[this.#random.below(60)];
    if (!way) return;
    count(this.#tally, way);
    agent.disturbed = true;
    await ways[way]();
    // A prompt that came in the meantime has cleared it.
    agent.disturbed = true;
  }

  /** As an editor saves: CRLF, a key of its own, and all at once. */
  #edit({ id }: Loop): void {
    const path = `.opencode/${this.records.load(id)?.file?.name}`;
    const text = this.#project
      .read(path)
      .replace(/^note.*\r?\n/m, "")
      .replace("---", `---\nnote: ${this.#random.next()}`);
    this.#project.write(`${path}.new`, text.replace(/\r?\n/g, "\r\n"));
    renameSync(this.#project.path(`${path}.new`), this.#project.path(path));
  }
}
