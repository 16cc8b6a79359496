import type { AboutTests } from "../../protocol/explanation.ts";
import type { Steering } from "../../protocol/steering.ts";
import type { Signal } from "../definition.ts";
import type { Fetched, FinishedTurn, Prompt } from "../events.ts";
import type { Claim, Loop } from "../loop.ts";

/** What a turn's replies come to. */
export interface Said extends AboutTests {
  claim?: Claim;
  /** The agent is blocked, and needs this. */
  need?: string;
  steering?: Steering;
  /** For the commit of the work. */
  subject?: string;
  /** For the remark or the check that the task is about. */
  answer?: string;
  /** The last reply to an errand, whole. */
  remarks?: string;
}

/** Both ends of a signal: the prompt that teaches it, and the reading of the replies. */
export interface Reader<Type extends Signal["type"]> {
  prompt(signal: Extract<Signal, { type: Type }>, loop: Loop, now: number, fetched: Fetched): Prompt;
  /** Also takes into the loop what the replies say of the work. */
  read(signal: Extract<Signal, { type: Type }>, loop: Loop, turn: FinishedTurn, now: number): Said;
}
