import type { Review } from "../../protocol/review.ts";
import type { Proof, Reviewing } from "../proof.ts";
import { objectionWith } from "../results.ts";

const TRIES = 2;

/** A second agent must approve. No verdict is no approval. */
export const reviewProof: Proof<Reviewing, never, Review[]> = {
  demand: () => "a reviewer must approve",
  costly: true,

  async observe(spec, _, place) {
    const reviews: Review[] = [];
    while (reviews.length < TRIES && reviews.every(({ verdict }) => verdict === "unusable")) {
      place.signal.throwIfAborted();
      reviews.push(await place.askReviewer(spec));
    }
    return reviews;
  },

  judge(_spec, _base, reviews) {
    const { verdict, missing = [] } = reviews.at(-1) ?? {};
    if (verdict === "approved") return { reviews, facts: ["the reviewer approved"] };
    if (verdict === "incomplete") return { reviews, objections: objectionWith("review", missing) };
    return { reviews, holds: ["the reviewer gave no usable verdict, twice"] };
  },
};
