import { setTimeout as sleep } from "node:timers/promises";
import { SECOND } from "../basics/quantities.ts";
import { type Definition, isIdleTriggered } from "../engine/definition.ts";
import type { LoopEvent } from "../engine/events.ts";
import { belongsTo, createLoop, isActive, type Loop, latestOf } from "../engine/loop.ts";
import { openStore, type Store } from "../store/index.ts";
import type { Order } from "../store/owners.ts";
import { hasPanel } from "../store/panels.ts";
import type { LoopRecord } from "../store/records.ts";
import { plainText } from "../system/terminal.ts";
import { Conversation } from "./conversation.ts";
import type { Host, Notice } from "./host.ts";
import { offerTurn } from "./queue.ts";
import { takeOver } from "./recovery.ts";
import { Runner } from "./runner.ts";
import { Tasks } from "./tasks.ts";

/** A routine notice comes with a prompt, and lets the host build that request first. */
const ROUTINE_DELAY_MS = 50;

function eventFor(order: Order, { asking }: Loop): LoopEvent {
  if (order === "now") return { type: "triggered" };
  if (order === "cancel") return { type: "stop", status: "cancelled", reason: "", interrupt: true };
  if (order === "pause") return { type: "stop", status: "paused", reason: "you asked for a pause", interrupt: false };
  return { type: "stop", status: "blocked", reason: `it needs ${asking ?? "a person"}`, interrupt: true };
}

/** The loops and conversations of one project in this process. */
export class Project {
  host: Host;
  readonly store: Store;
  readonly tasks = new Tasks((message) => this.host.log(message));
  readonly #runners = new Map<string, Runner>();
  readonly #conversations = new Map<string, Conversation>();
  readonly #parents = new Map<string, string>();
  #notices: Promise<void> = Promise.resolve();
  /** Runs only while a loop is active. */
  #pulse?: NodeJS.Timeout;

  constructor(host: Host) {
    this.host = host;
    this.store = openStore(host);
  }

  /** For a subagent, the conversation that it works for. */
  conversation(sessionId: string): Conversation {
    const parent = this.#parents.get(sessionId);
    if (parent) return this.conversation(parent);
    const conversation = this.#conversations.get(sessionId) ?? new Conversation(sessionId);
    this.#conversations.set(sessionId, conversation);
    return conversation;
  }

  adoptChild(sessionId: string, parentId: string): void {
    this.#parents.set(sessionId, parentId);
  }

  forget(sessionId: string): void {
    this.#parents.delete(sessionId);
    this.#conversations.delete(sessionId);
  }

  isAnyAgentWriting(): boolean {
    return [...this.#conversations.values()].some(({ isAgentWriting }) => isAgentWriting);
  }

  runners(): Runner[] {
    return [...this.#runners.values()];
  }

  runnersIn(sessionId: string): Runner[] {
    return this.runners().filter(({ loop }) => loop.sessionId === sessionId);
  }

  /** Every loop of the project, whoever runs it, oldest first. */
  records(): LoopRecord[] {
    return this.store.records.list().map((record) => {
      const runner = this.#runners.get(record.loop.id);
      return runner && this.owns(runner) ? runner.keeper.record : record;
    });
  }

  loopsOf(sessionId: string): Loop[] {
    return this.records().flatMap(({ loop }) => (belongsTo(loop, sessionId) ? [loop] : []));
  }

  /** The conversation's idle-triggered loop: the active one, else the one that stopped last. */
  idleLoopOf(sessionId: string): Loop | undefined {
    return latestOf(this.loopsOf(sessionId).filter(({ definition }) => isIdleTriggered(definition)));
  }

  /** A loop that has not started, and is not stored until it does. */
  create(definition: Definition, sessionId: string, planMode: boolean): Runner {
    const id = this.store.records.reserve();
    this.store.owners.claim(id, false);
    return this.#track({ loop: createLoop(definition, { id, sessionId, planMode, now: Date.now() }) });
  }

  /** Takes a loop in hand, unless another live process is running it. */
  open(id: string): Runner | undefined {
    const running = this.#runners.get(id);
    const runner = running && this.owns(running) ? running : this.#claim(id);
    // An order that was left as the loop stopped must not hit it after a resume.
    if (runner && !isActive(runner.loop)) this.obeyOrders();
    return runner;
  }

  #claim(id: string): Runner | undefined {
    const stored = this.store.records.load(id);
    if (!stored || !this.store.owners.claim(id, isActive(stored.loop))) return undefined;
    // Read again: the last owner may have written once more before the claim.
    const runner = this.#track(this.store.records.load(id) ?? stored);
    // Its owner died. Whatever comes next, it starts from a state in which no turn or check is thought to be running.
    if (isActive(runner.loop)) takeOver(runner);
    return runner;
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
  order(id: string, order: Order): boolean {
    const runner = this.open(id);
    if (runner) runner.dispatch(eventFor(order, runner.loop));
    else this.store.owners.order(id, order);
    return Boolean(runner);
  }

  obeyOrders(): void {
    for (const { id, order } of this.store.owners.takeOrders()) {
      const runner = this.#runners.get(id);
      runner?.dispatch(eventFor(order, runner.loop));
    }
  }

  isRunning(): boolean {
    return this.runners().some(({ loop }) => isActive(loop));
  }

  /** Call after anything that may let a loop speak, or that somebody may be waiting for. */
  changed(conversation: Conversation): void {
    void offerTurn(this, conversation);
    this.tasks.recheck();
    if (!this.isRunning()) this.#rest();
  }

  /** Shows other processes that this one lives, and listens to them, until no loop is active. */
  keepAlive(): void {
    if (this.#pulse) return;
    const beat = (): void => {
      this.store.owners.renew();
      this.obeyOrders();
    };
    this.#pulse = setInterval(() => this.tasks.attempt(beat), SECOND);
    this.tasks.attempt(() => this.store.owners.renew());
  }

  #rest(): void {
    clearInterval(this.#pulse);
    this.#pulse = undefined;
    this.tasks.attempt(() => this.store.owners.release());
  }

  /** Stopped loops are on disk, and need no memory once their last turn is over. */
  sweep(conversation: Conversation): void {
    for (const runner of this.runnersIn(conversation.id)) {
      if (!isActive(runner.loop) && runner.loop.prompts > 0) this.#drop(runner);
    }
  }

  /** Notices are shown in order. */
  notify(sessionId: string, notice: Notice): void {
    const isRoutine = notice.weight === "routine";
    if (isRoutine && hasPanel(this.store.records)) return;
    const show = (): Promise<void> => this.host.notify(sessionId, { ...notice, text: plainText(notice.text) });
    this.#notices = this.tasks.run(Promise.all([this.#notices, isRoutine && sleep(ROUTINE_DELAY_MS)]).then(show));
  }

  noticesShown(): Promise<void> {
    return this.#notices;
  }

  close(): void {
    for (const runner of this.runners()) {
      this.tasks.attempt(() => runner.catchUp());
      this.#drop(runner);
    }
    this.tasks.recheck();
    this.#rest();
  }
}
