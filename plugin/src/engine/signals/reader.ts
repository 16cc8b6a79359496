import type { Definition } from "../definition.ts";
import type { Material, Prompt } from "../events.ts";
import type { Turn } from "../loop.ts";
import type { Draft } from "../transition.ts";

export interface FinishedTurn {
  replies: string[];
  progress: boolean;
  matched: boolean;
}

/** What sets one kind of loop apart. Limits, proof and recovery are the same for all. */
export interface Kind<D extends Definition> {
  /** Heads for a first prompt: at the start, after a resume and after a baseline. */
  begin(draft: Draft<D>): void;
  /** What the prompt that is about to go out counts as. Nothing, if the kind has decided against sending one. */
  prepare(draft: Draft<D>, material: Material): Turn["role"] | undefined;
  compose(draft: Draft<D>, material: Material): Prompt;
  afterTurn(draft: Draft<D>, turn: FinishedTurn): void;
  /** Keeps what is worth keeping from a turn that ran to its end after the loop had stopped. */
  afterLateTurn?(draft: Draft<D>, turn: FinishedTurn): void;
  afterRefusal(draft: Draft<D>): void;
  /** Without this, an accepted claim completes the loop. */
  afterProof?(draft: Draft<D>): void;
}
