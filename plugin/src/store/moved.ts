import { existsSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Layout, namesIn } from "../system/paths.ts";

function readStored(path: string): { directory?: string; loop?: { sessionId?: string } } {
  try {
    return JSON.parse(readFileSync(path, "utf8")) ?? {};
  } catch {
    return {};
  }
}

export const recordsIn = (folder: string): string[] =>
  namesIn(join(folder, "loops")).map((id) => join(folder, "loops", id, "record.json"));

/** The folder that a private folder is about, whether or not it still exists. */
export function directoryOf(folder: string): string | undefined {
  for (const path of recordsIn(folder)) {
    const { directory } = readStored(path);
    if (typeof directory === "string") return directory;
  }
  return undefined;
}

/**
 * A private folder is named after its project's path, so a renamed project seems to have none. Its state file still
 * names a conversation, and the folder of a vanished project that knows that conversation is its own.
 */
export function followMove({ directory, projectFolder }: Layout, root: string): void {
  if (existsSync(join(root, "loops"))) return;
  const own = join(directory, projectFolder);
  try {
    const files = namesIn(own).filter((name) => /^auto-loop.*\.local\.md$/.test(name));
    if (files.length === 0) return;
    const sessions = files.map(
      (name) => readFileSync(join(own, name), "utf8").match(/^sessionId: *["']?([^\s"']+)/m)?.[1],
    );
    const isOurs = (folder: string): boolean =>
      !existsSync(directoryOf(folder) ?? folder) &&
      recordsIn(folder).some((path) => sessions.includes(readStored(path).loop?.sessionId ?? ""));
    const old = namesIn(dirname(root))
      .map((name) => join(dirname(root), name))
      .find(isOurs);
    if (!old) return;
    rmSync(join(root, "panels"), { recursive: true, force: true });
    renameSync(old, root);
    for (const path of recordsIn(root)) {
      const stored = readStored(path);
      if (!stored.directory) continue;
      writeFileSync(`${path}.moved`, JSON.stringify({ ...stored, directory }));
      renameSync(`${path}.moved`, path);
    }
  } catch {
    // The state file then counts as one from elsewhere, and its loop says that its baseline is new.
  }
}
