import { isAbsolute, posix, relative, sep } from "node:path";
import picomatch from "picomatch";
import { isOwnFile } from "../system/files.ts";
import { isWithin } from "../system/paths.ts";

/** Parentheses in a name, as in `app/(shop)`, which picomatch would read as a group. Spares `(a|b)` and `@(a)`. */
const NAME_IN_PARENTHESES = /(?<![@?!+*\\[])\(([^()|]*)\)/g;

export interface Globs {
  covers(path: string): boolean;
  /** Whether a glob points into an ignored folder. A `foreign` one, such as node_modules, must be spelled out. */
  reaches(folder: string, foreign: boolean): boolean;
}

/** The globs that start with `!`, without it. */
export const exceptionsIn = (globs: string[]): string[] =>
  globs.flatMap((glob) => (glob.startsWith("!") ? glob.slice(1) : []));

/** A folder's name stands for everything in it, and a glob that starts with `!` makes an exception. */
export function readGlobs(globs: string[], directory: string): Globs {
  const tidy = (glob: string): string =>
    posix
      .normalize((isAbsolute(glob) ? relative(directory, glob) : glob).replaceAll(sep, "/"))
      .replace(/\/$/, "")
      .replace(NAME_IN_PARENTHESES, "\\($1\\)");
  const withContents = (glob: string): string[] => (glob === "." ? ["**"] : [glob, `${glob}/**`]);
  const included = globs.filter((glob) => glob !== "" && !glob.startsWith("!")).map(tidy);
  const ignore = exceptionsIn(globs).map(tidy).flatMap(withContents);
  const matches = picomatch(included.flatMap(withContents), { dot: true, ignore });
  const bases = included
    .map((glob) => picomatch.scan(glob, { unescape: true }).base)
    .filter((base) => base !== "" && base !== ".");
  return {
    // A listing leaves the loop's own files out, but a stored baseline may hold them.
    covers: (path) => matches(path) && !isOwnFile(path),
    reaches: (folder, foreign) => bases.some((base) => isWithin(folder, base) || (!foreign && isWithin(base, folder))),
  };
}
