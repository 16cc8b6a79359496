import type { UsageUpdate } from "@agentclientprotocol/sdk/unstable";
import type { Usage } from "../../runtime/host.ts";

/**
 * One session's usage. An agent gives its tokens only when a turn ends. Until then the size of the context stands for
 * each model call, so that a budget can stop the turn.
 */
export class Meter {
  /** The agent has named a cost. */
  isPriced = false;
  readonly #report: (usage: Usage) => void;
  /** The session's cost so far. Unknown at first for one that is resumed. */
  #total?: number;
  /** This turn's tokens by the context's size, and how many of them have been reported without a cost and with one. */
  #turn = { estimated: 0, unpriced: 0, priced: 0 };
  #owed = 0;
  #context = 0;
  #isCallDue = false;

  constructor(report: (usage: Usage) => void, isResumed: boolean) {
    this.#report = report;
    this.#total = isResumed ? undefined : 0;
  }

  /** Some agents tell the context's size several times in a call, so it counts once after each round of tools. */
  expectCall(): void {
    this.#isCallDue = true;
  }

  update({ used, cost }: UsageUpdate): void {
    this.#context = used;
    if (cost?.currency === "USD") {
      this.isPriced ||= cost.amount > 0;
      this.#owed += Math.max(0, cost.amount - (this.#total ?? cost.amount));
      this.#total = cost.amount;
    }
    if (!this.#isCallDue) return;
    this.#isCallDue = false;
    this.#turn.estimated += used;
    // Tokens that come without their cost would count at an assumed price.
    if (!this.isPriced || this.#owed > 0) this.#settle(this.#turn.estimated);
  }

  /** False if the agent has reported no usage for this turn. */
  endTurn(told: number | undefined, isFinished: boolean): boolean {
    const { estimated } = this.#turn;
    const tokens = Math.max(estimated, told ?? estimated + (isFinished ? this.#context : 0));
    const hasTold = tokens > 0 || this.#owed > 0;
    this.#settle(tokens);
    this.#turn = { estimated: 0, unpriced: 0, priced: 0 };
    [this.#context, this.#isCallDue] = [0, false];
    return hasTold;
  }

  /** Reports what is missing for the turn to stand at this many tokens. */
  #settle(tokens: number): void {
    const [turn, cost] = [this.#turn, this.#owed];
    // What was reported before its cost came is taken back, or it would be paid for twice.
    if (cost > 0 && turn.unpriced > 0) {
      this.#report({ tokens: -turn.unpriced, cost: 0 });
      turn.unpriced = 0;
    }
    const more = tokens - turn.unpriced - turn.priced;
    turn[cost > 0 ? "priced" : "unpriced"] += more;
    this.#owed = 0;
    if (more > 0 || cost > 0) this.#report({ tokens: more, cost });
  }
}
