import { rmSync } from "node:fs";
import { join } from "node:path";
import { defined, pick } from "../../basics/collections.ts";
import { messageOf } from "../../basics/refusal.ts";
import type { Share } from "../../engine/family.ts";
import { countedUsage, reachedLimit } from "../../engine/limits.ts";
import type { Loop, Usage } from "../../engine/loop.ts";
import type { StopStatus } from "../../engine/status.ts";
import { markdownReport } from "../../messages/report/markdown.ts";
import { type GoalRequest, goalRequest } from "../../options/commands/goal.ts";
import { keysIn } from "../../options/table.ts";
import { summaryOf } from "../../runtime/history.ts";
import { makeItemsFolder } from "../../store/private-folder.ts";
import { Worktree } from "../../workspace/worktree.ts";
import type { RunContext } from "../run/context.ts";
import { BRANCH_PREFIX, LACKS_DEPENDENCIES, lacksDependencies, Workplace } from "../worktree/workplace.ts";
import type { Presence } from "./presence.ts";
import type { Item, Setup } from "./setup.ts";

type ItemOutcome = StopStatus | "finished-earlier" | "not-started";

/** The flags to pass on at a resume. The loop remembers the others, and the file of `--plan` may be gone. */
const RESUME_KEYS = keysIn("resume").filter((key) => key !== "plan");

/** One item of a batch: its loop's share of the budget, and its outcome. */
export class Worker {
  readonly item: Item;
  readonly worktree: Worktree;
  outcome: ItemOutcome;
  reason?: string;
  loop?: Loop;
  /** What the item's loop has spent in this run. */
  spent: Usage = { tokens: 0, cost: 0 };
  readonly #workplace: Workplace;
  readonly #run: RunContext;
  readonly #setup: Setup;
  readonly #presence: Presence;

  constructor(run: RunContext, setup: Setup, item: Item, presence: Presence) {
    this.item = item;
    this.worktree = new Worktree(setup.root, join(makeItemsFolder(setup.root), item.name), BRANCH_PREFIX + item.name);
    this.#workplace = new Workplace(this.worktree, setup.subfolder, run.host, (text) => this.say(text));
    this.outcome = this.worktree.progress.finished ? "finished-earlier" : "not-started";
    this.#run = run;
    this.#setup = setup;
    this.#presence = presence;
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

  /** After a kill, `status` needs the empty folder that a whole removal leaves. */
  async finishRemoval(): Promise<void> {
    await this.worktree.finishRemoval();
    if (this.outcome === "finished-earlier") this.#workplace.directory();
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
    const env = { AUTO_LOOP_ITEM: this.item.text, LOOP_ITEM: this.item.text };
    await this.#workplace.prepare({ base, setup, env, signal: this.#run.signal });
    return true;
  }

  /** Starts the item's loop or resumes it, and commits the work of one that completes. */
  async work(share: Share): Promise<void> {
    const workplace = this.#workplace;
    const before = workplace.storedLoop();
    const loop = before?.status === "completed" ? before : await this.#drive(share, before);
    this.loop = loop;
    this.outcome = loop.status as StopStatus;
    this.reason = loop.reason;
    if (!this.wantsMore) await workplace.unload(this.#run);
    if (!this.#setup.setup && lacksDependencies(loop)) this.say(LACKS_DEPENDENCIES);
    if (loop.status !== "completed") return;
    const obstacle = await workplace.deliver(loop, () => this.worktree.note({ finished: true }));
    if (obstacle) {
      this.outcome = "needs-review";
      this.reason = obstacle;
    }
    // Each item's checkpoints are a copy of the project, and its branch has the work.
    if (!this.worktree.exists) rmSync(workplace.store().workspace.repository.folder, { recursive: true, force: true });
  }

  #request(share: Share, before?: Loop): GoalRequest {
    const { flags } = this.#setup;
    const limits = defined({ maxCost: share.cost, maxTokens: share.tokens });
    if (!before) return goalRequest(this.item.task, { ...flags, ...limits, item: this.item.text });
    // The user's flags go only with the run's first resume. A later one renews the share, and no other limit.
    return goalRequest(before.id, { ...(!this.loop && pick(flags, RESUME_KEYS)), ...limits, resume: true });
  }

  async #drive(share: Share, before?: Loop): Promise<Loop> {
    const { task, text } = this.item;
    const request = this.#request(share, before);
    const onLaunch = (loop: Loop): void => {
      this.loop = loop;
    };
    try {
      const job = { request, title: task, item: text, sessionId: before?.sessionId, onLaunch };
      return await this.#workplace.drive(this.#run, job);
    } finally {
      const after = this.#workplace.storedLoop();
      // Also where the server was lost: the loop has worked, and that work is to be committed and reported.
      this.loop &&= after;
      // An assumed price, for a model that has none, counts only against a cost limit.
      const [now, then] = [after, before].map(
        (loop) => loop && (share.cost === undefined ? loop.budget.usage : countedUsage(loop)),
      );
      const added = (measure: keyof Usage): number =>
        this.spent[measure] + (now?.[measure] ?? 0) - (then?.[measure] ?? 0);
      this.spent = { tokens: added("tokens"), cost: added("cost") };
    }
  }

  async commitUnfinished(): Promise<void> {
    if (this.loop && this.outcome !== "completed") await this.#workplace.commitUnfinished(this.loop);
  }

  async report(): Promise<string | undefined> {
    return (
      this.loop && markdownReport(this.loop, await summaryOf(this.#workplace.store(), this.loop, false), Date.now())
    );
  }
}
