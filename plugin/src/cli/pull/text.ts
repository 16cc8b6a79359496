import { KB } from "../../basics/quantities.ts";
import type { Loop } from "../../engine/loop.ts";
import type { PullText } from "../../forges/forge.ts";
import { cleanerFor } from "../../messages/pull/public.ts";
import { pullRequestOf } from "../../messages/pull/text.ts";
import { summaryOf } from "../../runtime/history.ts";
import type { Store } from "../../store/index.ts";
import type { WorktreeNote } from "../../store/worktrees.ts";
import { fromRecords, git } from "../../system/git.ts";

/** In the order in which the forges look. */
const TEMPLATE_FOLDERS = [".forgejo/", ".gitea/", ".github/", "", "docs/"];
const LONGEST_TEMPLATE = 16 * KB;

/** The repository's template for pull requests, read from a commit so that the agent can't have changed it. */
async function templateIn(root: string, commit: string): Promise<string> {
  const folders = TEMPLATE_FOLDERS.map((folder) => folder || ".");
  const paths = fromRecords(
    await git(root, ["ls-tree", "-z", "--name-only", commit, "--", ...folders]).catch(() => ""),
  );
  const [path] = TEMPLATE_FOLDERS.flatMap((folder) =>
    paths.filter((each) => each.toLowerCase() === `${folder}pull_request_template.md`),
  );
  const text = path ? await git(root, ["show", `${commit}:${path}`], { maxBytes: LONGEST_TEMPLATE }) : "";
  return text.replace(/^\uFEFF/, "").replace(/^---\r?\n[\s\S]*?\n---\r?\n/, "");
}

/** What `--pr` sends and `report --pr` prints. */
export async function pullTextOf(store: Store, loop: Loop, note?: WorktreeNote, hasFiles = false): Promise<PullText> {
  const { root = (await store.workspace.locate()).root, target, pull } = note?.origin ?? {};
  // Under --pr the files also change by what others push, so they are not compared with the verdict's.
  const summary = await summaryOf(store, loop, hasFiles && !target);
  const clean = cleanerFor(loop, [note?.path ?? root, root], "markdown");
  const template = await templateIn(root, target?.baseCommit ?? "HEAD");
  return pullRequestOf(loop, summary, { template, clean, red: pull?.ending?.red ?? [] });
}
