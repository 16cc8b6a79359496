import type { Watch } from "../engine/definition.ts";
import { changedFiles, type Scan, scan } from "./scan.ts";

interface WatchListener {
  /** While true, a change may be the agent's own, and polling waits for its tool call to end. */
  isAgentWriting(): boolean;
  changed(path: string): void;
}

/** Polls a path. Its methods never reject: a failed scan is as good as no change. */
export class Watcher {
  readonly #path: string;
  readonly #source: Watch;
  readonly #listener: WatchListener;
  #last?: Scan;
  #queue = Promise.resolve();
  #timer?: NodeJS.Timeout;
  #closed = false;

  constructor(path: string, source: Watch, listener: WatchListener) {
    this.#path = path;
    this.#source = source;
    this.#listener = listener;
  }

  /** Resolves once changes are being noticed. */
  async start(): Promise<void> {
    if (!this.#last || !this.#listener.isAgentWriting()) await this.poll();
    const { fileEveryMs, folderEveryMs } = this.#source;
    if (!this.#closed)
      this.#timer = setTimeout(() => void this.start(), this.#last?.kind === "folder" ? folderEveryMs : fileEveryMs);
  }

  /** Looks now. Changes to the `excused` paths are taken in without a word. */
  poll(excused: string[] = []): Promise<void> {
    const look = async (): Promise<void> => {
      const [before, after] = [this.#last, await scan(this.#path)];
      this.#last = after;
      const changed =
        before && after.kind !== "missing" && changedFiles(before, after).find((path) => !excused.includes(path));
      if (changed && !this.#closed) this.#listener.changed(changed);
    };
    this.#queue = this.#queue.then(look).catch(() => {});
    return this.#queue;
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
  }
}
