import { setMaxListeners } from "node:events";
import { listOf } from "../../basics/quantities.ts";
import { messageOf } from "../../basics/refusal.ts";
import type { LoopEvent } from "../../engine/events.ts";
import type { ChildOrder } from "../../engine/family.ts";
import type { Loop, Usage } from "../../engine/loop.ts";
import { hasFinished } from "../../engine/work/assigned.ts";
import type { Review } from "../../protocol/review.ts";
import type { Children } from "../../runtime/host.ts";
import type { WorktreeNote } from "../../store/worktrees.ts";
import type { RunContext } from "../run/context.ts";
import type { Watcher } from "../run/follower.ts";
import { LACKS_DEPENDENCIES, lacksDependencies, type Workplace } from "../worktree/workplace.ts";
import { ChildPlace } from "./child.ts";

/** A child that this run has under way. Until its loop has started, the user's words wait here. */
interface Running {
  place: ChildPlace;
  stopping: AbortController;
  loopId?: string;
  words: string[];
}

const REVIEWER = "review";

/** Runs the children of one parent on the run's host. */
export class RunChildren implements Children {
  readonly #run: RunContext;
  readonly #note: WorktreeNote;
  readonly #parent: Workplace;
  /** The private folder of the parent's loop. */
  readonly #folder: () => string;
  readonly #running = new Map<string, Running>();
  #isPaused = false;

  constructor(run: RunContext, note: WorktreeNote, parent: Workplace, folder: () => string) {
    this.#run = run;
    this.#note = note;
    this.#parent = parent;
    this.#folder = folder;
    setMaxListeners(0, run.signal);
  }

  get areAtWork(): boolean {
    return this.#running.size > 0;
  }

  #placeOf(name: string, id?: string): ChildPlace {
    const item = id && `task ${id}`;
    return new ChildPlace(this.#note, name, (text) => this.#run.output.event({ type: "notice", item, text }));
  }

  #begin(name: string, id: string): Running {
    const running = { place: this.#placeOf(name, id), stopping: new AbortController(), words: [] };
    this.#running.set(name, running);
    return running;
  }

  async #drive(running: Running, order: Omit<ChildOrder, "name">, watcher: Watcher, setup?: string): Promise<Loop> {
    const { place, stopping, words } = running;
    const signal = AbortSignal.any([this.#run.signal, stopping.signal]);
    const options = { ...order.options, parent: { folder: this.#folder(), task: order.id } };
    const onLaunch = ({ id }: Loop): void => {
      running.loopId = id;
      for (const text of words.splice(0)) place.workplace.store().owners.tell(id, { text });
    };
    await place.prepare(setup, signal);
    signal.throwIfAborted();
    const loop = await place.work({ ...this.#run, signal }, { ...order, options }, { onLaunch, watcher }, setup);
    watcher(loop, place.workplace.store().records.journal(loop.id));
    return loop;
  }

  async #work(
    running: Running,
    order: ChildOrder,
    report: (event: LoopEvent) => void,
  ): Promise<{ child: Loop; commit?: string }> {
    const { name, title } = order;
    const { place } = running;
    const { setup } = this.#note.origin;
    let last = "";
    const watcher: Watcher = (child, journal) => {
      // Only a change is reported, since each event makes the parent write its record.
      const state = JSON.stringify([journal.length, child.budget.usage, child.setbacks]);
      if (state !== last) report({ type: "child-seen", name, child, journal });
      last = state;
    };
    const child = await this.#drive(running, order, watcher, setup);
    if (!hasFinished(child)) return { child };
    if (!setup && lacksDependencies(child)) this.#run.output.event({ type: "notice", text: LACKS_DEPENDENCIES });
    const submodules = await place.workplace.worktree.editedSubmodules();
    const reason = `it changed files in a submodule (${listOf(submodules)}), which no commit of the loop's can hold`;
    const ended = submodules.length > 0 ? { ...child, status: "stalled" as const, reason } : child;
    return { child: ended, commit: await place.commit(title) };
  }

  assign(order: ChildOrder, report: (event: LoopEvent) => void): void {
    const { name, id } = order;
    const running = this.#begin(name, id);
    void this.#work(running, order, report)
      .catch((error) => ({ failure: messageOf(error) }))
      .then((ended) => {
        this.#running.delete(name);
        report({ type: "child-ended", name, ...ended });
      });
  }

  tell(name: string, text: string): void {
    const { place, loopId, words } = this.#running.get(name) ?? {};
    if (loopId) place?.workplace.store().owners.tell(loopId, { text });
    else words?.push(text);
  }

  async dismiss(name: string): Promise<void> {
    const place = this.#placeOf(name);
    await place.workplace.unload(this.#run);
    await place.remove();
  }

  install(name: string, paths: string[]): Promise<void> {
    const { path } = this.#placeOf(name).workplace.worktree;
    return this.#parent.followDependencies(path, paths, this.#note.origin.setup, this.#run.signal);
  }

  async review(order: Pick<ChildOrder, "options" | "assignment">): Promise<{ review?: Review; usage: Usage }> {
    const running = this.#begin(REVIEWER, REVIEWER);
    const named = { id: REVIEWER, title: "Review of all tasks", text: "Review all tasks" };
    try {
      await this.#placeOf(REVIEWER).remove();
      const { id, budget } = await this.#drive(running, { ...order, ...named }, () => {});
      const journal = running.place.workplace.store().records.journal(id);
      const { verdict, missing = [] } = journal.findLast((entry) => entry.type === "review") ?? {};
      return { review: verdict && { verdict, missing }, usage: budget.usage };
    } finally {
      await this.dismiss(REVIEWER).finally(() => this.#running.delete(REVIEWER));
    }
  }

  /** A pause lets the turns finish that are under way. */
  stop(how: "pause" | "interrupt"): void {
    for (const { place, stopping, loopId } of this.#running.values()) {
      if (how === "interrupt" || !loopId) stopping.abort();
      else if (!this.#isPaused) place.workplace.store().owners.order(loopId, "pause");
    }
    this.#isPaused = true;
  }
}
