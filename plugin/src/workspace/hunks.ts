/** A run of changed lines. */
export interface Hunk {
  /** The index, in the new file, of the first line that it adds, or else of the line after those that it removes. */
  at: number;
  added: number;
  removed: string[];
}

/** By path, the hunks of a patch with no context. Links, submodules and names that git has to quote are left out. */
export function readHunks(patch: string): Map<string, Hunk[]> {
  const files = new Map<string, Hunk[]>();
  for (const part of patch.split("\ndiff --git ")) {
    const [head = "", ...bodies] = part.split("\n@@ ");
    const path = /^\+\+\+ b\/(.*?)\t?$/m.exec(head)?.[1];
    if (!path || / 1[26]0000$/m.test(head)) continue;
    const hunks = bodies.map((body): Hunk => {
      const [, line = 0, added = 1] = /\+(\d+)(?:,(\d+))?/.exec(body) ?? [];
      const removed = body
        .split("\n")
        .slice(1)
        .flatMap((each) => (each.startsWith("-") ? each.slice(1) : []));
      return { at: Number(line) - Math.sign(Number(added)), added: Number(added), removed };
    });
    files.set(path, hunks);
  }
  return files;
}
