// A long plan whose tasks run side by side, and often get in each other's way.
import { spawnSync } from "node:child_process";
import { worktreesOf } from "../../plugin/src/store/worktrees.ts";
import type { ModelRequest, Project, Step } from "../../plugin/test/e2e/harness/index.ts";
import { blocked, done } from "../../plugin/test/support/replies.ts";
import { count, type Tally } from "./agent.ts";
import type { Random } from "./random.ts";

const TASKS = Array.from({ length: 300 }, (_, index) => `task${index}`);

/** No two tasks may have the same seat, and the log may have no mark of a conflict. */
const CHECK = `test -z "$(cat task* | sort | uniq -d)" && ! grep -q '^[<=>]' log`;
export const PARALLEL_FILES = {
  "PARALLEL.md": TASKS.map((task) => `- [ ] Write ${task}\n`).join(""),
  "check.sh": `${CHECK}\n`,
  log: "start\n",
};

const hasSeat = (task: string): boolean => /[05]$/.test(task);
const isLogged = (task: string): boolean => /[147]$/.test(task);

/** Two tasks that each take the next free seat pass alone and fail together. Two that add to the log conflict. */
function workOn(task: string): string {
  const seat = `rm -f ${task}; seat=$(cat task* | sort -n | tail -1); echo $((seat + 1)) > ${task}`;
  const logs = `grep -v -e '^[<=>]' -e '^${task}$' log > log.new; echo ${task} >> log.new; mv log.new log`;
  return hasSeat(task) ? seat : `touch ${task}${isLogged(task) ? `; ${logs}` : ""}`;
}

export class ParallelPlanner {
  readonly #project: Project;
  readonly #random: Random;
  readonly #tally: Tally;
  readonly #checked = new Set<string>();

  constructor(project: Project, random: Random, tally: Tally) {
    this.#project = project;
    this.#random = random;
    this.#tally = tally;
  }

  /** What to give `auto-loop run` next. */
  next(): string[] {
    const loop = worktreesOf(this.#project.directory).flatMap((note) => note.find()?.loop ?? [])[0];
    return loop ? ["--resume", loop.id] : ["--tasks", "PARALLEL.md", "--parallel", "3", "--verify", "sh check.sh"];
  }

  answer({ messages, lastUser }: ModelRequest): Step {
    const task = lastUser.match(/Task:\nWrite (task\d+)/)?.[1] ?? "";
    if (messages.at(-1)?.role === "tool") {
      count(this.#tally, "turns");
      return this.#random.chance(0.05) ? blocked("A key") : done();
    }
    if (lastUser.includes("conflicts with theirs")) count(this.#tally, "parallel tasks sent back for a conflict");
    else if (lastUser.includes("could not be merged")) count(this.#tally, "parallel tasks sent back for a check");
    return { shell: `${workOn(task)}${this.#random.chance(0.2) ? "; git add -A; git commit -qm Mine" : ""}` };
  }

  #passes(commit: string): boolean {
    const script = `cd "$(mktemp -d)" && git -C "$0" archive ${commit} | tar -x && sh check.sh; code=$?; rm -r "$PWD"; exit $code`;
    return spawnSync("sh", ["-c", script, this.#project.directory]).status === 0;
  }

  /** Call it while no run is going. The task in hand may be anywhere between its verdict and its commit. */
  audit(): string[] {
    const project = this.#project;
    const note = worktreesOf(project.directory).find((each) => each.find());
    const loop = note?.find()?.loop;
    if (!note || !loop) return [];
    const { branch } = note.origin;
    const commits = project.git("log", "--format=%H %s", `main..${branch}`).split("\n").filter(Boolean);
    const unchecked = commits.filter((commit) => !this.#checked.has(commit));
    const wrong = unchecked.flatMap((commit) => (this.#passes(commit.slice(0, 40)) ? [] : `${commit} fails the check`));
    for (const commit of unchecked) this.#checked.add(commit);

    const [plan, log] = ["PARALLEL.md", "log"].map((path) => project.git("show", `${branch}:${path}`));
    const files = project.git("ls-tree", "--name-only", branch).split("\n");
    const { tasks, current } = loop.plan;
    for (const { key, title, status } of tasks) {
      const task = title.replace("Write ", "");
      const landed = commits.filter((commit) => commit.slice(41) === title).length;
      const signs = [landed > 0, plan.includes(`[x] ${title}\n`), files.includes(task)];
      if (isLogged(task)) signs.push(log.includes(`${task}\n`));
      const wanted = key === current?.key ? landed > 0 : status === "done";
      if (landed > 1) wrong.push(`${title} has landed twice`);
      if (signs.some((sign) => sign !== wanted)) wrong.push(`${title} is ${status}, and the branch shows ${signs}`);
    }
    if (commits.some((commit) => !commit.includes(" Write task"))) wrong.push("the branch has a commit of no task's");
    if (project.git("status", "--porcelain")) wrong.push("the user's checkout has changed");
    this.#tally.counts["parallel tasks done"] = commits.length;
    return wrong;
  }
}
