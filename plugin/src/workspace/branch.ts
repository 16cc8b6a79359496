import { join } from "node:path";
import { Refusal } from "../basics/refusal.ts";
import { isOwnFile } from "../system/files.ts";
import { fromRecords, git, repositoryRoot, succeeds } from "../system/git.ts";
import { isRepository } from "../system/paths.ts";
import { ofTurns, spanOf } from "./checkpoints.ts";
import { withStage } from "./commit.ts";
import { gitIdentity, refuseNoIdentity, refuseTakenBranch } from "./committing.ts";
import { entriesIn } from "./merge.ts";
import { ignoredBy, parents } from "./restore.ts";
import type { Timeline } from "./taking-back.ts";

interface Branched {
  commits: string[];
  /** Files that were untracked before the loop touched them, or lie in a nested repository. */
  leftOut: string[];
}

const BEFORE_THE_LOOP = "Changes from before the loop";
const BETWEEN_TURNS = "Changes from between two turns";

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
  const settled = checkpoints.filter((each) => each.kind === "base" || each.kind === "settled" || each === start);
  const turns = settled.length > 1 ? settled : ofTurns(checkpoints);
  if (!start) throw new Refusal(`Loop ${loopId} has no checkpoints.`);
  if (start.head === undefined) throw new Refusal(`Loop ${loopId} did not note the commit that it started from.`);
  const base = start.head || undefined;
  await refuseImpossible(root, name, base);
  const inBase = base ? await entriesIn({ git: (args) => git(root, args) }, base) : new Map<string, string>();
  const atStart = await entriesIn({ git: (args) => workspace.repository.git(args) }, start.snapshot);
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

  /** Those of the paths that a snapshot's own rules ignore. It can't tell whether they were there. */
  const hiddenIn = (snapshot: string, paths: string[]): Promise<string[]> =>
    workspace.repository.withIndex(root, async (index) => {
      await index.git(["read-tree", snapshot]);
      return ignoredBy(workspace, index, paths);
    });

  await withStage(workspace, async (stage) => {
    await stage.git(["read-tree", base ?? "--empty"]);
    let tree = (await stage.git(["write-tree"])).trim();

    async function commit(snapshot: string, written: string[], deleted: string[], message: string): Promise<void> {
      const before = tree;
      tree = await stage.add(snapshot, written, deleted);
      if (tree === before) return;
      tip = (await stage.git(["commit-tree", ...(tip ? ["-p", tip] : []), tree], message)).trim();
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
      const isSuperseded = following?.kind === kind && following.iteration === iteration;
      if (position <= turns.indexOf(start) || isSuperseded) continue;
      const differences = await workspace.differences(last.snapshot, snapshot);
      const paths: Record<"written" | "deleted", string[]> = { written: [], deleted: [] };
      const isOthers = kind === "before" || kind === "base";
      const created = differences.flatMap(({ path, action }) => (action === "create" && !isOthers ? path : []));
      const hidden = new Set(created.length > 0 ? await hiddenIn(last.snapshot, created) : []);
      for (const path of created) {
        if (hidden.has(path) && !inBase.has(path)) admitted.delete(path);
        else if (!atStart.has(path)) admitted.add(path);
      }
      for (const { path, action } of differences) {
        if (admitted.has(path) && !isNested(path)) paths[action === "delete" ? "deleted" : "written"].push(path);
        else if (!isOthers) result.leftOut.push(path);
      }
      await commit(snapshot, paths.written, paths.deleted, isOthers ? BETWEEN_TURNS : messageOf(iteration));
      last = checkpoint;
    }
  });
  if (!tip || tip === base) throw new Refusal(`Loop ${loopId} changed no file that could be committed.`);
  await git(root, ["update-ref", "-m", `auto-loop: loop ${loopId}`, `refs/heads/${name}`, tip, ""], {
    env: gitIdentity(),
  });
  return { ...result, leftOut: [...new Set(result.leftOut)] };
}
