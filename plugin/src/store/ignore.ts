import { appendFileSync, existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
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

/** In a worktree or a submodule `.git` is a file that points elsewhere, and worktrees share one exclude file. */
function commonGitFolder(root: string): string {
  const pointed = (path: string): string =>
    resolve(
      dirname(path),
      readFileSync(path, "utf8")
        .replace(/^gitdir:/, "")
        .trim(),
    );
  const own = statSync(join(root, ".git")).isFile() ? pointed(join(root, ".git")) : join(root, ".git");
  return existsSync(join(own, "commondir")) ? pointed(join(own, "commondir")) : own;
}

/** Changes no tracked file. With no repository yet, it prepares for one: agents often start with `git init`. */
export function keepOutOfGit({ directory, projectFolder }: Layout): void {
  const root = gitRoot(directory);
  try {
    if (root)
      addLines(
        join(commonGitFolder(root), "info", "exclude"),
        OURS.map((name) => `**/${projectFolder}/${name}`),
      );
    else {
      const path = join(directory, projectFolder, ".gitignore");
      addLines(path, existsSync(path) ? OURS : [...HOST_LINES, ...OURS]);
    }
  } catch {
    // A read-only repository is no reason not to run.
  }
}
