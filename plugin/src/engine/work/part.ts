import { clip } from "../../basics/quantities.ts";
import type { Done } from "../../basics/settlement.ts";
import type { Specs } from "../../proofs/index.ts";
import type { Judgement } from "../../proofs/proof.ts";
import { describeObjections, type Objection } from "../../proofs/results.ts";
import type { Fetched, Prompt, Survey } from "../events.ts";
import type { Loop, Settling } from "../loop.ts";
import type { Said } from "../signals/reader.ts";
import type { Ending } from "../status.ts";
import type { Transition } from "../transition.ts";

/** What the loop does next: prompt at its own pace or at once, judge the work, keep it or take it back, or stop. */
export type Move = "go-on" | "again" | "judge" | Settling | Ending;

/** For work that goes in rounds, each of which is kept or taken back as a whole. */
export interface Rounds {
  /** Takes in how things stand, before each prompt. Gives the ending, if the work is over. */
  surveyed(next: Transition, survey: Survey): Ending | undefined;
  wantsMeasuring?(loop: Loop): boolean;
  settled(next: Transition, settling: Settling, done: Done): void;
}

/** For work that is neither kept nor taken back by the loop, and yet has to be told from other people's changes. */
export const TRACKED: Rounds = { surveyed: () => undefined, settled: () => {} };

/** What the next claim is held to, where that is not simply the loop's proofs. */
export interface Examination {
  proofs: Specs;
  /** Takes the place of the usual verdict. */
  conclude?(next: Transition, judgement: Judgement): Move;
}

/** The questions that the engine asks of a loop's work. A part answers with a move, and makes none itself. */
export interface WorkPart {
  rounds?: Rounds;
  /** With no timing, the next run follows the last at once. */
  setsPace?: true;
  /** One verdict decides the work's fate, so the agent is asked nothing and mends nothing. */
  hasOneTry?: true;
  /** Its children take the turns, and it sends no prompt itself. */
  delegates?: true;
  /** A prompt that asks only for files. Any reply to it is a claim, unless it says that the agent is blocked. */
  errand?(loop: Loop): Prompt | undefined;
  examination?(loop: Loop): Examination | undefined;
  /** Takes in hand what the next prompt is about. Gives the ending, if nothing is left. */
  take?(loop: Loop, fetched: Fetched): Ending | undefined;
  /** A text to send as it is, ahead of the next iteration. */
  request?(loop: Loop): string | undefined;
  owesWrapUp?(loop: Loop): boolean;
  /** Whether the next prompt needs a context of its own. */
  beginsAnew?(loop: Loop): boolean;
  /** Values for the prompt. */
  brief?(loop: Loop): Record<string, unknown>;
  /** With no move, the turn's claim or blocker decides. */
  afterTurn?(next: Transition, said: Said): Move | undefined;
  /** The turn ran to its end after the loop had stopped. */
  afterLateTurn(next: Transition, said: Said): void;
  /** The loop ended a runaway turn. Without this, that counts as a turn that said nothing. */
  afterCut?(next: Transition): Move;
  /** Why the work in hand gets no more turns. */
  overdue?(loop: Loop): string | undefined;
  /** `lead` is what the user has to hear first. */
  passed(next: Transition, lead: string | undefined): Move;
  refused(next: Transition, objections: Objection[]): Move;
  /** The work in hand needs a person. Without this, the loop stops. */
  givenUp?(next: Transition, ending: Ending, objections: Objection[]): Move;
  /** With no move, the proofs get a last look. */
  atLimit?(loop: Loop, ending: Ending): Move | undefined;
  /** The user takes work that was held as it is. */
  accepted(next: Transition, task: string | undefined): Move | undefined;
  /** What was given up gets another try. */
  resumed?(loop: Loop): void;
  /** The process that ran the loop is gone. Gives what the user should know of the files. */
  restarted?(loop: Loop): string | undefined;
}

/** Work that is taken back leaves no findings behind, so its reason has to name them. */
export function takingBack({ status, reason }: Ending, objections: Objection[], longest: number): Settling {
  const wasBlocked = status === "blocked";
  const why = clip(wasBlocked ? `blocked: ${reason}` : describeObjections(objections) || reason, longest);
  return { action: "take-back", why, ...(wasBlocked && { wasBlocked }) };
}

/** A verdict holds only for the files and the checks that it was made with. */
export function outdateVerdict({ round }: Loop): void {
  if (round.settling?.action === "keep") round.settling = { ...round.settling, isOutdated: true };
}
