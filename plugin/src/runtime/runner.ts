import { nextWake } from "../loop/clock.ts";
import type { Effect, LoopEvent } from "../loop/events.ts";
import { isActive, isKind, isUnfinished, type Loop } from "../loop/state.ts";
import { step } from "../loop/step.ts";
import type { LoopRecord } from "../store/records.ts";
import { saveRecord } from "../store/save-record.ts";
import { isForeign, type Reading } from "../store/state-files.ts";
import { formatState } from "../store/state-format.ts";
import { SECOND } from "../syntax/quantities.ts";
import { messageOf } from "../syntax/refusal.ts";
import { resolveTyped } from "../system/paths.ts";
import { digest } from "../system/text.ts";
import { Watcher } from "../triggers/watcher.ts";
import type { Conversation } from "./conversation.ts";
import { carryOut } from "./effects.ts";
import type { Attachment } from "./host.ts";
import { Progress } from "./progress.ts";
import type { Project } from "./project.ts";

/** Timers stand still while a laptop sleeps, so a long wait is checked against the clock now and then. */
const LONGEST_TIMER = 30 * SECOND;
const LATER_SAVE_MS = 20;
const NOT_SAVED = "its state could not be saved";

/** Runs one loop that this process owns: feeds the engine, stores what it says, then acts on it. */
export class Runner {
  readonly project: Project;
  readonly folder: string;
  readonly progress: Progress;
  record: LoopRecord;
  watcher?: Watcher;
  /** What came with the command, for each prompt to a context that has not seen it. */
  attachments: Attachment[] = [];
  /** The latest prompt on its way to the host. */
  sending: Promise<void> = Promise.resolve();
  #work = new AbortController();
  #timer?: NodeJS.Timeout;
  #laterSave?: NodeJS.Timeout;
  /** The state file holds text that the loop has not taken in, and must be left as it is. */
  #fileOffLimits = false;

  constructor(project: Project, record: LoopRecord) {
    this.project = project;
    this.record = record;
    this.folder = project.store.records.folderOf(record.loop.id);
    this.progress = new Progress(project.store.workspace, record.loop.id, this.folder);
  }

  get loop(): Loop {
    return this.record.loop;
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
    const { file } = this.record;
    const reading = this.readFile();
    this.#fileOffLimits = false;
    if (!file || reading.type === "unchanged") return true;
    const byAgent = this.#isAgentsDoing(reading);
    if (byAgent && reading.type !== "deleted")
      this.project.tasks.attempt(() => this.project.store.files.keepCopy(file.name, this.folder));
    this.#fileOffLimits = !byAgent && reading.type !== "changed";
    if (byAgent) this.record = { ...this.record, file: { name: file.name } };
    else if (reading.type === "changed") {
      this.record = { ...this.record, file: { ...file, digest: reading.digest }, extra: reading.file.extra };
    }
    this.#apply({ type: "file-edited", edit: reading, byAgent });
    return true;
  }

  #isAgentsDoing({ type }: Reading): boolean {
    // Any agent's `git clean` takes every state file. A stopped loop can do without one.
    if (type === "deleted") return isActive(this.loop) && this.project.isAnyAgentWriting();
    return this.conversation.isAgentWriting && isUnfinished(this.loop);
  }

  readFile(): Reading {
    const { file } = this.record;
    if (!file?.digest) return { type: "unchanged" };
    const { files } = this.project.store;
    const reading = files.read(file);
    if (reading.type !== "changed" || !isForeign(reading.file, this.loop)) return reading;
    return { type: "unreadable", problem: `${files.label(file.name)} does not have this conversation's sessionId` };
  }

  /** Changes what the record holds beside the loop. */
  note(changes: Partial<Omit<LoopRecord, "loop">>): void {
    this.record = { ...this.record, ...changes };
    saveRecord(this.project.store.records, this.record);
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
    if (loop === before && (event.type !== "file-edited" || this.#fileOffLimits)) return effects;
    this.record = { ...this.record, loop };
    this.#log(event, effects);
    // The lease comes first, or another process could take an active loop for an orphan.
    if (isActive(loop)) this.project.keepAlive();
    const failure = this.#store(event);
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
  #store({ type }: LoopEvent): string | undefined {
    if (type === "answering") return undefined;
    // The file is not rewritten for each model call, as the user may have it open.
    const withFile = type !== "usage";
    const isPassing = type === "usage" ? isActive(this.loop) : this.loop.phase.name === "ready";
    clearTimeout(this.#laterSave);
    if (!isPassing) return this.#save(withFile);
    const catchUp = (): unknown => this.takeEdits() && this.#save(withFile || this.loop.phase.name === "ready");
    this.#laterSave = setTimeout(() => this.project.tasks.attempt(catchUp), LATER_SAVE_MS);
    return withFile ? this.#save(false) : undefined;
  }

  /** Gives the problem, if there was one. The record comes last, so after a crash the file reads as a harmless edit. */
  #save(withFile: boolean): string | undefined {
    const { store } = this.project;
    const { loop, file, extra } = this.record;
    let problem: unknown;
    try {
      const text = file && withFile && !this.#fileOffLimits && isKind(loop, "goal") && formatState(loop, extra);
      if (text && digest(text) !== file.digest) {
        store.files.write(file.name, text);
        this.record = { ...this.record, file: { ...file, digest: digest(text) } };
      }
    } catch (error) {
      problem = error;
    }
    try {
      saveRecord(store.records, this.record);
    } catch (error) {
      problem ??= error;
    }
    return problem === undefined ? undefined : `${NOT_SAVED} (${messageOf(problem)})`;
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
      Math.min(Math.max(0, wake - Date.now()), LONGEST_TIMER),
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
