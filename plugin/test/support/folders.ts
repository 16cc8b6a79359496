import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";

/** `null` deletes the file. */
export type Files = Record<string, string | Buffer | null>;

/** A folder that is removed when the test ends. */
export function tempFolder(files: Files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "auto-loop-")));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder: string, files: Files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    if (content === null) rmSync(join(folder, path));
    else writeFileSync(join(folder, path), content);
  }
}

export const readText = (folder: string, path: string) => readFileSync(join(folder, path), "utf8");

/** Git as the user runs it. */
export function userGit(cwd: string, ...args: string[]) {
  const settings = ["user.name=Tester", "user.email=tester@example.com", "commit.gpgSign=false"];
  const options = { cwd, encoding: "utf8", stdio: "pipe" } as const;
  return execFileSync("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], options).trim();
}

/** A repository with `files` in its first commit, or with no commit. */
export function tempRepository(files?: Files) {
  const folder = tempFolder(files);
  userGit(folder, "init");
  if (!files) return folder;
  userGit(folder, "add", "--all");
  userGit(folder, "commit", "-m", "Start");
  return folder;
}

export function addSubmodule(repository: string, path: string, files: Files) {
  userGit(repository, "-c", "protocol.file.allow=always", "submodule", "add", tempRepository(files), path);
}
