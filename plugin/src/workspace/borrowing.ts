// A first snapshot need not read what the user's repository already holds. It names those objects, and they are copied
// once the agent is free to edit.

import { readFile, rm, writeFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import { isOwnFile } from "../system/files.ts";
import { fromRecords, git } from "../system/git.ts";
import { copyIndex, type Index, type Repository } from "./repository.ts";

/** Attributes by which git changes a file as it stores it. A change of line endings always shows in the size. */
const FILTERS = "!filter !ident !working-tree-encoding";
const LINE_ENDINGS = "!text !eol !crlf";

export interface Borrowed {
  /** The paths whose blobs stand for their files, and those of all other entries. */
  trusted: Set<string>;
  doubted: string[];
  /** Where line endings may have been converted: the size that a file has if they were not. */
  sizes: Map<string, number>;
}

const noteOf = ({ folder }: Repository): string => join(folder, "borrowed");

/** Makes `index` a copy of the user's, and gives the folder of the objects that it names. */
export async function borrowIndex(index: Index, root: string): Promise<string> {
  const places = await git(root, ["rev-parse", "--git-path", "index", "--git-path", "objects"]);
  const [theirs = "", objects = ""] = places.split("\n").map((path) => resolve(root, path));
  await copyIndex(theirs, index.file);
  return objects;
}

export async function readBorrowed(
  repository: Repository,
  index: Index,
  root: string,
  objects: string,
): Promise<Borrowed> {
  const having = async (attributes: string): Promise<string[]> =>
    fromRecords(await git(root, ["ls-files", "-z", "--", `:(exclude,attr:${attributes})`]));
  const [staged, changed, autocrlf] = await Promise.all([
    index.git(["ls-files", "-z", "-v", "--stage"]),
    having(`${FILTERS} ${LINE_ENDINGS}`),
    git(root, ["config", "core.autocrlf"]).catch(() => "false"),
  ]);
  const borrowed: Borrowed = { trusted: new Set(), doubted: [], sizes: new Map() };
  const [paths, ids]: [string[], string[]] = [[], []];
  for (const record of fromRecords(staged)) {
    const path = record.slice(record.indexOf("\t") + 1);
    // Entries with another tag are hidden from git's own checks, or in conflict. 160000 is a submodule.
    if (!record.startsWith("H 1") || record.startsWith("H 16") || isOwnFile(path)) borrowed.doubted.push(path);
    else {
      paths.push(path);
      ids.push(record.slice(9, 49));
    }
  }
  borrowed.trusted = new Set(paths);
  const input = `${ids.join("\n")}\n`.trimStart();
  await writeFile(noteOf(repository), `${objects}\0${input}`);
  if (changed.length === 0 && autocrlf.trim() === "false") return borrowed;

  const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) };
  const [filtered, sizes] = await Promise.all([
    having(FILTERS),
    repository
      .git(["cat-file", "--buffer", "--batch-check=%(objectsize)"], { input, env })
      .then((all) => all.split("\n")),
  ]);
  for (const path of filtered) if (borrowed.trusted.delete(path)) borrowed.doubted.push(path);
  return { ...borrowed, sizes: new Map(paths.map((path, position) => [path, Number(sizes[position])])) };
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
