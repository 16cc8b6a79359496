import { SECOND } from "../basics/quantities.ts";
import { isAgentWriting } from "../conversation/state.ts";
import { nextWake } from "../engine/clock.ts";
import type { Effect, LoopEvent } from "../engine/events.ts";
import { hasTurnOut, isActive, isUnfinished, type Loop } from "../engine/loop.ts";
import { providerWaitOf } from "../engine/outage.ts";
import { step } from "../engine/step.ts";
import { workOf } from "../engine/work/index.ts";
import { Watcher } from "../inputs/watcher.ts";
import { zeroLimitNotice } from "../messages/notices.ts";
import { usualTurns } from "../options/table.ts";
import type { LoopRecord } from "../store/formats/format-2.ts";
import { describeRival, takeLease } from "../store/leases.ts";
import { LoopFiles, NOT_SAVED } from "../store/loop-files.ts";
import { PlanGuard } from "../store/plan-guard.ts";
import { shareWait } from "../store/siblings.ts";
import type { FileReading } from "../store/state-files.ts";
import { resolveTyped } from "../system/paths.ts";
import type { Checkout } from "../workspace/checkout.ts";
import { carryOut } from "./effects.ts";
import type { Attachment } from "./host.ts";
import { Progress } from "./progress.ts";
import type { Recorder } from "./recorder.ts";
import { recallWork } from "./released-rounds.ts";
import { type Scope, tellUser, warnOnce } from "./scope.ts";
import { send } from "./send.ts";
import type { OpenConversation, Services } from "./services.ts";
import { TurnWatch } from "./turn-watch.ts";
import { WriteWatch } from "./write-watch.ts";

/** Timers stand still while a laptop sleeps, so a long wait is checked against the clock now and then. */
const CLOCK_CHECK_MS = 30 * SECOND;

export interface Owner extends Services {
  /** False once the loop has passed to another process. */
  owns(runner: Runner): boolean;
  /** Shows other processes that this one lives, and listens to them, until no loop is active. */
  keepAlive(): void;
  /** Tells the loops if the clock has jumped since the last beat, as it does when the machine sleeps. */
  noteSleep(): void;
  /** Call after anything that may let a loop speak, or that somebody may be waiting for. */
  changed(conversation: OpenConversation): void;
}

/** Runs one loop that this process owns: feeds the engine, stores what it says, then acts on it. */
export class Runner {
  readonly files: LoopFiles;
  readonly recorder: Recorder;
  readonly progress: Progress;
  readonly turnWatch = new TurnWatch();
  /** The prompts whose replies have come, and are being read. */
  readonly beingRead = new Set<string>();
  readonly checkout: Checkout;
  watcher?: Watcher;
  /** What came with the command, for each prompt to a context that has not seen it. */
  attachments: Attachment[] = [];
  /** The latest prompt on its way to the host. */
  sending: Promise<void> = Promise.resolve();
  readonly #owner: Owner;
  readonly #writeWatch: WriteWatch;
  #planGuard?: PlanGuard;
  #work = new AbortController();
  #timer?: NodeJS.Timeout;

  constructor(owner: Owner, record: LoopRecord) {
    this.#owner = owner;
    this.files = new LoopFiles(owner.store, record);
    this.recorder = owner.recorderOf(record.loop.id);
    this.progress = new Progress(this.recorder);
    this.checkout = owner.checkoutOf(record.loop.id);
    this.#writeWatch = new WriteWatch(this.checkout, owner.background);
    if (record.loop.round.start && !this.checkout.hasBegun)
      void owner.background.run(recallWork(owner.store, this.checkout, record.loop));
  }

  /** Only work that goes in rounds has to be told from other people's changes. A further stage may begin such work. */
  get writeWatch(): WriteWatch | undefined {
    return workOf(this.loop).rounds && this.#writeWatch;
  }

  get planGuard(): PlanGuard | undefined {
    const { work } = this.loop.definition;
    if (work.type === "plan")
      this.#planGuard ??= new PlanGuard(this.#owner.host.directory, work.path, this.files.folder);
    return this.#planGuard;
  }

  get loop(): Loop {
    return this.files.record.loop;
  }

  get conversation(): OpenConversation {
    return this.#owner.conversation(this.loop.sessionId);
  }

  /** Aborts when the loop stops. */
  get signal(): AbortSignal {
    return this.#work.signal;
  }

  /** Synchronous, so no two decisions about a loop ever overlap. Gives the effects that the event had. */
  dispatch(event: LoopEvent): Effect[] {
    return this.takeEdits() ? this.#apply(event) : [];
  }

  /** Takes in what has been done to the state file. False if the loop has passed to another process. */
  takeEdits(): boolean {
    if (!this.#owner.owns(this)) return false;
    this.#owner.background.attempt(() => this.#guardPlan());
    const edit = this.files.readFile();
    const byAgent = edit.type !== "unchanged" && this.#isAgentsDoing(edit);
    this.#owner.background.attempt(() => this.files.accept(edit, byAgent));
    if (edit.type === "changed" && edit.file.hasZeroLimit && !byAgent) {
      edit.file.options.maxIterations = usualTurns(this.#owner.settingsOrDefaults());
      tellUser(this.scope(), zeroLimitNotice(edit.file.options.maxIterations));
    }
    if (edit.type !== "unchanged") this.#apply({ type: "file-edited", edit, byAgent });
    return true;
  }

  /** Whenever the agent is not writing, the plan is as the user wants it. */
  #guardPlan(): void {
    if (!this.planGuard || !hasTurnOut(this.loop)) return;
    if (!isAgentWriting(this.conversation.state)) this.planGuard.note();
    else if (this.planGuard.restore())
      warnOnce(this.scope(), [
        `The plan changed during a tool call of the agent's. That was undone, and a copy is in ${this.files.folder}.`,
      ]);
  }

  #isAgentsDoing({ type }: FileReading): boolean {
    // Any agent's `git clean` takes every state file. A stopped loop can do without one.
    if (type === "deleted") return isActive(this.loop) && this.#owner.isAnyAgentWriting();
    return isAgentWriting(this.conversation.state) && isUnfinished(this.loop);
  }

  /** Resolves once a watched path's changes are being noticed. */
  async watch(): Promise<void> {
    const { trigger } = this.loop.definition;
    if (this.watcher || trigger.type !== "schedule" || !trigger.watch) return;
    this.watcher = new Watcher(resolveTyped(this.#owner.host.directory, trigger.watch.path), trigger.watch, {
      isAgentWriting: () => isAgentWriting(this.conversation.state),
      changed: (path) => this.dispatch({ type: "triggered", path }),
    });
    await this.watcher.start();
  }

  /** Ends every timer and process of the loop. */
  halt(): void {
    clearTimeout(this.#timer);
    this.watcher?.close();
    this.watcher = undefined;
    this.#work.abort();
    this.#work = new AbortController();
  }

  /** What effects may use, as things stand. */
  scope(now = Date.now()): Scope {
    const { loop, signal, recorder, checkout, attachments, files } = this;
    const report = (event: LoopEvent): void => void this.dispatch(event);
    const dispatch = (event: LoopEvent): void => void (signal.aborted || report(event));
    const [folder, muted] = [files.folder, files.record.unannounced];
    return {
      services: this.#owner,
      loop,
      now,
      folder,
      signal,
      recorder,
      checkout,
      attachments,
      muted,
      dispatch,
      report,
    };
  }

  #apply(event: LoopEvent): Effect[] {
    const [before, now] = [this.loop, Date.now()];
    const { loop, effects } = step(before, event, now);
    if (loop === before && (event.type !== "file-edited" || this.files.fileOffLimits)) return effects;
    // The lease comes first, or another process could take an active loop for an orphan.
    if (isActive(loop)) this.#owner.keepAlive();
    // The file is not rewritten for each model call, as the user may have it open.
    const failure = this.files.save(
      loop,
      (event.type !== "answering" && event.type !== "usage") || loop.status !== before.status,
    );
    this.#log(event, effects);
    const [{ parent }, wait] = [loop.definition.options, providerWaitOf(loop)];
    if (parent && wait) this.#owner.background.attempt(() => shareWait(parent.folder, wait.until));
    const isStarting = isActive(loop) && (!isActive(before) || event.type === "restarted");
    const rival = isStarting && this.#takeFolder();
    if (rival) return this.#apply({ type: "stop", status: "paused", reason: rival, interrupt: false });
    if (isActive(before) && !isActive(loop)) this.halt();
    const scope = this.scope(now);
    for (const effect of effects) {
      if (effect.type !== "send") this.#owner.background.attempt(() => carryOut(scope, effect));
      else if (!failure) this.sending = send(scope, effect);
    }
    if (failure && isActive(loop)) {
      this.#apply({ type: "stop", status: "paused", reason: failure, interrupt: loop.phase.name === "sent" });
    } else if (failure && !loop.reason?.startsWith(NOT_SAVED)) {
      tellUser(scope, { level: "error", text: `Loop ${loop.id}: ${failure}` });
    }
    this.#arm();
    this.#owner.changed(this.conversation);
    return effects;
  }

  /** Gives why the loop can't have its folder. Its record is saved first, so two that start at once see each other. */
  #takeFolder(): string | undefined {
    const { host, background } = this.#owner;
    background.attempt(() => takeLease(host, this.loop.id));
    return describeRival(host, this.loop.definition, this.loop.id);
  }

  #arm(): void {
    clearTimeout(this.#timer);
    const wake = nextWake(this.loop);
    if (wake === undefined) return;
    const tick = (): void => {
      this.#owner.noteSleep();
      if (Date.now() >= wake) this.dispatch({ type: "tick", busy: this.conversation.state.busy });
      if (this.#owner.owns(this)) this.#arm();
    };
    const delay = Math.min(Math.max(0, wake - Date.now()), CLOCK_CHECK_MS);
    this.#timer = setTimeout(() => this.#owner.background.attempt(tick), delay);
  }

  #log(event: LoopEvent, effects: Effect[]): void {
    const { id, definition, phase, budget, status } = this.loop;
    if (!definition.options.enableLogging) return;
    const outcome = [`${status}/${phase.name}`, `iteration ${budget.iteration}`, ...effects.map(({ type }) => type)];
    this.#owner.host.log(`loop ${id}: ${event.type} -> ${outcome.join(", ")}`);
  }
}
