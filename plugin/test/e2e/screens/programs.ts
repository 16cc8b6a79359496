import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

export function onPath(...names: string[]): string | undefined {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find((path) => existsSync(path));
}

export const TMUX = onPath("tmux");
export const CHROMIUM = onPath("chromium", "chromium-browser", "google-chrome");

/** For `beforeEach`. A contributor may lack a program; CI may not, or these cases would pass without running. */
export function needs(name: string, path: string | undefined) {
  return ({ skip }: { skip(reason: string): void }): void => {
    if (path) return;
    if (process.env.CI === "true") throw new Error(`${name} is not on PATH, and CI has to run this case.`);
    skip(`${name} is not on PATH`);
  };
}
