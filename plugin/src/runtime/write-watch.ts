import type { HostEvent } from "../conversation/events.ts";
import { type Conversation, isAgentWriting } from "../conversation/state.ts";
import { hasTurnOut, type Loop } from "../engine/loop.ts";
import type { Checkout } from "../workspace/checkout.ts";
import type { Background } from "./background.ts";

/** Git does not say who made a commit, and the user may make one while a tool call runs. */
const MOVES_THE_BRANCH = /\bgit\b[^;&|]*\b(?:commit|merge|cherry-pick|revert|pull|rebase|am|reset)\b/;

/** Tells a checkout when its files pass between the agent and everybody else. */
export class WriteWatch {
  readonly #checkout: Checkout;
  readonly #background: Background;
  #isWriting = false;
  #askedAt?: number;

  constructor(checkout: Checkout, background: Background) {
    this.#checkout = checkout;
    this.#background = background;
  }

  /** The files are the agent's while a call of the loop's own turn may write. What it does for the user is theirs. */
  follow(loop: Loop, { writing, promptId }: Conversation): Promise<void> {
    const isOwnTurn = hasTurnOut(loop) || (loop.turn?.mayFinish === true && loop.turn.promptId === promptId);
    // A call that is being interrupted may write to its end.
    const isWriting = writing.length > 0 && (this.#isWriting || isOwnTurn);
    if (isWriting !== this.#isWriting) this.#background.afterwards(this.#checkout.letWrite(isWriting));
    this.#isWriting = isWriting;
    return this.#checkout.hasLooked();
  }

  /** Takes the conversation as the event has left it. */
  hear(loop: Loop, conversation: Conversation, event: HostEvent): void {
    if (!this.#isWriting) return;
    if (event.type === "tool-ended" && MOVES_THE_BRANCH.test(JSON.stringify(event.input) ?? ""))
      this.#checkout.noteCommit();
    const isAsking = conversation.asking.length > 0;
    if (!isAsking && this.#askedAt) this.#background.afterwards(this.#checkout.noteWait(this.#askedAt));
    this.#askedAt = isAsking ? (this.#askedAt ?? Date.now()) : undefined;
    this.noteAlive(conversation);
    void this.follow(loop, conversation);
  }

  noteAlive(conversation: Conversation): void {
    if (isAgentWriting(conversation)) this.#background.attempt(() => this.#checkout.noteAlive());
  }
}
