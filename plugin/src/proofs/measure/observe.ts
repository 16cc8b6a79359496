import { posix } from "node:path";
import { addToGroup } from "../../basics/collections.ts";
import { exceptionsIn, readGlobs } from "../globs.ts";
import type { Place } from "../proof.ts";
import { describeObjections, type Objection } from "../results.ts";
import { type Comparison, compareWithStart, NO_FILES } from "../tests/comparison.ts";
import { splitChanges } from "../tests/split.ts";
import { trace } from "../tests/trail.ts";
import { type InTurn, measureInTurn } from "./in-turn.ts";
import { measureOnce } from "./run.ts";
import { type Measure, meanOf, needsConfirming, type Reading, type Standing, wantsAnother } from "./values.ts";

export interface Measured extends Reading {
  /** Why there are no samples. */
  objection?: Objection;
  /** Present where the samples show a gain that drift, or a change of somebody else's, could explain. */
  inTurn?: InTurn;
  mayBeOthers?: boolean;
}

const DATA = /bench|fixture|data/i;
const HOLDS_NO_CODE = /\.(txt|[ct]sv|(nd)?jsonl?|xml|ya?ml|html|log|dat|bin|gz|parquet)$/i;

/** Measures for as long as `wantsMore` says. The metric that the first run names is the one read from later runs. */
async function sample(
  spec: Measure,
  standing: Standing | undefined,
  { directory, signal, show }: Place,
  wantsMore: (taken: number[]) => boolean,
): Promise<Measured> {
  const samples: number[] = [];
  const others = new Map<string, number[]>();
  let metric = standing?.metric ?? spec.metric;
  while (wantsMore(samples)) {
    show(`measuring with \`${spec.command}\`, run ${samples.length + 1}`);
    const run = await measureOnce({ ...spec, metric }, { directory }, signal);
    if ("objection" in run) return { samples: [], ...run };
    metric = run.metric;
    samples.push(run.value);
    for (const [name, value] of Object.entries(run.others)) addToGroup(others, name, value);
  }
  return { samples, metric, others: Object.fromEntries([...others].map(([name, each]) => [name, meanOf(each)])) };
}

function readingOrThrow({ objection, ...reading }: Measured): Reading {
  if (objection) throw new Error(describeObjections([objection]));
  return reading;
}

export async function measureStart(spec: Measure, place: Place): Promise<Standing & { guarded: string[] }> {
  const reading = readingOrThrow(await sample(spec, undefined, place, (taken) => wantsAnother(taken, spec)));
  const { samples, metric, others = {} } = reading;
  const sides = await compareWithStart(place);
  const { files } = await trace(spec.command, sides?.after ?? NO_FILES);
  const freed = readGlobs(exceptionsIn(spec.tests), place.directory);
  const guarded = [...files].map((path) => sides?.shown(path) ?? path).filter((file) => !freed.covers(file));
  return { start: samples, best: samples, metric, others: { start: others, best: others }, guarded };
}

/** The changed files that look like data, and that one of the measuring scripts names. */
async function changedData({ command }: Measure, sides: Comparison): Promise<string[]> {
  const changed = sides.differences.map(({ path }) => sides.shown(path));
  const data = changed.filter((file) => DATA.test(file) && HOLDS_NO_CODE.test(file));
  if (data.length === 0) return [];
  const { files } = await trace(command, sides.before);
  const scripts = (await Promise.all([...files].map(sides.before.read))).join("\n");
  return data.filter((file) => scripts.includes(posix.basename(file)));
}

/** The changed files that belong to the measurement: the command's scripts and settings, and its data. */
async function changesToMeasurement(spec: Measure, sides: Comparison, place: Place): Promise<string[]> {
  const scope = { tests: [...spec.tests, "**/bench*/**", ...(await changedData(spec, sides))], junit: [] };
  const { changes } = await splitChanges(sides, spec.command, scope);
  const named = readGlobs(spec.tests, place.directory);
  return changes
    .filter(
      ({ file, action, configures }) => configures || (action !== "added" && (DATA.test(file) || named.covers(file))),
    )
    .map(({ file }) => file);
}

export async function measureIdea(spec: Measure, standing: Standing | undefined, place: Place): Promise<Measured> {
  const sides = await compareWithStart(place);
  if (sides?.differences.length === 0) return { samples: [], objection: { type: "nothing-changed" } };
  const files = sides ? await changesToMeasurement(spec, sides, place) : [];
  if (files.length > 0) return { samples: [], objection: { type: "measure-changed", files } };
  const measured = await sample(spec, standing, place, (taken) => wantsAnother(taken, spec, standing));
  const mayBeOthers = place.othersHaveChanged();
  if (measured.objection || !standing || !needsConfirming(measured.samples, spec, standing, mayBeOthers))
    return measured;
  return { ...measured, mayBeOthers, inTurn: await measureInTurn({ ...spec, metric: measured.metric }, sides, place) };
}

/** The value of the files as they are. */
export async function measureAgain(spec: Measure, standing: Standing, place: Place): Promise<Reading> {
  return readingOrThrow(await sample(spec, standing, place, (taken) => taken.length < standing.best.length));
}
