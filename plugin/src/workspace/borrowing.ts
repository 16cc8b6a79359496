// A first snapshot need not read what the user's repository already holds. It names those objects, and they are copied
// once the agent is free to edit.

import { readFile, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fromRecords, git } from "../system/git.ts";
import { copyIndex, type Index, type Repository } from "./repository.ts";

/** Whatever the size, git may have changed these files on their way in. */
const FILTERED = ":(exclude,attr:!filter !ident !working-tree-encoding)";

const noteOf = ({ folder }: Repository): string => join(folder, "borrowed");

/**
 * Makes `index` a copy of the user's, and gives the size of each blob that may stand for its file. A file of another
 * size has had its line endings converted.
 */
export async function borrowIndex(repository: Repository, index: Index, root: string): Promise<Map<string, number>> {
  const places = await git(root, ["rev-parse", "--git-path", "index", "--git-path", "objects"]);
  const [theirIndex = "", objects = ""] = places.split("\n").map((path) => resolve(root, path));
  await copyIndex(theirIndex, index.file);
  const filtering = git(root, ["ls-files", "-z", "--", FILTERED]);
  // Entries with any other tag are hidden from git's own checks, or in conflict.
  const plain = /(?<=^|\0)H (?:100644|100755|120000) (\w+) 0\t([^\0]+)/g;
  const sizing = index.git(["ls-files", "-z", "-v", "--stage"]).then(async (staged) => {
    const entries = [...staged.matchAll(plain)];
    const input = entries.map(([, id]) => `${id}\n`).join("");
    const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) };
    const sizes = await repository.git(["cat-file", "--buffer", "--batch-check=%(objectsize)"], { input, env });
    await writeFile(noteOf(repository), `${objects}\0${input}`);
    return { entries, sizes: sizes.split("\n") };
  });
  const [filtered, { entries, sizes }] = await Promise.all([filtering, sizing]);
  const trusted = new Map(entries.map(([, , path = ""], position) => [path, Number(sizes[position])]));
  for (const path of fromRecords(filtered)) trusted.delete(path);
  return trusted;
}

/** Copies what was borrowed, so that no `git gc` of the user's can take it away. */
export async function copyBorrowed(repository: Repository): Promise<void> {
  const note = await readFile(noteOf(repository), "utf8").catch(() => undefined);
  if (note === undefined) return;
  const [objects, input] = note.split("\0");
  const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) };
  try {
    if (input) await repository.git(["pack-objects", "--quiet", "--window=0", "objects/pack/pack"], { input, env });
  } catch (error) {
    // The next snapshot must not name objects that are not there.
    await rm(join(repository.folder, "index"), { force: true });
    throw error;
  } finally {
    await rm(noteOf(repository), { force: true });
  }
}
