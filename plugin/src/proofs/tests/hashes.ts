// With no checkpoints the tests can't be run as they were. Their hashes still show which were edited.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { exceptionsIn, readGlobs } from "../globs.ts";
import type { Place } from "../proof.ts";
import { changedSince, readRecording, record } from "../recording.ts";
import type { TestChange } from "./evidence.ts";
import { configuresTests, holdsTests } from "./names.ts";

/** Checkpoints are off in the largest folders, which would take minutes to go through. */
const MOST_VISITED = 50_000;

const storeOf = ({ folder }: Place): string => join(folder, "test-hashes");

/** Only the first call records, so that no later one forgives an edit. */
export async function hashTests(place: Place, globs: string[]): Promise<void> {
  if (existsSync(storeOf(place))) return;
  const [named, excepted] = [readGlobs(globs, place.directory), readGlobs(exceptionsIn(globs), place.directory)];
  const covers = (path: string): boolean =>
    (holdsTests(path) || configuresTests(path) || named.covers(path)) && !excepted.covers(path);
  await record(storeOf(place), place.directory, { ...named, covers }, MOST_VISITED);
}

export async function editsByHash(place: Place): Promise<TestChange[]> {
  if (!existsSync(storeOf(place))) return [];
  const changed = await changedSince((await readRecording(storeOf(place))).files, place.directory);
  return changed.map(({ path: file }) => ({
    file,
    line: 1,
    diff: "",
    action: existsSync(join(place.directory, file)) ? "changed" : "removed",
    configures: configuresTests(file),
  }));
}
