import { mkdtemp, open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { pick } from "../../basics/collections.ts";
import { MB } from "../../basics/quantities.ts";
import { runShell } from "../../system/shell.ts";
import { excerpt } from "../checks/excerpt.ts";
import type { Site } from "../copy.ts";
import { type Objection, outcomeOf } from "../results.ts";
import { type Printed, readOutput } from "./output.ts";
import type { Measure } from "./values.ts";

export type NoValue = Extract<Objection, { type: "no-value" }>;

/** The value is at the end of the output. */
const READ_BYTES = MB;

async function tailOf(path: string): Promise<string> {
  const file = await open(path, "a+");
  try {
    const position = Math.max(0, (await file.stat()).size - READ_BYTES);
    const { buffer, bytesRead } = await file.read(Buffer.alloc(READ_BYTES), 0, READ_BYTES, position);
    return stripVTControlCharacters(buffer.toString("utf8", 0, bytesRead));
  } finally {
    await file.close();
  }
}

export async function measureOnce(
  { command, metric: wanted, timeoutMs }: Measure,
  site: Site,
  signal?: AbortSignal,
): Promise<(Printed & { value: number }) | { objection: NoValue }> {
  const folder = await mkdtemp(join(tmpdir(), "auto-loop-measure-"));
  try {
    // Only standard output counts, and a shell's output comes mixed.
    const env = { ...site.env, CI: "true", NO_COLOR: "1", AUTO_LOOP_STDOUT: join(folder, "stdout") };
    const line = `exec >"$AUTO_LOOP_STDOUT"\n${site.redirect?.(command) ?? command}`;
    const run = await runShell(line, { cwd: site.directory, env, timeoutMs, signal });
    signal?.throwIfAborted();
    const stdout = await tailOf(env.AUTO_LOOP_STDOUT);
    const outcome = outcomeOf(run);
    const { value, metric, others } = readOutput(stdout, wanted);
    if (outcome === "passed" && value !== undefined) return { value, metric, others };
    const output = excerpt(stdout + run.output, 2000);
    const check = { command, outcome, output, ...pick(run, ["exitCode", "durationMs"]) };
    return { objection: { type: "no-value", check, metric } };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
