// Format 1 kept a copy of each test in the loop's folder, and excerpts of what ran them.

import { existsSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { entryAt } from "../../system/files.ts";
import { sha256 } from "../../system/text.ts";
import { mixSnapshots } from "../../workspace/scratch.ts";
import type { Place } from "../proof.ts";
import { changedSince, inRecording, readRecording } from "../recording.ts";
import type { Finding } from "../results.ts";

/** The start of a loop that format 1 began: `origin`, with the tests that its baseline holds. */
export async function startOfFormat1(
  { folder, directory, workspace }: Place,
  origin: string,
  now: string,
): Promise<{ start: string; findings: Finding[] } | undefined> {
  const store = join(folder, "tests");
  if (!existsSync(store)) return undefined;
  const { files, definition } = await readRecording(store);
  const { prefix } = await workspace.locate();
  const tests = files.filter(({ isTest }) => isTest);
  const changed = await changedSince(tests, directory);
  const texts = new Map<string, string>();
  const lost: Pick<Finding, "file" | "line">[] = [];
  for (const { path, hash } of changed) {
    const copy = await readFile(inRecording(store, hash), "utf8").catch(() => "");
    if (sha256(copy) === hash) texts.set(prefix + path, copy);
    else lost.push({ file: path, line: 1 });
  }
  // Without git there was no checkpoint, so `origin`, with its manifest, is from after the work began.
  const definitions = (await workspace.manifest(origin)) ? (definition?.parts ?? []) : [];
  const takenAt = (await stat(inRecording(store, "baseline.json"))).mtimeMs;
  for (const { file, line } of definitions) {
    const entry = await entryAt(join(directory, file));
    if (!entry || entry.mtimeMs > takenAt) lost.push({ file, line });
  }
  const paths = tests.filter((file) => !changed.includes(file)).map(({ path }) => prefix + path);
  return {
    start: await mixSnapshots(workspace, origin, { other: now, paths, texts }),
    findings: lost.map((place) => ({
      ...place,
      kind: "definition",
      summary: "this was changed, and can't be run as it was",
      diff: "",
    })),
  };
}
