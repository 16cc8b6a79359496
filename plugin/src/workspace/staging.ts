// Turns a patch between two snapshots into a tree of the user's repository, which may differ from both.

import type { Patch } from "../basics/settlement.ts";
import type { OwnIndex } from "./commit.ts";
import { entriesIn, type Merged, merge, withEntries } from "./merge.ts";
import type { Workspace } from "./workspace.ts";

export interface Staged extends Merged {
  /** The files that the patch changes in the tree. */
  files: string[];
  /** The files that the patch changes and the tree does not get, as they were there untracked. */
  leftOut: string[];
}

/** The tree `onto` with the patch. What the patch's files held besides, uncommitted, stays out. */
export async function stagePatch(workspace: Workspace, stage: OwnIndex, onto: string, patch: Patch): Promise<Staged> {
  const [differences, tracked] = await Promise.all([
    workspace.differences(patch.from, patch.to),
    entriesIn(stage, onto),
  ]);
  const isLeftOut = ({ path, action }: (typeof differences)[number]): boolean =>
    action !== "create" && !tracked.has(path);
  const changes = differences.filter((change) => !isLeftOut(change));
  const side = async (snapshot: string, lacking: "create" | "delete"): Promise<string> => {
    const paths = (isThere: boolean): string[] =>
      changes.flatMap(({ path, action }) => ((action !== lacking) === isThere ? path : []));
    await stage.git(["read-tree", onto]);
    return stage.add(snapshot, paths(true), paths(false));
  };
  const converted = { from: await side(patch.from, "create"), to: await side(patch.to, "delete") };
  return {
    ...(await merge(stage, onto, converted)),
    files: changes.map(({ path }) => path),
    leftOut: differences.filter(isLeftOut).map(({ path }) => path),
  };
}

/** A change to one text file that does not depend on what else it holds, such as a tick. */
export interface Amendment {
  path: string;
  change(text: string): Promise<string>;
}

export async function amend(stage: OwnIndex, tree: string, { path, change }: Amendment): Promise<string> {
  const [, mode, id] =
    (await stage.git(["--literal-pathspecs", "ls-tree", tree, "--", path])).match(/^(\d+) blob (\w+)/) ?? [];
  if (!id) return tree;
  const changed = await stage.git(
    ["hash-object", "-w", "--stdin"],
    await change(await stage.git(["cat-file", "blob", id])),
  );
  return withEntries(stage, tree, new Map([[path, `${mode} ${changed.trim()}`]]));
}
