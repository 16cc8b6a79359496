// Divides what has changed into tests and code, as one check sees them.

import { relocate } from "../../system/relocate.ts";
import { mixSnapshots } from "../../workspace/scratch.ts";
import type { Checks, Started } from "../checks/spec.ts";
import { exceptionsIn, readGlobs } from "../globs.ts";
import { type Comparison, firstDifference } from "./comparison.ts";
import type { Evidence, TestChange } from "./evidence.ts";
import { configuresTests, holdsTests } from "./names.ts";
import { sharedFormatOf } from "./shared.ts";
import { type Trail, trace } from "./trail.ts";

export interface Split extends Required<Pick<Evidence, "isNew">> {
  changes: (TestChange & { path: string; isShared: boolean })[];
  trailThen: Trail;
  trailNow: Trail;
  /** The snapshots for the mixed runs. Each is absent where it would be the present one. `only` limits it to some paths. */
  originals(only?: string[]): Promise<string | undefined>;
  onOldCode(): Promise<string | undefined>;
}

interface Changed extends TestChange {
  path: string;
  /** For a shared file: the old one with the new pieces, and the new one with the old. A side that lacks the file goes without. */
  mixed?: { onOldCode?: string; originals?: string };
}

const ACTIONS = { create: "added", overwrite: "changed", delete: "removed" } as const;
/** Findings show only a few, and each old text costs a process. */
const MOST_DIFFS = 50;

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
      (old && now) || format.holdsTests
        ? { onOldCode: old && format.swap(old, now ?? "", uses), originals: now && format.swap(now, old ?? "", uses) }
        : undefined;
    const spot = mixed?.originals && firstDifference(mixed.originals, now);
    changed.push({
      ...change,
      ...spot,
      action: isKept ? "added" : now ? "changed" : "removed",
      configures: !format.holdsTests,
      mixed,
    });
  }
  return changed;
}

export async function splitChanges(
  sides: Comparison,
  command: string,
  spec: Pick<Checks, "tests" | "junit">,
  started?: Pick<Started, "outcome" | "tests">,
): Promise<Split> {
  const { workspace, start, now, before, after } = sides;
  const local = relocate(command, workspace.directory, ".");
  const [trailThen, trailNow] = [await trace(local, before), await trace(local, after)];
  const changed = await changedTests(sides, [trailThen, trailNow], spec);
  const hadTests = started?.tests || before.paths.some(holdsTests) || trailThen.files.size > 0;
  const isFirst = !hadTests && changed.some(({ configures }) => !configures);
  const hasNewEntry = [...trailNow.entries].some((entry) => !trailThen.entries.has(entry));
  const isNew = changed.length > 0 && (started?.outcome === "not-found" || isFirst || hasNewEntry);

  const mix = async (
    base: string,
    other: string,
    taken: Changed[],
    side: "originals" | "onOldCode",
  ): Promise<string | undefined> => {
    const paths = taken.flatMap(({ path, mixed }) => (mixed ? [] : path));
    const texts = new Map(taken.flatMap(({ path, mixed }) => (mixed?.[side] ? [[path, mixed[side]] as const] : [])));
    const snapshot = await mixSnapshots(workspace, base, { other, paths, texts });
    return snapshot === now ? undefined : snapshot;
  };
  return {
    ...{ trailThen, trailNow, isNew },
    changes: changed.map(({ mixed, ...change }) => ({ ...change, isShared: mixed !== undefined })),
    // Without what was added for it, a new check would not run at all.
    originals: (only) =>
      mix(
        now,
        start,
        changed.filter(({ path, action }) => only?.includes(path) ?? (!isNew || action !== "added")),
        "originals",
      ),
    onOldCode: () => mix(start, now, changed, "onOldCode"),
  };
}
