import { setTimeout as sleep } from "node:timers/promises";
import { isActive, type Loop } from "../../plugin/src/engine/loop.ts";
import { Records } from "../../plugin/src/store/records.ts";
import { LAYOUTS, type Layout } from "../../plugin/src/system/paths.ts";
import type { Conversation, ModelRequest, Project, Step } from "../../plugin/test/e2e/harness/index.ts";
import { blocked, done } from "../../plugin/test/support/replies.ts";
import { count, type Tally } from "./agent.ts";
import type { Random } from "./random.ts";

const TASKS = Array.from({ length: 300 }, (_, index) => `task${index}`);
export const PLAN_FILES = {
  "PLAN.md": TASKS.map((task) => `- [ ] Write ${task}\n  - Check: \`test -f ${task}\`\n`).join(""),
};

/** A user who has a long plan worked through in a project of their own, and resumes it after each kill. */
export class Planner {
  readonly #project: Project;
  readonly #random: Random;
  readonly #tally: Tally;
  readonly #layout: Layout;
  #chat!: Conversation;

  constructor(project: Project, random: Random, tally: Tally, layout = LAYOUTS.opencode(project.directory)) {
    this.#layout = layout;
    this.#project = project;
    this.#random = random;
    this.#tally = tally;
  }

  async open(): Promise<void> {
    this.#project.others.script((request) => this.answer(request));
    this.#chat = await this.#project.conversation((request) => this.answer(request));
  }

  /** It may claim with nothing done, commit by itself, or get stuck. */
  answer({ messages, lastUser }: ModelRequest): Step {
    const task = lastUser.match(/Task:\nWrite (task\d+)/)?.[1];
    if (messages.at(-1)?.role === "tool") return this.#random.chance(0.1) ? blocked("A key") : done();
    if (this.#random.chance(0.2)) return { shell: "git status" };
    return { shell: `touch ${task}${this.#random.chance(0.2) ? "; git add -A; git commit -qm Mine" : ""}` };
  }

  #loop(): Loop | undefined {
    return new Records(this.#layout).list()[0]?.loop;
  }

  async comeBack(): Promise<void> {
    await this.#chat.command("/loop-list");
  }

  async act(): Promise<void> {
    await sleep(1000);
    const loop = this.#loop();
    if (loop?.status === "error") this.#tally.violations.push(`the plan stopped on a fault: ${loop.reason}`);
    if (!loop) await this.#chat.command("/auto-loop --tasks PLAN.md");
    else if (!isActive(loop) && loop.status !== "completed") await this.#chat.command(`/loop-resume ${loop.id}`);
  }

  /** Call it while no host is running. The task in hand may be anywhere between its verdict and its commit. */
  audit(): string[] {
    const { tasks = [], current } = this.#loop()?.plan ?? {};
    const subjects = this.#project.git("log", "--format=%s").split("\n");
    const plan = this.#project.read("PLAN.md");
    this.#tally.counts["tasks done"] = tasks.filter(({ status }) => status === "done").length;
    if (this.#loop()?.phase.name === "settling") count(this.#tally, "kills during a commit or a take-back");
    return tasks.flatMap(({ key, title, status }) => {
      const commits = subjects.filter((subject) => subject === title).length;
      const signs = [commits > 0, plan.includes(`[x] ${title}\n`), this.#project.exists(title.replace("Write ", ""))];
      if (commits > 1) return `a repeated commit: ${title}`;
      const agrees = key === current?.key || signs.every((sign) => sign === (status === "done"));
      return agrees ? [] : `${title} is ${status}, and its commit, tick and file are ${signs}`;
    });
  }
}
