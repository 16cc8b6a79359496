// The guard's paths are relative to the project and have forward slashes. The project's own folder is ".".
import { posix } from "node:path";

export function isWithin(path: string, folder: string): boolean {
  return folder === "." || path === folder || path.startsWith(`${folder}/`);
}

/** A folder and those above it, nearest first, up to the project's. */
export function foldersUpFrom(folder: string): string[] {
  const parent = posix.dirname(folder);
  return parent === folder ? [folder] : [folder, ...foldersUpFrom(parent)];
}

/** Every folder that holds one of the files, at any depth. */
export function foldersOf(files: string[]): Set<string> {
  return new Set([...new Set(files.map((file) => posix.dirname(file)))].flatMap(foldersUpFrom));
}

export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : 1;
}
