// Where a plan lies, and which files it is made of.

import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { isWithin, namesIn, portablePath, resolveTyped } from "../../system/paths.ts";

const FINISHED_FOLDERS = ["done", "completed", "archive"];

const isFolder = (path: string): boolean => statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;

/** Agents file a finished plan away: in a folder beside it, beside its own folder, or under `plans`. */
export function locatePlan(directory: string, typed: string): string {
  const path = resolveTyped(directory, typed);
  if (isFolder(path) && isFolder(join(path, "tasks"))) return join(path, "tasks");
  const folder = dirname(path);
  const homes = [folder, ...[dirname(folder)].filter((above) => isWithin(directory, above)), join(directory, "plans")];
  const moved = homes.flatMap((home) => FINISHED_FOLDERS.map((name) => join(home, name, basename(path))));
  return [path, ...moved].find((each) => existsSync(each)) ?? path;
}

/** Their paths from the plan's own, so a plan that is one file has only "". */
export function filesOfPlan(path: string): string[] {
  if (isFolder(path)) return namesIn(path).filter((name) => name.endsWith(".md"));
  return existsSync(path) ? [""] : [];
}

/** The names of a folder's tasks that have been filed away. */
export function finishedBeside(path: string): string[] {
  const folders = [...FINISHED_FOLDERS, "archive/tasks"].flatMap((name) => [join(path, name), join(path, "..", name)]);
  return isFolder(path) ? folders.filter(isFolder).flatMap(namesIn) : [];
}

/** Where the plan is, as git names it. */
export function planPathFrom(root: string, directory: string, typed: string): string {
  const path = locatePlan(directory, typed);
  return portablePath(root, existsSync(path) ? realpathSync(path) : path);
}

/** Both paths are as git names them. */
export function isOfPlan(plan: string, path: string): boolean {
  return `${path}/`.startsWith(`${plan}/`);
}

/** The list that Task Master is switched to. */
export function currentTagOf(path: string): string | undefined {
  try {
    return JSON.parse(readFileSync(join(path, "..", "..", "state.json"), "utf8")).currentTag;
  } catch {
    return undefined;
  }
}
