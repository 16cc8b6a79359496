import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { SECOND } from "../basics/quantities.ts";
import type { CommitFailure, Done, Obstacle, Patch, Setback, Settlement } from "../basics/settlement.ts";
import { fromRecords, git, gitSaid, headOf, repositoryRoot } from "../system/git.ts";
import { isRepository } from "../system/paths.ts";
import { type CommitRequest, commitTree, type OwnIndex, setInIndex, withStage } from "./commit.ts";
import { obstacleIn, treeOf } from "./head.ts";
import {
  type Account,
  ALL,
  accountOf,
  book,
  changedPaths,
  exceptBetween,
  Ledger,
  type Look,
  look,
  type Moment,
  NONE,
  type Share,
} from "./ledger.ts";
import { mergeSnapshots, withEntries } from "./merge.ts";
import { parents, restoreFiles } from "./restore.ts";
import { type Amendment, amend, stagePatch } from "./staging.ts";
import type { Workspace } from "./workspace.ts";

export interface Keeping extends CommitRequest {
  /** These go into the commit beside the work. */
  amendments?: Amendment[];
}

/** An editor's git holds the index for a moment, and the user may commit just when the loop does. */
const RETRIES_MS = [SECOND / 4, SECOND];
/** A host may tell of a permission a moment before or after the tool call goes on. */
const EVENT_LAG_MS = SECOND;

/**
 * A folder that a loop works in, the user's own or a worktree, and the work that it has in hand there. Work is a
 * patch, so keeping it and taking it back leave all other changes alone. Its operations run one after another.
 */
export class Checkout {
  readonly workspace: Workspace;
  readonly #ledger: Ledger;
  #queue: Promise<unknown> = Promise.resolve();
  #looking: Promise<unknown> = Promise.resolve();
  /** This process has let the agent write. An account that is open without that was left by one that died. */
  #isWriting = false;
  #hasCommitted = false;

  /** `name` tells it from the workspace's other checkouts, and `file` gets its ledger. */
  constructor(workspace: Workspace, name: string, file: string) {
    this.workspace = workspace;
    this.#ledger = new Ledger(workspace, name, file);
  }

  #inTurn<T>(operation: () => Promise<T>): Promise<T> {
    const done = this.#queue.then(operation);
    this.#queue = done.catch(() => {});
    return done;
  }

  /** Takes in what has changed since the last look. Without a `share`, it is the agent's only while that writes. */
  async #catchUp(share?: Share, changes: Partial<Account> = {}): Promise<Account> {
    const before = this.#ledger.read();
    const now = await look(this.workspace);
    if (!before) return accountOf(now);
    const { root } = await this.workspace.locate();
    const usual = this.#isWriting ? ALL : before.isOpen ? exceptBetween(root, this.#ledger.touchedAt) : NONE;
    const isOpen = this.#isWriting;
    const account = await book(
      this.workspace,
      { ...before, isOpen },
      now,
      share ?? usual,
      isOpen && this.#hasCommitted,
    );
    await this.#ledger.write({ ...account, ...changes });
    return account;
  }

  async #restart(): Promise<Look> {
    const { othersChanged, dropped } = this.#ledger.read() ?? {};
    const now = await look(this.workspace);
    this.#isWriting = false;
    await this.#ledger.write({ ...accountOf(now), othersChanged, dropped });
    return now;
  }

  get hasBegun(): boolean {
    return this.#ledger.read() !== undefined;
  }

  /** Whether somebody else changed a file between the last call of `news` and the last look. */
  get othersHaveChanged(): boolean {
    return this.#ledger.read()?.othersChanged === true;
  }

  /** The files of this round's work that somebody else had put back as they were, as of the last look. */
  get takenOut(): string[] {
    return this.#ledger.read()?.takenOut ?? [];
  }

  /** Starts a round: the present files become the base, with no work in hand. */
  begin(): Promise<Look> {
    return this.#inTurn(() => this.#restart());
  }

  /** Begins from what is known of work that had no ledger. The agent may have written on until `writingUntil`. */
  recall(history: Promise<Moment[]>, head: string, writingUntil?: number): Promise<void> {
    return this.#inTurn(async () => {
      const [[start, ...later], now] = await Promise.all([history, look(this.workspace)]);
      const then = { ...now, head, snapshot: start?.snapshot ?? now.snapshot };
      let account = accountOf(then);
      for (const { snapshot, byAgent } of later)
        account = await book(this.workspace, account, { ...then, snapshot }, byAgent ? ALL : NONE);
      const work = new Set(await changedPaths(this.workspace, account.base, account.worked));
      const othersStaged = now.staged.filter((path) => !work.has(path));
      await this.#ledger.write({ ...account, othersStaged, isOpen: writingUntil !== undefined });
      this.#ledger.touch(writingUntil);
    });
  }

  /** The agent begins to write, or has ceased to. */
  letWrite(isWriting: boolean): Promise<void> {
    const done = this.#inTurn(async () => {
      if (isWriting === this.#isWriting) return;
      await this.#catchUp(undefined, { isOpen: isWriting }).finally(() => {
        this.#isWriting = false;
        this.#hasCommitted = false;
      });
      this.#isWriting = isWriting;
    });
    this.#looking = done.catch(() => {});
    return done;
  }

  /** All that has changed since the last look is work, though no agent has written it. */
  async takeAsWork(): Promise<void> {
    await this.#inTurn(() => this.#catchUp(ALL));
  }

  /** Resolves once the look of the last `letWrite` is done, so that the files may change again. Never rejects. */
  async hasLooked(): Promise<void> {
    await this.#looking;
  }

  /** The commits that turn up while the agent writes are its own. Without this they are the user's. */
  noteCommit(): void {
    this.#hasCommitted = true;
  }

  /** Call every second or so. After a kill, only what changed up to the last call counts as the agent's. */
  noteAlive(): void {
    if (this.#isWriting) this.#ledger.touch();
  }

  /** The tool call has waited for the user from `since` until now, and wrote nothing meanwhile. */
  async noteWait(since: number): Promise<void> {
    const [from, to] = [since + EVENT_LAG_MS, Date.now() - EVENT_LAG_MS];
    if (from < to)
      await this.#inTurn(async () => this.#catchUp(exceptBetween((await this.workspace.locate()).root, from, to)));
  }

  /** The files without the work, as of the last look. */
  base(): Promise<string | undefined> {
    return this.#inTurn(async () => this.#ledger.read()?.base);
  }

  /** The files as of the last look. */
  lastSeen(): string | undefined {
    return this.#ledger.read()?.seen.snapshot;
  }

  /** The work so far, and what others have done since the last call. `branch` should be the one checked out. */
  news(branch?: string): Promise<{ work: Patch; othersChanged: boolean; obstacle?: Obstacle }> {
    return this.#inTurn(async () => {
      const root = await repositoryRoot(this.workspace.directory);
      const inTheWay = root ? await obstacleIn(root, branch) : undefined;
      const asked = inTheWay ? {} : { othersChanged: false, dropped: undefined };
      const { base, seen, othersChanged = false, dropped } = await this.#catchUp(undefined, asked);
      const obstacle = inTheWay ?? (dropped ? { type: "commits-dropped" as const, commit: dropped } : undefined);
      return { work: { from: base, to: seen.snapshot }, othersChanged, obstacle };
    });
  }

  /**
   * Runs the loop's own commands on the files. Where files that git tracks or that are in the work change meanwhile,
   * `written` says which of them those commands write, given the snapshot that they began on. That is work too.
   */
  async whileChecking<T>(
    check: () => Promise<T>,
    written: (paths: string[], snapshot: string) => Promise<string[]>,
  ): Promise<T> {
    const { workspace } = this;
    const { base, seen, othersChanged } = await this.#inTurn(() =>
      this.#catchUp(undefined, { othersChangedWork: false }),
    );
    const result = await check();
    // The reports and logs that checks leave behind are no news.
    const news = { othersChanged };
    const share: Share = async (changed) => {
      const root = await repositoryRoot(workspace.directory);
      const tracked = root ? fromRecords(await git(root, ["ls-files", "-z"])) : [];
      const matters = new Set([...tracked, ...(await changedPaths(workspace, base, seen.snapshot))]);
      const paths = changed.filter((path) => matters.has(path));
      const own = paths.length > 0 ? await written(paths, seen.snapshot) : [];
      news.othersChanged ||= own.length < paths.length;
      return own;
    };
    if (this.hasBegun) await this.#inTurn(() => this.#catchUp(share, news));
    return result;
  }

  /** The work, unless it can't be told from other changes or lies where git does not reach. */
  async #separate({ base, worked, seen }: Account): Promise<Settlement> {
    const { root } = await this.workspace.locate();
    const [files, tangled] = await Promise.all([
      changedPaths(this.workspace, base, worked),
      changedPaths(this.workspace, worked, seen.snapshot),
    ]);
    if (tangled.length > 0) return { type: "conflict", paths: tangled };
    const nested = files.filter((path) => parents(path).some((folder) => isRepository(join(root, folder))));
    if (nested.length > 0) return { type: "nested", paths: nested };
    return { type: "done", work: { from: base, to: seen.snapshot }, files };
  }

  /**
   * `attempt` gets the commit that is checked out, and its tree as it would be without the agent's own commits. What
   * the agent has staged, perhaps a file of the user's, is unstaged first.
   */
  async #onBranch<T extends { type: string }>(
    account: Account,
    signal: AbortSignal | undefined,
    attempt: (stage: OwnIndex, head: string, tree: string) => Promise<T | CommitFailure>,
    retries = RETRIES_MS,
  ): Promise<T | CommitFailure> {
    const outcome = await withStage(this.workspace, async (stage) => {
      const head = await headOf(stage.root);
      const [tree, theirs] = [await treeOf(stage.root, head), new Set(account.othersStaged)];
      const staged = account.seen.staged.filter((path) => !theirs.has(path));
      await setInIndex(stage.root, tree, staged);
      return attempt(stage, head, await withEntries(stage, tree, new Map(account.beforeCommits)));
    }).catch((error): CommitFailure => ({ type: "git-failed", output: gitSaid(error) }));
    const [wait, ...later] = retries;
    if (outcome.type !== "git-failed" || !wait || signal?.aborted) return outcome;
    await delay(wait);
    return this.#onBranch(account, signal, attempt, later);
  }

  #commit(account: Account, work: Done, { amendments = [], ...request }: Keeping): Promise<Settlement> {
    return this.#onBranch(account, request.signal, async (stage, head, onto): Promise<Settlement> => {
      const { tree, conflicts, files, leftOut } = await stagePatch(this.workspace, stage, onto, work.work);
      if (conflicts.length > 0) return { type: "conflict", paths: conflicts };
      if (leftOut.length > 0 && (files.length === 0 || !head)) return { type: "untracked", paths: leftOut };
      let amended = tree;
      for (const amendment of amendments) amended = await amend(stage, amended, amendment);
      const made = await commitTree(stage.root, head, amended, request);
      return made.type === "done" ? { ...work, ...made, files, leftOut } : made;
    });
  }

  /** Leaves the work in the files, and commits it if `keeping` says how. Then the next round begins. */
  keep(keeping?: (work: Done) => Promise<Keeping>): Promise<Settlement> {
    return this.#inTurn(async () => {
      const account = await this.#catchUp();
      if (account.othersChangedWork) return { type: "outdated" };
      const { base, seen } = account;
      const files = await changedPaths(this.workspace, base, seen.snapshot);
      let outcome: Settlement = { type: "done", work: { from: base, to: seen.snapshot }, files };
      if (keeping) outcome = await this.#separate(account);
      if (keeping && outcome.type === "done") outcome = await this.#commit(account, outcome, await keeping(outcome));
      if (outcome.type === "done") await this.#restart();
      // A hook that formats the files and then fails has added to the work.
      else if (outcome.type === "hook-refused" || outcome.type === "message-refused")
        await this.#catchUp((changed) => changed.filter((path) => files.includes(path)));
      return outcome.type === "done" ? { ...outcome, swept: account.swept } : outcome;
    });
  }

  /**
   * Takes the work out of the files, once `save` has kept it. The agent's own commits stay in the history, so with a
   * `message` another commit undoes them. Then the next round begins.
   */
  takeBack(save: (work: Patch) => Promise<void>, message?: string): Promise<Settlement> {
    return this.#inTurn(async () => {
      const account = await this.#catchUp();
      const found = await this.#separate(account);
      if (found.type !== "done") return found;
      const hasUsedGit = account.beforeCommits.length + account.seen.staged.length > 0;
      const undone =
        message && hasUsedGit
          ? await this.#onBranch(account, undefined, (stage, head, tree) =>
              commitTree(stage.root, head, tree, { message, hooks: false }),
            )
          : ({ type: "done" } as const);
      if (undone.type !== "done") return undone;
      if (found.files.length > 0) await save(found.work);
      const { written, deleted } = await restoreFiles(this.workspace, found.work.to, found.work.from, "");
      await this.#restart();
      return { ...found, ...undone, swept: account.swept, files: [...written, ...deleted].sort() };
    });
  }

  /** Makes work that was taken back the work in hand. */
  bringBack(work: Patch): Promise<Setback | undefined> {
    return this.#inTurn(async () => {
      const { snapshot } = await look(this.workspace);
      const { tree, conflicts } = await mergeSnapshots(this.workspace, snapshot, work);
      if (conflicts.length > 0) return { type: "conflict", paths: conflicts };
      // The files may have it already, after an undo or a kill.
      const { tree: base } = await mergeSnapshots(this.workspace, tree, { from: work.to, to: work.from });
      await restoreFiles(this.workspace, snapshot, tree, "");
      await this.#ledger.write({ ...accountOf(await look(this.workspace)), base, worked: tree });
      return undefined;
    });
  }
}
