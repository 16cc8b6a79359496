import { setTimeout as delay } from "node:timers/promises";
import { clip, SECOND } from "../../basics/quantities.ts";
import { mustEndLastTurn } from "../../engine/clock.ts";
import type { DatedEntry } from "../../engine/journal.ts";
import { isActive, type Loop } from "../../engine/loop.ts";
import type { Order } from "../../store/owners.ts";
import { allow } from "../server/http.ts";
import { PATIENCE_MS, POLL_MS, waitUntil } from "../waiting.ts";
import type { RunContext } from "./context.ts";
import type { Launch, Launched } from "./launch.ts";

/** How far the record and the journal may trail what they tell of. A quiet loop's journal is not read again. */
const RECORD_LAG_MS = 5 * SECOND;

export type Watcher = (loop: Loop, journal: DatedEntry[]) => void;

/** Watches a loop that the server runs, until it has stopped and its conversation is at rest. */
export class Follower {
  #loop: Loop;
  readonly #run: RunContext;
  readonly #place: Launch;
  readonly #item?: string;
  readonly #watcher?: Watcher;
  #shownEntries: number;
  #journalReadAt = 0;
  #orderedAt?: number;

  constructor(
    run: RunContext,
    place: Launch,
    { loop, shownEntries }: Launched,
    { item, watcher }: { item?: string; watcher?: Watcher },
  ) {
    this.#loop = loop;
    this.#run = run;
    this.#place = place;
    this.#shownEntries = shownEntries;
    this.#item = item;
    this.#watcher = watcher;
  }

  /** Rejects if the server or the plugin is lost while the loop is active. */
  async follow(): Promise<Loop> {
    try {
      await this.#untilStopped();
      // The loop has its outcome, whatever becomes of the server now.
      await this.#untilAtRest().catch(() => {});
      return this.#read();
    } catch (error) {
      // An attached server outlives this process, and would run the loop on with nobody to answer it.
      if (!this.#place.server.isPrivate && this.#place.store.owners.isDriven(this.#loop.id)) this.#order("pause");
      throw error;
    } finally {
      this.#showJournal();
      this.#run.output.progress(this.#loop.id);
    }
  }

  #read(): Loop {
    this.#loop = this.#place.store.records.load(this.#loop.id)?.loop ?? this.#loop;
    return this.#loop;
  }

  async #untilStopped(): Promise<void> {
    const { server, store } = this.#place;
    let drivenAt = Date.now();
    while (isActive(this.#read())) {
      if (server.loss()) throw new Error(server.loss());
      if (store.owners.hasLiveOwner(this.#loop.id)) drivenAt = Date.now();
      else if (Date.now() - drivenAt > PATIENCE_MS) throw new Error("The server no longer runs the loop.");
      if (Date.now() - (this.#orderedAt ?? Date.now()) > PATIENCE_MS) throw new Error("The server does not respond.");
      if (this.#run.signal.aborted) this.#order("pause");
      this.#showProgress();
      const needed = await this.#needsPerson();
      if (needed === "permission") this.#order("block");
      // A question does not block the loop outright, as it may have other work to go on with.
      else if (needed) store.owners.order(this.#loop.id, "unanswered");
      await delay(POLL_MS);
    }
  }

  /** Waits for the last turn to end. A pause from another terminal lets it finish, and one from this run cuts it. */
  async #untilAtRest(): Promise<void> {
    const { server } = this.#place;
    const at = { ...this.#place.at, id: this.#loop.sessionId };
    let giveUpAt = Date.now() + (this.#loop.turn?.mayFinish ? Number.POSITIVE_INFINITY : PATIENCE_MS);
    const asStopped = this.#loop;
    const mustEnd = async (): Promise<boolean> =>
      this.#run.signal.aborted ||
      this.#orderedAt !== undefined ||
      mustEndLastTurn(asStopped, this.#read(), Date.now()) ||
      (await this.#needsPerson()) !== undefined;
    let interrupted = false;
    while (Date.now() < giveUpAt && (await server.isBusy(at))) {
      if (!interrupted && (await mustEnd())) {
        interrupted = true;
        giveUpAt = Date.now() + PATIENCE_MS;
        await server.interrupt(at);
      }
      await delay(POLL_MS);
    }
    // The plugin takes in a turn that outlasted its loop a moment after the conversation has come to rest.
    if (!interrupted) await waitUntil(() => !this.#read().turn?.mayFinish, RECORD_LAG_MS);
    // The plugin answers this once the last checkpoint is saved and `onStop` has run.
    await server.command(at, "loop-report", this.#loop.id);
  }

  #order(order: Order): void {
    if (this.#orderedAt) return;
    this.#orderedAt = Date.now();
    this.#place.store.owners.order(this.#loop.id, order);
  }

  /** Approves what `--auto` allows, and gives the kind of any request that is left. */
  async #needsPerson(): Promise<"permission" | "question" | undefined> {
    const { server, inbox, at } = this.#place;
    for (const { type, sessionId, requestId, what } of inbox.takeRequests(this.#read())) {
      if (type === "question" || !this.#run.auto) {
        this.#say(`Nobody is here to give ${what}.${type === "permission" ? " --auto approves permissions." : ""}`);
        return type;
      }
      // Somebody at an attached server may have answered first.
      await server.approve({ ...at, id: sessionId }, requestId).catch(allow(404));
      this.#say(`--auto gave ${what}.`);
    }
    return undefined;
  }

  #say(text: string): void {
    this.#run.output.event({ type: "notice", text, loop: this.#loop.id, item: this.#item });
  }

  #showJournal(): void {
    this.#journalReadAt = Date.now();
    const journal = this.#place.store.records.journal(this.#loop.id);
    const entries = this.#watcher ? [] : journal.slice(this.#shownEntries);
    this.#watcher?.(this.#loop, journal);
    this.#shownEntries += entries.length;
    for (const entry of entries) this.#run.output.event({ ...entry, loop: this.#loop.id, item: this.#item });
  }

  #showProgress(): void {
    const loop = this.#loop;
    if (this.#journalReadAt < loop.updatedAt + RECORD_LAG_MS) this.#showJournal();
    const state = this.#orderedAt ? "stopping" : (loop.reason ?? loop.status);
    const label = this.#item === undefined ? state : clip(this.#item, 20);
    if (!this.#watcher) this.#run.output.progressOf(loop, label);
  }
}
