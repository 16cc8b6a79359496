import { existsSync } from "node:fs";
import { join } from "node:path";
import { uniqueBy } from "../../basics/collections.ts";
import { mapInBatches } from "../../system/files.ts";
import { readGlobs } from "../globs.ts";
import type { Place } from "../proof.ts";
import { changedSince, readRecording, record } from "../recording.ts";
import type { Finding } from "../results.ts";
import { compareWithStart, firstDifference } from "../tests/comparison.ts";

export interface Protected {
  /** How many files are watched. */
  count: number;
  findings: Finding[];
}

const storeOf = ({ folder }: Place, recording: number): string => join(folder, "protected", `${recording}`);

/** Gives a warning for each glob that matches nothing. */
export async function recordProtected(globs: string[], recording: number, place: Place): Promise<string[]> {
  const paths = await record(storeOf(place, recording), place.directory, readGlobs(globs, place.directory));
  const idle = globs.filter((glob) => !glob.startsWith("!") && !paths.some(readGlobs([glob], place.directory).covers));
  return idle.map((glob) => `--protect ${glob} matches no file, so it protects nothing.`);
}

export async function observeProtected(globs: string[], recordings: number, place: Place): Promise<Protected> {
  const { directory } = place;
  const recorded = await Promise.all(
    Array.from({ length: recordings }, (_, index) => readRecording(storeOf(place, index))),
  );
  const { covers } = readGlobs(globs, directory);
  const files = uniqueBy(
    recorded.flatMap((recording) => recording.files),
    ({ path }) => path,
  ).filter(({ path }) => covers(path));
  const changed = await changedSince(files, directory);
  const sides = changed.length > 0 ? await compareWithStart(place) : undefined;
  const findings = await mapInBatches(changed, async ({ path }): Promise<Finding> => {
    const kept = sides?.differences.find((difference) => sides.shown(difference.path) === path)?.path;
    const texts = kept ? await Promise.all([sides?.before.read(kept), sides?.after.read(kept)]) : [];
    const summary = `protected file ${path} was ${existsSync(join(directory, path)) ? "changed" : "removed"}`;
    return { kind: "protected", file: path, summary, ...firstDifference(...texts) };
  });
  return { count: files.length, findings };
}
