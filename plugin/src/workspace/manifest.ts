import type { Index } from "./repository.ts";

/** Stands at the top of each snapshot, and is no file of the project. */
export const MANIFEST = ".auto-loop-manifest";
export const WITHOUT_MANIFEST = `:(exclude,top)${MANIFEST}`;

/** What a git tree can't say. */
export interface Manifest {
  /** The mode of a plain file. An executable one may also be run by whoever may read it. */
  usual: number;
  /** The files with any other mode. */
  modes: Record<string, number>;
  /** Untracked files that were too large to keep. */
  leftOut: string[];
}

export function usualMode({ usual }: Pick<Manifest, "usual">, isExecutable: boolean): number {
  return isExecutable ? usual | ((usual & 0o444) >> 2) : usual;
}

/** Nothing for a snapshot that format 1 took. `show` runs git on the repository. */
export function readManifest(show: (args: string[]) => Promise<string>, tree = ""): Promise<Manifest | undefined> {
  return show(["cat-file", "blob", `${tree}:${MANIFEST}`]).then(JSON.parse, () => undefined);
}

export async function writeManifest(index: Index, { usual, modes, leftOut }: Manifest): Promise<void> {
  const sorted = Object.fromEntries(Object.entries(modes).sort(([one], [other]) => (one < other ? -1 : 1)));
  const blob = await index.git(["hash-object", "-w", "--stdin"], JSON.stringify({ usual, modes: sorted, leftOut }));
  await index.git(["update-index", "--add", "--cacheinfo", `100644,${blob.trim()},${MANIFEST}`]);
}
