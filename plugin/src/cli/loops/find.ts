import { existsSync, realpathSync } from "node:fs";
import { join, sep } from "node:path";
import { Refusal } from "../../basics/refusal.ts";
import { didYouMean } from "../../basics/spelling.ts";
import { isActive, type Loop, latestOf } from "../../engine/loop.ts";
import { step } from "../../engine/step.ts";
import { handleOf } from "../../messages/describe.ts";
import { openStore, type Store } from "../../store/index.ts";
import { directoryOf, privateFolder, stateHome } from "../../store/records.ts";
import { gitRoot, type Layout, namesIn, openCodeLayout, piLayout } from "../../system/paths.ts";
import { worktreesFolder } from "../each/worktree.ts";

export interface Located {
  /** As it really stands: a loop whose process is gone is paused, whatever its record says. */
  loop: Loop;
  layout: Layout;
  /** It belongs to an item of `auto-loop run --each`. */
  isItem: boolean;
}

export interface Found extends Located {
  store: Store;
}

/** `opencode` or `pi`. */
export const hostOf = ({ layout }: Located): string => layout.projectFolder.slice(1);

const isWithin = (folder: string, path: string): boolean => join(path, sep).startsWith(join(folder, sep));

/** The place that one of the private folders is about, if it still exists. */
function layoutOf(folder: string): Layout | undefined {
  const directory = directoryOf(folder);
  if (!directory) return undefined;
  return [openCodeLayout(directory), piLayout(directory)].find((layout) => privateFolder(layout) === folder);
}

/** In a repository, all its folders and the worktrees of its items. Elsewhere, the nearest folder that has loops. */
function placesOf(directory: string): Pick<Found, "layout" | "isItem">[] {
  const all = namesIn(stateHome()).flatMap((name) => layoutOf(join(stateHome(), name)) ?? []);
  const root = gitRoot(directory);
  if (!root) {
    const above = all.filter((layout) => isWithin(layout.directory, directory));
    const nearest = Math.max(...above.map((layout) => layout.directory.length));
    return above.flatMap((layout) => (layout.directory.length === nearest ? [{ layout, isItem: false }] : []));
  }
  const worktrees = existsSync(worktreesFolder(root)) && realpathSync.native(worktreesFolder(root));
  return all.flatMap((layout) => {
    const isItem = worktrees !== false && isWithin(worktrees, layout.directory);
    return isItem || gitRoot(layout.directory) === root ? [{ layout, isItem }] : [];
  });
}

/** What a restart would make of a loop whose process is gone. Saves nothing. */
export function asItStands(store: Store, loop: Loop): Loop {
  if (!isActive(loop) || store.owners.isDriven(loop.id)) return loop;
  return { ...step(loop, { type: "restarted", resume: false }, Date.now()).loop, updatedAt: loop.updatedAt };
}

/** The loops of the project that `directory` lies in, whichever host runs them, oldest first. Changes nothing. */
export function findLoops(directory: string): Found[] {
  return placesOf(realpathSync.native(directory))
    .flatMap((place) => {
      const store = openStore(place.layout);
      return store.records.list().map(({ loop }) => ({ ...place, store, loop: asItStands(store, loop) }));
    })
    .sort((one, other) => one.loop.startedAt - other.loop.startedAt);
}

/** The loop with this id or name. With neither, the active one, else the one that stopped last. */
export function findLoop(all: Found[], target?: string): Found {
  const loops = all.map(({ loop }) => loop);
  const latest = latestOf(loops.filter((loop) => !target || loop.id === target || handleOf(loop) === target));
  const found = all.find(({ loop }) => loop === latest);
  if (found) return found;
  if (!target) throw new Refusal("No loop has run in this project yet.");
  const hint = didYouMean(target, loops.map(handleOf)) || ' "auto-loop status" shows the loops.';
  throw new Refusal(`There is no loop "${target}" in this project.${hint}`);
}
