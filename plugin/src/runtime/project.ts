import { MINUTE, SECOND } from "../basics/quantities.ts";
import { type Definition, isIdleTriggered } from "../engine/definition.ts";
import type { LoopEvent } from "../engine/events.ts";
import { belongsTo, createLoop, isActive, type Loop, latestOf } from "../engine/loop.ts";
import { isAnswered } from "../engine/told.ts";
import type { LoopRecord } from "../store/formats/format-2.ts";
import type { Order } from "../store/owners.ts";
import { Listening } from "./listening.ts";
import { offerTurn } from "./queue.ts";
import { type Owner, Runner } from "./runner.ts";
import { type OpenConversation, Services } from "./services.ts";

function eventFor(order: Order, { context }: Loop, task?: string): LoopEvent {
  if (order === "now") return { type: "triggered" };
  if (order === "unanswered") return { type: order };
  if (order === "accept") return { type: "accepted", task };
  if (order === "cancel") return { type: "stop", status: "cancelled", reason: "", interrupt: true, byUser: true };
  if (order === "pause")
    return { type: "stop", status: "paused", reason: "you asked for a pause", interrupt: false, byUser: true };
  return { type: "stop", status: "blocked", reason: `it needs ${context.asking ?? "a person"}`, interrupt: true };
}

/** The loops of one project that this process has in hand. */
export class Project extends Services implements Owner {
  readonly #runners = new Map<string, Runner>();
  readonly #listening = new Listening(this.store);
  /** Resumes a loop that another process has answered. Without it, this process does not wait for answers. */
  onAnswered?: (loop: Loop) => void;
  /** Runs only while a loop is active, or waits for an answer. */
  #pulse?: NodeJS.Timeout;
  #awakeAt = 0;

  runners(): Runner[] {
    return [...this.#runners.values()];
  }

  runnersIn(sessionId: string): Runner[] {
    return this.runners().filter(({ loop }) => loop.sessionId === sessionId);
  }

  loopsInHand(sessionId: string): Loop[] {
    return this.runnersIn(sessionId).map(({ loop }) => loop);
  }

  /** Every loop of the project, whoever runs it, oldest first. */
  records(): LoopRecord[] {
    return this.store.records.list().map((record) => {
      const runner = this.#runners.get(record.loop.id);
      return runner && this.owns(runner) ? runner.files.record : record;
    });
  }

  loops(): Loop[] {
    return this.records().map(({ loop }) => loop);
  }

  loopsOf(sessionId: string): Loop[] {
    return this.loops().filter((loop) => belongsTo(loop, sessionId));
  }

  /** The conversation's idle-triggered loop: the active one, else the one that stopped last. */
  idleLoopOf(sessionId: string): Loop | undefined {
    return latestOf(this.loopsOf(sessionId).filter(({ definition }) => isIdleTriggered(definition)));
  }

  /** A loop that has not started, and is not stored until it does. */
  create(definition: Definition, sessionId: string, planMode: boolean): Runner {
    const id = this.store.records.reserve();
    this.store.owners.acquire(id, false);
    return this.#track({ loop: createLoop(definition, { id, sessionId, planMode, now: Date.now() }) });
  }

  /** The loop, if this process has it in hand. */
  held(id: string): Runner | undefined {
    const runner = this.#runners.get(id);
    return runner && this.owns(runner) ? runner : undefined;
  }

  /** Takes a loop in hand, unless another live process is running it. */
  open(id: string): Runner | undefined {
    const runner = this.held(id) ?? this.#acquire(id);
    // An order that was left as the loop stopped must not hit it after a resume.
    if (runner && !isActive(runner.loop)) this.obeyOrders();
    return runner;
  }

  #acquire(id: string): Runner | undefined {
    const stored = this.store.records.load(id);
    if (!stored || !this.store.owners.acquire(id, isActive(stored.loop))) return undefined;
    // Read again: the last owner may have written once more meanwhile.
    const runner = this.#track(this.store.records.load(id) ?? stored);
    // Its owner died. Whatever comes next, it starts from a state in which no turn or check is thought to be running.
    if (isActive(runner.loop)) this.#takeOver(runner);
    return runner;
  }

  /** A schedule goes on. Any other loop waits for the user, unless `resumeOnStart` is set. */
  #takeOver(runner: Runner): void {
    const { definition } = runner.loop;
    // Only `auto-loop run` can have a parent and its children go on together.
    const isAlone = !definition.options.parallel && !definition.options.parent;
    const resume = !isIdleTriggered(definition) || (isAlone && this.settingsOrDefaults().resumeOnStart === true);
    // At the host's start there may be no terminal yet to show a notice.
    if (!resume) runner.files.note({ unannounced: true });
    runner.dispatch({ type: "restarted", resume });
    if (isActive(runner.loop)) void runner.watch();
  }

  #track(record: LoopRecord): Runner {
    const runner = new Runner(this, record);
    this.#runners.set(record.loop.id, runner);
    return runner;
  }

  owns(runner: Runner): boolean {
    const { id } = runner.loop;
    if (this.#runners.get(id) !== runner) return false;
    if (this.store.owners.holds(id)) return true;
    this.#drop(runner);
    return false;
  }

  #drop(runner: Runner): void {
    runner.halt();
    this.#runners.delete(runner.loop.id);
  }

  /** False if the order had to be left for another process. */
  order(id: string, order: Order, task?: string): boolean {
    const runner = this.open(id);
    if (runner) runner.dispatch(eventFor(order, runner.loop, task));
    else this.store.owners.order(id, order);
    return Boolean(runner);
  }

  obeyOrders(): void {
    this.store.owners.takeOrders((id, order) => {
      if (typeof order === "string") {
        const runner = this.#runners.get(id);
        runner?.dispatch(eventFor(order, runner.loop));
        return;
      }
      const runner = this.held(id) ?? this.#acquire(id);
      runner?.dispatch({ type: "told", ...order });
      if (runner && this.#listening.has(id) && isAnswered(runner.loop)) this.onAnswered?.(runner.loop);
    });
  }

  isRunning(): boolean {
    return this.runners().some(({ loop }) => isActive(loop));
  }

  changed(conversation: OpenConversation): void {
    offerTurn(this, conversation);
    this.background.recheck();
    // With no pulse, no loop has run in this process, so there is no answer for it to listen for.
    if (this.onAnswered && this.#pulse)
      for (const { files } of this.runnersIn(conversation.state.id)) this.#listening.note(files.record);
    this.#restIfIdle();
  }

  /** Stops the pulse once no loop is active. While one awaits an answer it goes on, but lets the process exit. */
  #restIfIdle(): void {
    if (this.isRunning()) return;
    if (this.#pulse && this.#listening.renew()) this.#pulse?.unref();
    else this.#rest();
  }

  keepAlive(): void {
    if (this.#pulse?.ref()) return;
    const beat = (): void => {
      this.noteSleep();
      this.store.owners.renew();
      for (const { writeWatch, conversation } of this.runners()) writeWatch?.noteAlive(conversation.state);
      this.#listening.renew();
      this.obeyOrders();
      this.#restIfIdle();
    };
    this.#awakeAt = Date.now();
    this.#pulse = setInterval(() => this.background.attempt(beat), SECOND);
    this.background.attempt(() => this.store.owners.renew());
  }

  noteSleep(): void {
    const ms = Date.now() - this.#awakeAt;
    this.#awakeAt = Date.now();
    if (this.#pulse && ms > MINUTE) for (const runner of this.runners()) runner.dispatch({ type: "slept", ms });
  }

  #rest(): void {
    clearInterval(this.#pulse);
    this.#pulse = undefined;
    this.background.attempt(() => this.store.owners.release());
  }

  /** Stopped loops are on disk, and need no memory once their last turn is over. */
  sweep(sessionId: string): void {
    for (const runner of this.runnersIn(sessionId)) {
      if (!isActive(runner.loop) && runner.loop.context.prompts > 0) this.#drop(runner);
    }
  }

  close(): void {
    for (const runner of this.runners()) this.#drop(runner);
    this.background.recheck();
    this.#rest();
  }
}
