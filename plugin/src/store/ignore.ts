import { appendFileSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { gitSync } from "../system/git.ts";
import { gitRoot, type Layout } from "../system/paths.ts";

/** The last star covers the temporary file of an atomic write. */
const OURS = ["auto-loop*.local.md*", "loop.log"];
/** OpenCode writes these into its folder's .gitignore, but only where that file does not exist yet. */
const HOST_LINES = ["node_modules", "package.json", "package-lock.json", "bun.lock", ".gitignore"];

function addLines(path: string, lines: string[]): void {
  const present = existsSync(path) ? readFileSync(path, "utf8").split(/\r?\n/) : [];
  const missing = lines.filter((line) => !present.includes(line));
  if (missing.length === 0) return;
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, `${present.at(-1) ? "\n" : ""}${missing.join("\n")}\n`);
}

/** Changes no tracked file. With no repository yet, it prepares for one: agents often start with `git init`. */
export function keepOutOfGit({ directory, projectFolder }: Layout): void {
  const root = gitRoot(directory);
  try {
    if (root) {
      const exclude = resolve(root, gitSync(root, ["rev-parse", "--git-path", "info/exclude"]).trim());
      addLines(
        exclude,
        OURS.map((name) => `**/${projectFolder}/${name}`),
      );
    } else {
      const path = join(directory, projectFolder, ".gitignore");
      addLines(path, existsSync(path) ? OURS : [...HOST_LINES, ...OURS]);
    }
  } catch {
    // A read-only repository is no reason not to run.
  }
}
