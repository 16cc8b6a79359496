import { MINUTE } from "../../basics/quantities.ts";
import type { Usage } from "../../runtime/host.ts";
import type { Channel } from "./channel.ts";
import { type Totals, usageOf } from "./messages.ts";

interface Reading {
  session: { model_usage: Totals };
  rate_limits_available: boolean;
}

/** Turns a conversation's running totals into what is new. No message has the cost of a single call. */
export class Meter {
  readonly #channel: Channel;
  readonly #report: (usage: Usage) => void;
  readonly #counted = new Map<string, Usage>();
  #nextReadingAt = 0;

  constructor(channel: Channel, report: (usage: Usage) => void) {
    this.#channel = channel;
    this.#report = report;
  }

  /** Starts from the present totals, since what a resumed conversation has used was counted before. */
  async zero(): Promise<void> {
    for (const [model, total] of Object.entries(await this.#read())) this.#counted.set(model, usageOf(total));
  }

  /** Never rejects: the turn's result makes up for a reading that failed. */
  async catchUp(): Promise<void> {
    if (Date.now() >= this.#nextReadingAt) this.count(await this.#read().catch(() => ({})));
  }

  count(totals: Totals = {}): void {
    for (const [model, total] of Object.entries(totals)) {
      const [{ tokens, cost }, before = { tokens: 0, cost: 0 }] = [usageOf(total), this.#counted.get(model)];
      if (tokens <= before.tokens) continue;
      this.#counted.set(model, { tokens, cost });
      this.#report({ tokens: tokens - before.tokens, cost: cost - before.cost });
    }
  }

  async #read(): Promise<Totals> {
    const { session, rate_limits_available } = await this.#channel.ask<Reading>("get_usage", { skip_behaviors: true });
    // On a subscription, a reading also asks Anthropic's server about the plan's limits.
    if (rate_limits_available) this.#nextReadingAt = Date.now() + MINUTE;
    return session.model_usage;
  }
}
