import { NOTICE } from "../conversation/events.ts";
import { senderOf } from "../engine/loop.ts";
import type { HostEvent, TurnOutcome } from "../runtime/host.ts";

export const INTERRUPTED: TurnOutcome = { outcome: "aborted", by: "interrupt" };

/** Some messages are stored and never answered. They must not hold a conversation for ever. */
const START_TIMEOUT_MS = 10_000;

/** The prompts and replies of one conversation's turn, from which exactly one `turn-ended` is made. */
export class TurnLog {
  readonly #report: (event: HostEvent) => void;
  /** Prompts that the model has not begun on, by the host's message id, oldest first. */
  readonly #pending = new Map<string, string>();
  readonly #replies = new Map<string, Map<string, string>>();
  #timer?: NodeJS.Timeout;
  /** The host is at work, and owes an ending. */
  working = false;
  promptId?: string;
  /** The background jobs that are running, as the host last told. */
  jobs?: string[];

  constructor(report: (event: HostEvent) => void) {
    this.#report = report;
  }

  get pendingIds(): string[] {
    return [...this.#pending.keys()];
  }

  /** The host took a message: a loop's if it has a promptId, and otherwise the user's. */
  admit(messageId: string, promptId?: string, typed?: string): void {
    this.#pending.set(messageId, promptId ?? messageId);
    if (promptId) return;
    this.#report({ type: "user-spoke", text: typed });
    if (!this.working) this.expectWork();
  }

  withdraw(messageId: string): void {
    this.#pending.delete(messageId);
  }

  /** Ends the turn unless the host goes to work soon. */
  expectWork(): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      this.#dropUserPrompts();
      this.end({ outcome: "finished" });
    }, START_TIMEOUT_MS).unref();
  }

  beginWork(): void {
    clearTimeout(this.#timer);
    if (!this.working) this.#report({ type: "busy" });
    this.working = true;
  }

  /** The model is about to see these pending messages. Its reply answers the last of them. */
  answer(messageIds: string[]): void {
    this.beginWork();
    for (const messageId of messageIds) {
      const promptId = this.#pending.get(messageId);
      if (promptId === undefined) continue;
      this.#pending.delete(messageId);
      this.promptId = promptId;
      this.#replies.set(promptId, new Map());
      this.#report({ type: "answering", promptId });
    }
  }

  /** The model goes to work. If no prompt has asked for that, a background job's notice has. */
  noteNotice(): void {
    if (this.promptId !== undefined || this.#pending.size > 0) return;
    this.beginWork();
    this.promptId = NOTICE;
    this.#replies.set(NOTICE, new Map());
    this.#report({ type: "notified" });
  }

  /** Adds to the text of an assistant message. */
  addReply(promptId: string | undefined, messageId: string, text: string): void {
    const replies = this.#replies.get(promptId ?? "");
    replies?.set(messageId, replies.has(messageId) ? `${replies.get(messageId)}\n\n${text}` : text);
  }

  /** The model's last message to this prompt called no tool. */
  markReplied(promptId: string | undefined): void {
    if (promptId !== undefined) this.#report({ type: "replied", promptId });
  }

  end(outcome: TurnOutcome): void {
    const exchanges = [...this.#replies].map(([promptId, replies]) => ({ promptId, replies: [...replies.values()] }));
    clearTimeout(this.#timer);
    this.#replies.clear();
    this.working = false;
    this.promptId = undefined;
    if (outcome.outcome !== "finished") this.#dropUserPrompts();
    this.#report({ type: "turn-ended", exchanges, jobs: this.jobs, ...outcome });
    // A message that came in as the turn ended starts the next one.
    const [late] = [...this.#pending].find(([, promptId]) => !senderOf(promptId)) ?? [];
    if (late) this.admit(late);
  }

  close(): void {
    clearTimeout(this.#timer);
  }

  #dropUserPrompts(): void {
    for (const [messageId, promptId] of this.#pending) if (!senderOf(promptId)) this.#pending.delete(messageId);
  }
}
