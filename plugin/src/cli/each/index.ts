import { existsSync } from "node:fs";
import { join } from "node:path";
import { EXIT_CODES, USAGE_EXIT_CODE } from "../../loop/state.ts";
import { messageOf, Refusal } from "../../syntax/refusal.ts";
import { git } from "../../system/git.ts";
import type { Outcome, Run } from "../run/context.ts";
import type { Server } from "../server/index.ts";
import { Budget, type Share } from "./budget.ts";
import type { Plan } from "./plan.ts";
import { markdownTable, textTable } from "./table.ts";
import { Worker } from "./worker.ts";

/** Works through the queue, a few items at a time, until it is empty, the budget is spent or something stops it. */
class Batch {
  /** The exit code of what has stopped the whole run. No item starts after it. */
  #halt?: number;
  readonly #run: Run;
  readonly #server: Server;
  readonly #queue: Worker[];
  readonly #budget: Budget;

  constructor(run: Run, server: Server, queue: Worker[], budget: Budget) {
    this.#run = run;
    this.#server = server;
    this.#queue = [...queue];
    this.#budget = budget;
  }

  get halt(): number | undefined {
    if (this.#run.signal.aborted) return EXIT_CODES.paused;
    return this.#halt ?? (this.#server.loss() ? EXIT_CODES.error : undefined);
  }

  async work(parallel: number): Promise<void> {
    const running = new Set<Promise<unknown>>();
    do {
      const takers = this.halt ? 0 : Math.min(parallel - running.size, this.#queue.length);
      const share = takers > 0 && this.#budget.take(takers);
      const worker = share && this.#queue.shift();
      if (share && worker) {
        const job: Promise<unknown> = this.#attempt(worker, share).then(() => running.delete(job));
        running.add(job);
      } else if (running.size > 0) await Promise.race(running);
      else return;
    } while (running.size > 0 || this.#queue.length > 0);
  }

  async #attempt(worker: Worker, share: Share): Promise<void> {
    const before = worker.spent;
    try {
      await worker.prepare();
      if (!this.halt) await worker.work(share);
    } catch (error) {
      if (this.#run.signal.aborted) return;
      Object.assign(worker, { outcome: "error", reason: messageOf(error) });
      // What is refused for one new loop would be refused for all.
      if (error instanceof Refusal && !worker.worktree.progress.loopId) this.#halt ??= USAGE_EXIT_CODE;
    }
    const { item, outcome, reason, spent } = worker;
    this.#budget.giveBack(share, { tokens: spent.tokens - before.tokens, cost: spent.cost - before.cost });
    if (outcome === "paused" || outcome === "cancelled") this.#halt ??= EXIT_CODES[outcome];
    if (worker.wantsMore) this.#queue.unshift(worker);
    const said = worker.wantsMore ? "Its share of the budget is spent." : `${outcome}${reason ? `: ${reason}` : ""}`;
    this.#run.output.event({ type: "notice", item: item.text, text: said });
  }
}

/** Of several outcomes the lowest code counts, so an error comes before a limit, and a limit before a question. */
function exitCodeOf(workers: Worker[]): number {
  const codes = { ...EXIT_CODES, "finished-earlier": 0, "not-started": EXIT_CODES["out-of-budget"] };
  const failures = new Set(workers.map(({ outcome }) => codes[outcome]).filter(Boolean));
  return failures.size > 0 ? Math.min(...failures) : 0;
}

function conclude({ output }: Run, workers: Worker[], exitCode: number): Outcome {
  const rows = workers.map(({ item, outcome, reason, worktree, loop, spent }) => {
    const kept = existsSync(join(worktree.path, ".git"));
    const branch = kept || worktree.progress.finished ? worktree.branch : undefined;
    return {
      item: item.text,
      outcome,
      reason,
      branch,
      worktree: kept ? worktree.path : undefined,
      loop: loop?.id,
      ...spent,
    };
  });
  const kept = rows.flatMap(({ worktree }) => (worktree ? [`Kept: ${worktree}`] : []));
  const next = exitCode === 0 ? [] : ["The same command goes on with the items that are not finished."];
  output.show({ type: "result", exitCode, items: rows }, ["", textTable(rows), ...kept, ...next].join("\n"));
  const reports = workers.flatMap((worker) => worker.report() ?? []);
  return { exitCode, report: ["# Auto Loop", markdownTable(rows), ...reports].join("\n\n") };
}

export async function runEach(run: Run, plan: Plan): Promise<Outcome> {
  const workers = plan.items.map((item) => new Worker(run, plan, item));
  const queue = workers.filter(({ outcome }) => outcome === "not-started");
  if (queue.length === 0) return conclude(run, workers, 0);

  if (await git(plan.root, ["status", "--porcelain", "--untracked-files=no"])) {
    const text = "The worktrees start from your last commit, without the changes that you have made since.";
    run.output.event({ type: "notice", text });
  }
  const batch = new Batch(run, await run.server(), queue, new Budget(plan.budget));
  await batch.work(plan.parallel);
  for (const worker of queue) {
    await worker
      .commitUnfinished()
      .catch((error) => run.output.event({ type: "notice", item: worker.item.text, text: messageOf(error) }));
  }
  return conclude(run, workers, batch.halt ?? exitCodeOf(workers));
}
