import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import { MINUTE, SECOND } from "../../basics/quantities.ts";
import type { Runtime } from "../../runtime/api.ts";
import type { Failure, Host, HostEvent } from "../../runtime/host.ts";
import { INTERRUPTED, TurnLog } from "../turn-log.ts";
import { failureOf, type MessageOf, textOf, usageOf } from "./messages.ts";

/** Pi aborts the running turn before it says that it is closing, and that must not be taken for the user's Esc. */
const CLOSING_MS = 200;
/** A message on Pi's command line fails if a loop's turn has begun before it. */
const START_UP_MS = 1000;

/** What a headless run needs of its host. */
export interface SessionHost extends Host {
  runtime: Runtime;
  session: Session;
}

type RetrySettings = { enabled?: boolean } & Partial<Record<"maxRetries" | "baseDelayMs" | "maxAgentDelayMs", number>>;

interface Expected {
  id: string;
  text: string;
  isLoops: boolean;
}

/** The one conversation that a Pi process has open. Pi's messages have no ids, so a prompt is known by its text. */
export class Session {
  readonly id: string;
  readonly log: TurnLog;
  readonly report: (event: HostEvent) => void;
  /** A compaction has happened in this turn. */
  compacted = false;
  /** The briefing put after a compaction's summary. Later requests repeat it, to keep the provider's cache valid. */
  briefing?: string;
  /** The context is to start at the loop's next prompt, and Pi's transcript does not say so yet. */
  wantsFreshContext = false;
  /** When the provider's latest response said to try again. */
  retryAt?: number;
  readonly #endings = new EventEmitter();
  #expected: Expected[] = [];
  #failure?: Failure;
  #failures = 0;
  #opening?: NodeJS.Timeout;
  #abort?: NodeJS.Timeout;
  #abortIsOurs = false;

  constructor(id: string, report: (event: HostEvent) => void) {
    this.id = id;
    this.report = report;
    this.log = new TurnLog((event) => {
      if (event.type === "turn-ended") this.#forgetTurn();
      report(event);
      this.#endings.emit(event.type);
    });
  }

  open(atStartUp: boolean): void {
    this.#opening = setTimeout(() => this.report({ type: "opened" }), atStartUp ? START_UP_MS : 0).unref();
  }

  close(): void {
    clearTimeout(this.#opening);
    clearTimeout(this.#abort);
    this.log.close();
  }

  /** Pi empties its queues before it settles, so a message that has not come by then was taken back. */
  #forgetTurn(): void {
    for (const { id } of this.#expected.splice(0)) this.log.withdraw(id);
    this.compacted = false;
    this.wantsFreshContext = false;
    this.#failure = undefined;
    this.#failures = 0;
    this.#abortIsOurs = false;
    this.retryAt = undefined;
  }

  expectPrompt(promptId: string, text: string): void {
    for (const { id, isLoops } of this.#expected) if (isLoops) this.log.withdraw(id);
    this.#expected = [...this.#expected.filter(({ isLoops }) => !isLoops), { id: promptId, text, isLoops: true }];
    this.log.admit(promptId, promptId);
  }

  /** Pi does not tell when an extension's command is over, or whether it will prompt the model. */
  expectCommand(promptId: string, text: string): void {
    this.expectPrompt(promptId, text);
    this.log.answer([promptId]);
    this.log.expectWork();
  }

  /** For a prompt that Pi can't run at all. */
  turnDown(failure: Failure): void {
    this.log.end({ outcome: "failed", failure });
  }

  onInput(text: string, fromExtension: boolean): void {
    this.#confirmAbort();
    if (!fromExtension || !this.#expected.some(({ isLoops }) => isLoops)) this.#admit(text, !fromExtension);
  }

  #admit(text: string, isTyped = false): Expected {
    const expected = { id: randomUUID(), text, isLoops: false };
    this.#expected.push(expected);
    this.log.admit(expected.id, undefined, isTyped ? text : undefined);
    return expected;
  }

  beginRun(): void {
    this.#confirmAbort();
    this.log.beginWork();
  }

  /** A compaction that comes before the run's first message is that message's doing. */
  beginCompaction(): void {
    this.#confirmAbort();
    this.log.answer(this.log.working ? [] : this.#expected.slice(-1).map(({ id }) => id));
  }

  /** `/compact` aborts the running turn first, even if it then finds nothing to do and never begins. */
  endManualCompaction(): void {
    this.#confirmAbort();
    if (this.log.working) this.settle(false);
  }

  onUserMessage(message: MessageOf<"user">): void {
    const text = textOf(message);
    // Templates, skills and other extensions rewrite a text on its way.
    const known = this.#expected.find((expected) => expected.text === text) ?? this.#expected.at(-1);
    const delivered = known ?? this.#admit(text);
    this.#expected = this.#expected.filter((expected) => expected !== delivered);
    this.log.answer([delivered.id]);
  }

  /** `cause` is what Pi makes of the reply's error, and `retry` its settings. */
  onReply(message: MessageOf<"assistant">, cause?: Failure["cause"], retry: RetrySettings = {}): void {
    const failed = message.stopReason === "error";
    this.#failures = failed ? this.#failures + 1 : 0;
    this.#failure = failed ? { ...failureOf(message.errorMessage), cause, retryAt: this.retryAt } : undefined;
    this.report({ type: "usage", usage: usageOf(message.usage) });
    // Pi does not tell an extension that it waits, so that is worked out as Pi does it.
    const { enabled = true, maxRetries = 3, baseDelayMs = 2 * SECOND, maxAgentDelayMs = MINUTE } = retry;
    const until = Date.now() + Math.min(baseDelayMs * 2 ** (this.#failures - 1), maxAgentDelayMs);
    if (this.#failure && cause === "temporary" && enabled && this.#failures <= maxRetries)
      this.report({ type: "retrying", until, message: this.#failure.message });
    // What a failed call has said is dropped when Pi tries again.
    const text = failed ? "" : textOf(message);
    if (text) this.log.addReply(this.log.promptId, randomUUID(), text);
    if (message.stopReason === "stop") this.log.markReplied(this.log.promptId);
  }

  /** A loop is stopping the turn, so the abort can't mean that Pi is closing. */
  expectAbort(): void {
    this.#abortIsOurs = this.log.working;
  }

  /** An abort in a retry wait leaves a failed call as the last one. */
  settle(aborted: boolean): void {
    const failure = this.#failure;
    if (!aborted) this.log.end(failure ? { outcome: "failed", failure } : { outcome: "finished" });
    else if (this.#abortIsOurs) this.log.end(INTERRUPTED);
    else this.#abort = setTimeout(() => this.#confirmAbort(), CLOSING_MS);
  }

  #confirmAbort(): void {
    if (!this.#abort) return;
    clearTimeout(this.#abort);
    this.#abort = undefined;
    this.log.end(INTERRUPTED);
  }

  async atRest(): Promise<void> {
    if (this.log.working) await once(this.#endings, "turn-ended");
  }
}
