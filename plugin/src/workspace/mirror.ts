// Gives a scratch copy what no snapshot holds: dependencies, build output and the like. All of it is copied, since a
// check writes through a link of either kind.

import { isUtf8 } from "node:buffer";
import { constants, type Stats, utimesSync } from "node:fs";
import { copyFile, mkdir, readdir, readFile, readlink, realpath, rm, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { MB } from "../basics/quantities.ts";
import { isOwnFile, mapInBatches, stampOf } from "../system/files.ts";
import { HOST_FOLDER, holdsHome, isWithin } from "../system/paths.ts";
import { relocate } from "../system/relocate.ts";
import { entryNow } from "./listing.ts";

/** A check can't do without these, so they are copied whatever their size. */
const DEPENDENCIES = /^(node_modules|\.?venv|vendor|\.yarn|\.bundle)$/;
const MOST_OF_THE_REST = { bytes: 512 * MB, entries: 20_000 };
/** Not copied, as they were made from other code or at another path. Inside a dependency, such a folder is copied. */
const CACHES = /^(__pycache__|\.\w*_?cache|\.vite.*|\.[tn]ox|\.git)$/;
/** Where tools note the project's full path, and would follow it back: launchers, editable installs and build rules. */
const NOTES_A_PATH =
  /[\\/]((\.?bin|Scripts)[\\/][^\\/]+|(__editable__|\.env)[^\\/]*|Makefile2?|CMakeCache\.txt|[^\\/]+\.(pth|egg-link|c?make|ninja))$/;
const LARGEST_REWRITTEN = 4 * MB;

/** Whether a folder holds nothing that was built from the project's code, or is not copied anyway. */
export function isForeign(folder: string): boolean {
  return [DEPENDENCIES, CACHES, new RegExp(`^${HOST_FOLDER}$`)].some((names) => names.test(basename(folder)));
}

/** For each file that was copied as it is, by its path in the copy: the stamps of the original and of the copy. */
export type Stamps = Map<string, string>;

interface Spot {
  source: string;
  /** From the top of the copy. */
  path: string;
  /** How many folders down from a folder of dependencies. Absent outside one. */
  depth?: number;
  /** What may still be copied, apart from dependencies. */
  room: typeof MOST_OF_THE_REST;
}

/** A check's write shows even within one tick of the clock, as a copy bears the older time of its original. */
function stampsOf(original: Stats, copy: Stats | undefined): string | undefined {
  const stamp = stampOf(original);
  return stamp && copy && `${stamp} ${copy.size} ${copy.mtimeMs} ${copy.ctimeMs} ${copy.ino}`;
}

/** Counts an entry against the room that is left, and tells whether it fits. */
function takeRoom({ depth, room }: Spot, { size }: Stats): boolean {
  if (depth !== undefined) return true;
  if (size > room.bytes || room.entries-- <= 0) return false;
  room.bytes -= size;
  return true;
}

const remove = (path: string): Promise<void> => rm(path, { recursive: true, force: true });

/** What can't be copied is left out. That shows in the run that has to reproduce the real result. */
const leaveOut = (): undefined => undefined;

/** Fills one scratch copy. Its methods reject if they can't remove what an earlier run has left there. */
export class Mirror {
  readonly stamps: Stamps = new Map();
  readonly #root: string;
  readonly #copy: string;
  readonly #earlier: Stamps;
  /** Each real folder and its copy: the project, and those that its links lead to. */
  readonly #copies = new Map<string, string>();
  /** The real folders that a check may be told of by their path: the project, and its dependencies outside it. */
  readonly #relocated: [real: string, copy: string][] = [];
  /** A link to a large folder must not crowd out the project's own files. */
  readonly #roomOutside = { ...MOST_OF_THE_REST };

  /** `earlier` is from the mirror that last filled this copy. The files that it vouches for are not copied again. */
  constructor(root: string, copy: string, earlier: Stamps) {
    this.#root = root;
    this.#copy = copy;
    this.#earlier = earlier;
    this.#copies.set(root, copy);
    this.#relocated.push([root, copy]);
  }

  /** Turns the paths in a text that lead to a real folder into those of its copy. */
  relocate(text: string): string {
    return this.#relocated.reduce((moved, [real, copy]) => relocate(moved, real, copy), text);
  }

  /** Makes the copy hold these files and folders as they are now, and nothing else. Paths are as git writes them. */
  async reflect(paths: string[]): Promise<void> {
    // On macOS, git and the file system may compose an accent differently.
    const wanted = new Set(paths.map((path) => join(path, ".").normalize()));
    const above = new Set<string>();
    for (const path of wanted) for (let at = path; at !== "."; at = dirname(at)) above.add(dirname(at));
    await this.#fill({ source: this.#root, path: "", room: { ...MOST_OF_THE_REST } }, { wanted, above });
  }

  /** Keeps a link that came from a snapshot from leading out of the copy. */
  async contain(path: string): Promise<void> {
    const spot = { source: join(this.#root, path), path: join(path), room: this.#roomOutside };
    // Where git can't make links, it writes plain files.
    const text = await readlink(this.#at(spot)).catch(leaveOut);
    if (text === undefined) return;
    const leadsInside = isWithin(this.#copy, resolve(dirname(this.#at(spot)), text));
    if (!leadsInside) await this.#follow(spot, text);
  }

  #at({ path }: Spot): string {
    return `${this.#copy}${sep}${path}`;
  }

  #copyOf(path: string): string | undefined {
    const [real, copy] = [...this.#copies].find(([folder]) => isWithin(folder, path)) ?? [];
    return real && copy && join(copy, relative(real, path));
  }

  /** With `only`, it takes just the entries that are wanted, or above one that is. */
  async #fill(folder: Spot, only?: { wanted: Set<string>; above: Set<string> }): Promise<void> {
    const leftOver = new Set(await this.#open(this.#at(folder)));
    const files: [Spot, Stats][] = [];
    for (const name of (await readdir(folder.source).catch(() => [])).sort()) {
      const [source, path] = [folder.source + sep + name, folder.path ? folder.path + sep + name : name];
      const isWhole = !only || only.wanted.has(path.normalize());
      if (!isWhole && !only.above.has(path.normalize())) continue;
      if (isWhole && !folder.depth && (CACHES.test(name) || isOwnFile(source))) continue;
      const depth = DEPENDENCIES.test(name) ? 0 : folder.depth === undefined ? undefined : folder.depth + 1;
      const [spot, entry] = [{ source, path, depth, room: folder.room }, entryNow(source)];
      if (!entry || (isWhole && !takeRoom(spot, entry))) continue;
      if (entry.isDirectory()) await this.#fill(spot, isWhole ? undefined : only);
      else if (entry.isSymbolicLink()) await this.#follow(spot, await readlink(source).catch(() => name));
      else if (!entry.isFile()) continue;
      else if (!this.#isCurrent(spot, entry)) files.push([spot, entry]);
      leftOver.delete(name);
    }
    await mapInBatches([...leftOver], (name) => remove(join(this.#at(folder), name)));
    await mapInBatches(files, ([spot, entry]) => this.#bring(spot, entry));
  }

  /** Sees to it that `path` is a folder that can be written, and no link to one. Gives the names in it. */
  async #open(path: string): Promise<string[]> {
    const entry = entryNow(path);
    if (entry?.isDirectory() && entry.mode & 0o200) return readdir(path);
    if (entry) await remove(path);
    await mkdir(path);
    return [];
  }

  #isCurrent(spot: Spot, entry: Stats): boolean {
    const stamps = this.#earlier.get(spot.path);
    if (!stamps || stamps !== stampsOf(entry, entryNow(this.#at(spot)))) return false;
    this.stamps.set(spot.path, stamps);
    return true;
  }

  async #bring(spot: Spot, entry: Stats): Promise<void> {
    const target = this.#at(spot);
    if (entryNow(target)) await remove(target);
    await this.#write(spot, entry).catch(leaveOut);
  }

  async #write(spot: Spot, entry: Stats): Promise<void> {
    const target = this.#at(spot);
    const mayNotePath = entry.size <= LARGEST_REWRITTEN && NOTES_A_PATH.test(target);
    const text = mayNotePath ? await this.#rewritten(spot.source) : undefined;
    if (text === undefined) await copyFile(spot.source, target, constants.COPYFILE_FICLONE);
    else await writeFile(target, text, { mode: entry.mode });
    utimesSync(target, entry.atimeMs / 1000, entry.mtimeMs / 1000);
    // The next run has another path, so a file that names this one is of no use to it.
    const stamps = text === undefined && stampsOf(entry, entryNow(target));
    if (stamps) this.stamps.set(spot.path, stamps);
  }

  /** The text for a file's copy, if the file names a real folder. */
  async #rewritten(file: string): Promise<string | undefined> {
    const bytes = await readFile(file);
    if (bytes.includes(0) || !isUtf8(bytes)) return undefined;
    const text = bytes.toString();
    const moved = this.relocate(text);
    return moved === text ? undefined : moved;
  }

  /** Stands in for a link that says `text`: with a link within the copy, or else with a copy of what it leads to. */
  async #follow(link: Spot, text: string): Promise<void> {
    const named = resolve(dirname(link.source), text);
    const source = this.#copyOf(named) ? named : await realpath(named).catch(() => named);
    const inside = this.#copyOf(source);
    if (inside) return this.#link(link, relative(dirname(this.#at(link)), inside) || ".");
    const entry = entryNow(source);
    if (entry?.isDirectory()) {
      const holdsTooMuch = holdsHome(source) || isWithin(source, this.#root) || isWithin(source, this.#copy);
      if (holdsTooMuch) return remove(this.#at(link));
      this.#copies.set(source, this.#at(link));
      if (link.depth === 0) this.#relocated.push([source, this.#at(link)]);
      return this.#fill({ ...link, source, room: this.#roomOutside });
    }
    // A program, such as a virtual environment's Python, finds its own files by its real path.
    if (!entry?.isFile() || entry.mode & 0o111) return this.#link(link, entry ? named : text);
    return takeRoom(link, entry) ? this.#bring({ ...link, source }, entry) : remove(this.#at(link));
  }

  async #link(link: Spot, text: string): Promise<void> {
    const path = this.#at(link);
    if ((await readlink(path).catch(leaveOut)) === text) return;
    await remove(path);
    await symlink(text, path, "junction").catch(leaveOut);
  }
}
