import { mkdirSync, realpathSync, rmSync } from "node:fs";
import { join } from "node:path";
import { defined, pick } from "../../basics/collections.ts";
import { clip, HOUR, listOf } from "../../basics/quantities.ts";
import { messageOf } from "../../basics/refusal.ts";
import { countedUsage, reachedLimit } from "../../engine/limits.ts";
import type { Loop, Usage } from "../../engine/loop.ts";
import type { StopStatus } from "../../engine/status.ts";
import { describeOutcome, describeProof } from "../../messages/describe.ts";
import { markdownReport } from "../../messages/report/markdown.ts";
import { type GoalRequest, goalRequest } from "../../options/commands/goal.ts";
import { keysIn } from "../../options/table.ts";
import { passed } from "../../proofs/results.ts";
import { summaryOf } from "../../runtime/history.ts";
import { openStore, type Store } from "../../store/index.ts";
import { LAYOUTS } from "../../system/paths.ts";
import { runShell } from "../../system/shell.ts";
import { asItStands } from "../loops/find.ts";
import type { Run } from "../run/context.ts";
import { drive } from "../run/drive.ts";
import type { Share } from "./budget.ts";
import type { Presence } from "./presence.ts";
import type { Item, Setup } from "./setup.ts";
import { Worktree } from "./worktree.ts";

type ItemOutcome = StopStatus | "finished-earlier" | "not-started";

/** The loop remembers the others. A plan is left out too, as it may be gone. */
const RESUME_KEYS = keysIn("resume").filter((key) => key !== "plan");

const NOT_INSTALLED =
  /Cannot find (module|package) '[^./]|ModuleNotFoundError|No module named|command not found|Could not find gem/;

function lacksDependencies({ proof: { checks, baselines } }: Loop): boolean {
  const isUnusable = checks.length === 0 && baselines.checks?.some(({ outcome }) => outcome === "not-found");
  return (
    isUnusable ||
    checks.some((check) => !passed(check) && (check.outcome === "not-found" || NOT_INSTALLED.test(check.output)))
  );
}

/** Takes one item from an empty worktree to a commit. */
export class Worker {
  readonly item: Item;
  readonly worktree: Worktree;
  outcome: ItemOutcome;
  reason?: string;
  loop?: Loop;
  /** In this run. */
  spent: Usage = { tokens: 0, cost: 0 };
  readonly #run: Run;
  readonly #setup: Setup;
  readonly #presence: Presence;

  constructor(run: Run, setup: Setup, item: Item, presence: Presence) {
    this.item = item;
    this.worktree = new Worktree(setup.root, item.name);
    this.outcome = this.worktree.progress.finished ? "finished-earlier" : "not-started";
    this.#run = run;
    this.#setup = setup;
    this.#presence = presence;
  }

  /** Made if missing: a loop's record is found by its folder, also once the worktree is gone. */
  #directory(): string {
    const directory = join(this.worktree.path, this.#setup.subfolder);
    mkdirSync(directory, { recursive: true });
    return realpathSync.native(directory);
  }

  #store(): Store {
    return openStore(LAYOUTS[this.#run.host](this.#directory()));
  }

  #storedLoop(): Loop | undefined {
    const { loopId } = this.worktree.progress;
    if (!loopId) return undefined;
    const store = this.#store();
    const record = store.records.load(loopId);
    return record && asItStands(store, record.loop);
  }

  /** Only its share of the budget stopped it. A resume would also renew any other limit that is spent. */
  get wantsMore(): boolean {
    const { loop, outcome } = this;
    return outcome === "out-of-budget" && !!loop && !reachedLimit(loop, Date.now(), ["iterations", "durationMs"]);
  }

  say(text: string): void {
    this.#run.output.event({ type: "notice", item: this.item.text, text });
  }

  fail(error: unknown): void {
    this.outcome = "error";
    this.reason = messageOf(error);
  }

  /** Gets the worktree ready. False if another run has finished the item meanwhile. */
  async prepare(): Promise<boolean> {
    const isOurs = this.#presence.acquire(this.item.name);
    if (this.worktree.progress.finished) {
      this.outcome = "finished-earlier";
      return false;
    }
    if (!isOurs) throw new Error("Another run is working on this item.");
    const { base, setup } = this.#setup;
    await this.worktree.open(base);
    if (this.worktree.progress.prepared) return true;
    if (setup) await this.#setUp(setup);
    await this.worktree.noteReady();
    return true;
  }

  async #setUp(setup: string): Promise<void> {
    const { signal } = this.#run;
    this.say(`Setting up: ${setup}`);
    const env = { AUTO_LOOP_ITEM: this.item.text, LOOP_ITEM: this.item.text };
    const result = await runShell(setup, { cwd: this.#directory(), env, signal, timeoutMs: HOUR });
    signal.throwIfAborted();
    if (result.exitCode !== 0) {
      const how = result.outcome === "timeout" ? "took over an hour" : `failed (exit code ${result.exitCode})`;
      throw new Error(`--setup ${how}:\n${result.output.slice(-2000)}`.trim());
    }
  }

  /** Starts the item's loop or resumes it, and commits the work of one that completes. */
  async work(share: Share): Promise<void> {
    const before = this.#storedLoop();
    const loop = before?.status === "completed" ? before : await this.#drive(share, before);
    this.loop = loop;
    this.outcome = loop.status as StopStatus;
    this.reason = loop.reason;
    // OpenCode 1 unloads after it has answered, which would cut a resume short.
    if (!this.wantsMore) await (await this.#run.server()).unload(this.#directory()).catch(() => {});
    if (!this.#setup.setup && lacksDependencies(loop))
      this.say(
        'A check seems to lack its dependencies, as a new worktree has none. Install them with --setup, as in --setup "npm ci".',
      );
    if (loop.status !== "completed") return;
    const submodules = await this.worktree.editedSubmodules();
    if (submodules.length > 0) {
      this.outcome = "needs-review";
      this.reason = `it changed files in a submodule (${listOf(submodules)}). Commit and push them there, then run this again`;
      return;
    }
    // The branch of a resumed item may end in a commit that calls it unfinished.
    await this.worktree.commit(this.#message("", loop), before !== undefined);
    this.worktree.note({ finished: true });
    const { repository } = this.#store().workspace;
    const { unsaved, deleted } = await this.worktree.remove();
    if (unsaved.length > 0) this.say(`Its worktree stays, for the files that no commit holds: ${listOf(unsaved, 10)}`);
    if (deleted.length > 0) this.say(`Deleted with its worktree: ${listOf(deleted, 10)}`);
    // Each item's checkpoints are a copy of the project, and its branch has the work.
    if (!this.worktree.exists) rmSync(repository.folder, { recursive: true, force: true });
    // Puts the empty folder back, for `status` and `report`.
    this.#directory();
  }

  #request(share: Share, before?: Loop): GoalRequest {
    const { flags } = this.#setup;
    const limits = defined({ maxCost: share.cost, maxTokens: share.tokens });
    if (!before) return goalRequest(this.item.task, { ...flags, ...limits, item: this.item.text });
    // A new share within one run grants nothing else anew.
    return goalRequest(before.id, { ...(!this.loop && pick(flags, RESUME_KEYS)), ...limits, resume: true });
  }

  async #drive(share: Share, before?: Loop): Promise<Loop> {
    const { task, text } = this.item;
    const directory = this.#directory();
    const request = this.#request(share, before);
    const onLaunch = (loop: Loop): void => {
      this.loop = loop;
      this.worktree.note({ loopId: loop.id });
    };
    try {
      const job = { directory, request, title: task, item: text, sessionId: before?.sessionId, onLaunch };
      return await drive(this.#run, job);
    } finally {
      const after = this.#storedLoop();
      // Also where the server was lost: the loop has worked, and that work is to be committed and reported.
      this.loop &&= after;
      // Only a limit is held to an assumed price.
      const [now, then] = [after, before].map(
        (loop) => loop && (share.cost === undefined ? loop.budget.usage : countedUsage(loop)),
      );
      const added = (measure: keyof Usage): number =>
        this.spent[measure] + (now?.[measure] ?? 0) - (then?.[measure] ?? 0);
      this.spent = { tokens: added("tokens"), cost: added("cost") };
    }
  }

  /** The worktree stays, for the next run to go on in. */
  async commitUnfinished(): Promise<void> {
    const { loop } = this;
    if (loop && this.outcome !== "completed") await this.worktree.commit(this.#message("Unfinished: ", loop), false);
  }

  #message(prefix: string, loop: Loop): string {
    return [clip(prefix + this.item.task, 72), "", describeOutcome(loop), describeProof(loop)].join("\n");
  }

  async report(): Promise<string | undefined> {
    return this.loop && markdownReport(this.loop, await summaryOf(this.#store(), this.loop, false), Date.now());
  }
}
