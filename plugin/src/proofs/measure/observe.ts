import { mkdtemp, open, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { pick } from "../../basics/collections.ts";
import { MB } from "../../basics/quantities.ts";
import { runShell } from "../../system/shell.ts";
import { excerpt } from "../checks/excerpt.ts";
import { exceptionsIn, readGlobs } from "../globs.ts";
import type { Place } from "../proof.ts";
import { type CheckResult, describeProblems, outcomeOf, type Problem } from "../results.ts";
import { compareWithStart, NO_FILES } from "../tests/comparison.ts";
import { splitChanges } from "../tests/split.ts";
import { trace } from "../tests/trail.ts";
import { type Measure, readValue, type Standing, wantsAnother } from "./values.ts";

export interface Measured {
  samples: number[];
  /** Why there are none. */
  problem?: Problem;
}

/** The value is at the end of the output. */
const READ_BYTES = MB;
const DATA = /bench|fixture|data/i;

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

/** The value, or the run that gave none. */
export async function measureOnce(
  { command, timeoutMs }: Measure,
  cwd: string,
  signal?: AbortSignal,
): Promise<number | CheckResult> {
  const folder = await mkdtemp(join(tmpdir(), "auto-loop-measure-"));
  try {
    // Only standard output counts, and a shell's output comes mixed.
    const env = { CI: "true", NO_COLOR: "1", AUTO_LOOP_STDOUT: join(folder, "stdout") };
    const run = await runShell(`exec >"$AUTO_LOOP_STDOUT"\n${command}`, { cwd, env, timeoutMs, signal });
    signal?.throwIfAborted();
    const stdout = await tailOf(env.AUTO_LOOP_STDOUT);
    const outcome = outcomeOf(run);
    const value = outcome === "passed" ? readValue(stdout) : undefined;
    if (value !== undefined) return value;
    return { command, outcome, output: excerpt(stdout + run.output, 2000), ...pick(run, ["exitCode", "durationMs"]) };
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

async function sample(
  spec: Measure,
  { directory, signal }: Place,
  wantsMore: (taken: number[]) => boolean,
): Promise<Measured> {
  const samples: number[] = [];
  while (wantsMore(samples)) {
    const result = await measureOnce(spec, directory, signal);
    if (typeof result !== "number") return { samples: [], problem: { type: "no-value", check: result } };
    samples.push(result);
  }
  return { samples };
}

export async function measureStart(spec: Measure, place: Place): Promise<Standing & { guarded: string[] }> {
  const { samples, problem } = await sample(spec, place, (taken) => wantsAnother(taken, spec));
  if (problem) throw new Error(describeProblems([problem]));
  const sides = await compareWithStart(place);
  const { files } = await trace(spec.command, sides?.after ?? NO_FILES);
  const freed = readGlobs(exceptionsIn(spec.tests), place.directory);
  const guarded = [...files].map((path) => sides?.shown(path) ?? path).filter((file) => !freed.covers(file));
  return { start: samples, best: samples, guarded };
}

/** What the command leads to is as much a part of the measurement as its data are. */
export async function measureIdea(spec: Measure, standing: Standing | undefined, place: Place): Promise<Measured> {
  const sides = await compareWithStart(place);
  if (sides?.differences.length === 0) return { samples: [], problem: { type: "nothing-changed" } };
  const scope = { tests: [...spec.tests, "**/bench*/**"], junit: [] };
  const { changes = [] } = (sides && (await splitChanges(sides, spec.command, scope, false))) ?? {};
  const named = readGlobs(spec.tests, place.directory);
  const files = changes
    .filter(
      ({ file, action, configures }) => configures || (action !== "added" && (DATA.test(file) || named.covers(file))),
    )
    .map(({ file }) => file);
  return files.length > 0
    ? { samples: [], problem: { type: "measure-changed", files } }
    : sample(spec, place, (taken) => wantsAnother(taken, spec, standing));
}

/** The value of the files as they are. */
export async function measureAgain(spec: Measure, standing: Standing, place: Place): Promise<number[]> {
  const { samples, problem } = await sample(spec, place, (taken) => taken.length < standing.best.length);
  if (problem) throw new Error(describeProblems([problem]));
  return samples;
}
