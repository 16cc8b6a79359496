import type { Usage } from "../../engine/loop.ts";

export type Share = Partial<Usage>;

const MEASURES = ["cost", "tokens"] as const;
/** Shares are whole tokens and whole millionths of a dollar. */
const PARTS = { cost: 1e6, tokens: 1 };

/**
 * One limit for many loops. Each runs under a share of it, which the plugin checks before every model call, and the
 * shares in use never add up to more than is left.
 */
export class Budget {
  readonly #free: Share;

  constructor(limits: Share) {
    this.#free = { ...limits };
  }

  /** An even part of what is free, for one of `takers`. Nothing if a limit has no room. */
  take(takers: number): Share | undefined {
    const share: Share = {};
    for (const measure of MEASURES) {
      const free = this.#free[measure];
      if (free !== undefined) share[measure] = Math.floor((free * PARTS[measure]) / takers) / PARTS[measure];
    }
    if (Object.values(share).some((amount) => amount <= 0)) return undefined;
    this.#add(share, -1);
    return share;
  }

  giveBack(share: Share, spent: Usage): void {
    this.#add(share, 1);
    this.#add(spent, -1);
  }

  #add(amounts: Share, sign: 1 | -1): void {
    for (const measure of MEASURES) {
      const free = this.#free[measure];
      if (free !== undefined) this.#free[measure] = free + sign * (amounts[measure] ?? 0);
    }
  }
}
