// The turns of an agent that tells what it does, but can't be made to wait before a model call or a tool.

import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { SECOND } from "../../basics/quantities.ts";
import { messageOf } from "../../basics/refusal.ts";
import type { Asked } from "../../conversation/events.ts";
import type { HostEvent, OutgoingPrompt, ReviewRequest, TurnOutcome } from "../../runtime/host.ts";
import { INTERRUPTED } from "../turn-log.ts";
import type { AgentLaunch } from "./agent.ts";

/** The last checkpoint waits for an interruption, so an agent that ignores one can't be waited for without end. */
const STOPPING_MS = 10 * SECOND;

export abstract class DrivenConversation {
  readonly id: string;
  protected readonly launch: AgentLaunch;
  /** The text of each of the model's messages in this turn. */
  protected replies: string[] = [];
  /** Aborts when this turn is to stop. */
  protected stopping = new AbortController();
  protected isReviewer = false;
  #running?: Promise<unknown>;

  constructor(id: string, launch: AgentLaunch) {
    this.id = id;
    this.launch = launch;
  }

  /** Hands the text to the agent, and resolves when its turn is over. */
  protected abstract prompt(text: string): Promise<TurnOutcome>;
  /** Asks the agent to end the turn. */
  protected abstract cancel(): Promise<void>;

  protected report(event: HostEvent): void {
    this.launch.runtime.report(this.id, event);
  }

  /** Interrupts the turn if the loop refuses this model call, which may have gone out already. */
  protected noteModelCall(): void {
    if (!this.stopping.signal.aborted && !this.launch.runtime.mayCallModel(this.id)) void this.interrupt();
  }

  /** A reviewer gets no permission, even with `--auto`. */
  async permit(asked: Asked, type?: "question"): Promise<boolean> {
    const { signal } = this.stopping;
    if (this.isReviewer || signal.aborted) return false;
    const stopped = new Promise<false>((resolve) => signal.addEventListener("abort", () => resolve(false)));
    return Promise.race([this.launch.permit(this.id, asked, type), stopped]);
  }

  /** Attachments are left out: an `@path` is text, and the model reads the file itself. */
  send({ promptId, text }: OutgoingPrompt): void {
    void this.#take(promptId, text);
  }

  async interrupt(): Promise<void> {
    const running = this.#running;
    const isFirst = !this.stopping.signal.aborted;
    this.stopping.abort();
    if (!running) return;
    if (isFirst) this.cancel().catch(() => {});
    await Promise.race([running, delay(STOPPING_MS, undefined, { ref: false })]);
  }

  /** Gives the final reply. The caller has made the conversation read-only. */
  async review(parentId: string, { prompt, signal }: ReviewRequest): Promise<string> {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => void this.interrupt());
    this.isReviewer = true;
    this.report({ type: "spawned", parentId });
    const ending = await this.#take(randomUUID(), prompt);
    this.report({ type: "deleted" });
    signal.throwIfAborted();
    if (ending.outcome === "finished") return this.replies.at(-1) ?? "";
    throw new Error(ending.outcome === "failed" ? ending.failure.message : "the reviewer stopped before its verdict");
  }

  async #take(promptId: string, text: string): Promise<TurnOutcome> {
    this.replies = [];
    this.stopping = new AbortController();
    // With no hook before a tool, the whole turn counts as one that writes, and so begins after the checkpoint.
    await this.launch.runtime.beforeTool(this.id, { callId: promptId, mayWrite: !this.isReviewer });
    this.report({ type: "answering", promptId });
    this.noteModelCall();
    const running = this.stopping.signal.aborted
      ? undefined
      : this.prompt(text).catch(
          (error): TurnOutcome => ({ outcome: "failed", failure: { message: messageOf(error) } }),
        );
    this.#running = running;
    const ending = (await running) ?? INTERRUPTED;
    this.#running = undefined;
    this.report({ type: "turn-ended", exchanges: [{ promptId, replies: this.replies }], ...ending });
    return ending;
  }
}
