// Format 1 kept checkpoints in the user's repository, as `<loop>/<iteration>` and `<loop>/undo/<position>`.

import { mkdir } from "node:fs/promises";
import { join } from "node:path";
import { SECOND } from "../basics/quantities.ts";
import { git } from "../system/git.ts";
import { addCheckpoint, type Checkpoint, readCheckpoints, refNameOf, standingOf } from "./checkpoints.ts";
import type { Workspace } from "./workspace.ts";

const REFS = "refs/auto-loop";

interface Old {
  ref: string;
  number: number;
  byRestore: boolean;
  at: number;
}

async function list(directory: string, prefix: string): Promise<Old[]> {
  const format = "--format=%(refname) %(committerdate:unix)";
  const output = await git(directory, ["for-each-ref", format, `${prefix}/`]).catch(() => "");
  return [...output.matchAll(/^(\S+\/(\d+)) (\d+)$/gm)]
    .map(([, ref = "", number, seconds]) => {
      return { ref, number: Number(number), byRestore: ref.split("/")[3] === "undo", at: Number(seconds) * SECOND };
    })
    .sort((one, other) => Number(one.byRestore) - Number(other.byRestore) || one.number - other.number);
}

/** Format 1 stored files through git's filters, so each checkpoint is checked out, and stored again as it came out. */
async function bringOver(workspace: Workspace, loopId: string, olds: Old[]): Promise<Checkpoint[]> {
  const { repository } = workspace;
  const { root, prefix } = await workspace.locate();
  const [gitFolder = "", inside] = (await git(root, ["rev-parse", "--absolute-git-dir", "--show-prefix"])).split("\n");
  repository.create();
  const snapshots = await repository.withIndex(root, async ({ folder, file }) => {
    const files = join(folder, "files");
    await mkdir(files);
    const env = { GIT_DIR: gitFolder, GIT_WORK_TREE: files, GIT_INDEX_FILE: file };
    const settings = ["autocrlf", "sparseCheckout", "splitIndex"].flatMap((name) => ["-c", `core.${name}=false`]);
    return repository.withIndex(files, async (index) => {
      const stored: string[] = [];
      for (const { ref } of olds) {
        await git(files, [...settings, "read-tree", "--reset", "-u", "--no-recurse-submodules", `${ref}:${inside}`], {
          env,
        });
        await index.git(["add", "--all", "--force"]);
        stored.push((await index.git(["write-tree"])).trim());
      }
      return stored;
    });
  });
  const checkpoints: Checkpoint[] = [];
  for (const [position, { number, byRestore, at }] of olds.entries()) {
    const kind = byRestore ? "replaced" : number > 0 ? "iteration" : "before";
    const label = { kind, iteration: byRestore ? standingOf(checkpoints) : number, prefix, at } as const;
    const snapshot = `${snapshots[position]}`;
    checkpoints.push(await addCheckpoint(workspace, loopId, checkpoints.at(-1), { ...label, snapshot }));
  }
  return checkpoints;
}

/** A loop's checkpoints, oldest first. Those of format 1 are brought over when they are first asked for. */
export async function checkpointsOf(workspace: Workspace, loopId: string): Promise<Checkpoint[]> {
  const checkpoints = await readCheckpoints(workspace, loopId);
  const olds = checkpoints.length > 0 ? [] : await list(workspace.directory, `${REFS}/${refNameOf(loopId)}`);
  return olds.length > 0 ? bringOver(workspace, loopId, olds) : checkpoints;
}

/** Drops the checkpoints from before `olderThan`, except those that a restore saved. */
export async function pruneFormat1({ directory }: Workspace, olderThan: number): Promise<void> {
  const old = (await list(directory, REFS)).filter(({ byRestore, at }) => !byRestore && at < olderThan);
  if (old.length === 0) return;
  await git(directory, ["update-ref", "--stdin"], { input: old.map(({ ref }) => `delete ${ref}\n`).join("") });
}
