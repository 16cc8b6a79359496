// One child of a parallel plan: its worktree, which lies beside its parent's, and the loop that runs there.

import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { sameJson } from "../../basics/collections.ts";
import { listOf } from "../../basics/quantities.ts";
import type { Patch } from "../../basics/settlement.ts";
import type { ChildOrder } from "../../engine/family.ts";
import type { Loop, TaskState } from "../../engine/loop.ts";
import { hasFinished } from "../../engine/work/assigned.ts";
import { tasksWithChild } from "../../engine/work/children.ts";
import type { GoalRequest } from "../../options/commands/goal.ts";
import { keysIn, OPTIONS, type Options } from "../../options/table.ts";
import type { WorktreeNote } from "../../store/worktrees.ts";
import { mapInBatches } from "../../system/files.ts";
import { headOf } from "../../system/git.ts";
import { namesIn } from "../../system/paths.ts";
import { moveOnto, uncommit } from "../../workspace/carrying.ts";
import { copyInto, copySettings, listPackages } from "../../workspace/copies.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { Worktree } from "../../workspace/worktree.ts";
import type { RunContext } from "../run/context.ts";
import type { Job } from "../run/drive.ts";
import { BRANCH_PREFIX, Workplace } from "../worktree/workplace.ts";

const folderOf = ({ path }: WorktreeNote): string => `${path}.tasks`;

/** A resumed child gets its limits, and only those other options that changed: given checks are told to it again. */
function resumeFlags({ options }: Pick<ChildOrder, "options">, { definition }: Loop): Options {
  const keys = [...keysIn("resume"), "taskChecks", "planChecks"] as (keyof Options)[];
  const isWanted = (key: keyof Options): boolean =>
    key in options && ("limit" in (OPTIONS[key] ?? {}) || !sameJson(options[key], definition.options[key]));
  return Object.fromEntries(keys.filter(isWanted).map((key) => [key, options[key]]));
}

export class ChildPlace {
  readonly workplace: Workplace;
  readonly #note: WorktreeNote;
  readonly #say: (text: string) => void;

  constructor(note: WorktreeNote, name: string, say: (text: string) => void) {
    const { root, subfolder, host } = note.origin;
    const worktree = new Worktree(root, join(folderOf(note), name), `${BRANCH_PREFIX}${note.name}-${name}`);
    this.workplace = new Workplace(worktree, subfolder, host, say);
    this.#note = note;
    this.#say = say;
  }

  /** A new worktree starts from the parent's branch, with the packages that the tasks before it have installed. */
  async prepare(setup: string | undefined, signal: AbortSignal): Promise<void> {
    const { path: parent, origin } = this.#note;
    const { path } = this.workplace.worktree;
    const furnish = async (): Promise<void> => {
      await copySettings(path, origin.root, signal);
      await copyInto(path, parent, [...(origin.plan ? [origin.plan] : []), ...(await listPackages(parent))], signal);
    };
    await this.workplace.prepare({ base: await headOf(parent), setup, furnish, signal });
  }

  /** Runs the child until it stops. One that had finished this attempt before a kill has nothing left to do. */
  async work(
    run: RunContext,
    order: Omit<ChildOrder, "name">,
    job: Pick<Job, "onLaunch" | "watcher">,
    setup?: string,
  ): Promise<Loop> {
    const { workplace } = this;
    const { assignment, options, text, title, id } = order;
    const before = workplace.storedLoop();
    const isSameAttempt = before?.parent.assignment?.attempt === assignment.attempt;
    if (before && isSameAttempt && hasFinished(before)) return before;
    if (assignment.carry && !isSameAttempt) {
      const paths = await moveOnto(workplace.worktree.path, await headOf(this.#note.path));
      await workplace.followDependencies(this.#note.path, paths, setup, run.signal);
    }
    const request: GoalRequest = before
      ? { type: "resume", id: before.id, flags: resumeFlags(order, before) }
      : { type: "start", task: text, flags: options, remarks: [] };
    const origin = { ...run.origin, isAnswer: undefined, stage: undefined, assignment };
    return workplace.drive(
      { ...run, origin },
      { ...job, request, title, item: `task ${id}`, sessionId: before?.sessionId },
    );
  }

  /** Gives one commit with all the child's work, which its branch then ends in. The plan is its parent's to tick. */
  async commit(title: string): Promise<string> {
    const { worktree } = this.workplace;
    const { branch, plan } = this.#note.origin;
    await uncommit(worktree.path, branch, plan);
    await worktree.commit(title, true);
    return headOf(worktree.path);
  }

  /** For a child whose work is on the parent's branch. Files that no commit holds keep the worktree. */
  async remove(): Promise<void> {
    const { worktree } = this.workplace;
    const { plan } = this.#note.origin;
    const records = this.workplace.store().records.root;
    const { unsaved } = worktree.exists ? await worktree.remove(plan ? [plan] : []) : { unsaved: [] };
    rmSync(records, { recursive: true, force: true });
    if (unsaved.length > 0)
      this.#say(`${worktree.path} stays, for the files that no commit holds: ${listOf(unsaved, 10)}`);
    if (!worktree.exists) await worktree.discard(true);
    // This goes last, since it is how `removeIdleChildren` finds a child whose removal was cut short.
    rmSync(`${worktree.path}.json`, { force: true });
  }
}

/** What the children have in their worktrees, of the tasks that are under way. */
export async function unmergedWork(
  note: WorktreeNote,
  loop: Loop,
): Promise<{ task: TaskState; workspace: Workspace; patch: Patch }[]> {
  const begun = tasksWithChild(loop).filter(({ key, status }) => status === "open" && key !== loop.plan.current?.key);
  const found = await mapInBatches(begun, async (task) => {
    const { workplace } = new ChildPlace(note, task.child.name, () => {});
    const from = workplace.worktree.exists && workplace.storedLoop()?.round.start?.snapshot;
    if (!from) return [];
    const { workspace } = workplace.store();
    const to = await workspace.snapshot();
    return from === to ? [] : [{ task, workspace, patch: { from, to } }];
  });
  return found.flat();
}

/** Clears away the children that the parent no longer has, as after a kill or an accept. */
export async function removeIdleChildren(note: WorktreeNote, loop: Loop, say: (text: string) => void): Promise<void> {
  const folder = folderOf(note);
  const wanted = tasksWithChild(loop).map(({ child }) => child.name);
  const names = namesIn(folder).flatMap((name) => name.match(/^([\w-]+)\.json$/)?.[1] ?? []);
  for (const name of names.filter((each) => !wanted.includes(each))) await new ChildPlace(note, name, say).remove();
  if (existsSync(folder) && namesIn(folder).length === 0) rmSync(folder, { recursive: true });
}
