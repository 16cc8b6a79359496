import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { fromRecords, toRecords } from "../system/git.ts";
import { Mirror } from "./mirror.ts";
import { discard, giveBack, newFolder, type ScratchFolder, takeFolder } from "./scratch-folder.ts";
import type { Workspace } from "./workspace.ts";

export interface ScratchRequest {
  snapshot: string;
  /** The snapshot of the real files. What it lacks, such as dependencies, is copied from those. */
  present: string;
  /** Until this aborts, the copy is kept, and the next one takes over its dependencies. */
  keepUntil?: AbortSignal;
}

/** What keeps a command in the copy from finding its way back to the real folder. */
export interface Redirection {
  /** Makes the paths in a text, such as the command, lead into the copy. */
  relocate(text: string): string;
  /** This process's variables that name the real folder, as `PATH` does under a virtual environment, relocated. */
  env: NodeJS.ProcessEnv;
}

/** What a check may need and no snapshot holds. */
function listIgnored({ repository }: Workspace, root: string, present: string): Promise<string[]> {
  return repository.withIndex(root, async (index) => {
    await index.git(["read-tree", present]);
    return fromRecords(await index.git(["ls-files", "-z", "--others", "--directory"]));
  });
}

async function listLinks({ repository }: Workspace, snapshot: string): Promise<string[]> {
  const entries = fromRecords(await repository.git(["ls-tree", "-rz", snapshot]));
  return entries.flatMap((entry) => (entry.startsWith("120000") ? entry.slice(entry.indexOf("\t") + 1) : []));
}

function redirectionOf(mirror: Mirror): Redirection {
  const relocate = (text: string): string => mirror.relocate(text);
  const variables = Object.entries(process.env).map(([name, value = ""]) => [name, relocate(value)] as const);
  return { relocate, env: Object.fromEntries(variables.filter(([name, value]) => value !== process.env[name])) };
}

/** Lends `use` the project's folder in a temporary copy of `snapshot`, which shares no file with the real one. */
export async function inScratchCopy<T>(
  workspace: Workspace,
  { snapshot, present, keepUntil }: ScratchRequest,
  use: (directory: string, redirection: Redirection) => Promise<T>,
): Promise<T> {
  const { root, prefix } = await workspace.locate();
  const [ignored, links] = await Promise.all([listIgnored(workspace, root, present), listLinks(workspace, snapshot)]);
  const bringIgnored = async ({ copy, stamps }: ScratchFolder): Promise<Mirror> => {
    const mirror = new Mirror(root, copy, stamps);
    await mirror.reflect(ignored);
    return mirror;
  };
  let folder = await takeFolder(root);
  try {
    // The last run may have left something that can't be removed, such as a read-only folder.
    const mirror = await bringIgnored(folder).catch(async () => {
      await discard(folder);
      folder = await newFolder(root);
      return bringIgnored(folder);
    });
    folder.stamps = mirror.stamps;
    // The sources come last, so that they are newer than anything built from them.
    await workspace.copyOut(snapshot, folder.copy);
    for (const link of links) await mirror.contain(link);
    const directory = join(folder.copy, prefix, ".");
    await mkdir(directory, { recursive: true });
    return await use(directory, redirectionOf(mirror));
  } finally {
    await giveBack(root, folder, keepUntil);
  }
}

/** A snapshot like `base`, but with `paths` as `other` has or lacks them, and with the given `texts`. */
export function mixSnapshots(
  { repository, directory }: Workspace,
  base: string,
  { other, paths, texts }: { other: string; paths: string[]; texts: Map<string, string> },
): Promise<string> {
  return repository.withIndex(directory, async (index) => {
    await index.git(["read-tree", base]);
    const listing = fromRecords(await index.git(["ls-tree", "-rz", "--full-tree", other]));
    const theirs = new Map(listing.map((entry) => [entry.slice(entry.indexOf("\t") + 1), entry]));
    const entries = paths.map((path) => theirs.get(path) ?? `0 ${"0".repeat(40)}\t${path}`);
    for (const [path, text] of texts) {
      const blob = await index.git(["hash-object", "-w", "--stdin"], text);
      entries.push(`${theirs.get(path)?.slice(0, 6) ?? "100644"} ${blob.trim()}\t${path}`);
    }
    await index.git(["update-index", "-z", "--replace", "--index-info"], toRecords(entries));
    return (await index.git(["write-tree", "--missing-ok"])).trim();
  });
}
