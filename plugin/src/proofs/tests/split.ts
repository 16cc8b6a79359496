// Divides what has changed into tests and code, as one check sees them.

import { mapInBatches } from "../../system/files.ts";
import { relocate } from "../../system/relocate.ts";
import { mixSnapshots } from "../../workspace/scratch.ts";
import type { Checks } from "../checks/spec.ts";
import { exceptionsIn, readGlobs } from "../globs.ts";
import { type Comparison, firstDifference } from "./comparison.ts";
import type { Evidence, TestChange } from "./evidence.ts";
import { configuresTests, holdsTests } from "./names.ts";
import { sharedFormatOf } from "./shared.ts";
import { type Trail, trace } from "./trail.ts";

export interface Split extends Required<Pick<Evidence, "changes" | "unrunnable" | "isNew">> {
  trailThen: Trail;
  trailNow: Trail;
  /** The snapshots for the mixed runs. Each is absent where it would be the present one. */
  originals(): Promise<string | undefined>;
  onOldCode(): Promise<string | undefined>;
}

interface Changed extends TestChange {
  path: string;
  /** For a shared file: the old one with the new pieces, and the new one with the old. */
  mixed?: { onOldCode: string; originals: string };
}

const ACTIONS = { create: "added", overwrite: "changed", delete: "removed" } as const;
/** Findings show only a few, and each old text costs a process. */
const MOST_DIFFS = 50;

/** Rust's tests, each with its attributes, and without the braces that close it. */
function testsInside(source = ""): string[] {
  const chunks = source
    .split(/\n\s*\n(?=\s*#\[)|(?<=mod \w+ \{|;)\s*\n(?=\s*#\[)/)
    .filter((chunk) => /#\[(\w+::)?\w*test\b/.test(chunk));
  return chunks.map((chunk) => chunk.replace(/\s+/g, "").replace(/\}+$/, ""));
}

async function inlineEdits({ differences, before, after, shown }: Comparison, tests: Changed[]): Promise<TestChange[]> {
  const sources = differences.filter(({ path }) => path.endsWith(".rs") && !tests.some((test) => test.path === path));
  const texts = await mapInBatches(sources, async ({ path }) => ({
    path,
    old: await before.read(path),
    now: await after.read(path),
  }));
  const standing = texts.flatMap(({ now }) => testsInside(now));
  return texts
    .filter(({ old }) => testsInside(old).some((test) => !standing.some((kept) => kept.startsWith(test))))
    .map(({ path, old, now }) => ({
      file: shown(path),
      ...firstDifference(old, now),
      action: "changed",
      configures: false,
    }));
}

async function changedTests(
  sides: Comparison,
  trails: Trail[],
  { tests, junit }: Pick<Checks, "tests" | "junit">,
): Promise<Changed[]> {
  const { directory } = sides.workspace;
  const uses = new Set(trails.flatMap((trail) => [...trail.uses]));
  const [named, excepted] = [tests, [...exceptionsIn(tests), ...junit]].map((globs) => readGlobs(globs, directory));
  const changed: Changed[] = [];
  for (const { path, action } of sides.differences) {
    const file = sides.shown(path);
    const configures = configuresTests(file) || trails.some(({ files }) => files.has(path) && !holdsTests(file));
    const isTest = configures || holdsTests(file) || named?.covers(file);
    const format = isTest ? undefined : sharedFormatOf(path);
    if ((!isTest && !format) || excepted?.covers(file)) continue;
    const [old, now] =
      format || changed.length < MOST_DIFFS ? await Promise.all([sides.before.read(path), sides.after.read(path)]) : [];
    const change = { path, file, action: ACTIONS[action], configures, ...firstDifference(old, now) };
    if (!format) {
      changed.push(change);
      continue;
    }
    const [had, has] = [format.own(old ?? "", uses), format.own(now ?? "", uses)];
    const isKept = [...had].every(([key, piece]) => has.get(key) === piece);
    if (isKept && had.size === has.size) continue;
    const mixed =
      old && now ? { onOldCode: format.swap(old, now, uses), originals: format.swap(now, old, uses) } : undefined;
    const spot = mixed && firstDifference(mixed.originals, now);
    changed.push({
      ...change,
      ...spot,
      action: isKept ? "added" : now ? "changed" : "removed",
      configures: true,
      mixed,
    });
  }
  return changed;
}

export async function splitChanges(
  sides: Comparison,
  command: string,
  spec: Pick<Checks, "tests" | "junit">,
  wasMissing: boolean,
): Promise<Split> {
  const { workspace, start, now, before, after } = sides;
  const local = relocate(command, workspace.directory, ".");
  const [trailThen, trailNow] = [await trace(local, before), await trace(local, after)];
  const changed = await changedTests(sides, [trailThen, trailNow], spec);
  const isFirst =
    changed.some(({ configures }) => !configures) && !before.paths.some(holdsTests) && trailThen.files.size === 0;
  const isNew =
    changed.length > 0 &&
    (wasMissing || isFirst || [...trailNow.entries].some((entry) => !trailThen.entries.has(entry)));

  const mix = async (
    base: string,
    other: string,
    taken: Changed[],
    side: "originals" | "onOldCode",
  ): Promise<string | undefined> => {
    const paths = taken.flatMap(({ path, mixed }) => (mixed ? [] : path));
    const texts = new Map(taken.flatMap(({ path, mixed }) => (mixed ? [[path, mixed[side]] as const] : [])));
    const snapshot = await mixSnapshots(workspace, base, { other, paths, texts });
    return snapshot === now ? undefined : snapshot;
  };
  return {
    ...{ trailThen, trailNow, isNew },
    changes: changed.map(({ path: _, mixed: _mixed, ...change }) => change),
    unrunnable: trailThen.uses.has("cargo") ? await inlineEdits(sides, changed) : [],
    // Without what was added for it, a new check would not run at all.
    originals: () =>
      mix(
        now,
        start,
        changed.filter(({ action }) => !isNew || action !== "added"),
        "originals",
      ),
    onOldCode: () => mix(start, now, changed, "onOldCode"),
  };
}
