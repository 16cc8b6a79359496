import { existsSync } from "node:fs";
import { join } from "node:path";

/** The PATH is not searched: a contributor's own `gh` is signed in, and may be a wrapper that no test should run. */
function provided(name: string): string | undefined {
  const folder = process.env.E2E_FORGE_PROGRAMS;
  return folder && existsSync(join(folder, name)) ? join(folder, name) : undefined;
}

export const GITEA = provided("gitea");
export const GH = provided("gh");

/** For `beforeEach`. A contributor may lack a program; CI may not, or these cases would pass without running. */
function needs(name: string) {
  return ({ skip }: { skip(reason: string): void }): void => {
    if (provided(name)) return;
    const lack = `E2E_FORGE_PROGRAMS names no folder with ${name}`;
    if (process.env.CI === "true") throw new Error(`${lack}, and CI has to run this case.`);
    skip(lack);
  };
}

export const needsGitea = needs("gitea");
export const needsGh = needs("gh");
