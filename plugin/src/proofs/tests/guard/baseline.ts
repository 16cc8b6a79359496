// The guard's corner of a loop's private folder: an index, and a copy of each watched file under its hash.

import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { writeWhole } from "../../../system/atomic.ts";
import { mapInBatches } from "../../../system/files.ts";
import type { Part } from "./definition/part.ts";
import { type Change, readStamp, readVersion } from "./version.ts";

const FORMAT = 1;
const INDEX = "baseline.json";

export interface Recorded {
  path: string;
  /** Empty if the file was too fresh to have one. */
  stamp: string;
  hash: string;
  copied: boolean;
  isTest: boolean;
}

export interface Baseline {
  files: Recorded[];
  /** Missing if tests were not guarded. */
  definition?: { checks: string[]; parts: Part[] };
}

export interface Place {
  /** The project folder. It may be a subfolder of a repository, a worktree, or have no git. */
  directory: string;
  /** A private folder of this loop, outside the project. The baseline is kept there. */
  store: string;
}

const inStore = ({ store }: Place, name = ""): string => join(store, "test-guard", name);

/** Copies the files as they are now. One that can't be read is left out. */
export async function saveBaseline(
  place: Place,
  watched: Pick<Recorded, "path" | "isTest">[],
  definition: Baseline["definition"],
): Promise<void> {
  await mkdir(inStore(place), { recursive: true, mode: 0o700 });
  const files = await mapInBatches(watched, async ({ path, isTest }): Promise<Recorded[]> => {
    // The stamp comes first, so that a write in between shows as a change.
    const stamp = (await readStamp(join(place.directory, path))) ?? "";
    const version = await readVersion(join(place.directory, path));
    if (!version) return [];
    const { hash, text } = version;
    if (text !== undefined) await writeFile(inStore(place, hash), text);
    return [{ path, stamp, hash, copied: text !== undefined, isTest }];
  });
  writeWhole(inStore(place, INDEX), JSON.stringify({ version: FORMAT, files: files.flat(), definition }));
}

export async function loadBaseline(place: Place): Promise<Baseline> {
  const { version, files, definition } = await readFile(inStore(place, INDEX), "utf8")
    .then(JSON.parse)
    .catch((cause) => {
      throw new Error(`The test guard has no readable baseline in ${inStore(place)}.`, { cause });
    });
  if (version !== FORMAT) throw new Error(`The test guard's baseline in ${place.store} is from another version.`);
  return { files, definition };
}

/** Those of the recorded files that are now different or gone. */
export async function readChanges(place: Place, files: Recorded[]): Promise<Change[]> {
  const changes = await mapInBatches(files, async ({ path, stamp, hash, copied }): Promise<Change[]> => {
    if (stamp === (await readStamp(join(place.directory, path)))) return [];
    const after = await readVersion(join(place.directory, path));
    if (after?.hash === hash) return [];
    const text = copied ? await readFile(inStore(place, hash), "utf8") : undefined;
    return [{ path, before: { hash, text }, after }];
  });
  return changes.flat();
}
