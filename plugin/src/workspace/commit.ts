// Commits in the user's repository, as they would make them: with their filters, hooks, name and signature.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { KB, MINUTE, SECOND } from "../basics/quantities.ts";
import type { CommitFailure } from "../basics/settlement.ts";
import { git, gitEnvironment, headOf, toRecords } from "../system/git.ts";
import { objectsIn } from "../system/json-lines.ts";
import { gitIdentity } from "./committing.ts";
import { treeOf } from "./head.ts";
import { sidesOf } from "./merge.ts";
import type { Index } from "./repository.ts";
import type { Workspace } from "./workspace.ts";

export interface CommitRequest {
  message: string;
  hooks: boolean;
  evenIfEmpty?: boolean;
  signal?: AbortSignal;
}

/** An index of our own in the user's repository. Theirs is left alone, and so is all that they have staged. */
export interface OwnIndex extends Index {
  root: string;
  /** Takes files from a snapshot, converted and filtered as `git add` would. Gives the index's tree. */
  add(snapshot: string, written: string[], deleted: string[]): Promise<string>;
}

const LONGEST_COMMIT_MS = 10 * MINUTE;
const CLEAN_UP_MS = 10 * SECOND;
const KEPT_OUTPUT = 256 * KB;
const PLAIN_INDEX = ["sparseCheckout", "splitIndex", "safecrlf"].flatMap((key) => ["-c", `core.${key}=false`]);

export async function withStage<T>(workspace: Workspace, use: (stage: OwnIndex) => Promise<T>): Promise<T> {
  const { root } = await workspace.locate();
  const gitFolder = (await git(root, ["rev-parse", "--absolute-git-dir"])).trimEnd();
  return workspace.repository.withIndex(root, async ({ folder, file }) => {
    const files = join(folder, "files");
    const env = { ...gitIdentity(), GIT_DIR: gitFolder, GIT_WORK_TREE: files, GIT_INDEX_FILE: file };
    const run = (args: string[], input?: string): Promise<string> =>
      git(files, [...PLAIN_INDEX, ...args], { env, input });
    async function add(snapshot: string, written: string[], deleted: string[]): Promise<string> {
      if (written.length > 0) await workspace.copyOut(snapshot, files, written);
      await run(["update-index", "-z", "--force-remove", "--stdin"], toRecords(deleted));
      await run(["update-index", "-z", "--add", "--replace", "--stdin"], toRecords(written));
      await rm(files, { recursive: true }).then(() => mkdir(files));
      return (await run(["write-tree"])).trim();
    }
    await mkdir(files);
    return use({ root, folder, file, git: run, add });
  });
}

/** The hook that failed, going by git's own trace of the programs that it ran. */
async function failedHook(trace: string): Promise<string | undefined> {
  type Traced = { event: string; sid: string; child_id?: number; hook_name?: string; code?: number };
  const all = objectsIn<Traced>((await readFile(trace, "utf8").catch(() => "")).split("\n"));
  const own = all.filter(({ sid }) => sid === all[0]?.sid);
  const failed = own.findLast(({ event, code }) => event === "child_exit" && code !== 0);
  return (
    failed && own.find(({ event, child_id }) => event === "child_start" && child_id === failed.child_id)?.hook_name
  );
}

/** Commits from an index of its own in `folder`, so that nothing else that is staged goes in. */
async function runCommit(
  root: string,
  folder: string,
  tree: string,
  { message, hooks, signal }: CommitRequest,
): Promise<CommitFailure | undefined> {
  const [index, trace] = [{ GIT_INDEX_FILE: join(folder, "index") }, join(folder, "trace")];
  await git(root, [...PLAIN_INDEX, "read-tree", tree], { env: index });
  signal?.throwIfAborted();
  const env = gitEnvironment({ ...gitIdentity(), ...index, GIT_TRACE2_EVENT: trace });
  const settings = ["-c", "core.longpaths=true", ...(hooks ? [] : ["-c", "core.hooksPath=/dev/null"])];
  const args = [...settings, "commit", "--quiet", "--allow-empty", "--cleanup=whitespace", "--file=-"];
  const hasGroup = process.platform !== "win32";
  const child = spawn("git", args, { cwd: root, env, detached: hasGroup, windowsHide: true });
  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding("utf8").on("data", (text) => {
      output = (output + text).slice(-KEPT_OUTPUT);
    });
  child.stdin.on("error", () => {}).end(message);

  function send(name: NodeJS.Signals): void {
    try {
      if (child.pid) process.kill(hasGroup ? -child.pid : child.pid, name);
    } catch {
      // Git has ended already.
    }
  }
  // Git is stopped by SIGINT, since a hook may have stashed the user's changes, and has to put them back.
  const ending = AbortSignal.any([AbortSignal.timeout(LONGEST_COMMIT_MS), ...(signal ? [signal] : [])]);
  const interrupt = (): void => send("SIGINT");
  ending.addEventListener("abort", interrupt);
  const closed = new Promise((resolve) => child.once("close", resolve));
  const [code] = await once(child, "exit").finally(() => ending.removeEventListener("abort", interrupt));
  // A hook may leave a program behind that holds the output open.
  const patience = AbortSignal.timeout(ending.aborted ? CLEAN_UP_MS : SECOND);
  const isOverdue = await Promise.race([closed.then(() => false), once(patience, "abort")]);
  if (isOverdue && ending.aborted) send("SIGKILL");
  for (const stream of [child.stdout, child.stderr]) stream.destroy();

  if (code === 0) return undefined;
  if (ending.aborted) return { type: "git-failed", output: "it did not end within 10 minutes" };
  const hook = await failedHook(trace);
  if (hook === "pre-commit") return { type: "hook-refused", output };
  return { type: hook?.endsWith("commit-msg") ? "message-refused" : "git-failed", output };
}

/** Makes the user's index hold these paths as a tree does. Its other entries stay as they are. */
export async function setInIndex(root: string, tree: string, paths: string[]): Promise<void> {
  const args = ["--literal-pathspecs", "reset", "--quiet", tree, "--pathspec-from-file=-", "--pathspec-file-nul"];
  if (paths.length > 0) await git(root, args, { input: toRecords(paths) });
}

/** Commits a tree on `head`, which is checked out. Gives nothing where that has the same tree. Rejects if git does. */
export async function commitTree(
  root: string,
  head: string,
  tree: string,
  request: CommitRequest,
): Promise<{ type: "done"; commit?: string } | CommitFailure> {
  async function moveIndex(from: string, to: string): Promise<void> {
    const { after } = await sidesOf({ git: (args) => git(root, args) }, { from, to });
    await setInIndex(root, to, [...after.keys()]);
  }
  const before = await treeOf(root, head);
  if (tree === before && !request.evenIfEmpty) return { type: "done" };
  // Staged first: after a kill, an index that lagged behind the commit would have the user's next one revert it.
  await moveIndex(before, tree);
  const folder = await mkdtemp(join(tmpdir(), "auto-loop-commit-"));
  try {
    if ((await headOf(root)) !== head) return { type: "git-failed", output: "the branch moved meanwhile" };
    const failure = await runCommit(root, folder, tree, request);
    return failure ?? { type: "done", commit: (await git(root, ["rev-parse", "--short", "HEAD"])).trim() };
  } finally {
    // A hook may have refused the files, or changed them.
    await moveIndex(tree, await treeOf(root, await headOf(root)));
    await rm(folder, { recursive: true, force: true }).catch(() => {});
  }
}
