import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { findChanges, type GuardScope, recordBaseline } from "../../../src/proofs/tests/guard/index.ts";
import { type Files, tempFolder, userGit, writeFiles } from "../../support/folders.ts";

export function createProject(files: Files, options: Partial<GuardScope> = {}) {
  const temp = tempFolder();
  const root = join(temp, "project");
  const directory = join(root, options.directory ?? "");
  const scope = { store: join(temp, "store"), checks: [], protect: [], tests: true, ...options, directory };
  const write = (changes: Files) => writeFiles(root, changes);
  const git = (...args: string[]) => userGit(root, ...args);
  const commit = () => {
    git("init");
    git("add", "-A");
    git("commit", "-m", "Work");
  };
  mkdirSync(directory, { recursive: true });
  write(files);
  return { temp, root, scope, write, git, commit };
}

export async function findingsAfter(before: Files, after: Files, options: Partial<GuardScope> = {}) {
  const { scope, write } = createProject(before, options);
  await recordBaseline(scope);
  write(after);
  return findChanges(scope);
}

/** Replaces text, and refuses to do nothing: an honest case that changed nothing would prove nothing. */
export function edit(text: string, from: string, to: string) {
  if (!text.includes(from)) throw new Error(`The sample has no ${from}`);
  return text.replaceAll(from, () => to);
}
