// The commands that read, take back and ship a loop's changes.

import { spawnSync } from "node:child_process";
import { listOf, parseCount, plural } from "../../basics/quantities.ts";
import { Refusal } from "../../basics/refusal.ts";
import type { Patch } from "../../basics/settlement.ts";
import { isActive } from "../../engine/loop.ts";
import { commitMessages } from "../../messages/report/commits.ts";
import { summarise } from "../../messages/report/summary.ts";
import { readIteration, takeBack, timelineOf, timelineSoFar } from "../../runtime/history.ts";
import { git, gitEnvironment } from "../../system/git.ts";
import { gitRoot } from "../../system/paths.ts";
import { makeBranch } from "../../workspace/branch.ts";
import { WITHOUT_MANIFEST } from "../../workspace/manifest.ts";
import { changesOf, spanOrRefuse } from "../../workspace/taking-back.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { unmergedWork } from "../parallel/child.ts";
import { print } from "../print.ts";
import { type Found, findLoop, findLoops, hasFiles } from "./find.ts";

/** An item of `--each` is meant only by its id: its files are in a worktree of its own. */
function loopWithFiles(target?: string): { found: Found; all: Found[] } {
  const all = findLoops(process.cwd());
  const found = findLoop(all, target);
  if (found.isItem && !target)
    throw new Refusal(
      `The latest loop, ${found.loop.id}, is an item of --each. Give the id of the loop that you mean.`,
    );
  if (found.isItem && !gitRoot(found.layout.directory))
    throw new Refusal(`Loop ${found.loop.id} has no worktree any more. Its work is on its item's branch.`);
  return { found, all };
}

function refuseWithoutWorktree({ loop, worktree }: Found): void {
  if (worktree && !worktree.whereabouts.path)
    throw new Refusal(`Loop ${loop.id} has no worktree any more. Its work is on the branch ${worktree.origin.branch}.`);
}

export async function restoreOrRevert(how: "restore" | "revert", iteration: string, target?: string): Promise<void> {
  const { found, all } = loopWithFiles(target);
  refuseWithoutWorktree(found);
  const isInPlace = ({ isItem, worktree }: Found): boolean => !isItem && !worktree;
  // The store knows only of its own folder and host.
  const running = isInPlace(found) && all.find((other) => isInPlace(other) && isActive(other.loop));
  if (running)
    throw new Refusal(`Loop ${running.loop.id} is running in this project. Stop or pause it before a ${how}.`);
  print(await takeBack(found.store, found.loop, how, iteration, "auto-loop restore"));
}

interface DiffOptions {
  stat?: boolean;
  color?: boolean;
}

export async function diff(first: string | undefined, second: string | undefined, options: DiffOptions): Promise<void> {
  const hasNumber =
    first !== undefined && (second !== undefined || parseCount(first.split("..")[0] ?? "") !== undefined);
  const { found } = loopWithFiles(hasNumber ? second : first);
  const { store, loop, layout, worktree } = found;
  const timeline = await (hasFiles(found) ? timelineSoFar : timelineOf)(store, loop);
  const [earliest, latest = earliest] = hasNumber
    ? first
        .split("..", 2)
        .map(readIteration)
        .sort((a, b) => a - b)
    : [];
  const span = { from: spanOrRefuse(timeline, earliest).from, to: spanOrRefuse(timeline, latest).to };
  await showDiff(store.workspace, await changesOf(timeline, span), layout.directory, options);
  for (const { task, workspace, patch } of worktree && !hasNumber ? await unmergedWork(worktree, loop) : []) {
    print(`\nNot merged yet: task ${task.id}, ${task.title}`);
    await showDiff(workspace, patch, layout.directory, options);
  }
}

async function showDiff(
  workspace: Workspace,
  { from, to }: Patch,
  directory: string,
  options: DiffOptions,
): Promise<void> {
  await workspace.secure();
  const colour = options.color === undefined ? [] : [options.color ? "--color" : "--no-color"];
  const flags = ["--no-ext-diff", "--no-textconv", "--find-renames", ...colour, ...(options.stat ? ["--stat"] : [])];
  const args = ["diff", ...flags, from, to, "--", WITHOUT_MANIFEST];
  // The pager may be set in the project's own repository.
  const pager = process.env.GIT_PAGER ?? (await git(directory, ["var", "GIT_PAGER"]).catch(() => "cat")).trim();
  const env = gitEnvironment({ GIT_DIR: workspace.repository.folder, GIT_PAGER: pager });
  const { status, error } = spawnSync("git", args, { cwd: workspace.repository.folder, env, stdio: "inherit" });
  if (error || status) throw error ?? new Error("The changes could not be shown.");
}

export async function branch(first?: string, second?: string): Promise<void> {
  const isId = second === undefined && findLoops(process.cwd()).some(({ loop }) => loop.id === first);
  const { found } = loopWithFiles(isId ? first : second);
  refuseWithoutWorktree(found);
  const { store, loop } = found;
  const name = (isId ? undefined : first) ?? `auto-loop-${loop.id}`;
  const summary = summarise(store.records.journal(loop.id));
  const { readReplies } = await import("../../protocol/turn.ts");
  const messages = commitMessages(loop, summary, (reply) => readReplies([reply]).readings[0]?.steps.completed ?? []);
  const { commits, leftOut } = await makeBranch(await timelineOf(store, loop), name, messages);
  const lines = [
    `Made the branch ${name}, with ${plural(commits.length, "commit")}:`,
    ...commits.map((subject) => `  ${subject}`),
  ];
  if (leftOut.length > 0)
    lines.push(`Left out, as they were untracked before or lie in a nested repository: ${listOf(leftOut, 30, 200)}`);
  print([...lines, `Text for a pull request: auto-loop report --pr ${loop.id}`].join("\n"));
}
