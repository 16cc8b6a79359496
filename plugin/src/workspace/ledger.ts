// Who changed what. The files are looked at whenever the agent begins or ceases to write, and each change goes to
// whoever had them since the look before: to the work, or into the base that the work is measured from.

import { existsSync, mkdirSync, readFileSync, statSync, utimesSync } from "node:fs";
import { dirname, posix } from "node:path";
import { writeWhole } from "../system/atomic.ts";
import { fromRecords, git, repositoryRoot } from "../system/git.ts";
import { refNameOf, WORK_REFS } from "./checkpoints.ts";
import { checkedOutIn, isAncestor, stagedIn, treeOf, uncommitted } from "./head.ts";
import { lookAt, OTHERS } from "./listing.ts";
import { mergeSnapshots, sidesOf, takeFiles } from "./merge.ts";
import { parents } from "./restore.ts";
import type { Workspace } from "./workspace.ts";

/** The files and the repository at one moment. */
export interface Look {
  snapshot: string;
  head: string;
  branch: string;
  /** The paths that git ignores, which no snapshot holds. */
  ignored: string[];
  staged: string[];
}

export interface Account {
  /** The latest look. Its `head` is the latest that was seen on the round's own branch. */
  seen: Look;
  /** The snapshot of the files as they would be without the work. */
  base: string;
  /** The base with the work. It differs from the present files only where somebody has changed the agent's lines. */
  worked: string;
  /** The ignored paths that the agent did not make. Should git cease to ignore one, it is still not new. */
  othersIgnored: string[];
  othersStaged: string[];
  /** What the branch had at each path before the agent's own commits changed it. */
  beforeCommits: [path: string, entry: string][];
  /** The branch's latest commit that is not the agent's. */
  anchor: string;
  /** An earlier anchor, which a tool call took off the branch. */
  dropped?: string;
  /** Files whose part of the work has gone into a commit of somebody else's. */
  swept?: string[];
  /** Files whose part of the work somebody else has undone, as by a stash. */
  takenOut?: string[];
  /** The agent has been free to write since the latest look. */
  isOpen?: boolean;
  /** Somebody else has changed a file, or one of those in the work, since that was last asked. */
  othersChanged?: boolean;
  othersChangedWork?: boolean;
}

/** The files at some time, and whether the agent had them until then. */
export interface Moment {
  snapshot: string;
  byAgent: boolean;
}

/** Of the paths that have changed since the last look, those that count as the agent's. */
export type Share = (paths: string[]) => string[] | Promise<string[]>;

export const ALL: Share = (paths) => paths;
export const NONE: Share = () => [];

/** A folder that is left out as a whole is one path, which ends in a slash. */
async function ignoredIn(workspace: Workspace, repository: string | undefined): Promise<string[]> {
  const args = [...OTHERS, "--ignored", "--directory"];
  const asPlain = (): Promise<string> =>
    workspace.repository.withIndex(workspace.directory, (index) => index.git(args));
  const paths = fromRecords(await (repository ? git(repository, args) : asPlain()));
  // Git also lists a folder that merely holds nothing else, just before its files.
  return paths.filter((path, index) => !(path.endsWith("/") && paths[index + 1]?.startsWith(path)));
}

export async function look(workspace: Workspace): Promise<Look> {
  const root = await repositoryRoot(workspace.directory);
  workspace.repository.create();
  const [snapshot, ignored, { head, branch }, staged] = await Promise.all([
    workspace.snapshot(),
    ignoredIn(workspace, root),
    root ? checkedOutIn(root) : { head: "", branch: "" },
    root ? stagedIn(root) : [],
  ]);
  return { snapshot, head, branch, ignored, staged };
}

/** An account with no work in it. */
export function accountOf(seen: Look): Account {
  const { snapshot, head: anchor, ignored: othersIgnored, staged: othersStaged } = seen;
  return { seen, base: snapshot, worked: snapshot, othersIgnored, othersStaged, beforeCommits: [], anchor };
}

export async function changedPaths(workspace: Workspace, from: string, to: string): Promise<string[]> {
  return from === to ? [] : (await workspace.differences(from, to)).map(({ path }) => path);
}

/** For a span in which nobody looked: the files' own clocks say what changed in it. A folder stands for a deleted file. */
export function exceptBetween(root: string, from: number, to = Number.POSITIVE_INFINITY): Share {
  return async (paths) => {
    const entries = await lookAt(root, new Set([".", ...paths, ...paths.flatMap(parents)]));
    const changedAt = (path: string): number => entries.get(path)?.ctimeMs ?? changedAt(posix.dirname(path));
    return paths.filter((path) => changedAt(path) <= from || changedAt(path) >= to);
  };
}

async function bookFiles(workspace: Workspace, account: Account, now: string, share: Share): Promise<Account> {
  const last = account.seen.snapshot;
  const changed = await changedPaths(workspace, last, now);
  if (changed.length === 0) return account;
  const ignored = new Set([...account.othersIgnored, ...((await workspace.manifest(account.base))?.leftOut ?? [])]);
  const wasThere = (path: string): boolean => ignored.has(path) || parents(path).some((up) => ignored.has(`${up}/`));
  const agents = new Set(await share(changed.filter((path) => !wasThere(path))));
  const others = new Set(changed.filter((path) => !agents.has(path)));
  const afterAgent = others.size === 0 ? now : await takeFiles(workspace, last, now, [...agents]);
  const { tree: worked } = await mergeSnapshots(workspace, account.worked, { from: last, to: afterAgent });
  // A change that is in conflict stays out of both, and is tried again whenever the files change.
  const { tree: base, conflicts } = await mergeSnapshots(workspace, account.base, { from: worked, to: now });
  const inWork = others.size > 0 ? await changedPaths(workspace, account.base, worked) : [];
  return {
    ...account,
    base,
    worked: await takeFiles(workspace, now, worked, conflicts),
    othersChanged: account.othersChanged || others.size > 0,
    othersChangedWork: account.othersChangedWork || inWork.some((path) => others.has(path)),
  };
}

/** Those of the paths that are as the branch has them become the user's, whoever wrote them. */
async function bookToUser(workspace: Workspace, account: Account, now: string, paths: string[]): Promise<Account> {
  if (paths.length === 0) return account;
  const dirty = new Set(await uncommitted((await workspace.locate()).root, "all"));
  const theirs = paths.filter((path) => ![path, ...parents(path)].some((each) => dirty.has(each)));
  return {
    ...account,
    base: await takeFiles(workspace, account.base, now, theirs),
    worked: await takeFiles(workspace, account.worked, now, theirs),
  };
}

async function bookCommits(workspace: Workspace, account: Account, now: Look, byAgent: boolean): Promise<Account> {
  const { root } = await workspace.locate();
  const [from = "", to = ""] = await Promise.all([account.seen.head, now.head].map((head) => treeOf(root, head)));
  const { before } = await sidesOf({ git: (args) => git(root, args) }, { from, to });
  const isDropped = account.isOpen && account.anchor && !(await isAncestor(root, account.anchor, now.head));
  const anchored = {
    ...account,
    dropped: account.dropped ?? (isDropped ? account.anchor : undefined),
    anchor: byAgent && !isDropped ? account.anchor : now.head,
  };
  if (byAgent) return { ...anchored, beforeCommits: [...new Map([...before, ...account.beforeCommits])] };
  const beforeCommits = account.beforeCommits.filter(([path]) => !before.has(path));
  const after = await bookToUser(workspace, { ...anchored, beforeCommits }, now.snapshot, [...before.keys()]);
  return { ...after, swept: [...(account.swept ?? []), ...(await changedPaths(workspace, account.base, after.base))] };
}

/** The paths that have left the work between two accounts, other than by a commit. */
async function leftTheWork(workspace: Workspace, before: Account, after: Account): Promise<string[]> {
  if (before.seen.snapshot === after.seen.snapshot) return [];
  const workOf = ({ base, worked }: Account): Promise<string[]> => changedPaths(workspace, base, worked);
  const held = new Set([...(await workOf(after)), ...(after.swept ?? [])]);
  return (await workOf(before)).filter((path) => !held.has(path));
}

/** The account after a look. With `hasCommitted`, the commits since the last one are the agent's. */
export async function book(
  workspace: Workspace,
  before: Account,
  now: Look,
  share: Share,
  hasCommitted = false,
): Promise<Account> {
  const { branch, head } = before.seen;
  const hasMoved = now.branch === branch && now.head !== head;
  const withFiles = await bookFiles(workspace, before, now.snapshot, share);
  const withCommits = hasMoved ? await bookCommits(workspace, withFiles, now, hasCommitted) : withFiles;
  // A stash or a restore ends a conflict, as a commit does.
  const tangled =
    now.head && now.branch === branch ? await changedPaths(workspace, withCommits.worked, now.snapshot) : [];
  const account = await bookToUser(workspace, withCommits, now.snapshot, tangled);
  const withOthers = (earlier: string[], list: "ignored" | "staged"): string[] => {
    const known = new Set(before.seen[list]);
    return share === ALL ? earlier : [...new Set([...earlier, ...now[list].filter((path) => !known.has(path))])];
  };
  const after = {
    ...account,
    seen: { ...now, branch, head: hasMoved ? now.head : head },
    othersIgnored: withOthers(account.othersIgnored, "ignored"),
    othersStaged: withOthers(account.othersStaged, "staged"),
  };
  const gone = share === NONE ? await leftTheWork(workspace, before, after) : [];
  return gone.length > 0 ? { ...after, takenOut: [...new Set([...(before.takenOut ?? []), ...gone])] } : after;
}

/** An account on disk. It outlives a kill, and the file's time tells how long the agent was known to be at work. */
export class Ledger {
  readonly #workspace: Workspace;
  readonly #name: string;
  readonly #file: string;

  constructor(workspace: Workspace, name: string, file: string) {
    this.#workspace = workspace;
    this.#name = name;
    this.#file = file;
  }

  read(): Account | undefined {
    return existsSync(this.#file) ? JSON.parse(readFileSync(this.#file, "utf8")) : undefined;
  }

  async write(account: Account): Promise<void> {
    const treesOf = ({ base, worked, seen }: Account): string[] => [base, worked, seen.snapshot];
    const stored = this.read();
    const refs = treesOf(account).flatMap((tree, index) =>
      stored && treesOf(stored)[index] === tree
        ? []
        : `update ${WORK_REFS}/${refNameOf(this.#name)}/${index} ${tree}\n`,
    );
    // Without a ref, git would clear those snapshots away.
    if (refs.length > 0) await this.#workspace.repository.git(["update-ref", "--stdin"], { input: refs.join("") });
    mkdirSync(dirname(this.#file), { recursive: true, mode: 0o700 });
    writeWhole(this.#file, JSON.stringify(account));
  }

  get touchedAt(): number {
    return statSync(this.#file).mtimeMs;
  }

  touch(at = Date.now()): void {
    utimesSync(this.#file, at / 1000, at / 1000);
  }
}
