import type { ToolCall } from "../conversation/events.ts";
import { appendJournal, readJournal } from "../store/journal.ts";
import { digest } from "../system/text.ts";
import { saveCheckpoint } from "../workspace/checkpoints.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** Arguments in which the agent only talks about a call. */
const COMMENTARY = new Set(["description", "timeout"]);

/** What the plugin has seen a loop do: the workspace's contents, and the tool calls that worked. */
export class Progress {
  readonly #workspace: Workspace;
  readonly #loopId: string;
  readonly #folder: string;
  readonly #seen = new Set<string>();
  #newCall = false;
  #first?: string;
  #latest?: string;

  #saved: Promise<unknown> = Promise.resolve();

  constructor(workspace: Workspace, loopId: string, folder: string) {
    this.#workspace = workspace;
    this.#loopId = loopId;
    this.#folder = folder;
  }

  #isNew(thing: string): boolean {
    return !this.#seen.has(thing) && Boolean(this.#seen.add(thing));
  }

  /** Picks up where an earlier run of the loop left off. */
  #recall(): void {
    if (this.#first) return;
    const snapshots = readJournal(this.#folder).flatMap((entry) =>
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
    const saved = this.#saved.then(() => this.#save(iteration));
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
      saveCheckpoint(workspace, this.#loopId, iteration, snapshot),
    ]);
    const size = { files: total.files.length, added: total.added, removed: total.removed };
    appendJournal(this.#folder, { type: "checkpoint", iteration, snapshot, changes, total: size });
  }
}
