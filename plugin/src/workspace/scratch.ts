import { mkdir, rm, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { SECOND } from "../basics/quantities.ts";
import { entryAt } from "../system/files.ts";
import { fromRecords, toRecords } from "../system/git.ts";
import { isForeign, Mirror } from "./mirror.ts";
import { discard, giveBack, newFolder, type ScratchFolder, takeFolder } from "./scratch-folder.ts";
import type { Workspace } from "./workspace.ts";

export interface ScratchRequest {
  snapshot: string;
  /** The snapshot of the real files. What it lacks, such as dependencies, is copied from those. */
  present: string;
  /** Until this aborts, the copy is kept, and the next one takes over its dependencies. */
  keepUntil?: AbortSignal;
}

/** A copy in use. Paths start at the workspace's root. */
export interface Scratch {
  /** The folders that came from the real one, and are no dependencies: build output and the like. */
  brought: string[];
  /** Changes the copy to another snapshot with these texts laid over it, as a checkout would: builds go on from there. */
  show(snapshot: string, texts?: Map<string, string>): Promise<void>;
  remove(paths: string[]): Promise<void>;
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

function redirectionOf(mirror: Mirror): Pick<Scratch, "relocate" | "env"> {
  const relocate = (text: string): string => mirror.relocate(text);
  const variables = Object.entries(process.env).map(([name, value = ""]) => [name, relocate(value)] as const);
  return { relocate, env: Object.fromEntries(variables.filter(([name, value]) => value !== process.env[name])) };
}

/** Python and some builds of make tell a changed file by the second, so each version gets a later one. */
async function rewrite(files: string[], write: () => Promise<void>): Promise<void> {
  const before = await Promise.all(files.map(entryAt));
  await write();
  for (const [index, file] of files.entries()) {
    const second = Math.floor(Math.max(Date.now(), before[index]?.mtimeMs ?? 0) / SECOND) + 1;
    if ((await entryAt(file))?.isFile()) await utimes(file, second, second);
  }
}

function changing(workspace: Workspace, copy: string, mirror: Mirror, first: string): Pick<Scratch, "show" | "remove"> {
  let shown = { snapshot: first, overlaid: [] as string[] };
  const remove = async (paths: string[]): Promise<void> => {
    for (const path of paths) await rm(join(copy, path), { recursive: true, force: true });
  };
  async function show(snapshot: string, texts = new Map<string, string>()): Promise<void> {
    const differences = await workspace.differences(shown.snapshot, snapshot);
    const gone = new Set(differences.flatMap(({ path, action }) => (action === "delete" ? path : [])));
    const paths = [...new Set([...differences.map(({ path }) => path), ...shown.overlaid])].filter(
      (path) => !gone.has(path),
    );
    await remove([...gone]);
    await rewrite(
      [...paths, ...texts.keys()].map((path) => join(copy, path)),
      async () => {
        if (paths.length > 0) await workspace.copyOut(snapshot, copy, paths);
        for (const path of paths) await mirror.contain(path);
        for (const [path, text] of texts) await writeFile(join(copy, path), text);
      },
    );
    shown = { snapshot, overlaid: [...texts.keys()] };
  }
  return { show, remove };
}

/** Lends `use` the project's folder in a temporary copy of `snapshot`, which shares no file with the real one. */
export async function inScratchCopy<T>(
  workspace: Workspace,
  { snapshot, present, keepUntil }: ScratchRequest,
  use: (directory: string, scratch: Scratch) => Promise<T>,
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
    const brought = ignored.filter((path) => path.endsWith("/") && !isForeign(path));
    return await use(directory, {
      brought,
      ...redirectionOf(mirror),
      ...changing(workspace, folder.copy, mirror, snapshot),
    });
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
