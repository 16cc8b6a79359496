import { setMaxListeners } from "node:events";
import { EXIT_CODES } from "../../engine/status.ts";
import { mapInBatches } from "../../system/files.ts";
import { git } from "../../system/git.ts";
import type { Outcome, RunContext } from "../run/context.ts";
import { Batch } from "./batch.ts";
import { Presence } from "./presence.ts";
import type { Setup } from "./setup.ts";
import { markdownTable, textTable } from "./table.ts";
import { Worker } from "./worker.ts";

/** Of several outcomes the lowest code counts, so an error comes before a limit, and a limit before a question. */
function exitCodeOf(workers: Worker[]): number {
  const codes = { ...EXIT_CODES, "finished-earlier": 0, "not-started": EXIT_CODES["out-of-budget"] };
  const failures = new Set(workers.map(({ outcome }) => codes[outcome]).filter(Boolean));
  return failures.size > 0 ? Math.min(...failures) : 0;
}

async function conclude({ output }: RunContext, workers: Worker[], exitCode: number): Promise<Outcome> {
  const rows = workers.map(({ item, outcome, reason, worktree, loop, spent }) => {
    const kept = worktree.exists;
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
  const reports = (await mapInBatches(workers, (worker) => worker.report())).filter(Boolean);
  return { exitCode, report: ["# Auto Loop", markdownTable(rows), ...reports].join("\n\n") };
}

async function runBatch(run: RunContext, setup: Setup, presence: Presence): Promise<Outcome> {
  const workers = setup.items.map((item) => new Worker(run, setup, item, presence));
  for (const worker of workers) await worker.finishRemoval();
  const queue = workers.filter(({ outcome }) => outcome === "not-started");
  if (queue.length === 0) return conclude(run, workers, 0);

  if (await git(setup.root, ["status", "--porcelain", "--untracked-files=no"])) {
    const text = "The worktrees start from your last commit, without the changes that you have made since.";
    run.output.event({ type: "notice", text });
  }
  const batch = new Batch(run, await run.server(), queue, setup.budget);
  await batch.work(setup.parallel);
  return conclude(run, workers, batch.halt ?? exitCodeOf(workers));
}

export function runEach(run: RunContext, setup: Setup): Promise<Outcome> {
  const presence = new Presence(setup.root);
  const signal = AbortSignal.any([run.signal, presence.signal]);
  // Each running item listens to the signal, which may be more than Node allows without a warning.
  setMaxListeners(0, signal);
  return runBatch({ ...run, signal }, setup, presence).finally(() => presence.end());
}
