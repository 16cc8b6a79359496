import { mkdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { Refusal } from "../basics/refusal.ts";
import { isOwnFile } from "../system/files.ts";
import { fromRecords, git, repositoryRoot, succeeds, toRecords } from "../system/git.ts";
import { isRepository } from "../system/paths.ts";
import { ofTurns, spanOf } from "./checkpoints.ts";
import { gitIdentity, refuseNoIdentity, refuseTakenBranch } from "./committing.ts";
import { parents } from "./restore.ts";
import type { Timeline } from "./taking-back.ts";

interface Branched {
  commits: string[];
  /** Files that were untracked before the loop touched them, or lie in a nested repository. */
  leftOut: string[];
}

const BEFORE_THE_LOOP = "Changes from before the loop";
const BETWEEN_TURNS = "Changes from between two turns";

/** The entries of a tree, as `mode id` by path. */
function entriesIn(listing: string): Map<string, string> {
  const records = listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g);
  return new Map([...records].map(([, mode, id, path = ""]) => [path, `${mode} ${id}`]));
}

async function refuseImpossible(root: string, name: string, base: string | undefined): Promise<void> {
  if (!(await succeeds(git(root, ["check-ref-format", "--branch", name]))) || name.includes("@{"))
    throw new Refusal(`"${name}" can't be the name of a branch.`);
  await refuseTakenBranch(root, name);
  if (base && !(await succeeds(git(root, ["cat-file", "-e", base]))))
    throw new Refusal(`The commit that the loop started from, ${base.slice(0, 10)}, is no longer in this repository.`);
  await refuseNoIdentity(root, "A branch is made of commits");
}

/**
 * Makes a branch in the user's repository, on the commit that the loop started from, with a commit for each checkpoint
 * that changed files. It touches neither their files nor their index nor HEAD.
 */
export async function makeBranch(
  { workspace, loopId, checkpoints }: Timeline,
  name: string,
  messageOf: (iteration: number) => string,
): Promise<Branched> {
  const root = await repositoryRoot(workspace.directory);
  if (!root) throw new Refusal("A branch needs a git repository, and this project is not in one.");
  const start = spanOf(checkpoints)?.from;
  // Where the loop decided what to keep, the rest is no part of its work.
  const settled = checkpoints.filter((checkpoint) => checkpoint.kind === "settled" || checkpoint === start);
  const turns = settled.length > 1 ? settled : ofTurns(checkpoints);
  if (!start) throw new Refusal(`Loop ${loopId} has no checkpoints.`);
  if (start.head === undefined) throw new Refusal(`Loop ${loopId} did not note the commit that it started from.`);
  const base = start.head || undefined;
  await refuseImpossible(root, name, base);
  const gitFolder = (await git(root, ["rev-parse", "--absolute-git-dir"])).trimEnd();
  const inBase = entriesIn(base ? await git(root, ["ls-tree", "-r", "-z", base]) : "");
  const atStart = entriesIn(await workspace.repository.git(["ls-tree", "-r", "-z", start.snapshot]));
  const tags = new Map(
    fromRecords(await git(root, ["ls-files", "-z", "-t"])).map((entry) => [entry.slice(2), entry[0]]),
  );
  const isSubmodule = (path: string): boolean => inBase.get(path)?.startsWith("160000") === true;
  const isNested = (path: string): boolean =>
    parents(path).some((folder) => isSubmodule(folder) || isRepository(join(root, folder)));

  // A path enters the branch by being tracked, or by the agent's making it. So no stray .env does.
  const admitted = new Set([...inBase.keys(), ...tags.keys()]);
  const result: Branched = { commits: [], leftOut: [] };
  let tip = base;

  await workspace.repository.withIndex(root, async ({ folder, file }) => {
    const files = join(folder, "files");
    const env = { ...gitIdentity(), GIT_DIR: gitFolder, GIT_WORK_TREE: files, GIT_INDEX_FILE: file };
    const settings = ["sparseCheckout", "splitIndex", "safecrlf"].flatMap((key) => ["-c", `core.${key}=false`]);
    const theirs = async (args: string[], input?: string): Promise<string> =>
      (await git(files, [...settings, ...args], { env, input })).trim();
    await mkdir(files);
    await theirs(["read-tree", base ?? "--empty"]);
    let tree = await theirs(["write-tree"]);

    /** The files go through the user's own git, which converts and filters them as `git add` would. */
    async function commit(snapshot: string, written: string[], deleted: string[], message: string): Promise<void> {
      await workspace.copyOut(snapshot, files, written);
      await theirs(["update-index", "-z", "--force-remove", "--stdin"], toRecords(deleted));
      await theirs(["update-index", "-z", "--add", "--replace", "--stdin"], toRecords(written));
      await rm(files, { recursive: true }).then(() => mkdir(files));
      const before = tree;
      tree = await theirs(["write-tree"]);
      if (tree === before) return;
      tip = await theirs(["commit-tree", ...(tip ? ["-p", tip] : []), tree], message);
      result.commits.push(message.split("\n")[0] ?? "");
    }

    const edited = [...atStart.keys()].filter((path) => admitted.has(path) && atStart.get(path) !== inBase.get(path));
    // What a sparse checkout leaves out was not deleted.
    const gone = [...inBase.keys()].filter(
      (path) => !atStart.has(path) && !isSubmodule(path) && tags.get(path) !== "S" && !isOwnFile(path),
    );
    await commit(start.snapshot, edited, gone, BEFORE_THE_LOOP);

    let last = start;
    for (const [position, checkpoint] of turns.entries()) {
      const { kind, iteration, snapshot } = checkpoint;
      const following = turns[position + 1];
      if (position <= turns.indexOf(start) || (following?.kind === kind && following.iteration === iteration)) continue;
      const differences = await workspace.differences(last.snapshot, snapshot);
      const paths: Record<"written" | "deleted", string[]> = { written: [], deleted: [] };
      for (const { path, action } of differences) {
        if (action === "create" && kind !== "before" && !atStart.has(path)) admitted.add(path);
        if (admitted.has(path) && !isNested(path)) paths[action === "delete" ? "deleted" : "written"].push(path);
        else if (kind !== "before") result.leftOut.push(path);
      }
      await commit(snapshot, paths.written, paths.deleted, kind === "before" ? BETWEEN_TURNS : messageOf(iteration));
      last = checkpoint;
    }
  });
  if (!tip || tip === base) throw new Refusal(`Loop ${loopId} changed no file that could be committed.`);
  await git(root, ["update-ref", "-m", `auto-loop: loop ${loopId}`, `refs/heads/${name}`, tip, ""], {
    env: gitIdentity(),
  });
  return { ...result, leftOut: [...new Set(result.leftOut)] };
}
