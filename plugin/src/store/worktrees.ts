// The worktrees of `--worktree`. A loop's record belongs to the folder that it works in, so each worktree has a note
// beside it that leads back to the user's. Every start of a host loads this file.

import { existsSync, mkdirSync, readFileSync, realpathSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { isActive, type Loop } from "../engine/loop.ts";
import type { PullStanding } from "../messages/pull/standing.ts";
import type { Whereabouts } from "../messages/worktree.ts";
import type { Options } from "../options/table.ts";
import { gitRoot, type HostName, hostOf, isWithin, LAYOUTS, type Layout, namesIn } from "../system/paths.ts";
import { Locks } from "./locks.ts";
import { Owners } from "./owners.ts";
import { checkoutsHome, privateFolder } from "./private-folder.ts";
import { Records } from "./records.ts";

/** Where `--pr` sends the work. */
export interface Target {
  remote: string;
  /** The branch that it is to be merged into, and the commit that it began from. */
  base: string;
  baseCommit: string;
  /** The repository's page, if the remote is a forge. */
  forge?: string;
}

export interface Origin {
  /** The top of the user's checkout, and the way from there to the folder that the loop was started in. */
  root: string;
  subfolder: string;
  host: HostName;
  branch: string;
  /** The plan that was copied in, from the root. */
  plan?: string;
  /** The branch begins with the edits to it that the user had not committed. */
  hasPlanEdits?: boolean;
  /** For the worktrees that are made later: those of a parallel plan's tasks, and this one again for late remarks. */
  setup?: string;
  target?: Target;
  /** `pushed` is the remote's commit that the loop last pushed or merged, and `wantsDraft` what it last asked for. */
  pull?: PullStanding & { pushed?: string; wantsDraft?: boolean };
  /** For `ship`, the flags that go with its plan once that is written. */
  shipFlags?: Options;
  /** The conversation that last started or resumed it, and whether the user has yet to hear how that run ended. */
  sessionId?: string;
  isAwaited?: boolean;
  /** The loop completed, and nothing is left to commit. */
  isDelivered?: boolean;
  /** Where the branch stood then. */
  deliveredTip?: string;
  /** What stood in the way of delivering it. */
  obstacle?: string;
}

const ENDING = ".origin";

/** A loop's worktree, as any process can find it. It outlasts the worktree's files. */
export class WorktreeNote {
  readonly name: string;
  readonly path: string;
  origin: Origin;

  constructor(name: string, origin: Origin) {
    this.name = name;
    this.path = join(checkoutsHome(), name);
    this.origin = origin;
  }

  /** Nothing is saved until the first `update`. */
  static create(name: string, origin: Origin): WorktreeNote {
    mkdirSync(checkoutsHome(), { recursive: true, mode: 0o700 });
    return new WorktreeNote(name, origin);
  }

  static read(name: string): WorktreeNote | undefined {
    try {
      return new WorktreeNote(name, JSON.parse(readFileSync(join(checkoutsHome(), name + ENDING), "utf8")));
    } catch {
      return undefined;
    }
  }

  get layout(): Layout {
    return LAYOUTS[this.origin.host](join(this.path, this.origin.subfolder));
  }

  get whereabouts(): Whereabouts {
    const { branch, isDelivered = false, obstacle, plan, hasPlanEdits, target, pull = {} } = this.origin;
    const path = existsSync(join(this.path, ".git")) ? this.path : undefined;
    const ofPull = target && { pull, isFollowed: this.isFollowed };
    return { branch, isDelivered, obstacle, path, editedPlan: hasPlanEdits ? plan : undefined, ...ofPull };
  }

  /** A process that holds the name prepares the worktree, runs its loop or commits its work. */
  static locks(): Locks {
    return new Locks(checkoutsHome(), "worktree");
  }

  get isHeld(): boolean {
    return WorktreeNote.locks().isHeld(this.name);
  }

  /** The worktree's own loop, once it has started. Any later loop there is one that the user started by hand. */
  find(): { loop: Loop; records: Records; owners: Owners } | undefined {
    const records = new Records(this.layout);
    const loop = records.list()[0]?.loop;
    return loop && { loop, records, owners: new Owners(records) };
  }

  get isPreparing(): boolean {
    return this.isHeld && !this.find();
  }

  /** Its loop has stopped, and its run goes on with the pull request. */
  get isFollowed(): boolean {
    const loop = this.origin.target && this.isHeld && this.find()?.loop;
    return !!loop && !isActive(loop);
  }

  /** Takes in what another process has saved. The root stays, as it may have been found under a new name. */
  reload(): this {
    this.origin = { ...(WorktreeNote.read(this.name)?.origin ?? this.origin), root: this.origin.root };
    return this;
  }

  update(changes: Partial<Origin>): void {
    this.origin = { ...this.reload().origin, ...changes };
    const draft = `${this.path}.${process.pid}`;
    writeFileSync(draft, JSON.stringify(this.origin));
    renameSync(draft, this.path + ENDING);
  }

  /** Deletes all that is stored about it, the loop's record and checkpoints included. Remove the worktree first. */
  forget(): void {
    const beside = namesIn(checkoutsHome()).filter((name) => name.split(".")[0] === this.name);
    for (const path of [privateFolder(this.layout), ...beside.map((name) => join(checkoutsHome(), name))])
      rmSync(path, { recursive: true, force: true });
    WorktreeNote.locks().forget(this.name);
  }
}

export function everyWorktree(): WorktreeNote[] {
  return namesIn(checkoutsHome()).flatMap(
    (name) => (name.endsWith(ENDING) && WorktreeNote.read(name.slice(0, -ENDING.length))) || [],
  );
}

/** The worktrees of the checkout that `directory` lies in, also from before that was renamed. */
export function worktreesOf(directory: string): WorktreeNote[] {
  const all = everyWorktree();
  const root = all.length > 0 && gitRoot(realpathSync.native(directory));
  if (!root) return [];
  return all.flatMap(({ name, origin }) => {
    const hasMoved = !existsSync(origin.root) && existsSync(join(root, ".git", "worktrees", name));
    return origin.root === root || hasMoved ? new WorktreeNote(name, { ...origin, root }) : [];
  });
}

/** The checkout's worktrees whose loops run on this layout's host. */
export function worktreesOn(layout: Layout): WorktreeNote[] {
  return worktreesOf(layout.directory).filter(({ origin }) => origin.host === hostOf(layout));
}

/** The worktree that `directory` lies in. */
export function worktreeAround(directory: string): WorktreeNote | undefined {
  const home = checkoutsHome();
  return isWithin(home, directory) ? WorktreeNote.read(relative(home, directory).split(sep)[0] ?? "") : undefined;
}
