import { readJournal } from "../store/journal.ts";
import type { Keeper } from "../store/loop-files.ts";
import { digest } from "../system/text.ts";
import { saveCheckpoint } from "../workspace/checkpoints.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { ToolCall } from "./host.ts";

/** Arguments in which the agent only talks about a call. */
const COMMENTARY = new Set(["description", "timeout"]);

/** A checkpoint's git processes would slow the host while it builds the next request, so they start this much later. */
const HEAD_START_MS = 500;

/** What the plugin has seen a loop do: the workspace's contents, and the tool calls that worked. */
export class Progress {
  readonly #workspace: Workspace;
  readonly #keeper: Keeper;
  readonly #seen = new Set<string>();
  #newCall = false;
  #first?: string;
  #latest?: string;
  #hurry: () => void = () => {};
  #saved: Promise<unknown> = Promise.resolve();

  constructor(workspace: Workspace, keeper: Keeper) {
    this.#workspace = workspace;
    this.#keeper = keeper;
  }

  #isNew(thing: string): boolean {
    return !this.#seen.has(thing) && Boolean(this.#seen.add(thing));
  }

  /** Picks up where an earlier run of the loop left off. */
  #recall(): void {
    if (this.#first) return;
    const snapshots = readJournal(this.#keeper.folder).flatMap((entry) =>
      entry.type === "checkpoint" ? [entry.snapshot] : [],
    );
    for (const snapshot of snapshots) this.#seen.add(snapshot);
    [this.#first, this.#latest] = [snapshots[0], snapshots.at(-1)];
  }

  noteCall({ name, input, ok }: ToolCall): void {
    if (!ok || name.startsWith("todo")) return;
    const call = JSON.stringify([name, input], (key, value) => (COMMENTARY.has(key) ? undefined : value));
    if (this.#isNew(digest(call))) this.#newCall = true;
  }

  /** The workspace is looked at only when the tool calls don't settle it, as the next prompt waits for the answer. */
  async madeSinceLastAsked(): Promise<boolean> {
    const newCall = this.#newCall;
    this.#newCall = false;
    if (newCall) return true;
    this.#recall();
    await this.settled();
    return this.#isNew(await this.#workspace.snapshot());
  }

  /** Resolves once the last checkpoint is saved, so that the workspace may change again. Never rejects. */
  async settled(): Promise<void> {
    this.#hurry();
    await this.#saved;
  }

  /** The workspace as it was at the loop's start. */
  async origin(): Promise<string | undefined> {
    await this.settled();
    this.#recall();
    return this.#first;
  }

  checkpoint(iteration: number): Promise<void> {
    this.#recall();
    const earlier = this.settled();
    const due = new Promise<void>((resolve) => {
      const timer = setTimeout(resolve, HEAD_START_MS);
      this.#hurry = () => resolve(clearTimeout(timer));
    });
    const saved = Promise.all([earlier, due]).then(() => this.#save(iteration));
    this.#saved = saved.catch(() => {});
    return saved;
  }

  async #save(iteration: number): Promise<void> {
    const workspace = this.#workspace;
    const snapshot = await workspace.snapshot();
    this.#seen.add(snapshot);
    this.#first ??= snapshot;
    const before = this.#latest ?? snapshot;
    this.#latest = snapshot;
    const [changes, total = changes] = await Promise.all([
      workspace.changes(before, snapshot),
      before === this.#first ? undefined : workspace.changes(this.#first, snapshot),
      saveCheckpoint(workspace, this.#keeper.record.loop.id, iteration, snapshot),
    ]);
    const size = { files: total.files.length, added: total.added, removed: total.removed };
    this.#keeper.journal({ type: "checkpoint", iteration, snapshot, changes, total: size });
  }
}
