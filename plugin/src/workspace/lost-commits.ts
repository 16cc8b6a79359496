// Follows a loop's commits through what people do to a branch: a rebase, a squash, a reset.

import { join } from "node:path";
import { fromRecords, git, headOf } from "../system/git.ts";
import { isWithin } from "../system/paths.ts";
import { withStage } from "./commit.ts";
import { findCommit, treeOf } from "./head.ts";
import { merge } from "./merge.ts";
import type { Workspace } from "./workspace.ts";

/** After a squash the branch has a commit's changes, or later ones over them. `except` is a path that does not count. */
function hasChangesOf(workspace: Workspace, commit: string, except: string): Promise<boolean> {
  return withStage(workspace, async (stage) => {
    const { root } = stage;
    const [head, from, to] = await Promise.all([
      headOf(root).then((id) => treeOf(root, id)),
      treeOf(root, `${commit}^`).catch(() => treeOf(root, "")),
      treeOf(root, commit),
    ]);
    const { tree } = await merge(stage, head, { from, to });
    // Not a pathspec, which git refuses for a plan outside the repository.
    const lacking = fromRecords(await git(root, ["diff-tree", "-r", "-z", "--name-only", head, tree]));
    return lacking.every((path) => isWithin(join(root, except), join(root, path)));
  });
}

/** For each commit, the one on the branch that has its work now, or nothing if the branch has lost it. */
export async function whereCommitsAre(
  workspace: Workspace,
  commits: string[],
  planPath: () => Promise<string>,
): Promise<(string | undefined)[]> {
  if (commits.length === 0) return [];
  const { root } = await workspace.locate();
  const input = `${commits.join("\n")}\n^HEAD\n`;
  const strays = (await git(root, ["rev-list", "--ignore-missing", "--stdin"], { input })).split("\n");
  const found: (string | undefined)[] = [];
  for (const commit of commits) {
    if (!strays.some((stray) => stray.startsWith(commit))) found.push(commit);
    else {
      const [trailer = commit] = (await git(root, ["log", "-1", "--format=%B", commit])).match(/^Auto-Loop: .*/m) ?? [];
      const rewritten = await findCommit(root, "", trailer);
      const isSquashed = !rewritten && (await hasChangesOf(workspace, commit, await planPath()));
      found.push(isSquashed ? (await git(root, ["rev-parse", "--short", "HEAD"])).trim() : rewritten);
    }
  }
  return found;
}
