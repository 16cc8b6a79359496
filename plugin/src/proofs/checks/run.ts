import { runShell } from "../../system/shell.ts";
import type { Place } from "../proof.ts";
import type { CheckResult } from "../results.ts";
import { excerpt } from "./excerpt.ts";

export interface Checks {
  commands: string[];
  timeoutMs: number;
  /** They are about a worklist's item, so there is nothing to run before the first. */
  perItem: boolean;
}

const OUTPUT_BYTES = 4000;
const PASSED_OUTPUT_BYTES = 1000;

/** One after another, as checks often share a build folder or a port. With `items`, each check runs for each. */
export async function runChecks(
  { commands, timeoutMs }: Checks,
  { directory, signal, items }: Place,
): Promise<CheckResult[]> {
  const runs = (items.length > 0 ? items : [undefined]).flatMap((item) =>
    commands.map((command) => ({ command, item })),
  );
  const results: (CheckResult & { raw: string })[] = [];
  for (const { command, item } of runs) {
    // CI=true turns most runners' watch modes and prompts off.
    const env = { CI: "true", NO_COLOR: "1", ...(item !== undefined && { LOOP_ITEM: item }) };
    const run = await runShell(command, { cwd: directory, timeoutMs, signal, env });
    signal.throwIfAborted();
    const failure = run.outcome === "timeout" ? "timed-out" : run.notFound ? "not-found" : "failed";
    const outcome = run.outcome === "exited" && run.exitCode === 0 ? "passed" : failure;
    results.push({ command, outcome, exitCode: run.exitCode, durationMs: run.durationMs, output: "", raw: run.output });
  }
  // The failures share one allowance, since they all go into the next prompt.
  const share = Math.floor(OUTPUT_BYTES / Math.max(1, results.filter(({ outcome }) => outcome !== "passed").length));
  return results.map(({ raw, ...result }) => ({
    ...result,
    output: excerpt(raw, result.outcome === "passed" ? Math.min(share, PASSED_OUTPUT_BYTES) : share),
  }));
}
