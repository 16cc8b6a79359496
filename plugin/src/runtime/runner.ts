import { SECOND } from "../basics/quantities.ts";
import { nextWake } from "../engine/clock.ts";
import type { Effect, LoopEvent } from "../engine/events.ts";
import { isActive, isUnfinished, type Loop } from "../engine/loop.ts";
import { step } from "../engine/step.ts";
import { Watcher } from "../inputs/watcher.ts";
import { Keeper, NOT_SAVED } from "../store/loop-files.ts";
import type { LoopRecord } from "../store/records.ts";
import type { Reading } from "../store/state-files.ts";
import { resolveTyped } from "../system/paths.ts";
import type { Conversation } from "./conversation.ts";
import { carryOut } from "./effects.ts";
import type { Attachment } from "./host.ts";
import { Progress } from "./progress.ts";
import type { Project } from "./project.ts";

/** Timers stand still while a laptop sleeps, so a long wait is checked against the clock now and then. */
const CLOCK_CHECK_MS = 30 * SECOND;
/** Usage is saved in a lull, so that quick model calls share one write. */
const LULL_MS = 200;

/** Runs one loop that this process owns: feeds the engine, stores what it says, then acts on it. */
export class Runner {
  readonly project: Project;
  readonly keeper: Keeper;
  readonly progress: Progress;
  watcher?: Watcher;
  /** What came with the command, for each prompt to a context that has not seen it. */
  attachments: Attachment[] = [];
  /** The latest prompt on its way to the host. */
  sending: Promise<void> = Promise.resolve();
  #work = new AbortController();
  #timer?: NodeJS.Timeout;
  #laterSave?: NodeJS.Timeout;

  constructor(project: Project, record: LoopRecord) {
    this.project = project;
    this.keeper = new Keeper(project.store, project.tasks, record);
    this.progress = new Progress(project.store.workspace, this.keeper);
  }

  get loop(): Loop {
    return this.keeper.record.loop;
  }

  get conversation(): Conversation {
    return this.project.conversation(this.loop.sessionId);
  }

  /** Aborts when the loop stops. */
  get signal(): AbortSignal {
    return this.#work.signal;
  }

  /** Synchronous, so no two decisions about a loop ever overlap. Gives the effects that the event had. */
  dispatch(event: LoopEvent): Effect[] {
    if (!this.takeEdits()) return [];
    return this.#apply(event);
  }

  /** Takes in what has been done to the state file. False if the loop has passed to another process. */
  takeEdits(): boolean {
    if (!this.project.owns(this)) return false;
    const edit = this.keeper.readFile();
    const byAgent = edit.type !== "unchanged" && this.#isAgentsDoing(edit);
    this.keeper.accept(edit, byAgent);
    if (edit.type !== "unchanged") this.#apply({ type: "file-edited", edit, byAgent });
    return true;
  }

  /** Saves what was left for later. */
  catchUp(): void {
    if (this.keeper.isBehind && this.takeEdits()) this.keeper.save();
  }

  #isAgentsDoing({ type }: Reading): boolean {
    // Any agent's `git clean` takes every state file. A stopped loop can do without one.
    if (type === "deleted") return isActive(this.loop) && this.project.isAnyAgentWriting();
    return this.conversation.isAgentWriting && isUnfinished(this.loop);
  }

  /** Resolves once a watched path's changes are being noticed. */
  async watch(): Promise<void> {
    const { definition } = this.loop;
    if (this.watcher || definition.kind !== "schedule" || definition.source?.type !== "watch") return;
    this.watcher = new Watcher(resolveTyped(this.project.host.directory, definition.source.path), definition.source, {
      isAgentWriting: () => this.conversation.isAgentWriting,
      changed: (path) => this.dispatch({ type: "triggered", path }),
    });
    await this.watcher.start();
  }

  /** Ends every timer and process of the loop. */
  halt(): void {
    clearTimeout(this.#timer);
    clearTimeout(this.#laterSave);
    this.watcher?.close();
    this.watcher = undefined;
    this.#work.abort();
    this.#work = new AbortController();
  }

  #apply(event: LoopEvent): Effect[] {
    const before = this.loop;
    const { loop, effects } = step(before, event, Date.now());
    if (loop === before && (event.type !== "file-edited" || this.keeper.fileOffLimits)) return effects;
    // The lease comes first, or another process could take an active loop for an orphan.
    if (isActive(loop)) this.project.keepAlive();
    const failure = this.#store(loop, event);
    this.#log(event, effects);
    if (isActive(before) && !isActive(loop)) this.halt();
    for (const effect of effects) if (!failure || effect.type !== "send") carryOut(this, effect);
    if (failure && isActive(loop)) {
      this.#apply({ type: "stop", status: "paused", reason: failure, interrupt: loop.phase.name === "sent" });
    } else if (failure && !loop.reason?.startsWith(NOT_SAVED)) {
      this.project.notify(loop.sessionId, { level: "error", text: `Loop ${loop.id}: ${failure}` });
    }
    this.#arm();
    this.project.changed(this.conversation);
    return effects;
  }

  /** Saves what the event has changed. What the next decision is about to write anyway gets a moment's grace. */
  #store(loop: Loop, { type }: LoopEvent): string | undefined {
    const isInTurn = type === "answering" || type === "usage";
    // The file is not rewritten for each model call, as the user may have it open.
    this.keeper.update(loop, !isInTurn);
    const isPassing = isInTurn ? isActive(loop) : type === "turn-finished" && loop.phase.name === "ready";
    clearTimeout(this.#laterSave);
    if (!isPassing) return this.keeper.save();
    this.#laterSave = setTimeout(() => this.project.tasks.attempt(() => this.catchUp()), isInTurn ? LULL_MS : 0);
    return undefined;
  }

  #arm(): void {
    clearTimeout(this.#timer);
    const wake = nextWake(this.loop);
    if (wake === undefined) return;
    const tick = (): void => {
      if (Date.now() >= wake) this.dispatch({ type: "tick", busy: this.conversation.busy });
      if (this.project.owns(this)) this.#arm();
    };
    this.#timer = setTimeout(
      () => this.project.tasks.attempt(tick),
      Math.min(Math.max(0, wake - Date.now()), CLOCK_CHECK_MS),
    );
  }

  #log(event: LoopEvent, effects: Effect[]): void {
    const { id, definition, phase, iteration, status } = this.loop;
    if (!definition.logging) return;
    const outcome = [`${status}/${phase.name}`, `iteration ${iteration}`, ...effects.map(({ type }) => type)].join(
      ", ",
    );
    this.project.host.log(`loop ${id}: ${event.type} -> ${outcome}`);
  }
}
