/** A seeded generator. The seed fixes every choice; the host's timing is still its own. */
export class Random {
  #state: number;

  constructor(seed: number) {
    this.#state = seed;
  }

  next(): number {
    this.#state = (Math.imul(this.#state, 1_664_525) + 1_013_904_223) >>> 0;
    return this.#state / 2 ** 32;
  }

  chance(share: number): boolean {
    return this.next() < share;
  }

  below(limit: number): number {
    return Math.floor(this.next() * limit);
  }

  fork(): Random {
    return new Random(this.below(2 ** 32) ^ 0x5bd1e995);
  }
}
