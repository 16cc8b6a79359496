import type { Index } from "./repository.ts";

/** Stands at the top of each snapshot, and is no file of the project. */
export const MANIFEST = ".auto-loop-manifest";
export const WITHOUT_MANIFEST = `:(exclude,top)${MANIFEST}`;

/** What a git tree can't say. */
export interface Manifest {
  /** The files whose mode is neither 644 nor 755. */
  modes: Record<string, number>;
  /** Untracked files that were too large to keep. */
  leftOut: string[];
}

export function usualMode(mode: number): number {
  return mode & 0o100 ? 0o755 : 0o644;
}

/** Nothing for a snapshot that format 1 took. `show` runs git on the repository. */
export function readManifest(show: (args: string[]) => Promise<string>, tree = ""): Promise<Manifest | undefined> {
  return show(["cat-file", "blob", `${tree}:${MANIFEST}`]).then(JSON.parse, () => undefined);
}

/** Stores a manifest, and gives the arguments with which `update-index --add` enters it. */
export async function storeManifest(index: Index, { modes, leftOut }: Manifest): Promise<string[]> {
  const sorted = Object.fromEntries(Object.entries(modes).sort(([one], [other]) => (one < other ? -1 : 1)));
  const blob = await index.git(["hash-object", "-w", "--stdin"], JSON.stringify({ modes: sorted, leftOut }));
  return ["--cacheinfo", `100644,${blob.trim()},${MANIFEST}`];
}

export async function writeManifest(index: Index, manifest: Manifest): Promise<void> {
  await index.git(["update-index", "--add", ...(await storeManifest(index, manifest))]);
}
