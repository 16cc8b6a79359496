import {
  existsSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { LAYOUTS, type Layout, namesIn, realPathOf } from "../system/paths.ts";
import { digest } from "../system/text.ts";

export const RECORD_FILE = "record.json";

export function stateHome(): string {
  const usual = (process.platform === "win32" && process.env.LOCALAPPDATA) || join(homedir(), ".local", "state");
  return join(process.env.XDG_STATE_HOME || usual, "auto-loop");
}

/** Servers and test runners may pass over every file under a folder such as `.local`, so no checkout lies in one. */
export function checkoutsHome(): string {
  const isHidden = /[\\/]\./.test(stateHome());
  return realPathOf(isHidden ? join(homedir(), "auto-loop-worktrees") : join(stateHome(), "worktrees"));
}

/** Where the private folder of one host's loops in one project belongs. */
export function privateFolder({ directory, projectFolder }: Layout): string {
  // The records of a worktree outlast its folder.
  const real = realPathOf(directory);
  const name = basename(real).replace(/[^\w-]/g, "");
  return join(stateHome(), `${name.slice(0, 40)}-${digest(join(real, projectFolder))}`);
}

/** Use this to read or write there: it first fetches a moved project's folder, which a new one would shut out. */
export function openPrivateFolder(layout: Layout): string {
  const root = privateFolder(layout);
  followMove(layout, root);
  return root;
}

/** The worktrees of `--each`: outside the repository, where no tool of the user's comes across them. */
export function itemsFolder(root: string): string {
  return join(openPrivateFolder(LAYOUTS.opencode(root)), "each");
}

/** Gives the real path of `itemsFolder`. A new one is a link into `checkoutsHome`, so it moves with its project. */
export function makeItemsFolder(root: string): string {
  const link = itemsFolder(root);
  if (!existsSync(link)) {
    const folder = join(checkoutsHome(), `each-${basename(dirname(link))}`);
    for (const each of [folder, dirname(link)]) mkdirSync(each, { recursive: true, mode: 0o700 });
    try {
      symlinkSync(folder, link, "junction");
    } catch (error) {
      // Another run was first, or the user had removed only the folder.
      if (!existsSync(link)) throw error;
    }
  }
  return realpathSync.native(link);
}

function readStored(path: string): { directory?: string; loop?: { sessionId?: string } } {
  try {
    return JSON.parse(readFileSync(path, "utf8")) ?? {};
  } catch {
    return {};
  }
}

export const recordsIn = (folder: string): string[] =>
  namesIn(join(folder, "loops")).map((id) => join(folder, "loops", id, RECORD_FILE));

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
function followMove({ directory, projectFolder }: Layout, root: string): void {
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
