import { existsSync, mkdirSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { uniqueBy } from "../../basics/collections.ts";
import { Refusal } from "../../basics/refusal.ts";
import { didYouMean } from "../../basics/spelling.ts";
import { type Loop, latestOf } from "../../engine/loop.ts";
import { handleOf } from "../../messages/describe.ts";
import { openStore, type Store } from "../../store/index.ts";
import {
  checkoutsHome,
  directoryOf,
  itemsFolder,
  openPrivateFolder,
  privateFolder,
  recordsIn,
  stateHome,
} from "../../store/private-folder.ts";
import { Records } from "../../store/records.ts";
import { asItStands } from "../../store/standing.ts";
import { everyWorktree, type WorktreeNote, worktreeAround, worktreesOf } from "../../store/worktrees.ts";
import { gitRoot, isWithin, LAYOUTS, type Layout, namesIn, realPathOf } from "../../system/paths.ts";

export interface Located {
  /** As it really stands: a loop whose process is gone is paused, whatever its record says. */
  loop: Loop;
  layout: Layout;
  /** It belongs to an item of `auto-loop run --each`. */
  isItem: boolean;
  /** It was started with `--worktree`. */
  worktree?: WorktreeNote;
}

export interface Found extends Located {
  store: Store;
}

type Location = Omit<Located, "loop">;

/** False for a loop whose worktree is removed, and for any item of `--each`, whose worktree may be. */
export function hasFiles({ isItem, worktree }: Located): boolean {
  return worktree ? worktree.whereabouts.path !== undefined : !isItem;
}

const layoutsOf = (directory: string): Layout[] => Object.values(LAYOUTS).map((layoutIn) => layoutIn(directory));

/** The place that one of the private folders is about, if it still exists. */
function layoutOf(folder: string): Layout | undefined {
  const directory = directoryOf(folder);
  if (!directory || !existsSync(directory)) return undefined;
  return layoutsOf(realPathOf(directory)).find((layout) => privateFolder(layout) === folder);
}

function everyLayout(): Layout[] {
  return namesIn(stateHome()).flatMap((name) => layoutOf(join(stateHome(), name)) ?? []);
}

/** The folder is put back if the worktree was removed by hand, for the commands that act on its loop there. */
function placeIn(worktree: WorktreeNote): Location {
  if (!worktree.isHeld) mkdirSync(worktree.layout.directory, { recursive: true });
  return { layout: worktree.layout, isItem: false, worktree };
}

/** In a repository, all its folders and the worktrees of its loops. Elsewhere, the nearest folder that has loops. */
function placesOf(directory: string): Location[] {
  const root = gitRoot(directory);
  // Looked up directly, as `everyLayout` misses a project that has moved or has no record that can be read.
  const own = [directory, root ?? directory]
    .flatMap(layoutsOf)
    .filter((layout) => recordsIn(openPrivateFolder(layout)).length > 0);
  const all = uniqueBy([...own, ...everyLayout()], privateFolder);
  if (!root) {
    const above = all.filter((layout) => isWithin(layout.directory, directory));
    const nearest = Math.max(...above.map((layout) => layout.directory.length));
    return above.flatMap((layout) => (layout.directory.length === nearest ? [{ layout, isItem: false }] : []));
  }
  const items = existsSync(itemsFolder(root)) && realpathSync.native(itemsFolder(root));
  const places = all.flatMap((layout) => {
    const isItem = items !== false && isWithin(items, layout.directory);
    return isItem || gitRoot(layout.directory) === root ? [{ layout, isItem }] : [];
  });
  return [...places, ...worktreesOf(root).flatMap((worktree) => (worktree.find() ? placeIn(worktree) : []))];
}

/** The loops of the project that `directory` lies in, whichever host runs them, oldest first. Changes nothing. */
export function findLoops(directory: string): Found[] {
  return loopsIn(placesOf(realpathSync.native(directory)));
}

/** A caller that looks again and again keeps the `stores`, by their private folders. */
export function findEveryLoop(stores?: Map<string, Store>): Found[] {
  const isOurs = ({ directory }: Layout): boolean =>
    [stateHome(), checkoutsHome()].some((home) => isWithin(home, directory));
  const places = [
    ...everyLayout().map((layout) => ({ layout, isItem: isOurs(layout) })),
    ...everyWorktree().flatMap((note) => (existsSync(note.layout.directory) || !note.find() ? [] : placeIn(note))),
  ];
  return loopsIn(places, stores);
}

function loopsIn(places: Location[], stores = new Map<string, Store>()): Found[] {
  return places
    .flatMap((place) => {
      const store = stores.get(privateFolder(place.layout)) ?? openStore(place.layout);
      stores.set(privateFolder(place.layout), store);
      const worktree = place.worktree ?? worktreeAround(place.layout.directory);
      const ownId = worktree?.find()?.loop.id;
      // A child is shown as a task of its parent's.
      const records = store.records.list().filter(({ loop }) => !loop.definition.options.parent);
      return records.map(({ loop }) => ({
        ...{ layout: place.layout, store, loop: asItStands(store, loop) },
        isItem: place.isItem && !worktree,
        worktree: loop.id === ownId ? worktree : undefined,
      }));
    })
    .sort((one, other) => one.loop.startedAt - other.loop.startedAt);
}

/** A sentence for each record of the project that can't be read. */
export function findDamage(directory: string): string[] {
  return placesOf(realpathSync.native(directory)).flatMap(({ layout }) => new Records(layout).damage());
}

export function noLoop(): string {
  return findDamage(process.cwd()).join("\n") || "No loop has run in this project yet.";
}

/** The loop with this id or name. With neither, the active one, else the one that stopped last. */
export function findLoop(all: Found[], target?: string): Found {
  const loops = all.map(({ loop }) => loop);
  const latest = latestOf(loops.filter((loop) => !target || loop.id === target || handleOf(loop) === target));
  const found = all.find(({ loop }) => loop === latest);
  if (found) return found;
  if (!target) throw new Refusal(noLoop());
  const hint = didYouMean(target, loops.map(handleOf)) || ' "auto-loop status" shows the loops.';
  throw new Refusal([`There is no loop "${target}" in this project.${hint}`, ...findDamage(process.cwd())].join("\n"));
}
